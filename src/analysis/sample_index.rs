//! The samples that count, ordered by stack: those at or below one stack are then consecutive.

use std::ops::Range;

use super::chart::Grid;
use super::weighed::sizes_to_starts;
use crate::profile::{Id, Samples, Table, ThreadId, Time};
use crate::select::Facts;

pub struct SampleIndex {
    /// Where each stack's samples end.
    ends: Vec<u32>,
    pub threads: Vec<ThreadId>,
    /// Empty if the format records no time, as are `cells` and `activity`.
    pub times: Vec<Time>,
    /// Each sample's cell in `grid`, which spares every chart a division.
    pub cells: Vec<u16>,
    /// Empty if every sample weighs 1.
    weights: Vec<f64>,
    pub grid: Grid,
    /// For each thread, its first cell and from there the weight of all samples, counted or not.
    pub activity: Table<ThreadId, (usize, Vec<f64>)>,
}

impl SampleIndex {
    pub fn new(samples: Table<ThreadId, Samples>, stacks: usize, facts: &Facts) -> Self {
        let mut ends = vec![0; stacks];
        samples
            .values()
            .iter()
            .flat_map(|samples| samples.stacks.iter().flatten())
            .for_each(|stack| ends[stack.index()] += 1);
        let count = sizes_to_starts(&mut ends);
        let timed = if facts.span.is_empty() { 0 } else { count };
        let weighed = if samples.values().iter().all(|samples| samples.weights.is_empty()) {
            0
        } else {
            count
        };
        let mut index = Self {
            ends,
            threads: vec![ThreadId::new(0); count],
            times: vec![Time::ZERO; timed],
            cells: vec![0; timed],
            weights: vec![1.0; weighed],
            grid: Grid::new(facts),
            activity: Table::default(),
        };
        for (thread, samples) in samples.ids().zip(samples) {
            index.add(thread, &samples);
        }
        index
    }

    fn add(&mut self, thread: ThreadId, samples: &Samples) {
        let first = samples.times.first().map_or(0, |&time| self.grid.cell(time));
        let mut activity =
            vec![0.0; samples.times.last().map_or(0, |&time| self.grid.cell(time) + 1 - first)];
        for (row, stack) in samples.stacks.iter().enumerate() {
            let (time, weight) = (
                samples.times.get(row).map(|&time| (time, self.grid.cell(time))),
                samples.weight(row),
            );
            if let Some((_, cell)) = time {
                activity[cell - first] += weight.abs();
            }
            let Some(stack) = stack else { continue };
            let place = self.ends[stack.index()] as usize;
            self.ends[stack.index()] += 1;
            self.threads[place] = thread;
            if let Some((time, cell)) = time {
                (self.times[place], self.cells[place]) = (time, cell as u16);
            }
            if weight != 1.0 {
                self.weights[place] = weight;
            }
        }
        self.activity.push((first, activity));
    }

    pub fn len(&self) -> usize {
        self.threads.len()
    }

    /// The samples of consecutive stacks.
    pub fn of(&self, stacks: &Range<usize>) -> Range<usize> {
        let start =
            |stack: usize| stack.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize);
        start(stacks.start)..start(stacks.end)
    }

    pub fn weight(&self, sample: usize) -> f64 {
        self.weights.get(sample).copied().unwrap_or(1.0)
    }
}
