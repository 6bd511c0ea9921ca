//! The cost of the program and of its functions over revisions.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::cost::{self, CostUnit, Costs};
use super::likeness;
use super::matching::{self, Matcher};
use super::noise::{mean, squared_deviations};
use super::steps::{Detector, Step, median};
use crate::profile::Phrase;
use crate::summary::Summary;

/// A function without a page is followed if it has this share of the profile as self weight.
const FOLLOWED_SHARE: f64 = 0.001;
/// A function's step is listed for the whole program if it is this share of the program's cost.
const LISTED_SHARE: f64 = 0.005;

pub struct History {
    pub unit: CostUnit,
    /// The oldest first, and this report's last.
    pub revisions: Vec<String>,
    pub program: Trend,
    /// By their indexes in the current summary.
    pub functions: BTreeMap<usize, Trend>,
}

pub struct Trend {
    /// Its index in the current summary, and its name. None for the whole program.
    pub function: Option<(usize, String)>,
    /// For each revision. The whole program has only totals.
    pub own: Vec<f64>,
    pub total: Vec<f64>,
    /// The steps of its self cost, or of its total if more than half of that is in its callees.
    pub steps: Vec<Step>,
    pub steps_are_of_total: bool,
    /// The steps of its self cost, which the whole program's list of steps takes.
    own_steps: Vec<Step>,
}

impl History {
    /// The steps of the whole program and of the functions' self costs, the latest first.
    pub fn steps(&self) -> Vec<(&Trend, &Step)> {
        let matters = |step: &&Step| {
            step.change().abs() >= self.program.total[step.from].abs() * LISTED_SHARE
        };
        let of_functions = (self.functions.values()).flat_map(|trend| {
            trend.own_steps.iter().filter(matters).map(move |step| (trend, step))
        });
        let of_program = self.program.steps.iter().map(|step| (&self.program, step));
        let mut steps = Vec::from_iter(of_program.chain(of_functions));
        steps.sort_by(|a, b| {
            (b.1.to.cmp(&a.1.to))
                .then(a.0.function.is_some().cmp(&b.0.function.is_some()))
                .then(b.1.change().abs().total_cmp(&a.1.change().abs()))
        });
        steps
    }
}

/// What a history keeps of one summary.
pub struct Revision {
    pub name: String,
    /// In milliseconds since the Unix epoch.
    pub recorded: Option<f64>,
    program: Point,
    /// Self and total of each function that is followed.
    functions: Vec<[Point; 2]>,
}

#[derive(Clone, Copy, Default)]
struct Point {
    cost: f64,
    /// The variance of the cost, divided by the cost.
    dispersion: f64,
}

/// Finds the current functions in earlier summaries, so that each of those can be dropped once it is read.
pub struct Tracker<'a> {
    current: &'a Summary,
    matcher: Matcher<'a>,
    followed: Vec<usize>,
    time: Option<f64>,
    /// The program's cost is its elapsed time. Only runs that changed have a profile, so no function is followed.
    is_timed: bool,
}

impl<'a> Tracker<'a> {
    pub fn new(current: &'a Summary) -> Self {
        let least = current.scale() * FOLLOWED_SHARE;
        let is_timed = !current.timed().is_empty();
        let followed = current.functions.iter().enumerate().filter(|(_, it)| {
            !is_timed
                && matching::unnamed_library(it).is_none()
                && (!it.detail.is_partial || it.own.abs() >= least)
        });
        Self {
            current,
            matcher: Matcher::new(&current.functions),
            followed: followed.map(|(row, _)| row).collect(),
            time: cost::usual_time([current]),
            is_timed,
        }
    }

    /// The error says why the summary does not belong in this history, as in `likeness::obstacle`.
    pub fn revision(&self, summary: &Summary, name: String) -> Result<Revision, Phrase> {
        let obstacle = match self.is_timed {
            true => summary
                .timed()
                .is_empty()
                .then(|| "has no runs that `stillframe compare` timed".into()),
            false => likeness::obstacle(summary, self.current)
                .or_else(|| likeness::other_question(summary, self.current))
                .or_else(|| likeness::other_folding(summary, self.current)),
        };
        match obstacle {
            Some(obstacle) => Err(obstacle),
            None => Ok(self.measure(summary, &self.matcher.pair(&summary.functions), name)),
        }
    }

    fn measure(&self, summary: &Summary, pairs: &[Option<usize>], name: String) -> Revision {
        let (costs, runs) = (Costs::new(summary, self.time), summary.runs.len() as f64);
        let point = |weights: &[f64], sample_weight: f64| {
            let each = Vec::from_iter(costs.each_run(weights));
            let (cost, sample) = (mean(&each), costs.sample(sample_weight));
            let variance = match each.len() {
                1 => cost.abs() * sample,
                _ => squared_deviations(&each) / (runs - 1.0) + sample * sample,
            };
            Point { cost, dispersion: variance / runs / cost.abs() }
        };
        let functions = self.followed.iter().map(|&row| {
            let Some(function) = pairs[row].map(|at| &summary.functions[at]) else {
                return Default::default();
            };
            let per_sample = function.sample_weight.unwrap_or_default();
            [
                point(&function.runs.own, per_sample.own),
                point(&function.runs.total, per_sample.total),
            ]
        });
        let program = match summary.timed() {
            times if self.is_timed => {
                let (cost, count) = (median(times.iter().copied()), times.len() as f64);
                Point {
                    cost,
                    dispersion: squared_deviations(&times) / (count - 1.0).max(1.0) / count / cost,
                }
            }
            _ => point(&cost::run_totals(summary), cost::sample_weight(summary)),
        };
        Revision { name, recorded: summary.recorded, program, functions: functions.collect() }
    }

    /// `revisions` are the earlier ones, the oldest first.
    pub fn finish(self, mut revisions: Vec<Revision>) -> History {
        let itself = Vec::from_iter((0..self.current.functions.len()).map(Some));
        let name = self.current.revision.as_deref().unwrap_or("this report");
        revisions.push(self.measure(self.current, &itself, name.to_owned()));
        let series = |point: &dyn Fn(&Revision) -> Point, detector: &Detector| {
            let points = Vec::from_iter(revisions.iter().map(point));
            let costs = Vec::from_iter(points.iter().map(|point| point.cost));
            let dispersion =
                median(points.iter().filter(|it| it.cost != 0.0).map(|it| it.dispersion));
            (detector.find(&costs, dispersion), costs)
        };
        let detector = Detector::new(revisions.len(), self.followed.len());
        let functions = self.followed.par_iter().enumerate().map(|(at, &row)| {
            let function = &self.current.functions[row];
            let (own_steps, own) = series(&|revision| revision.functions[at][0], &detector);
            let (total_steps, total) = series(&|revision| revision.functions[at][1], &detector);
            let steps_are_of_total = function.own.abs() < function.total.abs() / 2.0;
            let steps = if steps_are_of_total { total_steps } else { own_steps.clone() };
            let function = Some((row, function.name.clone()));
            (row, Trend { function, own, total, steps, steps_are_of_total, own_steps })
        });
        let (steps, total) =
            series(&|revision| revision.program, &Detector::new(revisions.len(), 1));
        let (own, own_steps) = Default::default();
        History {
            unit: if self.is_timed {
                CostUnit::time(false)
            } else {
                cost::unit(self.current, self.time)
            },
            program: Trend {
                function: None,
                own,
                total,
                steps,
                steps_are_of_total: true,
                own_steps,
            },
            functions: functions.collect(),
            revisions: revisions.into_iter().map(|revision| revision.name).collect(),
        }
    }
}
