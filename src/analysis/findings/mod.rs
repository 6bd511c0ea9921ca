//! The few facts that explain a profile. `docs/findings.md` states each rule.

mod blame;
mod jit;
mod schedule;

use std::ops::Range;

use self::blame::Blame;
use super::groups::heaviest_first;
use super::{Analysis, Cause, Toll, Verdict};
use crate::profile::{FunctionId, Id, Overhead, Position, StringId, ThreadId, Time};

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
        let (mut all, of_jit) = (blame.findings(), jit::findings(self));
        // What is wrong with a function's tiers also says that it is hot.
        let is_troubled = |hot: &Finding| of_jit.iter().any(|it| it.function() == hot.function());
        all.retain(|it| !(matches!(it.kind, FindingKind::HotFunction) && is_troubled(it)));
        all.extend(of_jit);
        let phase = phase.filter(|phase| !all.iter().any(|other| self.explains(other, phase)));
        all.extend(phase.into_iter().chain(schedule::busy_thread(self)));
        let flat = blame.flatness();
        let mut all = heaviest_first(all, |finding| finding.weight);
        all.truncate(MOST_FINDINGS - usize::from(flat.is_some()));
        heaviest_first(all.into_iter().chain(flat), |finding| finding.weight)
    }

    /// A hot function is no news for running at one time, and nor is its caller.
    fn explains(&self, other: &Finding, phase: &Finding) -> bool {
        let Some((hot, caller)) = other.function().zip(phase.function()) else { return false };
        let stacks = &self.stacks;
        let calls = stacks.outermost(stacks.of_function(caller).iter().copied());
        let calls = Vec::from_iter(calls.map(|node| stacks.tree.subtree(node)));
        let below = stacks.of_function(hot).iter().copied().filter(|node| {
            let call = calls.get(calls.partition_point(|call| call.end <= node.index()));
            call.is_some_and(|call| call.contains(&node.index()))
        });
        let shared: f64 = stacks.outermost(below).map(|node| stacks.total[node]).sum();
        shared.min(other.weight) >= phase.weight / 2.0
    }
}

impl Finding {
    pub fn function(&self) -> Option<FunctionId> {
        Some(self.place?.0)
    }
}
