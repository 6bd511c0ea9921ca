//! Weight over time.
//!
//! A bar's height is the function's weight in the bucket, divided by the weight of all samples in
//! it, idle ones too, on the threads where the function ever runs.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::activity::{self, Activity};
use super::count_once::Cost;
use super::grid::Grid;
use super::sample_index::SampleIndex;
use super::stacks::Stacks;
use super::tiers::{Run, Scope};
use crate::guard::contain::lock;
use crate::profile::{FunctionId, Id, Table, ThreadId, Time};
use crate::query::Coverage;

/// The most samples that are drawn one by one.
const STRIP_SAMPLES: usize = 4000;
/// Samples drawn when a function has too many to draw them all.
const STRIP_START: usize = 1000;
/// A function with fewer samples, and less than this share of the profile, gets one width of bucket.
const SPARSE: (usize, f64) = (20, 0.02);
/// A native function with less of the profile is charted in one scope.
const TWO_SCOPES: f64 = 0.02;
/// The finer levels show only the span in which a function runs, if that is less than this share
/// of a recording of at least so many of the widest buckets.
const CROPPED: (f64, usize) = (0.7, 20);
/// Bars that a pause of this share of the recording parts from the others are outside that span,
/// if they hold less than this share of all.
const STRAY: (f64, f32) = (0.05, 0.02);
/// A cropped chart opens at the level that is nearest to this many buckets.
const USUAL_BUCKETS: f64 = 120.0;
/// A recording of up to this many intervals is drawn whole at the finest level.
const WHOLE_STRIP: i64 = 200;
/// In a longer one, pauses of more than this many intervals are cut out.
const LONGEST_PAUSE: i64 = 40;
const MOST_SERIES: usize = 32;

#[derive(PartialEq)]
pub struct Chart {
    /// From the bottom of a bar to its top, each with its weight over the whole recording.
    pub series: Vec<(Activity, f64)>,
    /// From the widest buckets to the narrowest.
    pub levels: Vec<Buckets>,
    /// The index of the level to show first.
    pub default_level: usize,
    /// None for a cold function.
    pub strip: Option<SampleStrip>,
}

#[derive(PartialEq)]
pub struct Buckets {
    pub start: Time,
    pub width: Time,
    pub count: usize,
    /// The buckets that are shown. All bars lie in them.
    pub shown: Range<usize>,
    /// The buckets in which there is weight, in order, and for each its series in order.
    pub bars: Vec<Bar>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Bar {
    pub bucket: u16,
    pub series: u8,
    pub share: f32,
}

/// The finest level: each sample as a bar of its own.
#[derive(PartialEq)]
pub struct SampleStrip {
    pub interval: Time,
    /// The stretches of time that are shown.
    pub windows: Vec<Range<Time>>,
    /// In order of time.
    pub marks: Vec<Mark>,
    /// Threads that run at the same time get a lane each.
    pub lanes: usize,
    /// How many later samples are not drawn.
    pub omitted: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Mark {
    pub time: Time,
    pub series: u8,
    pub lane: u32,
}

pub struct Charts<'a> {
    pub index: SampleIndex<'a>,
    coverage: Coverage,
    /// The weight of all samples in each cell, for each set of threads that was asked for.
    denominators: Mutex<FxHashMap<Vec<ThreadId>, Arc<[f64]>>>,
}

impl<'a> Charts<'a> {
    pub fn new(index: SampleIndex<'a>, coverage: Coverage) -> Self {
        Self { index, coverage, denominators: Mutex::default() }
    }

    /// A chart for each scope that the function's samples can support, the one to show first.
    pub fn of_function(
        &self,
        stacks: &Stacks,
        function: FunctionId,
        cost: Cost,
        share: f64,
        is_cold: bool,
    ) -> Vec<(Scope, Chart)> {
        if !self.index.has_times() {
            return Vec::new();
        }
        let anywhere = stacks.runs(function, Scope::Total);
        let count = |runs: &[Run]| runs.iter().map(|it| self.index.of(&it.stacks).len()).sum();
        let samples: usize = count(&anywhere);
        let levels = match () {
            _ if samples < SPARSE.0 && share.abs() < SPARSE.1 => 1,
            _ if is_cold => 2,
            _ => usize::MAX,
        };
        let is_script = stacks.profile.has_tiers(function);
        let has_one_scope = levels <= 2 || (!is_script && share.abs() < TWO_SCOPES);
        let scopes = match () {
            _ if is_script && !has_one_scope => &Scope::ALL[..],
            _ if is_script && count(&stacks.runs(function, Scope::Nearest)) * 2 >= samples => {
                &[Scope::Nearest]
            }
            _ if is_script || cost.own == 0.0 => &[Scope::Total],
            _ if cost.own.abs() * 2.0 < cost.total.abs() => &[Scope::Total, Scope::Own],
            _ if cost.own.abs() < cost.total.abs() * 0.95 => &[Scope::Own, Scope::Total],
            _ => &[Scope::Own],
        };
        let threads = self.threads_of(anywhere.iter().map(|run| self.index.of(&run.stacks)));
        let activity = |run: &Run| match run.tier {
            Some(tier) if is_script => Activity::Tier(tier),
            _ => Activity::Unclassified,
        };
        let charts = scopes.iter().take(if has_one_scope { 1 } else { usize::MAX }).map(|&scope| {
            let runs = stacks.runs(function, scope);
            let parts = runs.iter().map(|run| (self.index.of(&run.stacks), activity(run)));
            let mut chart = self.chart(&Vec::from_iter(parts), threads.clone(), levels);
            chart.crop();
            (scope, chart)
        });
        charts.collect()
    }

