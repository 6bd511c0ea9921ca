//! A comparison and a history in the form of the summary JSON.

use super::{Cause, CauseKind, Comparison, History, Method, Shift};
use crate::summary;

impl Comparison {
    pub fn for_summary(&self) -> summary::Compared {
        let judgement = &self.judgement;
        let cost = |shift: &Shift| summary::Cost {
            before: shift.before,
            after: shift.after,
            interval: shift.interval(),
            verdict: judgement.on(shift).name(),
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
        let has_gate = self.gates.slowdown.or(self.gates.regression).is_some();
        summary::Compared {
            baseline_total: self.baseline_weight,
            gate_failed: has_gate
                .then(|| self.fails_on_slowdown() || !self.regressions().is_empty()),
            verdict: judgement.verdict.name(),
            method: match self.method {
                Method::Permutation => "permutation",
                Method::TTest => "t-test",
                Method::Sampling => "sampling",
            },
            cost_unit: self.unit.name(),
            cost: cost(&judgement.total),
            changed_functions: cost(&judgement.functions),
            baseline_runs: self.runs[0].clone(),
            runs: self.runs[1].clone(),
            smallest_visible_percent: judgement.percent(judgement.total.margin),
            causes: self.causes.iter().map(|cause| self.cause_for_summary(cause)).collect(),
            changes: changes.collect(),
        }
    }

    fn cause_for_summary(&self, cause: &Cause) -> summary::Cause {
        let (change, line) = (&self.changes[cause.change], self.line_of(cause));
        summary::Cause {
            function: change.function,
            name: change.name.clone(),
            kind: match cause.kind {
                CauseKind::Own => "self",
                CauseKind::Spread => "spread",
                CauseKind::Call => "call",
            },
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
