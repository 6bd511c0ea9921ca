//! How a JavaScript function fared with the JIT. `docs/javascript.md` explains the thresholds.

use std::collections::BTreeMap;

use super::sample_index::SampleIndex;
use super::stacks::Stacks;
use super::tiers::Run;
use crate::profile::{
    CategoryRole, Deopt, DeoptKind, DeoptSubject, Frame, FunctionId, Id, Position, Profile,
    StackId, StringId, Strings, ThreadId, Tier, TierLevel, Time,
};

/// With fewer samples of a known tier there is no verdict.
const ENOUGH_SAMPLES: usize = 20;
/// A stay in or out of optimised code takes this many samples in a row. Single ones are noise: a
/// call that starts in a lower tier and moves up inside its loop.
const STAY: usize = 3;
/// This many falls out of optimised code, or invalidations, make a function oscillate.
const FALLS: usize = 3;
/// The last part of a function's samples, which tells where it ended up: a quarter.
const TAIL: usize = 4;
/// No tier would speed up a function that has more than this share in native calls.
const MOSTLY_NATIVE: f64 = 0.75;
/// An engine's helpers, such as inline caches, are never this many frames deep.
const HELPER_DEPTH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VerdictKind {
    Settled,
    StuckInInterpreter,
    StuckInBaseline,
    Oscillating,
}

impl VerdictKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Settled => "settled",
            Self::StuckInInterpreter => "stuck-in-interpreter",
            Self::StuckInBaseline => "stuck-in-baseline",
            Self::Oscillating => "oscillating",
        }
    }
}

/// Everything here is in the `nearest` scope.
#[derive(Clone, Copy)]
pub struct Verdict {
    pub kind: VerdictKind,
    /// The weight outside the optimising tiers, and that in all known tiers.
    pub lower_weight: f64,
    pub weight: f64,
    /// How often the samples show it leaving optimised code, on the thread where that was most often.
    pub falls: usize,
    pub invalidations: usize,
    /// The first and the last sample in optimised code.
    pub optimised: Option<(Time, Time)>,
}