    pub fn whole_profile(&self, stacks: &Stacks) -> Chart {
        let activities = activity::of_stacks(stacks);
        let mut parts: Vec<(Range<usize>, Activity)> = Vec::new();
        for (stack, &activity) in activities.iter() {
            let samples = self.index.at(stack);
            match parts.last_mut() {
                _ if samples.is_empty() => {}
                Some((last, same)) if *same == activity => last.end = samples.end,
                _ => parts.push((samples, activity)),
            }
        }
        self.chart(&parts, self.index.busy_threads.clone(), usize::MAX)
    }

    fn threads_of(&self, samples: impl Iterator<Item = Range<usize>>) -> Vec<ThreadId> {
        let mut seen: Table<ThreadId, bool> = Table::filled(false, self.index.activity.len());
        let threads = samples.flat_map(|range| self.index.threads_of(range));
        let mut threads: Vec<_> = threads
            .filter(|&thread| !std::mem::replace(&mut seen[thread], true))
            .take(self.index.busy_threads.len())
            .collect();
        threads.sort_unstable();
        threads
    }

    fn denominators(&self, threads: Vec<ThreadId>) -> Arc<[f64]> {
        let mut known = lock(&self.denominators);
        let sums = known.entry(threads).or_insert_with_key(|threads| {
            let mut sums = vec![0.0; self.index.grid.cells];
            for (first, weights) in threads.iter().map(|&thread| &self.index.activity[thread]) {
                sums[*first..].iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
            }
            sums.into()
        });
        sums.clone()
    }

    fn chart(
        &self,
        parts: &[(Range<usize>, Activity)],
        threads: Vec<ThreadId>,
        most_levels: usize,
    ) -> Chart {
        let (index, grid) = (&self.index, &self.index.grid);
        let parts = || parts.iter().filter(|(samples, _)| !samples.is_empty());
        let mut activities =
            Vec::from_iter(parts().map(|&(_, activity)| activity).collect::<BTreeSet<_>>());
        if activities.len() > MOST_SERIES {
            activities.splice(MOST_SERIES - 1.., [Activity::Unclassified]);
        }
        let series_of =
            |activity| activities.binary_search(activity).unwrap_or(activities.len() - 1);
        let mut weights = vec![vec![0.0; grid.cells]; activities.len()];
        let mut counts = vec![0usize; grid.cells];
        for (samples, activity) in parts() {
            let weights = &mut weights[series_of(activity)];
            for (sample, &cell) in samples.clone().zip(&index.cells[samples.clone()]) {
                weights[usize::from(cell)] += index.weight(sample).abs();
                counts[usize::from(cell)] += 1;
            }
        }
        let denominators = self.denominators(threads);
        let levels: Vec<_> = grid
            .widths
            .iter()
            .take(most_levels)
            .map(|&width| buckets(grid, width, &weights, &denominators))
            .collect();

        let sums = weights.iter().map(|weights| weights.iter().sum());
        let series = activities.iter().copied().zip(sums).collect();
        let default_level = grid.default_level.min(levels.len() - 1);
        let chart = Chart { series, levels, default_level, strip: None };
        if most_levels <= grid.widths.len() {
            return chart;
        }

        let count: usize = counts.iter().sum();
        let most_marks = if count > STRIP_SAMPLES { STRIP_START } else { STRIP_SAMPLES };
        let earlier = counts.iter().scan(0, |sum, count| {
            *sum += count;
            Some(*sum - count)
        });
        let cells_drawn = earlier.take_while(|&drawn| drawn < most_marks).count();
        let (mut early, mut series) = (Vec::new(), Vec::new());
        for (samples, activity) in parts() {
            let cells = samples.clone().zip(&index.cells[samples.clone()]);
            early.extend(
                cells
                    .filter(|&(_, &cell)| usize::from(cell) < cells_drawn)
                    .map(|(sample, _)| sample),
            );
            series.resize(early.len(), series_of(activity) as u8);
        }
        let marks = index.origins(early.into_iter()).into_iter().zip(series);
        let mut marks =
            Vec::from_iter(marks.map(|((thread, time), series)| (time, thread, series)));
        // One number sorts twice as fast as three.
        marks.sort_unstable_by_key(|&(time, thread, series)| {
            i128::from(time.0) << 64 | (thread.index() << 8 | usize::from(series)) as i128
        });
        marks.truncate(most_marks);
        Chart { strip: Some(self.strip(&marks, count - marks.len())), ..chart }
    }

