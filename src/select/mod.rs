//! Chooses the samples that count.

mod patterns;
mod sleep;

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

pub use patterns::Patterns;

use crate::profile::{
    CategoryRole, FrameId, Profile, Samples, StackId, Table, ThreadId, Time, Tree,
};
use crate::text::{duration, listed};
use crate::{Error, Options, Weight};

pub struct Selection {
    /// The stacks of the samples that count.
    pub stacks: Tree<StackId, FrameId>,
    /// The samples in range on the chosen threads. Those that do not count have no stack, and stay
    /// because a chart's bars are shares of all samples.
    pub samples: Table<ThreadId, Samples>,
    pub facts: Facts,
}

#[derive(Clone, Default)]
pub struct Facts {
    /// From the first to just after the last sample in range; empty without times.
    pub span: Range<Time>,
    /// The usual time between one thread's samples.
    pub interval: Time,
    /// Samples within one such step may have been merged.
    pub resolution: Time,
    /// How many samples count.
    pub sample_count: usize,
    /// The weight of the idle and stackless samples that were left out.
    pub idle: f64,
    /// The weight of the counted samples in which the thread used no CPU.
    pub asleep: f64,
}

/// Takes the stacks and samples out of the profile.
pub fn select(
    profile: &mut Profile,
    patterns: &Patterns,
    options: &Options,
) -> Result<Selection, Error> {
    let mut samples: Table<ThreadId, Samples> = profile
        .threads
        .values_mut()
        .iter_mut()
        .map(|thread| std::mem::take(&mut thread.samples))
        .collect();
    let interval = usual_interval(profile, &samples);
    let recorded_span = span(&samples);
    let chosen = patterns.choose_threads(profile, &samples)?;
    for thread in samples.ids().filter(|&thread| !chosen[thread]) {
        samples[thread] = Samples::default();
        profile.threads[thread].deopts.clear();
    }
    if options.weight == Weight::CpuTime {
        weigh_by_cpu_time(profile, &mut samples)?;
    }
    let range = time_range(profile, options)?;
    let mut resolution = Time(1);
    if profile.recording.unit.counts_samples() {
        resolution = sleep::spread(samples.values_mut(), interval, &range, recorded_span.end);
    }
    if options.range.is_some() {
        samples.values_mut().iter_mut().for_each(|samples| samples.keep_range(&range));
        profile
            .threads
            .values_mut()
            .iter_mut()
            .for_each(|thread| thread.deopts.retain(|deopt| range.contains(&deopt.time)));
    }
    let mut facts = Facts { span: span(&samples), interval, resolution, ..Facts::default() };
    if options.include_idle {
        give_every_sample_a_stack(profile, &mut samples);
    }
    let stacks = std::mem::take(&mut profile.stacks);
    let passes = patterns.choose_stacks(profile, &stacks, &samples)?;
    let idle = if options.include_idle {
        Table::filled(false, stacks.len())
    } else {
        idle_stacks(profile, &stacks)
    };

    let used: Table<StackId, AtomicBool> = stacks.ids().map(|_| AtomicBool::new(false)).collect();
    let sieve = Sieve { idle, passes, used, splits_samples: profile.recording.splits_samples };
    let sifted: Vec<Facts> =
        samples.values_mut().par_iter_mut().map(|samples| sieve.sift(samples)).collect();
    for thread in sifted {
        facts.sample_count += thread.sample_count;
        facts.idle += thread.idle;
        facts.asleep += thread.asleep;
    }
    if facts.sample_count == 0 && (options.range.is_some() || !patterns.is_empty()) {
        return Err(nothing_selected(options, &facts, &recorded_span));
    }
    let (stacks, new_ids) = stacks.finish(|stack| sieve.used[stack].load(Relaxed));
    samples.values_mut().par_iter_mut().for_each(|samples| {
        samples.stacks.iter_mut().for_each(|stack| *stack = stack.and_then(|stack| new_ids[stack]));
    });
    Ok(Selection { stacks, samples, facts })
}

struct Sieve {
    idle: Table<StackId, bool>,
    passes: Table<StackId, bool>,
    /// Set for the stacks of the samples that count.
    used: Table<StackId, AtomicBool>,
    splits_samples: bool,
}

impl Sieve {
    /// Takes the stacks from one thread's samples that do not count, and gives the thread's sums.
    fn sift(&self, samples: &mut Samples) -> Facts {
        let (mut facts, mut latest, cpu) =
            (Facts::default(), None, std::mem::take(&mut samples.cpu));
        for index in 0..samples.len() {
            let stack = samples.stacks[index].filter(|&stack| !self.idle[stack]);
            let weight = samples.weight(index);
            facts.idle += if stack.is_none() { weight } else { 0.0 };
            samples.stacks[index] = stack.filter(|&stack| self.passes[stack] && weight != 0.0);
            let Some(stack) = samples.stacks[index] else { continue };
            // Only reading leaves the cache line shared between cores.
            if !self.used[stack].load(Relaxed) {
                self.used[stack].store(true, Relaxed);
            }
            let time = samples.times.get(index).filter(|_| self.splits_samples);
            facts.sample_count +=
                usize::from(time.is_none() || std::mem::replace(&mut latest, time) != time);
            facts.asleep += if cpu.get(index) == Some(&0.0) { weight } else { 0.0 };
        }
        facts
    }
}

