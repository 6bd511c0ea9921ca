//! The samples that count, ordered by stack: those at or below one stack are then consecutive.
//!
//! Samples are most of a large profile's memory, so their times are not copied into that order.

use std::borrow::Cow;
use std::ops::Range;

use super::grid::Grid;
use super::groups::sizes_to_starts;
use crate::profile::{Id, LabelSetId, StackId, Table, ThreadId, Time};
use crate::query::{Coverage, ThreadSamples};

pub struct SampleIndex<'a> {
    /// Where each stack's samples end.
    ends: Vec<u32>,
    /// Each sample's number when all threads' samples are counted through, one thread after another.
    serials: Vec<u32>,
    /// For each thread, the serial numbers of its samples.
    threads: Vec<Range<u32>>,
    /// In each thread's own order. Empty if the format records no time, as are `cells` and `activity`.
    times: Table<ThreadId, Cow<'a, [Time]>>,
    /// Each sample's cell in `grid`, which spares every chart a division.
    pub cells: Vec<u16>,
    /// Empty if every sample weighs 1.
    pub weights: Vec<f64>,
    /// Empty if no sample has any.
    labels: Vec<Option<LabelSetId>>,
    pub grid: Grid,
    /// The threads that have samples that count.
    pub busy_threads: Vec<ThreadId>,
    /// For each thread, its first cell and from there the weight of all samples, counted or not.
    pub activity: Table<ThreadId, (usize, Vec<f64>)>,
}

impl<'a> SampleIndex<'a> {
    pub fn new(
        mut samples: Table<ThreadId, ThreadSamples<'a>>,
        stacks: usize,
        coverage: &Coverage,
    ) -> Self {
        let mut ends = vec![0; stacks];
        let counted = samples.values().iter().flat_map(|samples| samples.stacks.iter().flatten());
        counted.for_each(|stack| ends[stack.index()] += 1);
        let count = sizes_to_starts(&mut ends);
        let is_weighed = samples.values().iter().any(|samples| !samples.weights.is_empty());
        let (mut serials, mut weights) =
            (vec![0; count], vec![1.0; if is_weighed { count } else { 0 }]);
        let is_labelled = samples.values().iter().any(ThreadSamples::has_labels);
        let mut labels = vec![None; if is_labelled { count } else { 0 }];
        let is_busy = |&thread: &ThreadId| samples[thread].stacks.iter().any(Option::is_some);
        let busy_threads = samples.ids().filter(is_busy).collect();
        let (grid, mut cells) =
            (Grid::new(coverage), vec![0; if coverage.span.is_empty() { 0 } else { count }]);
        let (mut threads, mut activity, mut start) = (Vec::new(), Table::default(), 0);
        for samples in samples.values_mut() {
            let mut own_cells = Vec::with_capacity(samples.times.len());
            activity.push(place_in_time(samples, &grid, &mut own_cells));
            let stacks = std::mem::take(&mut samples.stacks);
            for (row, stack) in stacks.iter().enumerate() {
                let Some(stack) = stack else { continue };
                let place = ends[stack.index()] as usize;
                ends[stack.index()] += 1;
                serials[place] = start + row as u32;
                if let Some(&cell) = own_cells.get(row) {
                    cells[place] = cell;
                }
                if is_labelled {
                    labels[place] = samples.labels(row);
                }
                if let Some(&weight) = samples.weights.get(row) {
                    weights[place] = weight;
                }
            }
            threads.push(start..start + stacks.len() as u32);
            start += stacks.len() as u32;
        }
        let times = samples.into_iter().map(|samples| samples.times).collect();
        Self { ends, serials, threads, times, cells, weights, labels, grid, busy_threads, activity }
    }

    pub fn into_owned(self) -> SampleIndex<'static> {
        let Self {
            ends,
            serials,
            threads,
            times,
            cells,
            weights,
            labels,
            grid,
            busy_threads,
            activity,
        } = self;
        let times = times.into_iter().map(|it| Cow::Owned(it.into_owned())).collect();
        SampleIndex {
            ends,
            serials,
            threads,
            times,
            cells,
            weights,
            labels,
            grid,
            busy_threads,
            activity,
        }
    }

    pub fn labels(&self, sample: usize) -> Option<LabelSetId> {
        *self.labels.get(sample)?
    }

    pub fn len(&self) -> usize {
        self.serials.len()
    }

    /// The samples of consecutive stacks.
    pub fn of(&self, stacks: &Range<usize>) -> Range<usize> {
        let start =
            |stack: usize| stack.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize);
        start(stacks.start)..start(stacks.end)
    }

    /// The samples of one stack.
    pub fn at(&self, stack: StackId) -> Range<usize> {
        self.of(&(stack.index()..stack.index() + 1))
    }

    pub fn weight(&self, sample: usize) -> f64 {
        self.weights.get(sample).copied().unwrap_or(1.0)
    }

    fn thread_of(&self, serial: u32) -> ThreadId {
        ThreadId::new(self.threads.partition_point(|thread| thread.end <= serial))
    }

    /// Each sample's thread and time, which is zero if the format records none.
    pub fn origins(&self, samples: impl Iterator<Item = usize>) -> Vec<(ThreadId, Time)> {
        let rows = samples.map(|sample| {
            let (serial, thread) = (self.serials[sample], self.thread_of(self.serials[sample]));
            (thread, (serial - self.threads[thread.index()].start) as usize)
        });
        // Nearly every time misses the cache. In a loop of their own, the misses overlap.
        let time =
            |(thread, row)| (thread, self.times[thread].get(row).copied().unwrap_or_default());
        Vec::from_iter(rows).into_iter().map(time).collect()
    }

    pub fn has_times(&self) -> bool {
        !self.cells.is_empty()
    }

    /// The threads of these samples, with fewer repeats than one for each.
    pub fn threads_of(&self, samples: Range<usize>) -> impl Iterator<Item = ThreadId> {
        let mut latest = 0..0;
        samples.filter_map(move |sample| {
            let serial = self.serials[sample];
            let thread = (!latest.contains(&serial)).then(|| self.thread_of(serial))?;
            latest = self.threads[thread.index()].clone();
            Some(thread)
        })
    }
}

/// Appends the cell of each of a thread's samples, and returns the thread's activity.
fn place_in_time(samples: &ThreadSamples, grid: &Grid, cells: &mut Vec<u16>) -> (usize, Vec<f64>) {
    let first = samples.times.first().map_or(0, |&time| grid.cell(time));
    let (mut activity, mut row) = (Vec::new(), 0);
    while let Some(&time) = samples.times.get(row) {
        let cell = grid.cell(time);
        let end = grid.end_of(cell);
        let rows = row..row + samples.times[row..].iter().take_while(|&&time| time < end).count();
        activity.resize(cell - first, 0.0);
        activity.push(match samples.weights.get(rows.clone()) {
            Some(weights) => weights.iter().map(|weight| weight.abs()).sum(),
            None => rows.len() as f64,
        });
        cells.resize(cells.len() + rows.len(), cell as u16);
        row = rows.end;
    }
    (first, activity)
}
