//! The samples that count, ordered by stack: those at or below one stack are then consecutive.
//!
//! Samples are most of a large profile's memory, so their times are not copied into that order.

use std::borrow::Cow;
use std::ops::Range;

use super::grid::Grid;
use super::groups::{Groups, sizes_to_starts};
use super::slices::{SampleId, SliceWeight, Slices};
use crate::profile::{Id, LabelSetId, StackId, Table, ThreadId, Time, Times};
use crate::query::{Coverage, ThreadSamples};

/// The most rows of running counts.
const MOST_CHECKPOINTS: usize = 1000;

/// A sample is known by its place in this order.
pub struct SampleIndex<'a> {
    /// In each thread's own order. Empty if the format records no time.
    times: Table<ThreadId, Cow<'a, Times>>,
    /// Where each stack's samples end.
    ends: Vec<u32>,
    ids: Vec<SampleId>,
    slices: Slices,
    /// Empty if every sample has the `usual_weight`.
    weights: Vec<f64>,
    usual_weight: f64,
    /// Empty if no sample has any.
    labels: Vec<Option<LabelSetId>>,
    /// Every `stride` samples, how many so far lie in each cell. A hot function's chart then need
    /// not visit its millions of samples. Empty if samples differ in weight.
    checkpoints: Vec<Vec<u32>>,
    stride: usize,
    pub grid: Grid,
    has_times: bool,
    /// The threads that have samples that count.
    pub busy_threads: Vec<ThreadId>,
    /// For each thread, its slices in order of time.
    of_thread: Groups<ThreadId, u32>,
}

/// How many samples lie in each cell of the grid, and their weight without its sign.
pub struct CellSums {
    pub counts: Vec<u32>,
    /// Empty if the samples weigh the same.
    weights: Vec<f64>,
}

impl<'a> SampleIndex<'a> {
    pub fn new(
        samples: Table<ThreadId, ThreadSamples<'a>>,
        stacks: usize,
        coverage: &Coverage,
    ) -> Self {
        let mut ends = vec![0; stacks];
        let counted = samples.values().iter().flat_map(|samples| samples.stacks.iter().flatten());
        counted.for_each(|stack| ends[stack.index()] += 1);
        let count = sizes_to_starts(&mut ends);
        let weights = || samples.values().iter().flat_map(ThreadSamples::counted).map(|it| it.1);
        let usual_weight = weights().next().unwrap_or(1.0);
        let is_weighed = samples.values().iter().any(|samples| !samples.weights.is_empty())
            && weights().any(|weight| weight != usual_weight);
        let is_labelled = samples.values().iter().any(ThreadSamples::has_labels);
        let mut ids = vec![SampleId::default(); count];
        let mut weights = vec![1.0; if is_weighed { count } else { 0 }];
        let mut labels = vec![None; if is_labelled { count } else { 0 }];
        let (grid, has_times) = (Grid::new(coverage), count > 0 && !coverage.span.is_empty());
        let slices = Slices::new(&samples, &grid, |thread, rows, first_id| {
            let (samples, first) = (&samples[thread], rows.start);
            for (row, stack) in rows.clone().zip(&samples.stacks[rows]) {
                let Some(stack) = stack else { continue };
                let place = ends[stack.index()] as usize;
                ends[stack.index()] += 1;
                ids[place] = first_id.after(row - first);
                if is_labelled {
                    labels[place] = samples.labels(row);
                }
                if is_weighed {
                    weights[place] = samples.weight(row);
                }
            }
        });
        let stride = (count / MOST_CHECKPOINTS).max(grid.cells).max(1);
        let mut checkpoints = Vec::new();
        if has_times && !is_weighed {
            let mut counts = vec![0; grid.cells];
            checkpoints.push(counts.clone());
            for ids in ids.chunks_exact(stride) {
                ids.iter().for_each(|&id| counts[slices.cell(id)] += 1);
                checkpoints.push(counts.clone());
            }
        }
        let is_busy = |&thread: &ThreadId| samples[thread].stacks.iter().any(Option::is_some);
        Self {
            busy_threads: samples.ids().filter(is_busy).collect(),
            of_thread: Groups::new(samples.len(), slices.all.iter().map(|it| it.thread).zip(0..)),
            ends,
            ids,
            slices,
            weights,
            usual_weight,
            labels,
            checkpoints,
            stride,
            grid,
            has_times,
            times: samples.into_iter().map(|samples| samples.times).collect(),
        }
    }

    /// Each sample's thread and time, which is zero if the format records none.
    pub fn origins(&self, samples: impl Iterator<Item = usize>) -> Vec<(ThreadId, Time)> {
        let rows = samples.map(|sample| self.slices.place(self.ids[sample]));
        // Nearly every time misses the cache. In a loop of their own, the misses overlap.
        let time = |(thread, row)| (thread, self.times[thread].get(row).unwrap_or_default());
        Vec::from_iter(rows).into_iter().map(time).collect()
    }

    pub fn labels(&self, sample: usize) -> Option<LabelSetId> {
        *self.labels.get(sample)?
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// The samples of consecutive stacks.
    pub fn of(&self, stacks: &Range<usize>) -> Range<usize> {
        let start =
            |stack: usize| stack.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize);
        start(stacks.start)..start(stacks.end)
    }

