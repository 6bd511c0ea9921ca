//! The prefix tree in which no key repeats along a path: A, B, A becomes A, B.
//!
//! A sample passes each key of its stack exactly once in this tree, so a key's total is the sum of
//! its nodes. That takes one pass to add the weights and one to carry them to the parents.

use super::Cost;
use super::weighed::Stacks;
use crate::profile::{FrameId, Id, PrefixTree, StackId, Table, ids};

ids!(NodeId);

pub struct Deduplicated<K> {
    pub tree: PrefixTree<NodeId, K>,
    /// `None` for a stack none of whose frames has a key.
    pub node_of: Table<StackId, Option<NodeId>>,
    pub costs: Table<K, Cost>,
}

impl<K: Id> Deduplicated<K> {
    pub fn new(stacks: &Stacks, keys: usize, key_of: impl Fn(FrameId) -> Option<K>) -> Self {
        let mut tree = PrefixTree::default();
        let mut node_of: Table<StackId, Option<NodeId>> = Table::default();
        let mut costs = Table::filled(Cost::default(), keys);
        // A stack's descendants directly follow it, so a key repeats until they end.
        let mut repeats_until: Table<K, usize> = Table::filled(0, keys);
        for stack in stacks.tree.ids() {
            let mut node = stacks.tree.parent(stack).and_then(|parent| node_of[parent]);
            if let Some(key) = key_of(stacks.tree.key(stack)) {
                // The tree keeps only outermost frames, so the leaf comes from the real stack.
                costs[key].own += stacks.own[stack];
                if stack.index() >= repeats_until[key] {
                    repeats_until[key] = stacks.tree.subtree(stack).end;
                    node = Some(tree.child(node, key));
                }
            }
            node_of.push(node);
        }
        let mut weights: Table<NodeId, f64> = Table::filled(0.0, tree.len());
        for (stack, node) in node_of.iter() {
            if let Some(node) = *node {
                weights[node] += stacks.own[stack];
            }
        }
        for node in tree.ids().rev() {
            costs[tree.key(node)].total += weights[node];
            if let Some(parent) = tree.parent(node) {
                weights[parent] += weights[node];
            }
        }
        Self { tree, node_of, costs }
    }
}

/// Self and total for each key.
pub fn costs<K: Id>(
    stacks: &Stacks,
    keys: usize,
    key_of: impl Fn(FrameId) -> Option<K>,
) -> Table<K, Cost> {
    if keys == 0 { Table::default() } else { Deduplicated::new(stacks, keys, key_of).costs }
}
