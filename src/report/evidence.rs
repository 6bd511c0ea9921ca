//! A verdict and the reasons for it, in words.

use crate::analysis::{Verdict, VerdictKind};
use crate::profile::{Phrase, Time, Value, phrase};

/// As a heading, and as what a function does.
pub fn label(kind: VerdictKind) -> (&'static str, &'static str) {
    match kind {
        VerdictKind::Settled => ("Settled", "stays optimised"),
        VerdictKind::StuckInInterpreter => {
            ("Stuck in the interpreter", "is stuck in the interpreter")
        }
        VerdictKind::StuckInBaseline => ("Stuck in baseline", "is stuck in baseline code"),
        VerdictKind::Oscillating => ("Oscillating", "keeps being deoptimised"),
    }
}

/// `Invalidated 6 times; 44% of its time in lower tiers.`
pub fn evidence(verdict: &Verdict) -> Phrase {
    let &Verdict { kind, falls, invalidations, compilations, optimised, .. } = verdict;
    let times = |count| if count == 1 { "once".into() } else { Value::Counted(count, "time") };
    let at = |time: Time| Value::Duration(time.millis());
    let story = match (kind, optimised) {
        (VerdictKind::Oscillating, _) if invalidations >= falls.max(compilations) => None,
        (VerdictKind::Oscillating, _) if compilations > falls => {
            Some(phrase!("Compiled {} in one optimising tier", times(compilations)))
        }
        (VerdictKind::Oscillating, _) => {
            Some(phrase!("Fell out of optimised code {}", times(falls)))
        }
        (_, None) if verdict.was_deoptimised => Some("Optimised too briefly to be sampled".into()),
        (VerdictKind::StuckInInterpreter, None) => {
            Some("Never optimised, and still interpreted at the end".into())
        }
        (_, None) => Some("Never optimised".into()),
        (VerdictKind::Settled, Some((first, _))) => {
            Some(phrase!("First optimised at {}", at(first)))
        }
        (_, Some((_, last))) => Some(phrase!("Last seen in optimised code at {}", at(last))),
    };
    let story = match story {
        None => phrase!("Invalidated {}", times(invalidations)),
        Some(story) if invalidations == 0 => story,
        Some(story) => phrase!("{}; invalidated {}", story, times(invalidations)),
    };
    if verdict.weight == 0.0 {
        return phrase!("{}.", story);
    }
    let lower = Value::Share(verdict.lower_weight / verdict.weight);
    phrase!("{}; {} of its time in lower tiers.", story, lower)
}
