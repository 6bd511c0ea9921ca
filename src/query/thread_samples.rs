//! One thread's samples as a query sees them.

use std::borrow::Cow;
use std::ops::Range;

use crate::options::Weight;
use crate::profile::{Samples, StackId, Time};

/// Parallel columns, borrowed from the profile where the query leaves them as they are.
#[derive(Default)]
pub struct ThreadSamples<'a> {
    pub stacks: Vec<Option<StackId>>,
    /// Empty if the format records no time.
    pub times: Cow<'a, [Time]>,
    /// Empty if every sample weighs 1.
    pub weights: Cow<'a, [f64]>,
    /// CPU used since the previous sample; empty if that is unknown, or is the weight.
    pub(super) cpu: Cow<'a, [f64]>,
}

impl<'a> ThreadSamples<'a> {
    pub(super) fn new(samples: &'a Samples, weight: Weight) -> Self {
        let (stacks, times) = (samples.stacks.clone(), Cow::from(&samples.times));
        if weight == Weight::Recorded {
            return Self {
                stacks,
                times,
                weights: Cow::from(&samples.weights),
                cpu: Cow::from(&samples.cpu),
            };
        }
        // The first delta reaches back to before the recording.
        let used = |row| samples.cpu.get(row).filter(|used| row > 0 && !f64::is_nan(**used));
        let weights = (0..stacks.len()).map(|row| *used(row).unwrap_or(&0.0)).collect();
        Self { stacks, times, weights, cpu: Cow::default() }
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.get(row).copied().unwrap_or(1.0)
    }

    /// The stack and weight of each sample that counts.
    pub fn counted(&self) -> impl Iterator<Item = (StackId, f64)> {
        let rows = self.stacks.iter().enumerate();
        rows.filter_map(|(row, stack)| Some(((*stack)?, self.weight(row))))
    }

    pub(super) fn keep_range(&mut self, range: &Range<Time>) {
        fn keep<T: Clone>(column: &mut Cow<[T]>, rows: Range<usize>) {
            *column = match column {
                Cow::Borrowed(all) => Cow::Borrowed(all.get(rows).unwrap_or_default()),
                Cow::Owned(all) => Cow::Owned(all.get(rows).unwrap_or_default().to_vec()),
            };
        }
        let first_from = |bound| self.times.partition_point(|&time| time < bound);
        let rows = first_from(range.start)..first_from(range.end);
        self.stacks = self.stacks[rows.clone()].to_vec();
        keep(&mut self.times, rows.clone());
        keep(&mut self.weights, rows.clone());
        keep(&mut self.cpu, rows);
    }
}