fn span(samples: &Table<ThreadId, Samples>) -> Range<Time> {
    let first = samples.values().iter().filter_map(|samples| samples.times.first()).min();
    let last = samples.values().iter().filter_map(|samples| samples.times.last()).max();
    first.zip(last).map(|(&first, &last)| first..last + Time(1)).unwrap_or_default()
}

/// The recorded interval, unless the samples really lie much closer together.
fn usual_interval(profile: &Profile, samples: &Table<ThreadId, Samples>) -> Time {
    let busiest = samples.values().iter().max_by_key(|samples| samples.len());
    let times = busiest.map_or(&[][..], |samples| &samples.times);
    let gaps = times.windows(2).step_by(times.len() / 1000 + 1).map(|pair| pair[1] - pair[0]);
    let mut gaps: Vec<Time> = gaps.filter(|&gap| gap > Time::ZERO).collect();
    gaps.sort_unstable();
    match (profile.recording.interval, gaps.get(gaps.len() / 2).copied()) {
        (Some(recorded), Some(median)) if median.0 < recorded.0 / 4 * 3 => median,
        (recorded, median) => recorded.or(median).unwrap_or(Time::MILLISECOND),
    }
    .min(Time(3600 * 1_000_000_000))
}

fn weigh_by_cpu_time(
    profile: &mut Profile,
    samples: &mut Table<ThreadId, Samples>,
) -> Result<(), Error> {
    let has_deltas =
        samples.values().iter().any(|samples| samples.cpu.iter().skip(1).any(|&used| used > 0.0));
    let Some(unit) = profile.recording.cpu_unit.clone().filter(|_| has_deltas) else {
        let unit = &profile.recording.unit.name;
        return Err(Error::Unsatisfiable(format!(
            "--weight cpu-time needs the CPU use of each sample, which this profile lacks. It can be weighed in {unit} only"
        )));
    };
    profile.recording.unit = unit;
    for samples in samples.values_mut() {
        // The first delta reaches back to before the recording.
        let used = |index| {
            samples.cpu.get(index).copied().filter(|used: &f64| index > 0 && !used.is_nan())
        };
        samples.weights = (0..samples.len()).map(|index| used(index).unwrap_or(0.0)).collect();
        samples.cpu = Vec::new();
    }
    Ok(())
}

fn time_range(profile: &Profile, options: &Options) -> Result<Range<Time>, Error> {
    let bound = |millis| Time::from_millis(millis).unwrap_or(Time(i64::MAX));
    match (options.range, &profile.recording.timeless) {
        (None, _) => Ok(Time::ZERO..Time(i64::MAX)),
        (Some(range), None) => Ok(bound(range.from)..bound(range.to)),
        (Some(_), Some(why)) => {
            Err(Error::Unsatisfiable(format!("--range needs the time of each sample, but {why}")))
        }
    }
}

/// Self weights must add up to the total, so a sample without a stack needs a function.
fn give_every_sample_a_stack(profile: &mut Profile, samples: &mut Table<ThreadId, Samples>) {
    let frame = profile.label_frame("(no stack)");
    let frame = profile.add_frame(frame);
    let stand_in = profile.stacks.child(None, frame);
    for stack in samples.values_mut().iter_mut().flat_map(|samples| &mut samples.stacks) {
        stack.get_or_insert(stand_in);
    }
}

fn idle_stacks(
    profile: &Profile,
    stacks: &crate::profile::PrefixTree<StackId, FrameId>,
) -> Table<StackId, bool> {
    let of_frame = profile
        .frames
        .map(|frame| frame.category.map(|id| profile.categories[id].role == CategoryRole::Idle));
    let mut idle = Table::default();
    for stack in stacks.ids() {
        idle.push(
            of_frame[stacks.key(stack)]
                .unwrap_or_else(|| stacks.parent(stack).is_some_and(|parent| idle[parent])),
        );
    }
    idle
}

fn nothing_selected(options: &Options, facts: &Facts, recorded: &Range<Time>) -> Error {
    let flags = [
        ("--thread", !options.threads.is_empty()),
        ("--range", options.range.is_some()),
        ("--focus", !options.focus.is_empty()),
        ("--drop", !options.drop.is_empty()),
    ];
    let flags: Vec<_> =
        flags.into_iter().filter_map(|(flag, given)| given.then_some(flag)).collect();
    let mut message = format!("no sample is left by {}", listed(&flags, flags.len()));
    if options.range.is_some() {
        let last = (recorded.end - Time(1)).max(Time::ZERO).millis();
        message +=
            &format!(". The samples lie in 0..{} ({})", (last + 1.0).floor(), duration(last));
    }
    if facts.idle != 0.0 {
        message += ". Idle samples are left out unless --include-idle is given";
    }
    Error::Unsatisfiable(message)
}
