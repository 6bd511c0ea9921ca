//! The whole program's change, as recorded runs show it.

use std::collections::BTreeSet;

use super::cost::{self, BothCosts, CostUnit};
use super::estimate::Estimate;
use super::noise::{FALSE_ALARMS, Noise, Series};
use super::pairs::Pairs;
use super::verdict::{Design, Figure, Judgement, Measure};
use super::{likeness, yardstick};
use crate::options::flags::Role;
use crate::summary::Summary;

/// Even exact counts differ a little with a path's length or the environment. In percent.
const SMALLEST_EXACT_CHANGE: f64 = 0.05;

pub struct Sides<'a> {
    /// The baseline and the current summary.
    pub summaries: [&'a Summary; 2],
    pub costs: &'a BothCosts,
    pub noise: &'a Noise,
    pub unit: &'a CostUnit,
    pub design: Design,
}

/// Whether no flag leaves samples out.
pub fn is_unfiltered(summary: &Summary) -> bool {
    likeness::flags(summary, Role::Filter).keys().all(|name| name == "include-idle")
}

/// How slow the machine must have been in each run, if the total truly changed by `timed` percent.
/// `None` if the recordings contradict that, as they do when the change is in code that they miss.
pub fn slowness_at(weight: &Figure, timed: f64) -> Option<Vec<f64>> {
    let Estimate { before, interval: [low, high], .. } = weight.estimate;
    let totals = [before, before * (1.0 + timed / 100.0)];
    let runs = weight
        .runs
        .iter()
        .zip(totals)
        .flat_map(|(runs, total)| runs.iter().map(move |it| it / total));
    runs.map(|it| (it > 0.0 && (low..=high).contains(&timed)).then_some(it)).collect()
}

impl Sides<'_> {
    /// The judgement, and how slow the machine was in each run if a yardstick tells.
    pub fn judge(&self, pairs: &Pairs, threshold: f64) -> (Judgement, Option<Vec<f64>>) {
        let elapsed = self.elapsed();
        // Elapsed time, the total, and the total by the yardstick share the allowance.
        let tail = FALSE_ALARMS / if elapsed.is_some() { 3.0 } else { 2.0 };
        let [before, after] = self.summaries.map(cost::run_totals);
        let sample_weight = self.summaries.map(cost::sample_weight);
        let total = self.costs.series([&before, &after], sample_weight[0].max(sample_weight[1]));
        let functions = pairs.own_series(self.costs);
        let scale = functions
            .iter()
            .map(|it| super::noise::mean(&it.costs[..self.noise.runs[0]]).abs())
            .sum();
        let mut weight = self.figure(Measure::Weight, self.unit.clone(), &total, scale, tail);
        let yardstick = (self.design == Design::Repetitions)
            .then(|| {
                yardstick::find(
                    &functions,
                    &|it| pairs.callers(it),
                    &total,
                    &weight.estimate,
                    self.noise,
                    tail,
                )
            })
            .flatten();
        let is_decided =
            |it: &Estimate| (it.has_risen() || it.has_fallen()) && it.change.abs() > threshold;
        if let Some(found) = yardstick
            .as_ref()
            .filter(|it| is_decided(&it.estimate) && !is_decided(&weight.estimate))
        {
            (weight.estimate, weight.has_yardstick) = (found.estimate, true);
        }
        let unit = CostUnit::time(cost::has_work(self.summaries[1]));
        let elapsed = elapsed.map(|it| self.figure(Measure::Elapsed, unit, &it, f64::MAX, tail));
        let figures = elapsed.into_iter().chain([weight]).collect();
        (Judgement::new(figures, self.design, threshold), yardstick.map(|it| it.slowness))
    }

    fn figure(
        &self,
        measure: Measure,
        unit: CostUnit,
        series: &Series,
        scale: f64,
        tail: f64,
    ) -> Figure {
        let sides = <[&[f64]; 2]>::from(series.costs.split_at(self.noise.runs[0]));
        let estimate = match (self.design, sides) {
            (Design::Exact, [&[before], &[after]]) => {
                let exact = Estimate::exact(before, after, scale);
                let interval = [-SMALLEST_EXACT_CHANGE, SMALLEST_EXACT_CHANGE]
                    .map(|it| (exact.change + it).max(-100.0));
                Estimate { interval, visible: SMALLEST_EXACT_CHANGE, ..exact }
            }
            _ => Estimate::of_means(sides, series.sample, scale, tail),
        };
        Figure { measure, unit, runs: sides.map(<[f64]>::to_vec), estimate, has_yardstick: false }
    }

    /// Elapsed time counts if all runs tell it, and the weights too are of the whole program's time.
    fn elapsed(&self) -> Option<Series> {
        let is_about_time =
            |it: &&Summary| is_unfiltered(it) && it.query.as_ref().is_some_and(|it| it.is_time);
        // `record` measures a run with its recorder's start, so its times go only with their like.
        let recorders =
            self.summaries.iter().flat_map(|it| &it.timings).map(|it| it.recorder.as_ref());
        let recorders = BTreeSet::from_iter(recorders);
        let is_measured = recorders.len() == 1
            && !recorders.contains(&None)
            && self.summaries.iter().all(|it| it.timings.len() == it.runs.len());
        let mut series = Series { costs: Vec::new(), sample: 0.0 };
        for (summary, costs) in self.summaries.iter().zip(&self.costs.0) {
            let places = Vec::from_iter(0..summary.runs.len());
            for &at in costs.counted(&places) {
                let (run, work) = (&summary.runs[at], summary.runs[at].work.unwrap_or(1.0));
                let elapsed = if is_measured { summary.timings[at].elapsed } else { run.elapsed? };
                series.costs.push(Some(elapsed / work).filter(|&it| it > 0.0)?);
                series.sample = series.sample.max(run.interval.unwrap_or(0.0) / work);
            }
        }
        self.summaries.iter().all(is_about_time).then_some(series)
    }
}
