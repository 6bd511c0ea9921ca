//! Whether sampling noise can explain a difference between two shares, which is what
//! `--fail-on-regression` and the tiers of a function go by.
//!
//! This is the two-proportion z-test. Since every function is tested, the threshold grows with
//! their number, so that two runs of one program raise a false alarm less than once in a hundred.

use super::noise::FALSE_ALARMS;
use crate::summary::{Function, Summary};

/// One weight and its share on both sides, each summed over its runs.
#[derive(Clone, Copy)]
pub struct ShareShift {
    pub weights: [f64; 2],
    pub shares: [f64; 2],
    pub is_noise: bool,
}

impl ShareShift {
    /// The change of the share, in percentage points.
    pub fn points(&self) -> f64 {
        (self.shares[1] - self.shares[0]) * 100.0
    }
}

/// The share of each tier, before and after.
pub type TierShares = [Vec<(String, f64)>; 2];

pub struct ShareTest {
    /// What shares are shares of, in the baseline and now.
    scales: [f64; 2],
    samples: [f64; 2],
    /// How many standard errors a difference must exceed.
    threshold: f64,
}

impl ShareTest {
    pub fn new(sides: [&Summary; 2]) -> Self {
        let tests = sides[1].functions.iter().filter(|function| function.own != 0.0).count();
        Self {
            scales: sides.map(Summary::scale),
            samples: sides.map(|side| side.sample_count.unwrap_or(side.scale())),
            // The chance that a normal variable lies beyond ±z is below exp(−z²/2).
            threshold: (2.0 * (tests.max(1) as f64 / FALSE_ALARMS).ln()).sqrt(),
        }
    }

    /// `sample_weight` is how heavy the samples behind the weights are. Heavy ones are few, and prove less.
    pub fn shift(&self, weights: [f64; 2], sample_weight: f64) -> ShareShift {
        let samples = [0, 1].map(|side| self.samples[side].min(self.scales[side] / sample_weight));
        let shares = [0, 1].map(|side| weights[side] / self.scales[side]);
        ShareShift { weights, shares, is_noise: self.explains(shares, samples) }
    }

    /// `None` unless the shares of the function's tiers differ beyond noise.
    pub fn tiers(&self, before: &Function, after: &Function) -> Option<TierShares> {
        let tiers = [before.detail.tiers.get("nearest")?, after.detail.tiers.get("nearest")?];
        let sums = tiers.map(|tiers| tiers.values().sum::<f64>());
        // The shares of tiers rest on this function's samples alone.
        let samples = [0, 1].map(|side| self.samples[side] * sums[side] / self.scales[side]);
        let share = |side: usize, tier: &String| {
            tiers[side].get(tier).map_or(0.0, |weight| weight / sums[side])
        };
        let mut names = tiers.iter().flat_map(|tiers| tiers.keys());
        let differs = names.any(|tier| !self.explains([share(0, tier), share(1, tier)], samples));
        let shares =
            |side: usize| tiers[side].keys().map(|it| (it.clone(), share(side, it))).collect();
        differs.then(|| [0, 1].map(shares))
    }

    fn explains(&self, [before, after]: [f64; 2], [m, n]: [f64; 2]) -> bool {
        let pooled = ((before.abs() * m + after.abs() * n) / (m + n)).min(1.0);
        let error = (pooled * (1.0 - pooled) * (1.0 / m + 1.0 / n)).sqrt();
        // The continuity correction matters for functions with a handful of samples.
        let excess = (after - before).abs() - 0.5 * (1.0 / m + 1.0 / n) - self.threshold * error;
        excess.is_nan() || excess <= 0.0
    }
}
