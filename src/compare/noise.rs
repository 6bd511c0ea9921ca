//! Whether the noise between repetitions can explain a change in cost.
//!
//! A figure's change is divided by its standard error, which gives Welch's t. To learn how large a
//! t comes by chance, the runs are dealt to the two sides in other ways, and the largest |t| in the
//! family of figures is noted for each deal (Westfall and Young). All figures are dealt together,
//! so it does not matter that they rise and fall together with the machine's load.

use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The chance of any false alarm in one family of figures.
pub const FALSE_ALARMS: f64 = 0.01;
/// If there are more ways to relabel the runs, this many are drawn.
const MOST_RELABELLINGS: usize = 1000;
/// With fewer, the true labelling and its mirror image alone would be more than `FALSE_ALARMS` of all.
const FEWEST_RELABELLINGS: usize = (2.0 / FALSE_ALARMS) as usize;
/// Each member of a family raises the bar for the others, so only the heaviest are tested, and none
/// with fewer samples than could ever prove a change. Relabelling does not alter this choice.
const LARGEST_FAMILY: usize = 2000;
const FEWEST_SAMPLES: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Permutation,
    /// There are too few runs to relabel.
    TTest,
    /// Each side has one run.
    Sampling,
    /// Each side has one run, of exact counts.
    Exact,
}

/// One figure's cost in each run.
pub struct Series {
    /// The baseline's runs come first.
    pub costs: Vec<f64>,
    /// What one of its samples costs.
    pub sample: f64,
}

/// One figure's mean cost on both sides.
#[derive(Clone, Copy, Default)]
pub struct Shift {
    pub before: f64,
    pub after: f64,
    /// Half the width of the difference's interval.
    pub margin: f64,
    pub is_beyond_noise: bool,
    /// The change in standard errors.
    pub t: f64,
}

impl Shift {
    pub fn change(&self) -> f64 {
        self.after - self.before
    }

    /// The change if it is beyond noise, and else 0.
    pub fn proven(&self) -> f64 {
        if self.is_beyond_noise { self.change() } else { 0.0 }
    }

    pub fn interval(&self) -> [f64; 2] {
        // No cost falls by more than it was.
        let least = if self.before >= 0.0 && self.after >= 0.0 { -self.before } else { f64::MIN };
        [(self.change() - self.margin).max(least), self.change() + self.margin]
    }
}

pub struct Noise {
    pub method: Method,
    /// How many runs the baseline has, and how many this side.
    pub runs: [usize; 2],
    /// Each lists the runs that it deals to the baseline.
    relabellings: Vec<Vec<usize>>,
}

impl Noise {
    pub fn new(runs: [usize; 2], is_exact: bool) -> Self {
        let relabellings = relabellings(runs);
        let method = match runs {
            [1, 1] if is_exact => Method::Exact,
            [1, 1] => Method::Sampling,
            [before, after]
                if before.min(after) > 1 && relabellings.len() >= FEWEST_RELABELLINGS =>
            {
                Method::Permutation
            }
            _ => Method::TTest,
        };
        Self { method, runs, relabellings }
    }

    pub fn judge(&self, family: &[Series]) -> Vec<Shift> {
        let sizes = Vec::from_iter(family.iter().map(|it| it.costs.iter().sum::<f64>().abs()));
        let is_testable =
            |&at: &usize| sizes[at] > 0.0 && sizes[at] >= FEWEST_SAMPLES * family[at].sample;
        let mut tested = Vec::from_iter((0..family.len()).filter(is_testable));
        tested.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
        tested.truncate(LARGEST_FAMILY);
        let threshold = self.threshold(&Vec::from_iter(tested.iter().map(|&at| &family[at])));
        let mut shifts = Vec::from_iter(family.iter().map(|series| self.shift(series, threshold)));
        for at in tested {
            // The threshold can be this very change's own t, which rounding must not lift above it.
            shifts[at].is_beyond_noise =
                shifts[at].change().abs() > shifts[at].margin * (1.0 + 1e-9);
        }
        shifts
    }

    /// How many standard errors a change must exceed among so many tests, by the t or normal distribution.
    fn parametric_threshold(&self, tests: usize) -> f64 {
        match self.runs[0] + self.runs[1] - 2 {
            0 => normal_threshold(tests),
            freedom => student_threshold(freedom as f64, tests),
        }
    }

    /// How many standard errors a change in the family must exceed.
    fn threshold(&self, family: &[&Series]) -> f64 {
        match self.method {
            Method::Sampling | Method::Exact | Method::TTest => {
                self.parametric_threshold(family.len())
            }
            Method::Permutation => {
                let centred = Vec::from_iter(family.iter().map(|series| Centred::new(series)));
                let largest = |dealt: &Vec<usize>| {
                    centred.iter().map(|it| it.t_squared(dealt)).fold(0.0, f64::max)
                };
                let mut largest: Vec<f64> = self.relabellings.par_iter().map(largest).collect();
                largest.sort_by(|a, b| b.total_cmp(a));
                let by_chance = largest[(largest.len() as f64 * FALSE_ALARMS) as usize].sqrt();
                // A large change inflates the variance in all other labellings. Their t is then small,
                // and the interval would be too narrow.
                by_chance.max(self.parametric_threshold(1))
            }
        }
    }

