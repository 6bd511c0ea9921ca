//! Points and spans of time.

use std::ops::{Add, Sub};

/// Whole nanoseconds, so that a sample on the edge of a range or bucket falls on a definite side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    pub const ZERO: Self = Self(0);
    pub const MILLISECOND: Self = Self(1_000_000);
    /// About 126 years, which holds Unix times and leaves room to subtract one from another.
    const LARGEST: f64 = 4e18;

    /// `None` for a number that is no plausible time.
    pub fn from_millis(millis: f64) -> Option<Self> {
        let nanos = millis * 1e6;
        (nanos.abs() <= Self::LARGEST).then(|| Self((nanos + 0.5f64.copysign(nanos)) as i64))
    }

    pub fn millis(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// 1, 2, 5, 10, 20, 50 … nanoseconds.
    pub fn round_steps() -> impl Iterator<Item = Self> {
        (0..18).flat_map(|power| [1, 2, 5].map(|digit| Self(digit * 10i64.pow(power))))
    }

    /// The smallest round step that is at least this long.
    pub fn round_up(self) -> Self {
        Self::round_steps().find(|&step| step >= self).unwrap_or(self)
    }

    /// The smallest power of ten that is at least this long, which divides every longer round step.
    pub fn power_of_ten(self) -> Self {
        Self::round_steps().step_by(3).find(|&step| step >= self).unwrap_or(self)
    }
}

impl Add for Time {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Time {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}
