//! Who calls whom: the whole profile's trees, and each function's callers and callees.
//!
//! A node's total is the weight of the samples whose stacks hold its path, once each. In the whole
//! profile's trees a path starts at a stack's root or leaf, so children add up to their parent. A
//! function's own trees match a path anywhere in the stack, so under recursion they can overlap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::count_once::Cost;
use super::count_once::WeightedTree;
use super::groups::heaviest_first;
use super::stacks::Stacks;
use crate::profile::{FunctionId, PrefixTree, StackId, Table, ids};

ids!(CallId);

/// Nodes in depth-first order, the heaviest sibling first.
pub type CallTree = Vec<TreeNode>;

#[derive(Clone, Copy)]
pub struct TreeNode {
    pub depth: usize,
    pub kind: NodeKind,
    /// Self weight is given only where a tree grows towards the callees.
    pub cost: Cost,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeKind {
    Function(FunctionId),
    /// A function that is already on the path, and is not followed further.
    Recursion(FunctionId),
    /// This many siblings that are too small to show.
    Remainder(usize),
    /// In an inverted tree, the samples whose stack goes no further up.
    StackRoot,
}

/// The stacks merged by function.
pub struct Calls {
    pub weighted: WeightedTree<CallId, FunctionId>,
    /// For each node, the one at or below it with the most self weight.
    heaviest_leaf: Table<CallId, CallId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    Callees,
    Callers,
    /// Towards the callers, from the self weight of leaves.
    BottomUp,
}

#[derive(Clone, Copy)]
struct Limits {
    nodes: usize,
    /// Browsers stop nesting elements at some 500 levels.
    depth: usize,
    least_weight: f64,
    stops_at_recursion: bool,
}

/// One occurrence of a path: it started at `origin` and has reached `at`.
#[derive(Clone, Copy)]
struct Cursor {
    origin: CallId,
    at: CallId,
}

/// All occurrences of one path.
struct Branch {
    function: FunctionId,
    cursors: Vec<Cursor>,
    cost: Cost,
}

/// A path that has been admitted to the tree.
struct Grown {
    parent: Option<usize>,
    node: TreeNode,
    children: Vec<usize>,
    /// Children that are not admitted yet.
    waiting: Vec<Option<Branch>>,
    /// The weight of the occurrences that have no caller.
    at_root: f64,
}

/// What is still to be written out of a grown tree.
enum Pending {
    Grown(usize),
    Folded(TreeNode),
}

impl Calls {
    pub fn new(stacks: &Stacks) -> Self {
        let mut merged = PrefixTree::default();
        let mut call_of: Table<StackId, CallId> = Table::default();
        for stack in stacks.tree.ids() {
            call_of.push(merged.child(
                stacks.tree.parent(stack).map(|parent| call_of[parent]),
                stacks.function(stack),
            ));
        }
        merged.seal();
        let (tree, new_ids) = merged.finish(|_| true);
        let mut own: Table<CallId, f64> = Table::filled(0.0, tree.len());
        for (stack, &call) in call_of.iter() {
            if let Some(call) = new_ids[call] {
                own[call] += stacks.own[stack];
            }
        }
        let mut heaviest_leaf: Table<CallId, CallId> = tree.ids().collect();
        for call in tree.ids().rev() {
            if let Some(parent) = tree
                .parent(call)
                .filter(|&parent| own[heaviest_leaf[call]].abs() > own[heaviest_leaf[parent]].abs())
            {
                heaviest_leaf[parent] = heaviest_leaf[call];
            }
        }
        Self {
            weighted: WeightedTree::new(tree, own, stacks.profile.functions.len(), |function| {
                function
            }),
            heaviest_leaf,
        }
    }

    pub fn top_down(&self, scale: f64) -> CallTree {
        let limits = Limits {
            nodes: 1500,
            depth: 150,
            least_weight: scale / 2000.0,
            stops_at_recursion: false,
        };
        self.grow(Growth::Callees, self.roots(), None, limits)
    }

    pub fn flame(&self, scale: f64) -> CallTree {
        let limits = Limits {
            nodes: 4000,
            depth: 300,
            least_weight: scale / 5000.0,
            stops_at_recursion: false,
        };
        self.grow(Growth::Callees, self.roots(), None, limits)
    }

