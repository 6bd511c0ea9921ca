//! Whether sampling noise can explain a difference between two shares.
//!
//! This is the two-proportion z-test. Since every function is tested, the threshold grows with
//! their number, so that two runs of one program raise a false alarm less than once in a hundred.

use super::change::Shift;

/// The chance of any false alarm in one comparison.
const FALSE_ALARMS: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Noise {
    /// The number of samples in the baseline and now.
    pub samples: (f64, f64),
    /// How many standard errors a difference must exceed.
    pub threshold: f64,
}

impl Noise {
    pub fn new(samples: (f64, f64), tests: usize) -> Self {
        // The chance that a normal variable lies beyond ±z is below exp(−z²/2).
        Self { samples, threshold: (2.0 * (tests.max(1) as f64 / FALSE_ALARMS).ln()).sqrt() }
    }

    pub fn explains(&self, before: f64, after: f64) -> bool {
        let (m, n) = self.samples;
        let pooled = ((before.abs() * m + after.abs() * n) / (m + n)).min(1.0);
        let error = (pooled * (1.0 - pooled) * (1.0 / m + 1.0 / n)).sqrt();
        // The continuity correction matters for functions with a handful of samples.
        let excess = (after - before).abs() - 0.5 * (1.0 / m + 1.0 / n) - self.threshold * error;
        excess.is_nan() || excess <= 0.0
    }
}

/// The baseline and the current run, as far as it takes to judge a figure.
pub struct Runs {
    /// What shares are shares of.
    pub scales: (f64, f64),
    pub noise: Noise,
}

impl Runs {
    /// `sample_weight` is how heavy the samples behind the figures are. Heavy ones are few, and prove less.
    pub fn shift(&self, before: f64, after: f64, sample_weight: f64) -> Shift {
        let (m, n) = self.noise.samples;
        let noise = Noise {
            samples: (m.min(self.scales.0 / sample_weight), n.min(self.scales.1 / sample_weight)),
            ..self.noise
        };
        let share = |weight: f64, scale: f64| if weight == 0.0 { 0.0 } else { weight / scale };
        let (share_before, share_after) =
            (share(before, self.scales.0), share(after, self.scales.1));
        Shift {
            before,
            after,
            share_before,
            share_after,
            is_noise: noise.explains(share_before, share_after),
        }
    }
}
