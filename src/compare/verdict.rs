//! Whether the program became slower.

use super::change::Change;
use super::noise::{Noise, Series, Shift};

/// The change in percent that `unchanged` rules out where `--fail-on-slowdown` names none.
pub const USUAL_THRESHOLD: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Slower,
    Faster,
    /// A change the size of the threshold is ruled out.
    Unchanged,
    Unresolved,
}

impl Verdict {
    /// `threshold` is a cost.
    pub fn of(shift: &Shift, threshold: f64) -> Self {
        match shift.proven() {
            change if change > 0.0 => Self::Slower,
            change if change < 0.0 => Self::Faster,
            _ if shift.change().abs() + shift.margin < threshold => Self::Unchanged,
            _ => Self::Unresolved,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::Unchanged => "unchanged",
            Self::Unresolved => "unresolved",
        }
    }
}

pub struct Judgement {
    pub verdict: Verdict,
    pub total: Shift,
    /// The sum of the self costs that changed beyond noise.
    pub functions: Shift,
    /// The part of that sum from changes in the other direction that are likely, but not beyond noise.
    pub offset: f64,
    /// The functions show a change past the threshold, which the total is too noisy to show.
    pub rests_on_functions: bool,
    /// In percent of the baseline's total.
    pub threshold: f64,
    /// The program is slower by more than the threshold.
    pub is_slowdown: bool,
    /// What percentages are of: the baseline's total, or the sum of sizes if some costs are negative.
    scale: f64,
}

impl Judgement {
    pub fn new(total: Series, changes: &[Change], noise: &Noise, threshold: f64) -> Self {
        // When work moves from one function to another, the rise may pass the family's threshold
        // while the fall just misses it. So a change in the other direction is counted too, if it
        // would be beyond noise when tested alone.
        let proven: f64 = changes.iter().map(|change| change.own.proven()).sum();
        let alone = noise.parametric_threshold(1);
        let counts =
            |own: &Shift| own.is_beyond_noise || (own.t * proven < 0.0 && own.t.abs() > alone);
        // The sum is tested too: a renamed function vanishes and appears beyond any noise, but the
        // difference between the two is as noisy as the function ever was.
        let mut sum = Series { costs: vec![0.0; total.costs.len()], sample: 0.0 };
        for change in changes.iter().filter(|change| counts(&change.own)) {
            sum.costs.iter_mut().zip(&change.series.costs).for_each(|(sum, cost)| *sum += cost);
            sum.sample = sum.sample.max(change.series.sample);
        }
        let (total, functions) = (noise.judge_alone(total), noise.judge_alone(sum));
        let scale: f64 = changes.iter().map(|change| change.own.before.abs()).sum();
        let most = scale * threshold / 100.0;
        // Work that moves from many small functions into one shows only as that function's rise.
        // So the functions decide only if the total's interval reaches past the threshold too.
        let direction = functions.proven().signum();
        let rests_on_functions = functions.proven() * proven.signum() > most
            && total.proven().abs() <= most
            && total.change() * direction + total.margin > most;
        let decisive = if rests_on_functions { &functions } else { &total };
        let (verdict, is_slowdown) = (Verdict::of(decisive, most), decisive.proven() > most);
        let offset = functions.change() - proven;
        Self {
            verdict,
            total,
            functions,
            offset,
            rests_on_functions,
            threshold,
            is_slowdown,
            scale,
        }
    }

    /// The figure that the verdict is about.
    pub fn decisive(&self) -> &Shift {
        if self.rests_on_functions { &self.functions } else { &self.total }
    }

    /// A cost in percent of the baseline's total.
    pub fn percent(&self, cost: f64) -> f64 {
        cost / self.scale * 100.0
    }

    /// The verdict on any figure, by the same threshold.
    pub fn on(&self, shift: &Shift) -> Verdict {
        Verdict::of(shift, self.scale * self.threshold / 100.0)
    }
}