    pub fn bottom_up(&self, scale: f64) -> CallTree {
        let leaves = self
            .weighted
            .own
            .iter()
            .filter(|(_, own)| **own != 0.0)
            .map(|(call, _)| Cursor { origin: call, at: call });
        let limits = Limits {
            nodes: 1500,
            depth: 24,
            least_weight: scale / 2000.0,
            stops_at_recursion: false,
        };
        self.grow(Growth::BottomUp, self.branches(Growth::BottomUp, leaves), None, limits)
    }

    /// Every direct caller or callee with its total, and the tree that grows from them.
    pub fn neighbours(
        &self,
        function: FunctionId,
        growth: Growth,
        total: f64,
        is_cold: bool,
    ) -> (Vec<(FunctionId, f64)>, CallTree) {
        let cursors: Vec<_> = self
            .weighted
            .of_function(function)
            .iter()
            .map(|&call| Cursor { origin: call, at: call })
            .collect();
        let branches = self.extend(growth, &cursors);
        let edges = branches.iter().map(|branch| (branch.function, branch.cost.total)).collect();
        let (nodes, depth) = if is_cold { (8, 3) } else { (24, 8) };
        let limits =
            Limits { nodes, depth, least_weight: total.abs() / 200.0, stops_at_recursion: true };
        (edges, self.grow(growth, branches, Some(function), limits))
    }

    /// The one stack through the function that has most weight, from its root down.
    pub fn heaviest_stack(&self, function: FunctionId) -> (Vec<FunctionId>, f64) {
        let WeightedTree { tree, own, .. } = &self.weighted;
        let leaves =
            self.weighted.of_function(function).iter().rev().map(|&call| self.heaviest_leaf[call]);
        let Some(leaf) = leaves.max_by(|&a, &b| own[a].abs().total_cmp(&own[b].abs())) else {
            return (Vec::new(), 0.0);
        };
        let mut stack: Vec<_> = tree.ancestry(leaf).map(|call| tree.key(call)).collect();
        stack.reverse();
        (stack, own[leaf])
    }

    fn roots(&self) -> Vec<Branch> {
        self.branches(
            Growth::Callees,
            self.weighted.tree.children(None).map(|call| Cursor { origin: call, at: call }),
        )
    }

    /// The paths that are one call longer.
    fn extend(&self, growth: Growth, cursors: &[Cursor]) -> Vec<Branch> {
        let tree = &self.weighted.tree;
        if growth == Growth::Callees {
            // The weight of a path downwards lies at its end.
            let children = cursors.iter().flat_map(|cursor| tree.children(Some(cursor.at)));
            return self.branches(growth, children.map(|call| Cursor { origin: call, at: call }));
        }
        self.branches(
            growth,
            cursors
                .iter()
                .filter_map(|&cursor| Some(Cursor { at: tree.parent(cursor.at)?, ..cursor })),
        )
    }

    fn branches(&self, growth: Growth, cursors: impl Iterator<Item = Cursor>) -> Vec<Branch> {
        let mut groups: IndexMap<FunctionId, Vec<Cursor>, FxBuildHasher> = IndexMap::default();
        // Most neighbours are in one function, which spares them the hashing.
        let mut latest = None;
        cursors.for_each(|cursor| {
            let function = self.weighted.tree.key(cursor.at);
            let group = match latest {
                Some((same, group)) if same == function => group,
                _ => {
                    let entry = groups.entry(function);
                    let group = entry.index();
                    entry.or_default();
                    latest.insert((function, group)).1
                }
            };
            groups[group].push(cursor);
        });
        let branches = groups.into_iter().map(|(function, mut cursors)| Branch {
            function,
            cost: self.cost(growth, &mut cursors),
            cursors,
        });
        heaviest_first(branches, |branch| branch.cost.total)
    }

    fn cost(&self, growth: Growth, cursors: &mut [Cursor]) -> Cost {
        cursors.sort_by_key(|cursor| cursor.origin);
        let origins = || cursors.iter().map(|cursor| cursor.origin);
        let own = || origins().map(|call| self.weighted.own[call]).sum();
        let once =
            || self.weighted.outermost(origins()).map(|call| self.weighted.total[call]).sum();
        match growth {
            Growth::Callees => Cost { own: own(), total: once() },
            Growth::Callers => Cost { own: 0.0, total: once() },
            Growth::BottomUp => Cost { own: 0.0, total: own() },
        }
    }

