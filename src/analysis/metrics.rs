//! The costs of functions, lines and instructions in every metric, side by side.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::count_once::Cost;
use super::lines::Lines;
use super::stacks::Stacks;
use super::{Analysis, instruction_costs};
use crate::profile::{Address, FunctionId, Metric, MetricId, Position, SymbolId, Table};
use crate::query::{Selection, offered_metrics};

/// Each takes a pass over its samples and stacks, and no table could show more.
const MOST_METRICS: usize = 32;

pub struct MetricCosts<'a> {
    pub metric: &'a Metric,
    pub total: f64,
    /// Also of those that have no weight in the main metric.
    pub functions: Table<FunctionId, Cost>,
    lines: BTreeMap<(FunctionId, Position), Cost>,
    instructions: BTreeMap<(SymbolId, Address), Cost>,
}

impl MetricCosts<'_> {
    pub fn line(&self, function: FunctionId, line: Position) -> Cost {
        self.lines.get(&(function, line)).copied().unwrap_or_default()
    }

    pub fn instruction(&self, symbol: SymbolId, address: Address) -> Cost {
        self.instructions.get(&(symbol, address)).copied().unwrap_or_default()
    }
}

impl<'a> Analysis<'a> {
    /// The metric that it counts.
    pub fn main_metric(&self) -> &'a Metric {
        &self.profile.recording[self.metric]
    }

    /// The profile's other metrics.
    pub fn other_metrics(&self) -> Vec<MetricId> {
        offered_metrics(self.profile).into_iter().filter(|&id| id != self.metric).collect()
    }

    /// The main metric first, or nothing if it is the only one. A metric is left out if the query
    /// cannot be put to it or leaves it no weight. Lines are those of the given functions.
    pub fn metric_costs(&self, functions: &[FunctionId]) -> Vec<MetricCosts<'a>> {
        let others = self.other_metrics().into_par_iter().take(MOST_METRICS - 1);
        let others = others.filter_map(|metric| {
            let selection = self.query.with_metric(metric).select(self.profile).ok()?;
            let Selection { stacks, samples, coverage, .. } = selection;
            let stacks =
                Stacks::new(self.profile, stacks, &samples, &self.profile.recording[metric]);
            let costs = || self.costs(metric, &stacks, &Lines::new(&stacks), functions);
            (coverage.sample_count > 0).then(costs)
        });
        let mut all: Vec<_> = others.collect();
        if !all.is_empty() {
            let main = self.costs(self.metric, &self.stacks, &self.lines, functions);
            all.insert(0, MetricCosts { total: self.total, ..main });
        }
        all
    }

    fn costs(
        &self,
        metric: MetricId,
        stacks: &Stacks,
        lines: &Lines,
        functions: &[FunctionId],
    ) -> MetricCosts<'a> {
        let profile = self.profile;
        let function_of = profile.frames.map(|frame| frame.function);
        let lines_of = |&id| lines.of_function(id).map(move |(line, cost)| ((id, line), cost));
        MetricCosts {
            metric: &profile.recording[metric],
            total: stacks.own.values().iter().sum(),
            functions: stacks.tally_all(profile.functions.len(), |it| Some(function_of[it])),
            lines: functions.iter().flat_map(lines_of).collect(),
            instructions: instruction_costs(stacks),
        }
    }
}
