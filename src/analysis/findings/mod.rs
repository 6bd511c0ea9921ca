//! The few facts that explain a profile. `docs/findings.md` states each rule.

mod blame;
mod jit;
mod schedule;

use std::ops::Range;

use self::blame::Blame;
use super::groups::heaviest_first;
use super::{Analysis, Cause, Toll, Verdict};
use crate::profile::{FunctionId, Overhead, Position, StringId, ThreadId, Time};

const MOST_FINDINGS: usize = 5;
/// With fewer, a share of 10% may be chance.
const ENOUGH_SAMPLES: f64 = 100.0;

pub struct Finding {
    pub kind: FindingKind,
    /// The weight at stake.
    pub weight: f64,
    /// The function that shows it, and the line if one does.
    pub place: Option<(FunctionId, Position)>,
}

pub enum FindingKind {
    /// With the function that most of the weight is in, if the line calls that.
    HotLine {
        callee: Option<FunctionId>,
    },
    HotFunction,
    /// The weight is that of so many of the heaviest functions.
    Flat {
        heaviest: f64,
        functions: usize,
    },
    /// With the part of the weight that lies at the finding's place.
    Overhead {
        overhead: Overhead,
        at_place: f64,
    },
    Unoptimised {
        verdict: Verdict,
        cause: Option<(Cause, Toll)>,
    },
    /// The weight is in lower tiers, and so many functions share it.
    WarmUp {
        functions: usize,
    },
    /// With the most frequent reason.
    Deoptimisations {
        count: usize,
        reason: (StringId, Toll),
    },
    BusyThread {
        thread: ThreadId,
        others: usize,
    },
    /// With the function's share of the stretch, and of all other time.
    Phase {
        stretch: Range<Time>,
        inside: f64,
        outside: f64,
    },
}

impl Analysis<'_> {
    /// The most weight first.
    pub fn findings(&self) -> Vec<Finding> {
        let has_negative_weights = self.scale - self.total > self.scale * 1e-9;
        if self.total <= 0.0
            || has_negative_weights
            || self.sample_count.is_some_and(|count| count < ENOUGH_SAMPLES)
        {
            return Vec::new();
        }
        let (blame, phase) = rayon::join(|| Blame::new(self), || schedule::phase(self));
        let mut all = blame.findings();
        all.extend(jit::findings(self));
        all.extend(schedule::busy_thread(self));
        // A hot function is no news for running at one time.
        let is_named = |function| all.iter().any(|it| it.place.is_some_and(|it| it.0 == function));
        let phase = phase.filter(|phase| !phase.place.is_some_and(|it| is_named(it.0)));
        all.extend(phase);
        let flat = blame.flatness();
        let mut all = heaviest_first(all, |finding| finding.weight);
        all.truncate(MOST_FINDINGS - usize::from(flat.is_some()));
        heaviest_first(all.into_iter().chain(flat), |finding| finding.weight)
    }
}
