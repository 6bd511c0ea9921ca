//! Cuts each thread's samples into slices, so that four bytes tell a sample's thread, row and cell.

use std::ops::Range;

use super::grid::Grid;
use super::groups::sizes_to_starts;
use crate::profile::{Table, ThreadId};
use crate::query::ThreadSamples;

/// A slice has at most 2 to this power rows.
const MOST_ROW_BITS: u32 = 10;

/// A slice's number, followed by the bits of a row in it. Those of earlier cells are smaller.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct SampleId(u32);

/// Consecutive samples of one thread, in one cell of the grid.
#[derive(Clone, Copy)]
pub struct Slice {
    pub thread: ThreadId,
    first_row: u32,
    /// How many samples it has, and how many of them count.
    sizes: [u16; 2],
}

/// The weight of all samples of a slice, and of those that count, without their signs.
#[derive(Clone, Copy, Default)]
pub struct SliceWeight {
    pub all: f64,
    pub counted: f64,
}

/// In the order of their cells.
pub struct Slices {
    pub all: Vec<Slice>,
    /// Empty if every sample weighs 1.
    weights: Vec<SliceWeight>,
    /// Each slice's, in a table small enough to stay in the cache.
    cells: Vec<u16>,
    row_bits: u32,
}

impl Slices {
    /// `visit` gets each slice's thread and rows, in the threads' own order, and the id of its first sample.
    pub fn new(
        threads: &Table<ThreadId, ThreadSamples>,
        grid: &Grid,
        mut visit: impl FnMut(ThreadId, Range<usize>, SampleId),
    ) -> Self {
        // There can be millions, so they are kept in few bytes.
        let cuts = threads.values().iter().map(|samples| cuts(samples, grid));
        let cuts = Table::<ThreadId, _>::from_iter(cuts);
        let by_cell = || {
            cuts.iter().flat_map(|(thread, cuts): (_, &Vec<(u32, u16)>)| {
                let starts = [0].into_iter().chain(cuts.iter().map(|&(end, _)| end as usize));
                let cells = starts.zip(cuts);
                cells.map(move |(start, &(end, cell))| {
                    (thread, usize::from(cell), start..end as usize)
                })
            })
        };
        let fits = |&bits: &u32| {
            let slices = by_cell().map(|(.., rows)| rows.len().div_ceil(1 << bits) as u64);
            slices.sum::<u64>() << bits <= u64::from(u32::MAX)
        };
        // With no bits a slice is one sample, and readers keep those below the limit.
        let row_bits = (1..=MOST_ROW_BITS).rev().find(fits).unwrap_or(0);
        let mut next = vec![0; grid.cells.max(1)];
        for (_, cell, rows) in by_cell() {
            next[cell] += rows.len().div_ceil(1 << row_bits) as u32;
        }
        let count = sizes_to_starts(&mut next);
        let (mut all, mut cells) = (vec![None; count], vec![0; count]);
        let is_weighed = threads.values().iter().any(|samples| !samples.weights.is_empty());
        let mut weights = vec![SliceWeight::default(); if is_weighed { count } else { 0 }];
        for (thread, cell, rows) in by_cell() {
            for first in rows.clone().step_by(1 << row_bits) {
                let rows = first..rows.end.min(first + (1 << row_bits));
                let (samples, index) = (&threads[thread], next[cell] as usize);
                all[index] = Some(Slice::of(thread, samples, &rows));
                cells[index] = cell as u16;
                if is_weighed {
                    weights[index] = SliceWeight::of(samples, &rows);
                }
                visit(thread, rows, SampleId(next[cell] << row_bits));
                next[cell] += 1;
            }
        }
        Self { all: all.into_iter().map_while(|slice| slice).collect(), weights, cells, row_bits }
    }

    #[inline]
    pub fn cell(&self, sample: SampleId) -> usize {
        self.cells[(sample.0 >> self.row_bits) as usize].into()
    }

    /// The cell and the weight of the slice with this index.
    pub fn get(&self, index: usize) -> (usize, SliceWeight) {
        let [all, counted] = self.all[index].sizes.map(f64::from);
        let weight = self.weights.get(index).copied().unwrap_or(SliceWeight { all, counted });
        (self.cells[index].into(), weight)
    }

    #[inline]
    pub fn of(&self, sample: SampleId) -> &Slice {
        &self.all[(sample.0 >> self.row_bits) as usize]
    }

    /// The sample's thread, and its row there.
    #[inline]
    pub fn place(&self, sample: SampleId) -> (ThreadId, usize) {
        let slice = self.of(sample);
        (slice.thread, (slice.first_row + (sample.0 & ((1 << self.row_bits) - 1))) as usize)
    }

    /// The samples of earlier cells have smaller ids than this, and no others do.
    pub fn start_of(&self, cell: usize) -> SampleId {
        SampleId(
            (self.cells.partition_point(|&own| usize::from(own) < cell) as u32) << self.row_bits,
        )
    }
}

impl SampleId {
    /// The sample so many rows later in the same slice.
    pub fn after(self, rows: usize) -> Self {
        Self(self.0 + rows as u32)
    }
}

impl Slice {
    fn of(thread: ThreadId, samples: &ThreadSamples, rows: &Range<usize>) -> Self {
        let stacks = &samples.stacks[rows.clone()];
        let sizes = [stacks.len(), stacks.iter().flatten().count()].map(|size| size as u16);
        Self { thread, first_row: rows.start as u32, sizes }
    }
}

impl SliceWeight {
    fn of(samples: &ThreadSamples, rows: &Range<usize>) -> Self {
        let size = |row| samples.weight(row).abs();
        let counted = rows.clone().filter(|&row| samples.stacks[row].is_some());
        Self { all: rows.clone().map(size).sum(), counted: counted.map(size).sum() }
    }
}

/// The end of the rows in each cell, and that cell. Without times, all rows are in one.
fn cuts(samples: &ThreadSamples, grid: &Grid) -> Vec<(u32, u16)> {
    let (mut cuts, mut row) = (Vec::new(), 0);
    while row < samples.stacks.len() {
        let cell = samples.times.get(row).map(|time| grid.cell(time));
        row = cell
            .map_or(samples.stacks.len(), |it| samples.times.count_before(grid.start_of(it + 1)));
        cuts.push((row as u32, cell.unwrap_or(0) as u16));
    }
    cuts
}
