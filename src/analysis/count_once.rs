//! The one way in which totals are counted.
//!
//! A total counts a sample once, however often recursion repeats a function, line or instruction
//! on its stack. With three samples of `main > walk > walk`, both `walk` nodes have a weight of
//! three at or below them, but only the outer one adds to the total of `walk`.
//!
//! Nodes are numbered depth first, so a node's descendants directly follow it. An occurrence is
//! therefore nested in an earlier one exactly when it comes before that one's descendants end.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::groups::Groups;
use crate::profile::{FunctionId, Id, Table, Tree};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// The self weight.
    pub own: f64,
    pub total: f64,
}

/// Follows the occurrences of one key, in depth-first order.
#[derive(Clone, Copy, Default)]
pub struct Nesting {
    /// Where the descendants of the latest outermost occurrence end.
    end: usize,
}

impl Nesting {
    pub fn is_outermost<I: Id, K: Copy>(&mut self, tree: &Tree<I, K>, node: I) -> bool {
        let is_outermost = node.index() >= self.end;
        if is_outermost {
            self.end = tree.subtree(node).end;
        }
        is_outermost
    }
}

/// Counts a node for its key: its self weight always, and its total unless it is nested in the key.
pub fn add_once<I: Id, K: Copy>(
    (sum, nesting): &mut (Cost, Nesting),
    tree: &Tree<I, K>,
    node: I,
    cost: Cost,
) {
    sum.own += cost.own;
    if nesting.is_outermost(tree, node) {
        sum.total += cost.total;
    }
}

pub struct WeightedTree<I, K> {
    pub tree: Arc<Tree<I, K>>,
    /// The weight of the samples that end at each node.
    pub own: Table<I, f64>,
    /// The weight of the samples that end at or below each node.
    pub total: Table<I, f64>,
    by_function: Groups<FunctionId, I>,
}

impl<I: Id, K: Copy> WeightedTree<I, K> {
    pub fn new(
        tree: Arc<Tree<I, K>>,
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

    pub fn function_count(&self) -> usize {
        self.by_function.len()
    }

    /// The function's nodes, in depth-first order.
    pub fn of_function(&self, function: FunctionId) -> &[I] {
        self.by_function.get(function)
    }

    /// Those of the nodes, given in depth-first order, that lie below none of the others.
    pub fn outermost(&self, nodes: impl IntoIterator<Item = I>) -> impl Iterator<Item = I> {
        let mut nesting = Nesting::default();
        nodes.into_iter().filter(move |&node| nesting.is_outermost(&self.tree, node))
    }

    /// The cost of each key over some nodes, given in depth-first order.
    pub fn tally<T: Ord + Hash>(
        &self,
        nodes: impl IntoIterator<Item = I>,
        key: impl Fn(I) -> Option<T>,
    ) -> BTreeMap<T, Cost> {
        let mut tallies = FxHashMap::default();
        for (node, key) in nodes.into_iter().filter_map(|node| Some((node, key(node)?))) {
            self.add(tallies.entry(key).or_default(), node);
        }
        tallies.into_iter().map(|(key, (cost, _))| (key, cost)).collect()
    }

    /// The cost of each of so many ids over the whole tree.
    pub fn tally_all<T: Id>(&self, ids: usize, id: impl Fn(K) -> Option<T>) -> Table<T, Cost> {
        if ids == 0 {
            return Table::default();
        }
        let mut tallies = Table::filled(Default::default(), ids);
        for node in self.tree.ids() {
            if let Some(id) = id(self.tree.key(node)) {
                self.add(&mut tallies[id], node);
            }
        }
        tallies.into_iter().map(|(cost, _)| cost).collect()
    }

    fn add(&self, tally: &mut (Cost, Nesting), node: I) {
        add_once(tally, &self.tree, node, Cost { own: self.own[node], total: self.total[node] });
    }
}
