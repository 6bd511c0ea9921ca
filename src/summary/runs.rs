//! The repetitions that a summary holds, and the selection that they were counted with.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Summary;

/// The values of each selection flag in force, by its name without dashes.
pub type Selection = BTreeMap<String, Vec<String>>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Run {
    pub total: f64,
    /// The time between samples, in milliseconds.
    pub interval: Option<f64>,
    /// The time that a weight of 1 stands for, if weights are times or samples at a known interval.
    pub ms_per_weight: Option<f64>,
    /// `--work`.
    pub work: Option<f64>,
}

/// A weight for each run. The JSON leaves it out where there is only one.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RunWeights {
    #[serde(rename = "self")]
    pub own: Vec<f64>,
    pub total: Vec<f64>,
}

impl RunWeights {
    pub fn zero(runs: usize) -> Self {
        Self { own: vec![0.0; runs], total: vec![0.0; runs] }
    }

    pub(super) fn is_single(&self) -> bool {
        is_single(&self.total)
    }
}

pub(super) fn is_single(weights: &[f64]) -> bool {
    weights.len() <= 1
}

impl Summary {
    /// Gives a summary of one run the same shape as one of several.
    pub fn fill_single_run(&mut self) {
        if self.runs.len() > 1 {
            return;
        }
        self.runs.resize(1, Run { total: self.total, ..Run::default() });
        let single = |own, total| RunWeights { own: vec![own], total: vec![total] };
        for function in &mut self.functions {
            function.runs = single(function.own, function.total);
            function.detail.lines.iter_mut().for_each(|it| it.runs = single(it.own, it.total));
        }
        self.tree.iter_mut().flatten().for_each(|node| node.runs = vec![node.total]);
    }

    pub(super) fn check_runs(&self) -> Result<(), String> {
        let slack = 1e-6 * self.scale().max(1.0);
        let adds_up = |weights: &[f64], sum: f64| {
            weights.len() == self.runs.len() && (weights.iter().sum::<f64>() - sum).abs() <= slack
        };
        let fits =
            |runs: &RunWeights, own, total| adds_up(&runs.own, own) && adds_up(&runs.total, total);
        let unfit = self.functions.iter().find(|function| {
            !fits(&function.runs, function.own, function.total)
                || !function.detail.lines.iter().all(|it| fits(&it.runs, it.own, it.total))
        });
        let mut factors = self.runs.iter().flat_map(|run| [run.ms_per_weight, run.work]).flatten();
        if !adds_up(&Vec::from_iter(self.runs.iter().map(|run| run.total)), self.total) {
            Err("its runs do not add up to its total".to_owned())
        } else if let Some(function) = unfit {
            Err(format!("the runs of {} do not add up to its weight", function.name))
        } else if !self.tree.iter().flatten().all(|node| adds_up(&node.runs, node.total)) {
            Err("the runs of a node of its tree do not add up to its weight".to_owned())
        } else if factors.any(|factor| !(1e-18..=1e18).contains(&factor)) {
            Err("a run's work or ms_per_weight is not between 1e-18 and 1e18".to_owned())
        } else {
            Ok(())
        }
    }
}
