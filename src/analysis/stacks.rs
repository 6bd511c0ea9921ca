//! The selected stacks with their weights.

use std::sync::Arc;

use super::count_once::{Cost, Nesting, WeightedTree};
use crate::profile::{
    Frame, FrameId, FunctionId, Metric, PrefixTree, Profile, StackId, Table, ThreadId, Tree, ids,
};
use crate::query::ThreadSamples;

/// The stacks with recursion folded, so that no function repeats on a path: A, B, A becomes A, B.
/// Each stack's path is known by the first stack that has it.
pub struct FoldedPaths(Table<StackId, StackId>);

impl FoldedPaths {
    pub fn of(&self, stack: StackId) -> StackId {
        self.0[stack]
    }

    /// The functions of a path, from its end up.
    pub fn functions(&self, stacks: &Stacks, path: StackId) -> impl Iterator<Item = FunctionId> {
        let above = |&path: &StackId| Some(self.of(stacks.tree.parent(path)?));
        std::iter::successors(Some(path), above).map(|path| stacks.function(path))
    }
}

pub struct Stacks<'a> {
    pub profile: &'a Profile,
    pub weighted: Arc<WeightedTree<StackId, FrameId>>,
    /// Each frame's function, in a table small enough to stay in the cache.
    pub functions: Table<FrameId, FunctionId>,
    pub function_costs: Table<FunctionId, Cost>,
    /// The sums of squared weights at, and at or below, each stack, if single samples differ in weight.
    squares: Option<[Table<StackId, f64>; 2]>,
}

impl<'a> Stacks<'a> {
    pub fn new(
        profile: &'a Profile,
        tree: Arc<Tree<StackId, FrameId>>,
        samples: &Table<ThreadId, ThreadSamples>,
        metric: &Metric,
    ) -> Self {
        let sums = |value: fn(f64) -> f64| {
            let mut sums = Table::filled(0.0, tree.len());
            for (stack, weight) in samples.values().iter().flat_map(ThreadSamples::counted) {
                sums[stack] += value(weight);
            }
            sums
        };
        let own = sums(|weight| weight);
        // Counts of samples, and the rows of formats without time, are sums of many samples.
        let are_single = metric.timeless.is_none() && !metric.unit.counts_samples();
        let squares = are_single.then(|| {
            let own = sums(|weight| weight * weight);
            let mut total = own.clone();
            tree.carry_to_parents(&mut total);
            [own, total]
        });
        let functions = profile.frames.map(|frame| frame.function);
        let weighted = WeightedTree::new(tree, own, profile.functions.len(), |it| functions[it]);
        let function_costs = weighted.tally_all(profile.functions.len(), |it| Some(functions[it]));
        Self { profile, weighted: Arc::new(weighted), functions, function_costs, squares }
    }

    /// For the function's self and total, the mean weight of a sample, weighted by weight.
    pub fn sample_weight(&self, function: FunctionId, cost: Cost) -> Option<Cost> {
        let ([own, total], nodes) = (self.squares.as_ref()?, self.of_function(function));
        let mean = |squares: f64, sum: f64| if sum == 0.0 { 0.0 } else { squares / sum.abs() };
        Some(Cost {
            own: mean(nodes.iter().map(|&node| own[node]).sum(), cost.own),
            total: mean(
                self.outermost(nodes.iter().copied()).map(|node| total[node]).sum(),
                cost.total,
            ),
        })
    }

    pub fn folded_paths(&self) -> FoldedPaths {
        ids!(PathId);
        let (mut tree, mut firsts) = (PrefixTree::default(), Table::<PathId, StackId>::default());
        let mut of_stack = Table::default();
        let mut nestings = self.profile.functions.map(|_| Nesting::default());
        for stack in self.tree.ids() {
            let function = self.function(stack);
            let is_outermost = nestings[function].is_outermost(&self.tree, stack);
            of_stack.push(match self.tree.parent(stack).map(|parent| of_stack[parent]) {
                Some(path) if !is_outermost => path,
                path => tree.child(path, function),
            });
            if tree.len() > firsts.len() {
                firsts.push(stack);
            }
        }
        FoldedPaths(of_stack.into_iter().map(|path| firsts[path]).collect())
    }

    pub fn frame(&self, stack: StackId) -> &'a Frame {
        &self.profile.frames[self.tree.key(stack)]
    }

    pub fn function(&self, stack: StackId) -> FunctionId {
        self.functions[self.tree.key(stack)]
    }
}

impl std::ops::Deref for Stacks<'_> {
    type Target = WeightedTree<StackId, FrameId>;

    fn deref(&self) -> &Self::Target {
        &self.weighted
    }
}
