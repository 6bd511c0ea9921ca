//! The widths of the buckets in charts.

use crate::profile::Time;
use crate::query::Coverage;

/// The default width gives about this many buckets.
const BUCKETS: f64 = 100.0;

/// Cuts the recording into cells, of which every width of bucket is a whole number.
pub struct Grid {
    pub start: Time,
    pub cell: Time,
    pub cells: usize,
    pub widths: [Time; 3],
    pub default_level: usize,
}

impl Grid {
    pub fn new(coverage: &Coverage) -> Self {
        let steps: Vec<Time> = Time::round_steps().collect();
        let ideal = (coverage.span.end - coverage.span.start).0.max(1) as f64 / BUCKETS;
        let distance = |step: &Time| (step.0 as f64 / ideal).ln().abs();
        let usual = (0..steps.len())
            .min_by(|&a, &b| distance(&steps[a]).total_cmp(&distance(&steps[b])))
            .unwrap_or(0);
        // A narrower bucket would hold one sample or none, which the finest level shows better.
        let narrowest =
            steps.partition_point(|step| (step.0 as f64) < coverage.interval.0 as f64 * 1.9);
        let fine = narrowest.max(usual.saturating_sub(4));
        let coarse = usual.max(fine + 2);
        let levels = [coarse, fine.midpoint(coarse), fine];
        let widths = levels.map(|level| steps[level]);
        let divides_all = |cell: &&Time| widths.iter().all(|width| width.0 % cell.0 == 0);
        let cell = *steps[..=fine].iter().rfind(divides_all).unwrap_or(&Time(1));
        let default_level =
            (0..levels.len()).min_by_key(|&level| levels[level].abs_diff(usual)).unwrap_or(0);
        let start = Time(coverage.span.start.0 / cell.0 * cell.0);
        let cells = ((coverage.span.end - start).0 as u64).div_ceil(cell.0 as u64) as usize;
        Self { start, cell, cells, widths, default_level }
    }

    pub fn cell(&self, time: Time) -> usize {
        ((time - self.start).0 / self.cell.0) as usize
    }

    pub fn start_of(&self, cell: usize) -> Time {
        self.start + Time(self.cell.0 * cell as i64)
    }
}