    /// The samples of one stack, by thread and then by time.
    pub fn at(&self, stack: StackId) -> Range<usize> {
        self.of(&(stack.index()..stack.index() + 1))
    }

    pub fn weight(&self, sample: usize) -> f64 {
        self.weights.get(sample).copied().unwrap_or(self.usual_weight)
    }

    pub fn has_times(&self) -> bool {
        self.has_times
    }

    pub fn cell(&self, sample: usize) -> usize {
        self.slices.cell(self.ids[sample])
    }

    pub fn thread(&self, sample: usize) -> ThreadId {
        self.slices.of(self.ids[sample]).thread
    }

    /// The threads of one stack's samples, each once.
    pub fn threads_at(&self, stack: StackId) -> impl Iterator<Item = ThreadId> {
        let (threads, mut latest) = (self.at(stack).map(|sample| self.thread(sample)), None);
        threads.filter(move |&thread| latest.replace(thread) != Some(thread))
    }

    /// All of a thread's samples, counted or not, in order of time. Each slice gives its cell and weight.
    pub fn slices_of(&self, thread: ThreadId) -> impl Iterator<Item = (usize, SliceWeight)> {
        self.of_thread.get(thread).iter().map(|&slice| self.slices.get(slice as usize))
    }

    pub fn first_id_of(&self, cell: usize) -> SampleId {
        self.slices.start_of(cell)
    }

    /// Appends those of the samples that lie in cells before that of `bound`.
    pub fn find_early(&self, samples: Range<usize>, bound: SampleId, early: &mut Vec<usize>) {
        const STEP: usize = 32;
        for (first, ids) in samples.clone().step_by(STEP).zip(self.ids[samples].chunks(STEP)) {
            // Few are early, and a fold over numbers is vectorised.
            if ids.iter().fold(0, |any, &id| any | u32::from(id < bound)) != 0 {
                early.extend((first..).zip(ids).filter(|(_, id)| **id < bound).map(|it| it.0));
            }
        }
    }

    pub fn empty_sums(&self) -> CellSums {
        let weights = if self.weights.is_empty() { 0 } else { self.grid.cells };
        CellSums { counts: vec![0; self.grid.cells], weights: vec![0.0; weights] }
    }

    pub fn add_to(&self, sums: &mut CellSums, samples: Range<usize>) {
        let (from, to) = (samples.start.div_ceil(self.stride), samples.end / self.stride);
        if from >= to || self.checkpoints.is_empty() {
            return self.add_each(sums, samples);
        }
        let between = self.checkpoints[to].iter().zip(&self.checkpoints[from]);
        sums.counts.iter_mut().zip(between).for_each(|(count, (to, from))| *count += to - from);
        self.add_each(sums, samples.start..from * self.stride);
        self.add_each(sums, to * self.stride..samples.end);
    }

    pub fn weights_of(&self, CellSums { counts, weights }: CellSums) -> Vec<f64> {
        let weigh = |count| f64::from(count) * self.usual_weight.abs();
        if weights.is_empty() { counts.into_iter().map(weigh).collect() } else { weights }
    }

    fn add_each(&self, sums: &mut CellSums, samples: Range<usize>) {
        let cells = self.ids[samples.clone()].iter().map(|&id| self.slices.cell(id));
        match self.weights.get(samples) {
            None => cells.for_each(|cell| sums.counts[cell] += 1),
            Some(weights) => cells.zip(weights).for_each(|(cell, weight)| {
                sums.counts[cell] += 1;
                sums.weights[cell] += weight.abs();
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::analyse;
    use crate::profile::drawn::drawn;
    use crate::query::Query;

    #[test]
    fn sums_and_early_samples_are_those_of_a_naive_count() {
        let mut random = fastrand::Rng::with_seed(4);
        let line = |row: usize| match row % 300 {
            0 => format!("thread worker{row}\n"),
            _ => format!("{}x main > f{}\n", random.usize(1..40), random.usize(..5)),
        };
        let profile = drawn(String::from_iter((1..1200).map(line)).trim_end());
        let analysis = analyse(&profile, &Query::default()).unwrap();
        let index = &analysis.charts.index;
        assert!(index.checkpoints.len() > 5);
        for _ in 0..50 {
            let start = random.usize(..index.len());
            let samples = start..random.usize(start..=index.len());
            let origins = index.origins(samples.clone());
            let cells = || origins.iter().map(|&(_, time)| index.grid.cell(time));
            let (mut sums, mut naive) = (index.empty_sums(), vec![0; index.grid.cells]);
            index.add_to(&mut sums, samples.clone());
            cells().for_each(|cell| naive[cell] += 1);
            assert_eq!(sums.counts, naive);

            let (bound, mut early) = (random.usize(..index.grid.cells), Vec::new());
            index.find_early(samples.clone(), index.first_id_of(bound), &mut early);
            let naive = samples.zip(cells()).filter(|&(_, cell)| cell < bound);
            assert_eq!(early, Vec::from_iter(naive.map(|(sample, _)| sample)));
        }
    }
}
