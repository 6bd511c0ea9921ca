//! Finds where a cost stepped or crept over a series of revisions.
//!
//! The series is cut into pieces that are level or slope evenly. A cut or a slope has to explain
//! more than noise could, and the noise is taken from the differences between neighbours, of which
//! a few steps spoil only a few. All this works on the square roots of the costs, where a large
//! cost is not much noisier than a small one.

use std::ops::Range;

use super::noise::{normal_threshold, student_threshold};

/// The median distance between two draws from a normal distribution, in standard deviations.
const MEDIAN_DISTANCE: f64 = 0.954;
/// A revision this many standard deviations from both its neighbours is an outlier, not two steps.
const OUTLIER: f64 = 3.0;
const SHORTEST_CREEP: usize = 5;
/// A smaller change of a figure's own cost is not worth a mention.
const SMALLEST_CHANGE: f64 = 0.01;

/// A change in cost between two revisions, which are neighbours unless it crept.
#[derive(Clone, Copy)]
pub struct Step {
    pub from: usize,
    pub to: usize,
    pub before: f64,
    pub after: f64,
}

impl Step {
    pub fn is_creep(&self) -> bool {
        self.to > self.from + 1
    }

    pub fn change(&self) -> f64 {
        self.after - self.before
    }
}

/// How many standard deviations prove a change, where these are known and where they are estimated.
pub struct Detector {
    known: f64,
    estimated: f64,
    residual: f64,
}

impl Detector {
    pub fn new(revisions: usize, series: usize) -> Self {
        // A median tells about as much as the mean of half as many values.
        let (freedom, tests) = ((revisions as f64 / 2.0).max(2.0), revisions * series);
        let residual = student_threshold((revisions as f64 - 2.0).max(1.0), 2 * tests);
        Self {
            known: normal_threshold(tests),
            estimated: student_threshold(freedom, 2 * tests),
            residual,
        }
    }

    /// `least_variance` is the variance of a cost divided by the cost, as the runs or the sampling
    /// show it. The noise is never taken to be less.
    pub fn find(&self, costs: &[f64], least_variance: f64) -> Vec<Step> {
        let roots = |costs: &[f64]| Vec::from_iter(costs.iter().map(|cost| cost.max(0.0).sqrt()));
        let raw = roots(costs);
        let present = raw.windows(2).filter(|pair| pair[0] > 0.0 && pair[1] > 0.0);
        let estimated = median(present.map(|pair| (pair[1] - pair[0]).abs())) / MEDIAN_DISTANCE;
        let known = least_variance.sqrt() / 2.0;
        let costs = without_outliers(costs, &raw, estimated.max(known) * OUTLIER);
        // A short series has too few neighbours for a median. If it has only one step, what is left
        // about its two levels tells the noise better.
        let bound = (estimated * self.estimated)
            .min(Sums::new(&raw).noise_about_one_step() * self.residual);
        let penalty = bound.max(known * self.known).powi(2);

        let (sums, roots) = (Sums::new(&costs), Sums::new(&roots(&costs)));
        let pieces = roots.pieces(penalty.max(roots.level_error(0..costs.len()) * 1e-9));
        let mut steps = Vec::new();
        for (index, piece) in pieces.iter().enumerate() {
            let (first, last) = (piece.range.start, piece.range.end - 1);
            if let Some(earlier) = pieces[..index].last() {
                let jump = roots.fitted(piece, first) - roots.fitted(earlier, first - 1);
                if jump.powi(2) > penalty * (piece.end_variance() + earlier.end_variance()) {
                    let (before, after) =
                        (sums.fitted(earlier, first - 1), sums.fitted(piece, first));
                    steps.push(Step { from: first - 1, to: first, before, after });
                }
            }
            if piece.slopes {
                let (before, after) = (sums.fitted(piece, first), sums.fitted(piece, last));
                steps.push(Step { from: first, to: last, before, after });
            }
        }
        steps.retain(|step| step.change().abs() > step.before * SMALLEST_CHANGE);
        steps
    }
}

/// Of an even number of values this is the lower middle one, and of none it is 0.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by(last / 2, f64::total_cmp).1
}

/// Replaces each outlier by a neighbour's cost.
/// The latest revision always stays, since only later ones can tell whether it is an outlier.
fn without_outliers(costs: &[f64], roots: &[f64], distance: f64) -> Vec<f64> {
    let mut kept = costs.to_vec();
    for (at, three) in roots.windows(3).enumerate() {
        if three[1] - three[0].max(three[2]) > distance
            || three[0].min(three[2]) - three[1] > distance
        {
            kept[at + 1] = median(costs[at..at + 3].iter().copied());
        }
    }
    kept
}

struct Piece {
    range: Range<usize>,
    slopes: bool,
}

impl Piece {
    /// The variance of the fit at either end, where that of one value is 1.
    fn end_variance(&self) -> f64 {
        (if self.slopes { 4.0 } else { 1.0 }) / self.range.len() as f64
    }
}

/// The running sums of y, xy and y², which fit a line to any range at once.
struct Sums(Vec<[f64; 3]>);

impl Sums {
    fn new(values: &[f64]) -> Self {
        let mut sums = vec![[0.0; 3]];
        for (x, y) in values.iter().enumerate() {
            let [ys, products, squares] = sums[x];
            sums.push([ys + y, products + x as f64 * y, squares + y * y]);
        }
        Self(sums)
    }

