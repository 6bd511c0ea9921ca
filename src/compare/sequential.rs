//! Judges runs that are timed in turns, again and again as they come in.
//!
//! Each look at the runs is a chance of a false alarm. So the looks are few and fixed beforehand, and
//! share half of the allowance. The look at the time limit has the other half.

use super::cost::CostUnit;
use super::estimate::Estimate;
use super::noise::FALSE_ALARMS;
use super::verdict::{Design, Figure, Judgement, Measure};

/// After so many pairs of runs. The last is the most that are made.
pub const LOOKS: [usize; 12] = [6, 10, 15, 22, 33, 50, 75, 115, 175, 265, 400, 2000];

/// One benchmark's costs in one measure.
pub struct Timings {
    pub measure: Measure,
    /// Before and after, in milliseconds.
    pub pairs: Vec<[f64; 2]>,
    /// The step in which the costs are told.
    pub resolution: f64,
}

#[derive(Clone, Copy)]
pub struct Test {
    /// In percent.
    pub threshold: f64,
    /// How many benchmarks share the allowance.
    pub benchmarks: usize,
}

impl Test {
    /// The judgement, if this is a look and it settles the question.
    pub fn settled(self, timings: &[Timings]) -> Option<Judgement> {
        let is_look = LOOKS.contains(&timings[0].pairs.len());
        is_look.then(|| self.judge(timings, LOOKS.len())).filter(Judgement::is_settled)
    }

    /// At the time limit, after two pairs or more.
    pub fn last(self, timings: &[Timings]) -> Judgement {
        self.judge(timings, 1)
    }

    fn judge(self, timings: &[Timings], looks: usize) -> Judgement {
        let tail = FALSE_ALARMS / 2.0 / (looks * self.benchmarks * timings.len()) as f64;
        let figures = timings.iter().map(|it| Figure {
            measure: it.measure,
            unit: CostUnit::time(it.measure == Measure::Printed),
            runs: [0, 1].map(|side| it.pairs.iter().map(|pair| pair[side]).collect()),
            estimate: Estimate::of_pairs(&it.pairs, it.resolution, tail),
            has_yardstick: false,
        });
        Judgement::new(figures.collect(), Design::Pairs, self.threshold)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::Verdict;
    use crate::compare::estimate::tests::noisy;

    /// Of 300 comparisons on a drifting machine with busy moments, how many say `slower`.
    fn slower(factor: f64) -> usize {
        let (mut random, test) =
            (fastrand::Rng::with_seed(9), Test { threshold: 2.0, benchmarks: 1 });
        let verdicts = (0..300).map(|_| {
            let mut timings =
                [Timings { measure: Measure::Elapsed, pairs: Vec::new(), resolution: 0.001 }];
            for round in 0..60 {
                let drift = 1.0 + 0.3 * (f64::from(round) / 9.0).sin();
                let mut run = || {
                    drift * noisy(&mut random, 0.04) * if random.u8(..20) == 0 { 2.0 } else { 1.0 }
                };
                timings[0].pairs.push([run(), run() * factor]);
                if let Some(judgement) = test.settled(&timings) {
                    return judgement.verdict;
                }
            }
            test.last(&timings).verdict
        });
        verdicts.filter(|&it| it == Verdict::Slower).count()
    }

    #[test]
    fn looking_often_does_not_inflate_the_false_alarms() {
        assert!(slower(1.0) <= 4);
        assert!(slower(1.1) >= 297);
    }
}
