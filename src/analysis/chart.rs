//! Weight over time.
//!
//! A bar's height is the function's weight in the bucket, divided by the weight of all samples in
//! it, idle ones too, on the threads where the function ever runs.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::Analysis;
use super::activity::{Activities, Activity};
use super::count_once::Cost;
use super::grid::Grid;
use super::sample_index::SampleIndex;
use super::stacks::Stacks;
use super::tiers::{Run, Scope};
use crate::guard::contain::lock;
use crate::profile::{FunctionId, Id, Table, ThreadId, Time};
use crate::query::Coverage;

/// The most samples that are drawn one by one.
pub const STRIP_SAMPLES: usize = 4000;
/// Samples drawn when a function has too many to draw them all.
pub const STRIP_START: usize = 1000;
/// A function with fewer samples, and less than this share of the profile, gets one width of bucket.
pub const SPARSE: (usize, f64) = (20, 0.02);
/// A native function with less of the profile is charted in one scope.
const TWO_SCOPES: f64 = 0.02;
/// The finer levels show only the span in which a function runs, if that is less than this share
/// of a recording of at least so many of the widest buckets.
pub const CROPPED: (f64, usize) = (0.7, 20);
/// Bars that a pause of this share of the recording parts from the others are outside that span,
/// if they hold less than this share of all.
pub const STRAY: (f64, f32) = (0.05, 0.02);
/// A cropped chart opens at the level that is nearest to this many buckets.
pub const USUAL_BUCKETS: f64 = 120.0;
/// A recording of up to this many intervals is drawn whole at the finest level.
pub const WHOLE_STRIP: i64 = 200;
/// In a longer one, pauses of more than this many intervals are cut out.
pub const LONGEST_PAUSE: i64 = 40;
const MOST_SERIES: usize = 32;

pub struct Chart {
    /// From the bottom of a bar to its top, each with its weight over the whole recording.
    pub series: Vec<(Activity, f64)>,
    /// From the widest buckets to the narrowest.
    pub levels: Vec<Buckets>,
    /// The index of the level to show first.
    pub default_level: usize,
    /// None for a cold function.
    pub strip: Option<StripOutline>,
}

/// What `Analysis::strip` finds the samples by. That takes long, and many charts are never drawn so finely.
#[derive(Clone, Copy)]
pub struct StripOutline {
    subject: Subject,
    /// How many samples are drawn, and in how many of the first cells they lie.
    pub marks: usize,
    cells: usize,
    omitted: usize,
}

#[derive(Clone, Copy)]
enum Subject {
    Profile,
    Function(FunctionId, Scope),
}

/// Consecutive samples that count as one activity.
type Part = (Range<usize>, Activity);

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

