//! A comparison and a history in the form of the summary JSON.

use super::{
    Cause, CauseKind, Comparison, Design, Figure, History, Judgement, Measure, Method, Presence,
    Shift, Suite, Verdict,
};
use crate::summary;

impl Suite {
    /// The `explanation` is the comparison of the recordings, if there are any.
    pub fn for_summary(&self, explanation: Option<&Comparison>) -> summary::Compared {
        let judgement = self.leading();
        let figure = judgement.figure(Measure::Weight).unwrap_or(judgement.decisive());
        let has_gate = self.gate.or(explanation.and_then(|it| it.gates.regression)).is_some();
        let has_regression = explanation.is_some_and(|it| !it.regressions().is_empty());
        let benchmarks = self.benchmarks.iter().filter_map(|benchmark| {
            let causes = benchmark.causes.iter().map(|it| summary::Cause {
                function: None,
                name: it.name.clone(),
                kind: it.kind.name(),
                change: it.size,
                file: it.file.clone(),
                line: it.line,
                edit: None,
            });
            Some(summary::Benchmark {
                name: benchmark.name.clone()?,
                only: benchmark
                    .judgement
                    .as_ref()
                    .err()
                    .map(|&it| if it == Presence::New { "after" } else { "before" }),
                judged: benchmark.judgement.as_ref().ok().map(Judgement::for_summary),
                causes: causes.collect(),
            })
        });
        summary::Compared {
            gate_failed: has_gate.then(|| self.fails_gate() || has_regression),
            judged: judgement.for_summary(),
            method: match explanation
                .map(|it| it.method)
                .filter(|_| judgement.design != Design::Pairs)
            {
                None => "paired",
                Some(Method::Permutation) => "permutation",
                Some(Method::TTest) => "t-test",
                Some(Method::Sampling) => "sampling",
                Some(Method::Exact) => "exact",
            },
            cost_unit: figure.unit.name(),
            cost: judgement.cost(figure),
            baseline_runs: figure.runs[0].clone(),
            runs: figure.runs[1].clone(),
            smallest_visible_percent: figure.estimate.visible,
            benchmarks: benchmarks.collect(),
            baseline_total: explanation.map_or(0.0, |it| it.baseline_weight),
            profile_unit: explanation.map(|it| it.unit.name()),
            changed_functions: changed_functions(explanation),
            causes: explanation
                .iter()
                .flat_map(|all| all.causes.iter().map(|it| all.cause_for_summary(it)))
                .collect(),
            changes: explanation.map(Comparison::changes_for_summary).unwrap_or_default(),
        }
    }
}

/// No verdict rests on this sum: a new function's rise is certain, while its host's fall drowns in noise.
fn changed_functions(explanation: Option<&Comparison>) -> summary::Cost {
    let shifts = explanation
        .iter()
        .flat_map(|it| &it.changes)
        .map(|it| it.own)
        .filter(|it| it.is_beyond_noise);
    let sum = shifts.fold(Shift::default(), |sum, it| Shift {
        before: sum.before + it.before,
        after: sum.after + it.after,
        margin: sum.margin + it.margin,
        ..sum
    });
    let threshold = explanation.map_or(0.0, Comparison::threshold);
    let verdict = Verdict::of(sum.interval(), threshold).name();
    summary::Cost { before: sum.before, after: sum.after, interval: sum.interval(), verdict }
}

impl Judgement {
    fn for_summary(&self) -> summary::Judged {
        let (decisive, cost) = (self.decisive(), |measure| Some(self.cost(self.figure(measure)?)));
        summary::Judged {
            verdict: self.verdict.name(),
            decided_by: match decisive.measure {
                Measure::Elapsed => "elapsed",
                Measure::Cpu => "cpu",
                Measure::Printed => "printed",
                Measure::Weight => "weight",
            },
            percent: decisive.estimate.change,
            interval_percent: decisive.estimate.interval,
            elapsed: cost(Measure::Elapsed),
            cpu: cost(Measure::Cpu),
            printed: cost(Measure::Printed),
        }
    }

    fn cost(&self, Figure { estimate, .. }: &Figure) -> summary::Cost {
        // Where weights cancel, percentages are of the sum of their sizes.
        let percent = match estimate.change {
            0.0 => estimate.before.abs() / 100.0,
            change => (estimate.after - estimate.before) / change,
        };
        let is_known = self.design != Design::Unknown;
        summary::Cost {
            before: estimate.before,
            after: estimate.after,
            interval: estimate.interval.map(|it| it * percent),
            verdict: if is_known {
                Verdict::of(estimate.interval, self.threshold)
            } else {
                Verdict::Unresolved
            }
            .name(),
        }
    }
}

impl CauseKind {
    fn name(self) -> &'static str {
        match self {
            Self::Own => "self",
            Self::Spread => "spread",
            Self::Call => "call",
        }
    }
}

impl Comparison {
    /// As a cost.
    fn threshold(&self) -> f64 {
        self.scale * self.judgement.threshold / 100.0
    }

    fn changes_for_summary(&self) -> Vec<summary::Change> {
        let cost = |shift: &Shift| summary::Cost {
            before: shift.before,
            after: shift.after,
            interval: shift.interval(),
            verdict: match Verdict::of(shift.interval(), self.threshold()) {
                // A figure that was too small to be tested has an interval all the same.
                Verdict::Slower | Verdict::Faster if !shift.is_beyond_noise => Verdict::Unresolved,
                verdict => verdict,
            }
            .name(),
        };
        let changes = self.changes.iter().map(|change| summary::Change {
            function: change.function,
            name: change.name.clone(),
            baseline_self: change.own_share.weights[0],
            baseline_total: change.total_share.weights[0],
            self_points: change.own_share.points(),
            total_points: change.total_share.points(),
            self_is_noise: change.own_share.is_noise,
            total_is_noise: change.total_share.is_noise,
            baseline_verdict: change.verdicts.0.clone(),
            self_cost: cost(&change.own),
            total_cost: cost(&change.total),
        });
        changes.collect()
    }

    fn cause_for_summary(&self, cause: &Cause) -> summary::Cause {
        let (change, line) = (&self.changes[cause.change], self.line_of(cause));
        summary::Cause {
            function: change.function,
            name: change.name.clone(),
            kind: cause.kind.name(),
            change: cause.size,
            file: change.file.clone(),
            line: line.and_then(|line| line.numbers[1]),
            edit: line.and_then(|line| line.edit.name()),
        }
    }
}

impl History {
    pub fn for_summary(&self) -> summary::History {
        let steps = self.steps().into_iter().map(|(trend, step)| summary::Step {
            kind: if step.is_creep() { "creep" } else { "step" },
            function: trend.function.as_ref().map(|(row, _)| *row),
            name: trend.function.as_ref().map(|(_, name)| name.clone()),
            from: self.revisions[step.from].clone(),
            revision: self.revisions[step.to].clone(),
            before: step.before,
            after: step.after,
        });
        summary::History {
            cost_unit: self.unit.name(),
            revisions: self.revisions.clone(),
            costs: self.program.total.clone(),
            steps: steps.collect(),
        }
    }
}