    fn strip(&self, samples: &[(Time, ThreadId, u8)], omitted: usize) -> SampleStrip {
        let Coverage { span, interval, .. } = &self.coverage;
        let intervals = |count: i64| Time(interval.0 * count);
        let mut windows: Vec<Range<Time>> = Vec::new();
        if span.end - span.start <= intervals(WHOLE_STRIP) && omitted == 0 {
            windows.push(span.start..span.end + *interval);
        }
        let last_of: FxHashMap<ThreadId, Time> =
            samples.iter().map(|&(time, thread, _)| (thread, time)).collect();
        let (mut lane_of, mut busy_until) = (FxHashMap::default(), Vec::<Time>::new());
        let marks = samples.iter().map(|&(time, thread, series)| {
            match windows.last_mut() {
                Some(window) if time - window.end <= intervals(LONGEST_PAUSE) => {
                    window.end = window.end.max(time + intervals(2))
                }
                _ => windows.push((time - intervals(1)).max(span.start)..time + intervals(2)),
            }
            let lane = *lane_of.entry(thread).or_insert_with(|| {
                let lane =
                    busy_until.iter().position(|&until| until <= time).unwrap_or(busy_until.len());
                busy_until.resize(busy_until.len().max(lane + 1), Time::ZERO);
                busy_until[lane] = last_of[&thread] + *interval;
                lane as u32
            });
            Mark { time, series, lane }
        });
        let marks = marks.collect();
        SampleStrip { interval: *interval, windows, marks, lanes: busy_until.len(), omitted }
    }
}

/// Sums the cells of each bucket, for the function and for all samples, and only then divides.
fn buckets(grid: &Grid, width: Time, weights: &[Vec<f64>], denominators: &[f64]) -> Buckets {
    let start = Time(grid.start.0 / width.0 * width.0);
    let (per_bucket, missing) =
        ((width.0 / grid.cell.0) as usize, ((grid.start - start).0 / grid.cell.0) as usize);
    let count = (missing + grid.cells).div_ceil(per_bucket);
    let mut bars = Vec::new();
    for bucket in 0..count {
        let cells = (bucket * per_bucket).saturating_sub(missing)
            ..((bucket + 1) * per_bucket - missing).min(grid.cells);
        for (series, weights) in weights.iter().enumerate() {
            let weight: f64 = weights[cells.clone()].iter().sum();
            if weight > 0.0 {
                let share = (weight / denominators[cells.clone()].iter().sum::<f64>()) as f32;
                bars.push(Bar { bucket: bucket as u16, series: series as u8, share });
            }
        }
    }
    Buckets { start, width, count, shown: 0..count, bars }
}

impl Chart {
    /// Narrows all levels but the first, which keeps the whole recording in view.
    fn crop(&mut self) {
        let [whole, finer @ ..] = &mut self.levels[..] else { return };
        let Some(active) = finer.last().and_then(Buckets::active_span) else { return };
        let recorded = (whole.time(whole.count) - whole.start).0 as f64;
        if whole.count < CROPPED.1 || (active.end - active.start).0 as f64 >= recorded * CROPPED.0 {
            return;
        }
        for level in &mut *finer {
            let [first, last] = [active.start, active.end - Time(1)]
                .map(|time| ((time - level.start).0.max(0) / level.width.0) as usize);
            level.shown = first.saturating_sub(1)..level.count.min(last + 2);
            level.bars.retain(|bar| level.shown.contains(&bar.bucket.into()));
        }
        let distance = |at: &usize| (finer[*at].shown.len() as f64 / USUAL_BUCKETS).ln().abs();
        let best = (0..finer.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        self.default_level = best.map_or(0, |level| level + 1);
    }
}

impl Buckets {
    fn active_span(&self) -> Option<Range<Time>> {
        let sum = |bars: &[Bar]| bars.iter().map(|bar| bar.share).sum::<f32>();
        let (pause, least) = (self.count as f64 * STRAY.0, sum(&self.bars) * STRAY.1);
        let runs = self.bars.chunk_by(|a, b| f64::from(b.bucket - a.bucket) <= pause);
        let runs = Vec::from_iter(runs.filter(|run| sum(run) >= least));
        let (first, last) = (runs.first()?.first()?, runs.last()?.last()?);
        Some(self.time(first.bucket.into())..self.time(usize::from(last.bucket) + 1))
    }

    pub fn time(&self, bucket: usize) -> Time {
        self.start + Time(self.width.0 * bucket as i64)
    }
}