    fn shift(&self, series: &Series, threshold: f64) -> Shift {
        let sides = <[&[f64]; 2]>::from(series.costs.split_at(self.runs[0]));
        let [m, n] = self.runs.map(|runs| runs as f64);
        let [before, after] = sides.map(mean);
        let squares = sides.map(squared_deviations);
        let floor = series.sample.powi(2);
        let variance = match self.method {
            // The variance of a count of samples is the count itself.
            Method::Sampling => (before.abs() + after.abs()) * series.sample + floor,
            Method::Exact => floor,
            Method::TTest => {
                ((squares[0] + squares[1]) / (m + n - 2.0) + floor) * (1.0 / m + 1.0 / n)
            }
            Method::Permutation => welch_variance(squares, [m, n], floor),
        };
        let error = variance.sqrt();
        Shift {
            before,
            after,
            margin: threshold * error,
            is_beyond_noise: false,
            t: (after - before) / error,
        }
    }
}

/// The variance of a difference of means. `floor` is added to each side's: counts that happen to be
/// equal in all runs are still known only to a sample.
fn welch_variance(squares: [f64; 2], [m, n]: [f64; 2], floor: f64) -> f64 {
    (squares[0] / (m - 1.0) + floor) / m + (squares[1] / (n - 1.0) + floor) / n
}

/// A series less its mean, so that the sums of one side give those of the other.
struct Centred {
    costs: Vec<f64>,
    squares: f64,
    floor: f64,
}

impl Centred {
    fn new(series: &Series) -> Self {
        let centre = mean(&series.costs);
        Self {
            costs: series.costs.iter().map(|cost| cost - centre).collect(),
            squares: squared_deviations(&series.costs),
            floor: series.sample.powi(2),
        }
    }

    fn t_squared(&self, dealt: &[usize]) -> f64 {
        let (costs, mut sum, mut squares) = (self.costs.as_slice(), 0.0, 0.0);
        for &run in dealt {
            sum += costs[run];
            squares += costs[run] * costs[run];
        }
        let (m, n) = (dealt.len() as f64, (costs.len() - dealt.len()) as f64);
        let squares = [squares - sum * sum / m, self.squares - squares - sum * sum / n];
        let difference = sum / m + sum / n;
        difference * difference / welch_variance(squares, [m, n], self.floor)
    }
}

/// The true labelling comes first. The seed is fixed, so that the same runs get the same verdict.
fn relabellings([before, after]: [usize; 2]) -> Vec<Vec<usize>> {
    let next = |dealt: &Vec<usize>| {
        let movable = (0..before).rfind(|&at| dealt[at] < after + at)?;
        Some(dealt[..movable].iter().copied().chain(dealt[movable] + 1..).take(before).collect())
    };
    let all = std::iter::successors(Some(Vec::from_iter(0..before)), next);
    let mut all = Vec::from_iter(all.take(MOST_RELABELLINGS + 1));
    if all.len() > MOST_RELABELLINGS {
        all.pop();
        let (mut random, mut runs) =
            (fastrand::Rng::with_seed(1), Vec::from_iter(0..before + after));
        for dealt in &mut all[1..] {
            random.shuffle(&mut runs);
            dealt.copy_from_slice(&runs[..before]);
        }
    }
    all
}

/// The chance that each of so many two-sided tests may leave in one tail (Bonferroni).
fn tail(tests: usize) -> f64 {
    FALSE_ALARMS / 2.0 / tests.max(1) as f64
}

pub fn normal_threshold(tests: usize) -> f64 {
    -Normal::standard().inverse_cdf(tail(tests))
}

pub fn student_threshold(freedom: f64, tests: usize) -> f64 {
    let distribution = StudentsT::new(0.0, 1.0, freedom).expect("there is a degree of freedom");
    -distribution.inverse_cdf(tail(tests))
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn squared_deviations(values: &[f64]) -> f64 {
    let centre = mean(values);
    values.iter().map(|value| (value - centre).powi(2)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thresholds_are_those_of_the_tables() {
        let found = [normal_threshold(1), student_threshold(14.0, 1), student_threshold(4.0, 10)];
        assert_eq!(found.map(|it| (it * 1000.0).round()), [2576.0, 2977.0, 8610.0]);
        // With two degrees of freedom, the quantile has a closed form.
        let inside = 1.0 - 2.0 * tail(100_000);
        let exact = inside * (2.0 / (1.0 - inside * inside)).sqrt();
        assert!((student_threshold(2.0, 100_000) / exact - 1.0).abs() < 0.01);
    }

    #[test]
    fn the_method_follows_the_number_of_runs() {
        let methods =
            [[1, 1], [1, 300], [4, 4], [5, 5], [30, 30]].map(|it| Noise::new(it, false).method);
        use Method::*;
        assert_eq!(methods, [Sampling, TTest, TTest, Permutation, Permutation]);
        assert_eq!(relabellings([2, 2]), [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]);
    }

    #[test]
    fn figures_that_move_together_raise_few_false_alarms() {
        let (mut random, noise) = (fastrand::Rng::with_seed(7), Noise::new([5, 5], false));
        let mut alarms = |rise: f64| {
            let trials = (0..200).filter(|_| {
                let loads = [(); 10].map(|()| 1.0 + 0.1 * random.f64());
                let mut family = [(); 8].map(|()| Series {
                    costs: loads.iter().map(|load| load * (1000.0 + 50.0 * random.f64())).collect(),
                    sample: 1.0,
                });
                family[0].costs[5..].iter_mut().for_each(|cost| *cost *= rise);
                noise.judge(&family).iter().any(|shift| shift.is_beyond_noise)
            });
            trials.count()
        };
        assert!(alarms(1.0) <= 6);
        assert!(alarms(1.3) >= 195);
    }
}
