//! The weights of functions, lines and paths in each repetition of a benchmark.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Analysis;
use super::call_trees::{CallTree, NodeKind};
use super::count_once::{Cost, add_once};
use super::lines::row_of;
use crate::profile::{FunctionId, Id, Position, StackId, Table};

/// How many samples are asked for their threads at once.
const BATCH: usize = 1 << 16;

pub struct RunCosts {
    pub total: f64,
    pub functions: Table<FunctionId, Cost>,
    /// The total of each node of the flame graph.
    pub flame: Vec<f64>,
    lines: Vec<Cost>,
    line_indexes: Arc<FxHashMap<(FunctionId, Position), usize>>,
}

impl RunCosts {
    pub fn line(&self, function: FunctionId, line: Position) -> Cost {
        self.line_indexes.get(&(function, line)).map_or_else(Cost::default, |&at| self.lines[at])
    }
}

impl Analysis<'_> {
    /// The runs follow each other among the profile's threads, and `threads` says how many each has.
    pub fn by_run(&self, threads: &[usize], flame: &CallTree) -> Vec<RunCosts> {
        let (stacks, index) = (&self.stacks, &self.charts.index);
        let of_thread =
            (0..).zip(threads).flat_map(|(run, &count)| std::iter::repeat_n(run, count));
        let of_thread: Vec<u32> = of_thread.collect();
        let batches = (0..index.len()).step_by(BATCH).map(|at| at..index.len().min(at + BATCH));
        let origins = batches.flat_map(|samples| index.origins(samples));
        let of_sample = Vec::from_iter(origins.map(|(thread, _)| of_thread[thread.index()]));

        let mut line_indexes = FxHashMap::default();
        let line_of = self.profile.frames.map(|frame| {
            let next = line_indexes.len();
            *line_indexes.entry((frame.function, row_of(frame.position))).or_insert(next)
        });
        let (line_indexes, flame_nodes) = (Arc::new(line_indexes), self.flame_nodes(flame));

        let count = |run: u32| {
            let in_run = |stack| index.at(stack).filter(|&sample| of_sample[sample] == run);
            let own = |stack| in_run(stack).fold(0.0, |sum, sample| sum + index.weight(sample));
            let own: Table<StackId, f64> = stacks.tree.ids().map(own).collect();
            let mut total = own.clone();
            stacks.tree.carry_to_parents(&mut total);
            let mut functions = self.profile.functions.map(|_| Default::default());
            let mut lines = vec![Default::default(); line_indexes.len()];
            let mut paths = vec![0.0; flame.len()];
            for stack in stacks.tree.ids() {
                let cost = Cost { own: own[stack], total: total[stack] };
                add_once(&mut functions[stacks.function(stack)], &stacks.tree, stack, cost);
                add_once(&mut lines[line_of[stacks.tree.key(stack)]], &stacks.tree, stack, cost);
                if let Some(node) = flame_nodes[stack] {
                    paths[node] += total[stack];
                }
            }
            RunCosts {
                total: own.values().iter().sum(),
                functions: functions.into_iter().map(|(cost, _)| cost).collect(),
                flame: paths,
                lines: lines.into_iter().map(|(cost, _)| cost).collect(),
                line_indexes: line_indexes.clone(),
            }
        };
        (0..threads.len() as u32).into_par_iter().map(count).collect()
    }

    /// The node of the flame graph at which each stack ends, if it is drawn or folded into a remainder.
    fn flame_nodes(&self, flame: &CallTree) -> Table<StackId, Option<usize>> {
        let (mut children, mut path) = (FxHashMap::default(), Vec::new());
        for (index, node) in flame.iter().enumerate() {
            path.truncate(node.depth);
            let function = if let NodeKind::Function(id) = node.kind { Some(id) } else { None };
            children.insert((path.last().copied(), function), index);
            path.push(index);
        }
        let mut nodes: Table<StackId, Option<usize>> = Table::default();
        for stack in self.stacks.tree.ids() {
            let child = |parent| {
                let drawn = children.get(&(parent, Some(self.stacks.function(stack))));
                drawn.or_else(|| children.get(&(parent, None))).copied()
            };
            nodes.push(match self.stacks.tree.parent(stack) {
                Some(parent) => nodes[parent].and_then(|parent| child(Some(parent))),
                None => child(None),
            });
        }
        nodes
    }
}
