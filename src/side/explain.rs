//! Finds the causes of the changes that `compare` has measured.

use super::{Baseline, Summarised};
use crate::compare::Comparison;
use crate::error::Error;
use crate::options::Options;
use crate::record::{Recorded, Trial};

/// Gives each recorded benchmark its causes. Returns the two sides of the one that the report is to
/// show, which is then the first of the trial's recordings.
pub fn explain(
    trial: &mut Trial,
    options: &Options,
) -> Result<Option<(Baseline, Recorded)>, Error> {
    let mut leading = None;
    for (at, mut sides) in std::mem::take(&mut trial.recordings) {
        if let Some(suite) = &mut trial.suite {
            // The timed runs give the verdict, so no fault of the recordings may fail the gate.
            sides.iter_mut().for_each(|side| side.options.fail_on_slowdown = None);
            let benchmark = &mut suite.benchmarks[at];
            match (compared(&sides), &benchmark.judgement) {
                (Ok(comparison), Ok(judgement)) => {
                    benchmark.causes = comparison.named_causes(judgement)
                }
                (Err(error), _) if options.fail_on_regression.is_some() => return Err(error),
                (Err(error), _) => {
                    trial.lacks_cause(Trial::recording_failed(&error));
                    continue;
                }
                (_, Err(_)) => {}
            }
        }
        if leading.is_none() {
            leading = Some((Baseline::fresh(Summarised::of(&sides[0])?), sides[1].clone()));
        }
        trial.recordings.push((at, sides));
    }
    Ok(leading)
}

fn compared([before, after]: &[Recorded; 2]) -> Result<Comparison, Error> {
    let baseline = Baseline::fresh(Summarised::of(before)?);
    let Summarised { side, metric, summary } = Summarised::of(after)?;
    baseline.compare(&summary, &side, metric, &after.options)
}
