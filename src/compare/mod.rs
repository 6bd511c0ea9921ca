//! Summaries against summaries: what changed since a baseline, and over a history.

mod align;
mod causes;
mod change;
mod cost;
mod diagnostics;
mod diff;
mod flame;
mod history;
mod json;
pub mod likeness;
mod matching;
mod noise;
mod pool;
mod shares;
mod steps;
mod verdict;

use rustc_hash::FxHashMap;

pub use align::Edit;
pub use causes::{Cause, CauseKind, guilty_line};
pub use change::{Change, Presence};
pub use cost::CostUnit;
pub use diff::{Basis, DiffLine};
pub use history::{History, Revision, Tracker, Trend};
pub use noise::{Method, Shift};
pub use pool::pool;
pub use steps::Step;
pub use verdict::{Judgement, Verdict};

use self::cost::{BothCosts, Costs};
use self::matching::Matcher;
use self::noise::Noise;
use crate::profile::{Diagnostic, Phrase, phrase};
use crate::summary::Summary;

#[derive(Clone, Copy, Default)]
pub struct Gates {
    /// `--fail-on-slowdown`.
    pub slowdown: Option<f64>,
    /// `--fail-on-regression`.
    pub regression: Option<f64>,
}

pub struct Comparison {
    pub judgement: Judgement,
    pub unit: CostUnit,
    pub method: Method,
    /// The total cost of each run of the baseline, and of this side.
    pub runs: [Vec<f64>; 2],
    /// The baseline's weight, summed over its runs.
    baseline_weight: f64,
    /// By the size of the change in self cost, those beyond noise first.
    pub changes: Vec<Change>,
    /// Each current function's index in `changes`.
    by_function: FxHashMap<usize, usize>,
    pub causes: Vec<Cause>,
    /// The change at each node of the current summary's tree. `None` if a side has no stacks.
    pub flame: Option<Vec<Option<Shift>>>,
    pub gates: Gates,
    /// What makes the comparison doubtful, and what was doubtful only in the baseline.
    pub diagnostics: Vec<Diagnostic>,
}

impl Comparison {
    /// The change of the function with this index in the current summary.
    pub fn of(&self, function: usize) -> Option<&Change> {
        Some(&self.changes[*self.by_function.get(&function)?])
    }

    /// The line that a cause names.
    pub fn line_of(&self, cause: &Cause) -> Option<&DiffLine> {
        Some(&self.changes[cause.change].diff.lines[cause.line?])
    }

    /// The line that is named as the cause of the function's change, as an index into its diff.
    pub fn blamed_line(&self, change: &Change) -> Option<usize> {
        self.causes.iter().find(|it| self.changes[it.change].function == change.function)?.line
    }

    pub fn fails_on_slowdown(&self) -> bool {
        self.gates.slowdown.is_some() && self.judgement.is_slowdown
    }

    /// The functions that fail `--fail-on-regression`, the largest rise first.
    pub fn regressions(&self) -> Vec<&Change> {
        let mut failing = Vec::from_iter(self.changes.iter().filter(|change| {
            let share = &change.own_share;
            !share.is_noise && self.gates.regression.is_some_and(|most| share.points() > most)
        }));
        failing.sort_by(|a, b| b.own_share.points().total_cmp(&a.own_share.points()));
        failing
    }
}

/// The error says why the two cannot be compared.
pub fn compare(current: &Summary, baseline: &Summary, gates: Gates) -> Result<Comparison, Phrase> {
    if let Some(obstacle) = likeness::obstacle(baseline, current) {
        return Err(phrase!("the baseline {}", obstacle));
    } else if current.scale() == 0.0 {
        return Err("the profile to compare with it has no samples".into());
    } else if gates.slowdown.is_some()
        && let Some(difference) = likeness::other_selection(baseline, current)
    {
        return Err(phrase!(
            "the baseline {}, so --fail-on-slowdown cannot judge them",
            difference
        ));
    }
    let sides = [baseline, current];
    let time = cost::usual_time([current, baseline]);
    let costs = BothCosts(sides.map(|side| Costs::new(side, time)));
    let noise = Noise::new(sides.map(|side| side.runs.len()));
    let pairs = Matcher::new(&current.functions).pair(&baseline.functions);
    let changes = change::of_functions(sides, &pairs, &costs, &noise);

    let [before, after] = sides.map(cost::run_totals);
    let sample_weight = cost::sample_weight(baseline).max(cost::sample_weight(current));
    let total = costs.series([&before, &after], sample_weight);
    let runs = <[&[f64]; 2]>::from(total.costs.split_at(before.len())).map(<[f64]>::to_vec);
    let threshold = gates.slowdown.unwrap_or(verdict::USUAL_THRESHOLD);
    let judgement = Judgement::new(total, &changes, &noise, threshold);
    let direction = if judgement.verdict == Verdict::Faster { -1.0 } else { 1.0 };
    let rows = changes.iter().enumerate().filter_map(|(at, it)| Some((it.function?, at)));
    Ok(Comparison {
        judgement,
        unit: cost::unit(current, time),
        method: noise.method,
        runs,
        baseline_weight: baseline.total,
        by_function: rows.collect(),
        causes: causes::find(&changes, current.tree.as_deref().unwrap_or_default(), direction),
        changes,
        flame: flame::of_paths(sides, &pairs, &costs, &noise),
        gates,
        diagnostics: [
            diagnostics::of_likeness(baseline, current, gates),
            diagnostics::of_baseline(baseline, current),
        ]
        .concat(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::DiagnosticKind;
    use crate::summary::{self, Function};

    /// Functions by name and self weight, and the libraries that have no symbols.
    fn run(functions: &[(&str, f64)], unnamed: &[&str]) -> Summary {
        let function = |&(name, own): &(&str, f64)| Function {
            name: name.into(),
            own,
            total: own,
            ..Function::default()
        };
        let warning = |library: &&str| summary::Diagnostic {
            kind: DiagnosticKind::NoSymbols,
            subjects: vec![library.to_string()],
            share: None,
            text: format!("No symbols for {library}"),
        };
        let mut summary = Summary {
            total: functions.iter().map(|it| it.1).sum(),
            functions: functions.iter().map(function).collect(),
            diagnostics: unnamed.iter().map(warning).collect(),
            ..Summary::default()
        };
        summary.fill_single_run();
        summary
    }

    #[test]
    fn only_a_rise_beyond_noise_fails_the_gate() {
        let failing = |scale: f64| {
            let before = run(&[("parse", 5.0 * scale), ("emit", 5.0 * scale)], &[]);
            let after = run(&[("parse", 7.0 * scale), ("emit", 3.0 * scale)], &[]);
            let gates = Gates { regression: Some(5.0), slowdown: None };
            let comparison = compare(&after, &before, gates).unwrap();
            Vec::from_iter(comparison.regressions().iter().map(|change| change.name.clone()))
        };
        assert_eq!(failing(100.0), ["parse"]);
        assert!(failing(1.0).is_empty());
    }

    #[test]
    fn a_warning_about_one_library_does_not_hide_that_about_another() {
        let before = run(&[("main", 1.0)], &["libc.so.6", "libapp.so"]);
        let after = run(&[("main", 1.0)], &["libc.so.7"]);
        let comparison = compare(&after, &before, Gates::default()).unwrap();
        let said = comparison.diagnostics.iter().map(|it| crate::text::worded(&it.problem));
        assert_eq!(Vec::from_iter(said), ["In the baseline: No symbols for libapp.so"]);
    }
}