    /// Admits the heaviest waiting path until the limits are reached, then folds those that are left.
    fn grow(
        &self,
        growth: Growth,
        first: Vec<Branch>,
        start: Option<FunctionId>,
        limits: Limits,
    ) -> CallTree {
        let kind = start.map_or(NodeKind::StackRoot, NodeKind::Function);
        let mut grown =
            vec![Grown::new(None, TreeNode { depth: 0, kind, cost: Cost::default() }, first, 0.0)];
        let mut queue: BinaryHeap<_> = grown[0].candidates(0, limits).collect();
        while let Some((_, Reverse(parent), Reverse(place))) = queue.pop()
            && grown.len() <= limits.nodes
        {
            let Some(Branch { function, cursors, cost }) = grown[parent].waiting[place].take()
            else {
                continue;
            };
            let mut path = std::iter::successors(Some(parent), |&above| grown[above].parent);
            let repeats = limits.stops_at_recursion
                && path.any(|above| grown[above].node.kind == NodeKind::Function(function));
            let kind =
                if repeats { NodeKind::Recursion(function) } else { NodeKind::Function(function) };
            let branches = if repeats { Vec::new() } else { self.extend(growth, &cursors) };
            let is_partly_root = growth == Growth::BottomUp && !branches.is_empty();
            let at_root = cursors
                .iter()
                .filter(|cursor| is_partly_root && self.weighted.tree.parent(cursor.at).is_none());
            let at_root = at_root.map(|cursor| self.weighted.own[cursor.origin]).sum();
            let (index, depth) = (grown.len(), grown[parent].node.depth + 1);
            grown[parent].children.push(index);
            grown.push(Grown::new(Some(parent), TreeNode { depth, kind, cost }, branches, at_root));
            queue.extend(grown[index].candidates(index, limits));
        }
        self.flatten(growth, grown)
    }

    fn flatten(&self, growth: Growth, mut grown: Vec<Grown>) -> CallTree {
        let mut tree = CallTree::new();
        let mut pending = vec![Pending::Grown(0)];
        while let Some(next) = pending.pop() {
            let index = match next {
                Pending::Grown(index) => index,
                Pending::Folded(folded) => {
                    tree.push(folded);
                    continue;
                }
            };
            let Grown { node, children, waiting, at_root, .. } = &mut grown[index];
            tree.extend(node.depth.checked_sub(1).map(|depth| TreeNode { depth, ..*node }));
            let mut fold = |kind, total| {
                pending.push(Pending::Folded(TreeNode {
                    depth: node.depth,
                    kind,
                    cost: Cost { own: 0.0, total },
                }))
            };
            if *at_root != 0.0 {
                fold(NodeKind::StackRoot, *at_root);
            }
            let left: Vec<Branch> = waiting.drain(..).flatten().collect();
            if !left.is_empty() {
                let mut cursors: Vec<Cursor> =
                    left.iter().flat_map(|branch| &branch.cursors).copied().collect();
                fold(NodeKind::Remainder(left.len()), self.cost(growth, &mut cursors).total);
            }
            pending.extend(children.iter().rev().map(|&child| Pending::Grown(child)));
        }
        tree
    }
}

impl Grown {
    fn new(parent: Option<usize>, node: TreeNode, branches: Vec<Branch>, at_root: f64) -> Self {
        Self {
            parent,
            node,
            children: Vec::new(),
            waiting: branches.into_iter().map(Some).collect(),
            at_root,
        }
    }

    /// Entries for the queue. The bits of positive floats sort as their values do.
    fn candidates(
        &self,
        index: usize,
        limits: Limits,
    ) -> impl Iterator<Item = (u64, Reverse<usize>, Reverse<usize>)> {
        let weights =
            self.waiting.iter().flatten().map(|branch| branch.cost.total.abs()).enumerate();
        let admissible = weights.filter(move |&(_, weight)| {
            weight >= limits.least_weight && self.node.depth < limits.depth
        });
        admissible.map(move |(place, weight)| (weight.to_bits(), Reverse(index), Reverse(place)))
    }
}
