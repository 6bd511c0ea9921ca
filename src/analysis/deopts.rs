//! Why each function left optimised code, and what that cost.

use std::collections::{BTreeMap, BTreeSet};

use super::groups::heaviest_first;
use super::lines::row_of;
use super::sample_index::SampleIndex;
use super::stacks::Stacks;
use super::tiers::Scope;
use super::{Analysis, verdict};
use crate::profile::{
    Deopt, DeoptKind, DeoptSubject, FunctionId, Position, StringId, Strings, ThreadId, TierLevel,
    Time,
};

/// A function's bailouts and invalidations.
#[derive(Clone, Default)]
pub struct Deopts {
    /// In order of time.
    pub bailouts: Vec<Bailout>,
    /// The bailouts in code that was inlined into the function, in order of time.
    pub inlined_bailouts: Vec<Bailout>,
    pub invalidations: Vec<Time>,
    /// Every event that has a reason. The costliest come first, then the most frequent.
    pub causes: Vec<(DeoptCause, DeoptCost)>,
    /// The kinds of inline cache that became megamorphic on each line.
    pub megamorphic: BTreeMap<Position, BTreeSet<StringId>>,
    /// Each thread compiles its own code, so only repeated invalidations on one thread show oscillation.
    pub(super) most_invalidations_on_a_thread: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bailout {
    pub time: Time,
    pub line: Position,
    /// In the engine's words.
    pub reason: StringId,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeoptCause {
    pub line: Position,
    /// In the engine's words.
    pub reason: StringId,
    /// The inlined function in which it happened, which has the same event as a bailout of its own.
    pub inlined: Option<FunctionId>,
    /// False if the code was thrown away from outside.
    pub is_bailout: bool,
}

#[derive(Clone, Copy, Default)]
pub struct DeoptCost {
    pub count: usize,
    /// The function's weight in lower tiers, from each event up to its next one on that thread.
    pub lower_weight: f64,
}

impl Deopts {
    /// For each line, how often each reason occurred.
    pub fn bailouts_by_line<'a>(
        &self,
        strings: &'a Strings,
    ) -> BTreeMap<Position, BTreeMap<&'a str, usize>> {
        let mut lines: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for &Bailout { line, reason, .. } in &self.bailouts {
            *lines.entry(line).or_default().entry(&strings[reason]).or_default() += 1;
        }
        lines
    }

    /// The lines that the engine has said something about.
    pub fn lines(&self) -> impl Iterator<Item = &Position> {
        self.causes.iter().map(|(cause, _)| &cause.line).chain(self.megamorphic.keys())
    }
}

pub fn by_function(
    events: &[(ThreadId, Deopt)],
    stacks: &Stacks,
    index: &SampleIndex,
) -> BTreeMap<FunctionId, Deopts> {
    let mut all: BTreeMap<FunctionId, (Deopts, Vec<_>)> = BTreeMap::new();
    let mut on_threads: BTreeMap<(ThreadId, FunctionId), usize> = BTreeMap::new();
    for &(thread, Deopt { time, kind, subject, position, .. }) in events {
        let DeoptSubject::Function(function) = subject else { continue };
        let ((deopts, with_reason), line) = (all.entry(function).or_default(), row_of(position));
        let mut explain = |reason, inlined, is_bailout| {
            with_reason.push((thread, time, DeoptCause { line, reason, inlined, is_bailout }))
        };
        match kind {
            DeoptKind::Bailout(reason) => {
                deopts.bailouts.push(Bailout { time, line, reason });
                explain(reason, None, true);
            }
            DeoptKind::InlinedBailout { reason, callee } => {
                deopts.inlined_bailouts.push(Bailout { time, line, reason });
                explain(reason, Some(callee), true);
            }
            DeoptKind::DependencyChange(reason) => explain(reason, None, false),
            DeoptKind::Megamorphic(cache) => {
                deopts.megamorphic.entry(line).or_default().insert(cache);
            }
            DeoptKind::Invalidation => {}
        }
        if matches!(kind, DeoptKind::Invalidation | DeoptKind::DependencyChange(_)) {
            deopts.invalidations.push(time);
            let count = on_threads.entry((thread, function)).or_default();
            *count += 1;
            deopts.most_invalidations_on_a_thread =
                deopts.most_invalidations_on_a_thread.max(*count);
        }
    }
    let finished = all.into_iter().map(|(function, (mut deopts, with_reason))| {
        deopts.bailouts.sort_unstable();
        deopts.inlined_bailouts.sort_unstable();
        deopts.invalidations.sort_unstable();
        deopts.causes = cost_of_causes(function, with_reason, stacks, index);
        (function, deopts)
    });
    finished.collect()
}