/// A function's bailouts and invalidations.
#[derive(Clone, Default)]
pub struct Deopts {
    /// In order of time.
    pub bailouts: Vec<Bailout>,
    pub invalidations: Vec<Time>,
    /// Threads and processes compile for themselves, so one invalidation in each is no oscillation.
    most_invalidations_on_a_thread: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bailout {
    pub time: Time,
    pub line: Position,
    /// In the engine's words.
    pub reason: StringId,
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
}

pub fn deopts_by_function(events: &[(ThreadId, Deopt)]) -> BTreeMap<FunctionId, Deopts> {
    let mut all: BTreeMap<FunctionId, Deopts> = BTreeMap::new();
    let mut on_threads: BTreeMap<(ThreadId, FunctionId), usize> = BTreeMap::new();
    for &(thread, Deopt { time, kind, subject, position, .. }) in events {
        let DeoptSubject::Function(function) = subject else { continue };
        let deopts = all.entry(function).or_default();
        match kind {
            DeoptKind::Bailout(reason) => {
                deopts.bailouts.push(Bailout { time, line: super::lines::row_of(position), reason })
            }
            DeoptKind::Invalidation => {
                deopts.invalidations.push(time);
                let count = on_threads.entry((thread, function)).or_default();
                *count += 1;
                deopts.most_invalidations_on_a_thread =
                    deopts.most_invalidations_on_a_thread.max(*count);
            }
        }
    }
    for deopts in all.values_mut() {
        deopts.bailouts.sort_unstable();
        deopts.invalidations.sort_unstable();
    }
    all
}

impl Verdict {
    pub(super) fn new(
        stacks: &Stacks,
        runs: &[Run],
        index: &SampleIndex,
        deopts: Option<&Deopts>,
    ) -> Option<Self> {
        if !index.has_times() {
            return None;
        }
        let mut samples: Vec<(ThreadId, Time, TierLevel)> = Vec::new();
        let (mut weight, mut lower_weight) = (0.0, 0.0);
        for run in runs {
            let Some(level) = run.tier.and_then(Tier::level) else { continue };
            let origins = index.origins(index.of(&run.stacks)).into_iter();
            samples.extend(origins.map(|(thread, time)| (thread, time, level)));
            for sample in index.of(&run.stacks) {
                weight += index.weight(sample).abs();
                lower_weight +=
                    if level == TierLevel::Optimised { 0.0 } else { index.weight(sample).abs() };
            }
        }
        if samples.len() < ENOUGH_SAMPLES {
            return None;
        }
        samples.sort_unstable();
        let threads = || samples.chunk_by(|a, b| a.0 == b.0);
        let falls = threads().map(count_falls).max().unwrap_or(0);
        let tail: Vec<TierLevel> = threads()
            .flat_map(|thread| &thread[thread.len() - thread.len().div_ceil(TAIL)..])
            .map(|sample| sample.2)
            .collect();
        let mostly = |least| tail.iter().filter(|&&level| level >= least).count() * 2 >= tail.len();
        let optimised = || {
            samples.iter().filter(|sample| sample.2 == TierLevel::Optimised).map(|sample| sample.1)
        };
        let optimised = optimised().min().zip(optimised().max());
        let ends_optimised = threads().all(|thread| {
            thread.len() >= STAY
                && thread.iter().rev().take(STAY).all(|sample| sample.2 == TierLevel::Optimised)
        });
        let churns = deopts.is_some_and(|deopts| deopts.most_invalidations_on_a_thread >= FALLS);
        let kind = match () {
            _ if optimised.is_some() && (falls >= FALLS || churns) => VerdictKind::Oscillating,
            _ if mostly(TierLevel::Optimised) || ends_optimised => VerdictKind::Settled,
            _ if mostly(TierLevel::Baseline) => VerdictKind::StuckInBaseline,
            _ => VerdictKind::StuckInInterpreter,
        };
        if kind != VerdictKind::Oscillating && native_weight(stacks, runs) > weight * MOSTLY_NATIVE
        {
            return None;
        }
        let invalidations = deopts.map_or(0, |deopts| deopts.invalidations.len());
        Some(Self { kind, lower_weight, weight, falls, invalidations, optimised })
    }
}

/// The weight that is spent in native calls, the compiler or the collector, and not in running the
/// function's own statements.
fn native_weight(stacks: &Stacks, runs: &[Run]) -> f64 {
    let profile = stacks.profile;
    let is_in_native_call = |&leaf: &StackId| {
        let frames = stacks.tree.ancestry(leaf).map(|stack| stacks.frame(stack));
        let below = frames.take_while(|frame| !profile.has_tiers(frame.function));
        below
            .enumerate()
            .any(|(depth, frame)| depth >= HELPER_DEPTH || leaves_script(profile, frame))
    };
    let tiered = runs.iter().filter(|run| run.tier.and_then(Tier::level).is_some());
    let leaves = tiered.flat_map(|run| run.stacks.clone()).map(StackId::new);
    let sampled = leaves.filter(|&leaf| stacks.own[leaf] != 0.0);
    sampled.filter(is_in_native_call).map(|leaf| stacks.own[leaf].abs()).sum()
}

fn leaves_script(profile: &Profile, frame: &Frame) -> bool {
    const CATEGORIES: [&str; 10] = [
        "Kernel", "External", "DOM", "Layout", "Graphics", "Network", "IPC", "Media", "Profiler",
        "Other",
    ];
    profile.classes[frame.function].leaves_script
        || frame.category.map(|category| profile.categories[category]).is_some_and(|category| {
            let category_name = &profile.strings[category.name];
            category.role != CategoryRole::Other || CATEGORIES.contains(&category_name)
        })
}

/// How often a stay in optimised code is followed by a stay outside it.
fn count_falls(samples: &[(ThreadId, Time, TierLevel)]) -> usize {
    let is_optimised = |sample: &(ThreadId, Time, TierLevel)| sample.2 == TierLevel::Optimised;
    let stays = samples
        .chunk_by(|a, b| is_optimised(a) == is_optimised(b))
        .filter(|stay| stay.len() >= STAY);
    let stays: Vec<bool> = stays.map(|stay| is_optimised(&stay[0])).collect();
    stays.windows(2).filter(|pair| pair == &[true, false]).count()
}
