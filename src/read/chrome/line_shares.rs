//! Shares a node's weight among its lines.
//!
//! `positionTicks` tells how often each line was hit, but not by which samples. Samples go to the
//! line that is furthest behind, which spreads each line evenly over time, and one is split only
//! where a line's share runs out. So totals are exact, and the rows grow by one a line at most.

use std::collections::BinaryHeap;

use super::nodes::LineTicks;

/// The part of a sample that is too small to be anything but a rounding error.
const NEGLIGIBLE: f64 = 1e-9;

pub struct LineShares {
    shares: Vec<Share>,
    /// The part of each share that is left, as bits, which order as positive numbers do.
    queue: BinaryHeap<(u64, usize)>,
}

struct Share {
    line: Option<u32>,
    whole: f64,
    left: f64,
}

impl LineShares {
    pub fn new(ticks: &[LineTicks], weight: f64) -> Self {
        let all: f64 = ticks.iter().map(LineTicks::count).sum();
        let shares = ticks.iter().map(|line| {
            let whole = weight * line.count() / all;
            Share { line: line.line.small(), whole, left: whole }
        });
        let shares: Vec<_> = shares.filter(|share| share.whole > 0.0).collect();
        Self { queue: (0..shares.len()).map(|index| (1f64.to_bits(), index)).collect(), shares }
    }

    /// Calls `credit` with each line that gets a part of one sample.
    pub fn deal(&mut self, mut weight: f64, mut credit: impl FnMut(Option<u32>, f64)) {
        while let Some((_, index)) = self.queue.pop() {
            let share = &mut self.shares[index];
            if self.queue.is_empty() || weight * (1.0 - NEGLIGIBLE) <= share.left {
                share.left = (share.left - weight).max(0.0);
                if self.queue.is_empty() || share.left > weight * NEGLIGIBLE {
                    self.queue.push(((share.left / share.whole).to_bits(), index));
                }
                return credit(share.line, weight);
            }
            credit(share.line, share.left);
            weight -= share.left;
        }
        credit(None, weight);
    }
}