    fn sum(&self, range: &Range<usize>, which: usize) -> f64 {
        self.0[range.end][which] - self.0[range.start][which]
    }

    /// The squared error about the mean.
    fn level_error(&self, range: Range<usize>) -> f64 {
        let sum = self.sum(&range, 0);
        self.sum(&range, 2) - sum * sum / (range.end - range.start) as f64
    }

    /// The standard deviation about the two levels that fit best.
    fn noise_about_one_step(&self) -> f64 {
        let count = self.0.len() - 1;
        let errors = (1..count).map(|cut| self.level_error(0..cut) + self.level_error(cut..count));
        let least = errors.filter(|_| count > 2).fold(f64::INFINITY, f64::min);
        (least.max(0.0) / (count as f64 - 2.0).max(1.0)).sqrt()
    }

    /// The slope of the best line, and how much of the squared error it explains.
    fn slope(&self, range: &Range<usize>) -> (f64, f64) {
        let count = range.len() as f64;
        let covariance = self.sum(range, 1) - middle(range) * self.sum(range, 0);
        let slope = covariance / (count * (count * count - 1.0) / 12.0);
        (slope, slope * covariance)
    }

    fn fitted(&self, piece: &Piece, at: usize) -> f64 {
        let slope = if piece.slopes { self.slope(&piece.range).0 } else { 0.0 };
        let mean = self.sum(&piece.range, 0) / piece.range.len() as f64;
        (mean + slope * (at as f64 - middle(&piece.range))).max(0.0)
    }

    /// Where a piece may start or end: the best cut of the whole, of its halves, and so on. It is
    /// lenient, because a rise that is taken back later gains little from its first cut alone.
    fn candidates(&self, penalty: f64) -> Vec<usize> {
        let count = self.0.len() - 1;
        let (mut cuts, mut pending) = (vec![0, count], vec![(0, count)]);
        while let Some((start, end)) = pending.pop() {
            let error = |cut| self.level_error(start..cut) + self.level_error(cut..end);
            let best =
                (start + 1..end).map(|cut| (cut, error(cut))).min_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((cut, error)) = best
                && self.level_error(start..end) - error > penalty / 4.0
            {
                cuts.push(cut);
                pending.extend([(start, cut), (cut, end)]);
            }
        }
        cuts.sort_unstable();
        cuts
    }

    /// The pieces with the least squared error, where each piece and each slope adds the penalty.
    fn pieces(&self, penalty: f64) -> Vec<Piece> {
        let cuts = self.candidates(penalty);
        // For each cut, the least error up to it, the cut before, and whether that piece slopes.
        let mut best = vec![(0.0, 0, false)];
        for &end in &cuts[1..] {
            let options = best.iter().enumerate().map(|(from, &(so_far, ..))| {
                let range = cuts[from]..end;
                let gain = if range.len() >= SHORTEST_CREEP {
                    self.slope(&range).1 - penalty
                } else {
                    0.0
                };
                (so_far + self.level_error(range) + penalty - gain.max(0.0), from, gain > 0.0)
            });
            best.extend(options.min_by(|a: &(f64, _, _), b| a.0.total_cmp(&b.0)));
        }
        let (mut pieces, mut at) = (Vec::new(), cuts.len() - 1);
        while at > 0 {
            let (_, from, slopes) = best[at];
            pieces.push(Piece { range: cuts[from]..cuts[at], slopes });
            at = from;
        }
        pieces.reverse();
        pieces
    }
}

fn middle(range: &Range<usize>) -> f64 {
    (range.start + range.end - 1) as f64 / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The steps of 200 revisions that vary by up to 3% about a level.
    fn steps(level: impl Fn(usize) -> f64) -> Vec<(usize, usize)> {
        let mut random = fastrand::Rng::with_seed(5);
        let costs = Vec::from_iter((0..200).map(|at| level(at) * (0.97 + 0.06 * random.f64())));
        Detector::new(200, 10).find(&costs, 0.0).iter().map(|it| (it.from, it.to)).collect()
    }

    #[test]
    fn noise_and_one_outlier_are_no_steps() {
        assert_eq!(steps(|_| 100.0), []);
        assert_eq!(steps(|at| if at == 70 { 300.0 } else { 100.0 }), []);
    }

    #[test]
    fn steps_are_found_at_their_revisions() {
        assert_eq!(
            steps(|at| if (90..110).contains(&at) { 110.0 } else { 100.0 }),
            [(89, 90), (109, 110)]
        );
        assert_eq!(steps(|at| if at == 199 { 130.0 } else { 100.0 }), [(198, 199)]);
        assert_eq!(steps(|at| if at < 150 { 0.0 } else { 100.0 }), [(149, 150)]);
    }

    #[test]
    fn a_plain_step_shows_in_a_short_history() {
        let costs = [124, 137, 125, 122, 132, 124, 122, 155, 166, 156, 159, 152].map(f64::from);
        let steps = Detector::new(12, 1).find(&costs, 1.0);
        assert_eq!(Vec::from_iter(steps.iter().map(|it| (it.from, it.to))), [(6, 7)]);
        assert!(Detector::new(7, 1).find(&costs[..7], 0.0).is_empty());
    }

    #[test]
    fn a_creep_is_one_change() {
        assert_eq!(steps(|at| 100.0 + at as f64 * 0.1), [(0, 199)]);
    }
}
