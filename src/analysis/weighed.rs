//! Trees whose nodes carry weight, and counting over a choice of their nodes.

use std::collections::BTreeMap;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Cost;
use crate::profile::{
    Frame, FrameId, FunctionId, Id, Profile, Samples, StackId, Table, ThreadId, Tree,
};

pub struct Weighed<I, K> {
    pub tree: Tree<I, K>,
    /// The weight of the samples that end at each node.
    pub own: Table<I, f64>,
    /// The weight of the samples that end at or below each node.
    pub total: Table<I, f64>,
    by_function: Groups<FunctionId, I>,
}

impl<I: Id, K: Copy> Weighed<I, K> {
    pub fn from_own(
        tree: Tree<I, K>,
        own: Table<I, f64>,
        functions: usize,
        function: impl Fn(K) -> FunctionId,
    ) -> Self {
        let mut total = own.clone();
        tree.carry_to_parents(&mut total);
        let by_function =
            Groups::new(functions, tree.ids().map(|node| (function(tree.key(node)), node)));
        Self { tree, own, total, by_function }
    }

    /// The function's nodes, in depth-first order.
    pub fn of_function(&self, function: FunctionId) -> &[I] {
        self.by_function.get(function)
    }

    /// Those of the nodes, given in depth-first order, that lie below none of the others.
    pub fn outermost(&self, nodes: impl IntoIterator<Item = I>) -> impl Iterator<Item = I> {
        let mut covered = 0;
        nodes.into_iter().filter(move |&node| {
            let is_outermost = node.index() >= covered;
            if is_outermost {
                covered = self.tree.subtree(node).end;
            }
            is_outermost
        })
    }

    /// The cost of each key over nodes in depth-first order. A node below another of the same key
    /// adds nothing to the total, which counts a sample once.
    pub fn tally<T: Ord + Hash>(
        &self,
        nodes: impl IntoIterator<Item = I>,
        key: impl Fn(I) -> Option<T>,
    ) -> BTreeMap<T, Cost> {
        let mut tallies: FxHashMap<T, (Cost, usize)> = FxHashMap::default();
        for node in nodes {
            let Some(key) = key(node) else { continue };
            let (cost, covered) = tallies.entry(key).or_default();
            cost.own += self.own[node];
            if node.index() >= *covered {
                cost.total += self.total[node];
                *covered = self.tree.subtree(node).end;
            }
        }
        tallies.into_iter().map(|(key, (cost, _))| (key, cost)).collect()
    }
}

/// The selected stacks with their weights.
pub struct Stacks<'a> {
    pub profile: &'a Profile,
    weighed: Weighed<StackId, FrameId>,
    /// Each frame's function, in a table small enough to stay in the cache.
    functions: Table<FrameId, FunctionId>,
    /// The sums of squared weights at, and at or below, each stack, if single samples differ in weight.
    squares: Option<[Table<StackId, f64>; 2]>,
}

impl<'a> Stacks<'a> {
    pub fn new(
        profile: &'a Profile,
        tree: Tree<StackId, FrameId>,
        samples: &Table<ThreadId, Samples>,
    ) -> Self {
        let sums = |value: fn(f64) -> f64| {
            let mut sums = Table::filled(0.0, tree.len());
            for samples in samples.values() {
                for (index, stack) in samples.stacks.iter().enumerate() {
                    if let Some(stack) = *stack {
                        sums[stack] += value(samples.weight(index));
                    }
                }
            }
            sums
        };
        let own = sums(|weight| weight);
        // Counts of samples, and the rows of formats without time, are sums of many samples.
        let are_single =
            profile.recording.timeless.is_none() && !profile.recording.unit.counts_samples();
        let squares = are_single.then(|| {
            let own = sums(|weight| weight * weight);
            let mut total = own.clone();
            tree.carry_to_parents(&mut total);
            [own, total]
        });
        let functions = profile.frames.map(|frame| frame.function);
        Self {
            profile,
            weighed: Weighed::from_own(tree, own, profile.functions.len(), |frame| {
                functions[frame]
            }),
            functions,
            squares,
        }
    }

    /// For the function's self and total, the mean weight of a sample, weighted by weight.
    pub fn grain(&self, function: FunctionId, cost: Cost) -> Option<Cost> {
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

    pub fn frame(&self, stack: StackId) -> &'a Frame {
        &self.profile.frames[self.tree.key(stack)]
    }

    pub fn function(&self, stack: StackId) -> FunctionId {
        self.functions[self.tree.key(stack)]
    }
}

impl std::ops::Deref for Stacks<'_> {
    type Target = Weighed<StackId, FrameId>;

    fn deref(&self) -> &Self::Target {
        &self.weighed
    }
}

/// Values grouped by id, each group in its original order.
pub struct Groups<G, V> {
    ends: Table<G, u32>,
    values: Vec<V>,
}

impl<G: Id, V: Copy> Groups<G, V> {
    pub fn new(groups: usize, pairs: impl Iterator<Item = (G, V)> + Clone) -> Self {
        let mut ends: Table<G, u32> = Table::filled(0, groups);
        pairs.clone().for_each(|(group, _)| ends[group] += 1);
        let count = sizes_to_starts(ends.values_mut());
        let mut values = pairs.clone().next().map_or(Vec::new(), |(_, value)| vec![value; count]);
        for (group, value) in pairs {
            values[ends[group] as usize] = value;
            ends[group] += 1;
        }
        Self { ends, values }
    }

    pub fn get(&self, group: G) -> &[V] {
        let start = group.index().checked_sub(1).map_or(0, |previous| self.ends.values()[previous]);
        &self.values[start as usize..self.ends[group] as usize]
    }
}

/// Replaces each size by the sum of those before it, and returns the sum of all.
pub fn sizes_to_starts(sizes: &mut [u32]) -> usize {
    sizes.iter_mut().fold(0, |start, size| start + std::mem::replace(size, start)) as usize
}

/// The entries with the largest weights first; equal ones keep their order.
pub fn heaviest_first<T>(
    entries: impl IntoIterator<Item = T>,
    weight: impl Fn(&T) -> f64,
) -> Vec<T> {
    let mut entries: Vec<T> = entries.into_iter().collect();
    entries.sort_by(|a, b| weight(b).abs().total_cmp(&weight(a).abs()));
    entries
}
