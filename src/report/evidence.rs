//! The reasons for a verdict, in words.

use crate::analysis::{Verdict, VerdictKind};
use crate::text::{counted, duration, percent};

/// `Invalidated 6 times; 44% of its time in lower tiers.`
pub fn evidence(verdict: &Verdict) -> String {
    let times = |count| if count == 1 { "once".to_owned() } else { counted(count, "time") };
    let story = match (verdict.kind, verdict.optimised) {
        (VerdictKind::StuckInInterpreter, None) => {
            Some("never optimised, and still interpreted at the end".to_owned())
        }
        (_, None) => Some("never optimised".to_owned()),
        (VerdictKind::Settled, Some((first, _))) => {
            Some(format!("first optimised at {}", duration(first.millis())))
        }
        (VerdictKind::Oscillating, _) if verdict.invalidations >= verdict.falls => None,
        (VerdictKind::Oscillating, _) => {
            Some(format!("fell out of optimised code {}", times(verdict.falls)))
        }
        (_, Some((_, last))) => {
            Some(format!("last seen in optimised code at {}", duration(last.millis())))
        }
    };
    let invalidated = (verdict.invalidations > 0)
        .then(|| format!("invalidated {}", times(verdict.invalidations)));
    let lower =
        format!("{} of its time in lower tiers.", percent(verdict.lower_weight / verdict.weight));
    let mut sentence =
        [story, invalidated, Some(lower)].into_iter().flatten().collect::<Vec<_>>().join("; ");
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}
