//! Finds the causes of the changes that `compare` has measured.

use super::{Baseline, Summarised};
use crate::compare::{Benchmark, Comparison, Judgement, Verdict};
use crate::error::Error;
use crate::options::Options;
use crate::profile::{Diagnostic, DiagnosticKind};
use crate::record::{Recorded, Trial};

/// Gives each recorded benchmark its causes. Returns the two sides of the one that the report is to
/// show, which is then the first of the trial's recordings.
pub fn explain(
    trial: &mut Trial,
    options: &Options,
) -> Result<Option<(Baseline, Recorded)>, Error> {
    let mut leading = None;
    for (at, mut sides) in std::mem::take(&mut trial.recordings) {
        let benchmark = trial.suite.as_mut().map(|suite| &mut suite.benchmarks[at]);
        let mut timed = None;
        if let Some(Benchmark { judgement: Ok(judgement), causes, .. }) = benchmark {
            // The timed runs give the verdict, so no fault of the recordings may fail the gate.
            sides.iter_mut().for_each(|side| side.options.fail_on_slowdown = None);
            timed = judgement.figures.last().map(|it| it.estimate.change);
            match compared(&sides, timed) {
                Ok(comparison) => *causes = comparison.named_causes(judgement),
                Err(error) if options.fail_on_regression.is_some() => return Err(error),
                Err(error) => {
                    trial.lacks_cause(Trial::recording_failed(&error));
                    continue;
                }
            }
        }
        if leading.is_none() {
            leading = Some((Baseline::fresh(Summarised::of(&sides[0])?, timed), sides[1].clone()));
        }
        trial.recordings.push((at, sides));
    }
    let recorded = trial
        .suite
        .iter()
        .flat_map(|suite| trial.recordings.iter().map(|(at, _)| &suite.benchmarks[*at]));
    let is_change = |it: &Judgement| matches!(it.verdict, Verdict::Slower | Verdict::Faster);
    if recorded.into_iter().any(|it| {
        it.judgement.as_ref().is_ok_and(is_change) && it.cause_sentences().next().is_none()
    }) {
        let problem = "The recordings of a change show no function that changed beyond their noise. The cause may be small, spread out, or in code that the recorder does not sample.";
        trial.diagnostics.push(Diagnostic::new(DiagnosticKind::Baseline, problem));
    }
    Ok(leading)
}

fn compared([before, after]: &[Recorded; 2], timed: Option<f64>) -> Result<Comparison, Error> {
    let baseline = Baseline::fresh(Summarised::of(before)?, timed);
    let Summarised { side, metric, summary } = Summarised::of(after)?;
    baseline.compare(&summary, &side, metric, &after.options)
}
