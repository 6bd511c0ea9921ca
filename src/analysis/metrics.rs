//! The costs of functions, lines and instructions in every metric, side by side.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::activity::Activities;
use super::count_once::Cost;
use super::labels::label_costs;
use super::lines::Lines;
use super::sample_index::SampleIndex;
use super::stacks::Stacks;
use super::{Analysis, instruction_costs};
use crate::profile::{
    Address, FrameId, FunctionId, Metric, MetricId, Position, Profile, StackId, SymbolId, Table,
};
use crate::query::{Query, Selection, offered_metrics};

/// Each takes a pass over its samples and stacks, and no table could show more.
const MOST_METRICS: usize = 32;

pub struct MetricCosts<'a> {
    pub metric: &'a Metric,
    pub total: f64,
    /// What shares are shares of.
    pub scale: f64,
    /// Also of those that have no weight in the main metric.
    pub functions: Table<FunctionId, Cost>,
    lines: BTreeMap<(FunctionId, Position), Cost>,
    instructions: BTreeMap<(SymbolId, Address), Cost>,
}

/// The same query's answers in the metrics beside the main one.
pub(super) struct OtherMetrics<'a> {
    pub all: Vec<OtherMetric<'a>>,
    /// The functions that have weight only in these, in the order of their ids.
    functions: Vec<FunctionId>,
}

pub(super) struct OtherMetric<'a> {
    id: MetricId,
    total: f64,
    pub scale: f64,
    /// Each stack's parent and frame.
    pub stacks: Vec<(Option<StackId>, FrameId)>,
    pub activities: Activities,
    pub index: SampleIndex<'a>,
    /// Each key's values, the heaviest first.
    pub labels: Vec<(String, Vec<String>)>,
    functions: Table<FunctionId, Cost>,
    lines: Lines,
    pub instructions: BTreeMap<(SymbolId, Address), Cost>,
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
        beside(self.profile, self.metric)
    }

    /// The main metric first, or nothing if it is the only one. A metric is left out if the query
    /// cannot be put to it or leaves it no weight. Lines are those of the given functions.
    pub fn metric_costs(&self, functions: &[FunctionId]) -> Vec<MetricCosts<'a>> {
        let others = &self.others.all;
        if others.is_empty() {
            return Vec::new();
        }
        let of_functions = |lines: &Lines| {
            let lines_of = |&id| lines.of_function(id).map(move |(line, cost)| ((id, line), cost));
            functions.iter().flat_map(lines_of).collect()
        };
        let main = MetricCosts {
            metric: self.main_metric(),
            total: self.total,
            scale: self.scale,
            functions: self.stacks.function_costs.clone(),
            lines: of_functions(&self.lines),
            instructions: self.instructions.clone(),
        };
        let others = others.iter().map(|other| MetricCosts {
            metric: &self.profile.recording[other.id],
            total: other.total,
            scale: other.scale,
            functions: other.functions.clone(),
            lines: of_functions(&other.lines),
            instructions: other.instructions.clone(),
        });
        [main].into_iter().chain(others).collect()
    }

    /// Each function's self and total in each other metric, with that metric's scale.
    pub fn other_function_costs(&self) -> impl Iterator<Item = (&Table<FunctionId, Cost>, f64)> {
        self.others.all.iter().map(|it| (&it.functions, it.scale))
    }

    /// The functions that have weight in another metric only.
    pub fn functions_without_row(&self) -> &[FunctionId] {
        &self.others.functions
    }

    /// How the page knows a function: by its row, and those without one follow the last.
    pub fn number_of(&self, function: FunctionId) -> usize {
        let later = || self.functions_without_row().binary_search(&function).ok();
        self.rows[function].or_else(|| Some(self.functions.len() + later()?)).unwrap_or_default()
    }
}

impl<'a> OtherMetrics<'a> {
    pub fn lines_of(&self, function: FunctionId) -> BTreeSet<Position> {
        self.all.iter().flat_map(|it| it.lines.of_function(function)).map(|it| it.0).collect()
    }

    /// `rows` tells which functions have weight in the main metric.
    pub fn new(
        profile: &'a Profile,
        query: &Query,
        main: MetricId,
        rows: &Table<FunctionId, Option<usize>>,
    ) -> Self {
        let ids = beside(profile, main).into_par_iter().take(MOST_METRICS - 1);
        let all: Vec<_> = ids.filter_map(|id| OtherMetric::new(profile, query, id)).collect();
        let frames = all.iter().flat_map(|it| &it.stacks).map(|&(_, frame)| frame);
        let functions = frames.map(|frame| profile.frames[frame].function);
        let functions = BTreeSet::from_iter(functions.filter(|&id| rows[id].is_none()));
        Self { functions: functions.into_iter().collect(), all }
    }
}

impl<'a> OtherMetric<'a> {
    fn new(profile: &'a Profile, query: &Query, id: MetricId) -> Option<Self> {
        let Selection { stacks, samples, coverage, .. } =
            query.with_metric(id).select(profile).ok()?;
        if coverage.sample_count == 0 {
            return None;
        }
        let stacks = Stacks::new(profile, stacks, &samples, &profile.recording[id]);
        let labels = label_costs(profile, &samples).into_iter().map(|label| {
            (label.key.to_owned(), label.values.iter().map(|it| it.0.to_owned()).collect())
        });
        let tree = &stacks.tree;
        Some(Self {
            id,
            total: stacks.own.values().iter().sum(),
            scale: super::breakdown::by_thread(&samples).values().iter().map(|it| it.1).sum(),
            stacks: tree.ids().map(|stack| (tree.parent(stack), tree.key(stack))).collect(),
            activities: Activities::new(&stacks),
            labels: labels.collect(),
            index: SampleIndex::new(samples, tree.len(), &coverage),
            functions: stacks.function_costs.clone(),
            lines: Lines::new(&stacks),
            instructions: instruction_costs(&stacks),
        })
    }
}

fn beside(profile: &Profile, main: MetricId) -> Vec<MetricId> {
    let tells_more = |&id: &MetricId| id != main && !profile.recording[id].repeats_another;
    offered_metrics(profile).into_iter().filter(tells_more).collect()
}