/// Lays each sample in a lower tier at the latest event before it on its thread.
fn cost_of_causes(
    function: FunctionId,
    mut events: Vec<(ThreadId, Time, DeoptCause)>,
    stacks: &Stacks,
    index: &SampleIndex,
) -> Vec<(DeoptCause, DeoptCost)> {
    if events.is_empty() {
        return Vec::new();
    }
    events.sort_unstable();
    let mut costs: BTreeMap<DeoptCause, DeoptCost> = BTreeMap::new();
    events.iter().for_each(|&(.., cause)| costs.entry(cause).or_default().count += 1);
    let scope = if stacks.profile.has_tiers(function) { Scope::Nearest } else { Scope::Own };
    let samples = verdict::tiered_samples(&stacks.runs(function, scope), index);
    let (mut next, mut latest) = (0, None);
    for sample in samples {
        let passed =
            events[next..].partition_point(|it| (it.0, it.1) <= (sample.thread, sample.time));
        // Of several events with no sample between them, the first is taken to have caused the others.
        latest =
            (events[next..next + passed].iter().chain(latest)).find(|it| it.0 == sample.thread);
        next += passed;
        if let Some(&(.., cause)) = latest
            && sample.level != TierLevel::Optimised
        {
            costs.entry(cause).or_default().lower_weight += sample.weight;
        }
    }
    costliest_first(costs)
}

fn costliest_first<T>(costs: impl IntoIterator<Item = (T, DeoptCost)>) -> Vec<(T, DeoptCost)> {
    heaviest_first(heaviest_first(costs, |(_, it)| it.count as f64), |(_, it)| it.lower_weight)
}

impl Analysis<'_> {
    pub fn has_jit_events(&self) -> bool {
        self.deopts.values().any(|deopts| deopts.lines().next().is_some())
    }

    /// The causes in all functions, sampled or not. The costliest come first.
    pub fn deopt_causes(&self) -> Vec<((FunctionId, DeoptCause), DeoptCost)> {
        costliest_first(self.deopts.iter().flat_map(|(&function, deopts)| {
            deopts.causes.iter().map(move |&(cause, cost)| ((function, cause), cost))
        }))
    }

    /// The most frequent first. An event inside an inlined function counts once.
    pub fn deopt_reasons(&self) -> Vec<(StringId, DeoptCost)> {
        let mut reasons: BTreeMap<StringId, DeoptCost> = BTreeMap::new();
        for (cause, cost) in self.deopts.values().flat_map(|deopts| &deopts.causes) {
            let sum = reasons.entry(cause.reason).or_default();
            sum.count += if cause.inlined.is_none() { cost.count } else { 0 };
            sum.lower_weight += cost.lower_weight;
        }
        heaviest_first(reasons, |(_, cost)| cost.count as f64)
    }

    /// Each line with a megamorphic inline cache, and the weight for which its function is the
    /// nearest there. The heaviest come first.
    pub fn megamorphic_lines(&self) -> Vec<(FunctionId, Position, f64)> {
        let stacks = &self.stacks;
        let lines = self.deopts.iter().flat_map(|(&function, deopts)| {
            let mut weights: BTreeMap<_, f64> =
                deopts.megamorphic.keys().map(|&line| (line, 0.0)).collect();
            for &node in stacks.of_function(function) {
                if let Some(weight) = weights.get_mut(&row_of(stacks.frame(node).position)) {
                    let runs = stacks.nearest_runs(&[node]).into_iter();
                    *weight += runs.flat_map(|run| &stacks.own.values()[run.stacks]).sum::<f64>();
                }
            }
            weights.into_iter().map(move |(line, weight)| (function, line, weight))
        });
        heaviest_first(lines, |&(.., weight)| weight)
    }
}