#[derive(Clone, Copy)]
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
            _ if samples < SPARSE.0 && share < SPARSE.1 => 1,
            _ if is_cold => 2,
            _ => usize::MAX,
        };
        let is_script = stacks.profile.has_tiers(function);
        let has_one_scope = levels <= 2 || (!is_script && share < TWO_SCOPES);
        let nearest = if is_script { count(&stacks.runs(function, Scope::Nearest)) } else { 0 };
        let scopes = match () {
            _ if nearest > 0 && !has_one_scope => &Scope::ALL[..],
            _ if nearest > 0 && nearest * 2 >= samples => &[Scope::Nearest],
            _ if is_script || cost.own == 0.0 => &[Scope::Total],
            _ if cost.own.abs() * 2.0 < cost.total.abs() => &[Scope::Total, Scope::Own],
            _ if cost.own.abs() < cost.total.abs() * 0.95 => &[Scope::Own, Scope::Total],
            _ => &[Scope::Own],
        };
        let threads = self.threads_of(stacks, &anywhere);
        let scopes = if has_one_scope { &scopes[..1] } else { scopes };
        let charts = scopes.iter().map(|&scope| {
            let parts = match scope {
                Scope::Total => self.parts_of_runs(&anywhere, is_script),
                _ => self.parts_of_runs(&stacks.runs(function, scope), is_script),
            };
            let subject = Subject::Function(function, scope);
            let mut chart = self.chart(subject, &parts, threads.clone(), levels);
            chart.crop();
            (scope, chart)
        });
        charts.collect()
    }

    pub fn whole_profile(&self, activities: &Activities) -> Chart {
        let (parts, threads) = (self.parts_of_profile(activities), self.index.busy_threads.clone());
        self.chart(Subject::Profile, &parts, threads, usize::MAX)
    }

    fn parts_of_runs(&self, runs: &[Run], has_tiers: bool) -> Vec<Part> {
        let parts = runs.iter().map(|run| match run.tier {
            Some(tier) if has_tiers => (self.index.of(&run.stacks), Activity::Tier(tier)),
            _ => (self.index.of(&run.stacks), Activity::Unclassified),
        });
        parts.filter(|(samples, _)| !samples.is_empty()).collect()
    }

    fn parts_of_profile(&self, activities: &Activities) -> Vec<Part> {
        let mut parts: Vec<Part> = Vec::new();
        for (stack, activity) in activities.iter() {
            let samples = self.index.at(stack);
            match parts.last_mut() {
                _ if samples.is_empty() => {}
                Some((last, same)) if *same == activity => last.end = samples.end,
                _ => parts.push((samples, activity)),
            }
        }
        parts
    }

    fn threads_of(&self, stacks: &Stacks, runs: &[Run]) -> Vec<ThreadId> {
        let mut seen = Table::filled(false, stacks.profile.threads.len());
        let samples = runs.iter().flat_map(|run| self.index.of(&run.stacks));
        let threads = samples.map(|sample| self.index.thread(sample));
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
            let slices = threads.iter().flat_map(|&thread| self.index.slices_of(thread));
            slices.for_each(|(cell, slice)| sums[cell] += slice.all);
            sums.into()
        });
        sums.clone()
    }

    fn chart(
        &self,
        subject: Subject,
        parts: &[Part],
        threads: Vec<ThreadId>,
        most_levels: usize,
    ) -> Chart {
        let (index, grid) = (&self.index, &self.index.grid);
        let mut activities = BTreeSet::new();
        activities.extend(parts.chunk_by(|a, b| a.1 == b.1).map(|alike| alike[0].1));
        let mut activities = Vec::from_iter(activities);
        if activities.len() > MOST_SERIES {
            activities.splice(MOST_SERIES - 1.., [Activity::Unclassified]);
        }
        let series_of =
            |activity| activities.binary_search(activity).unwrap_or(activities.len() - 1);
        let mut sums = Vec::from_iter(activities.iter().map(|_| index.empty_sums()));
        for (samples, activity) in parts {
            index.add_to(&mut sums[series_of(activity)], samples.clone());
        }
        let count_in = |cell: usize| sums.iter().map(|it| it.counts[cell] as usize).sum::<usize>();
        let counts = Vec::from_iter((0..grid.cells).map(count_in));
        let weights = Vec::from_iter(sums.into_iter().map(|sums| index.weights_of(sums)));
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
        let (cells, marks) =
            (earlier.take_while(|&it| it < most_marks).count(), count.min(most_marks));
        let strip = StripOutline { subject, marks, cells, omitted: count - marks };
        Chart { strip: Some(strip), ..chart }
    }

    /// The time, thread and series of each sample that is drawn, in order of time.
    fn marks(
        &self,
        chart: &Chart,
        strip: StripOutline,
        parts: &[Part],
    ) -> Vec<(Time, ThreadId, u8)> {
        let bound = self.index.first_id_of(strip.cells);
        let (mut early, mut series) = (Vec::new(), Vec::new());
        for (samples, activity) in parts {
            self.index.find_early(samples.clone(), bound, &mut early);
            let place = chart.series.iter().position(|(known, _)| known == activity);
            series.resize(early.len(), place.unwrap_or(chart.series.len() - 1) as u8);
        }
        let marks = self.index.origins(early.into_iter()).into_iter().zip(series);
        let mut marks =
            Vec::from_iter(marks.map(|((thread, time), series)| (time, thread, series)));
        // One number sorts twice as fast as three.
        marks.sort_unstable_by_key(|&(time, thread, series)| {
            i128::from(time.0) << 64 | (thread.index() << 8 | usize::from(series)) as i128
        });
        marks.truncate(strip.marks);
        marks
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

impl Analysis<'_> {
    /// The chart's finest level, if it has one.
    pub fn strip(&self, chart: &Chart) -> Option<SampleStrip> {
        let (charts, strip) = (&self.charts, chart.strip?);
        let parts = match strip.subject {
            Subject::Profile => charts.parts_of_profile(&self.activities),
            Subject::Function(id, scope) => {
                charts.parts_of_runs(&self.stacks.runs(id, scope), self.profile.has_tiers(id))
            }
        };
        Some(charts.strip(&charts.marks(chart, strip, &parts), strip.omitted))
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
    bars.shrink_to_fit();
    Buckets { start, width, count, shown: 0..count, bars }
}

impl Chart {
    /// Of a function's scopes, each holds the samples of the narrower ones. So equal sums are equal samples.
    pub fn is_like(&self, other: &Self) -> bool {
        self.series == other.series && self.levels == other.levels
    }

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
