//! Prefix trees: call stacks, and everything that is derived from them.
//!
//! Nothing here recurses, because a stack can be 100,000 frames deep.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Id, Table};

/// A tree under construction, in which equal paths share their nodes. Parents precede children.
pub struct PrefixTree<I, K> {
    nodes: Table<I, Node<I, K>>,
    /// The children that come after the linked ones. Hashing costs more cache misses than a short walk.
    later_children: FxHashMap<(Option<I>, K), I>,
}

/// How many of a node's children are linked to each other.
const LINKED_CHILDREN: usize = 4;

struct Node<I, K> {
    parent: Option<I>,
    key: K,
    first_child: Option<I>,
    next_sibling: Option<I>,
}

impl<I: Id, K: Copy + Eq + Hash> PrefixTree<I, K> {
    /// The node that extends `parent` by `key`, added if it is new.
    #[inline]
    pub fn child(&mut self, parent: Option<I>, key: K) -> I {
        let new = I::new(self.nodes.len());
        let linked = parent.and_then(|parent| self.linked_child(parent, key, new));
        let found =
            linked.unwrap_or_else(|| *self.later_children.entry((parent, key)).or_insert(new));
        if found == new {
            self.nodes.push(Node { parent, key, first_child: None, next_sibling: None });
        }
        found
    }

    /// Links `new` if no linked child has the key, unless there are enough of those.
    #[inline]
    fn linked_child(&mut self, parent: I, key: K, new: I) -> Option<I> {
        let mut child = *self.nodes[parent].first_child.get_or_insert(new);
        for _ in 1..LINKED_CHILDREN {
            if child == new || self.nodes[child].key == key {
                return Some(child);
            }
            child = *self.nodes[child].next_sibling.get_or_insert(new);
        }
        (child == new || self.nodes[child].key == key).then_some(child)
    }

    /// The node at the end of a path from `parent`.
    pub fn extend(&mut self, parent: Option<I>, keys: impl IntoIterator<Item = K>) -> Option<I> {
        keys.into_iter().fold(parent, |parent, key| Some(self.child(parent, key)))
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, K> {
        self.nodes.ids()
    }

    pub fn parent(&self, node: I) -> Option<I> {
        self.nodes[node].parent
    }

    pub fn key(&self, node: I) -> K {
        self.nodes[node].key
    }

    /// The paths to the wanted nodes as a finished tree, and each kept node's id in it.
    pub fn finish(self, wanted: impl Fn(I) -> bool) -> (Tree<I, K>, Table<I, Option<I>>) {
        drop(self.later_children);
        depth_first(&self.nodes, |node| (node.parent, node.key), wanted)
    }
}

/// `link` gives a node's parent, which precedes it, and its key.
fn depth_first<I: Id, K: Copy, N>(
    nodes: &Table<I, N>,
    link: impl Fn(&N) -> (Option<I>, K),
    wanted: impl Fn(I) -> bool,
) -> (Tree<I, K>, Table<I, Option<I>>) {
    let nodes_with_links = || nodes.iter().map(|(id, node)| (id, link(node)));
    let mut sizes: Table<I, u32> = Table::filled(0, nodes.len());
    let mut kept = 0;
    for (id, (parent, _)) in nodes_with_links().rev() {
        if sizes[id] > 0 || wanted(id) {
            kept += 1;
            sizes[id] += 1;
            if let Some(parent) = parent {
                sizes[parent] += sizes[id];
            }
        }
    }
    let mut new_ids: Table<I, Option<I>> = Table::filled(None, nodes.len());
    let Some((_, (_, key))) = nodes_with_links().next() else { return (Tree::default(), new_ids) };
    let mut tree = Tree { nodes: Table::filled(TreeNode { parent: None, key, end: 0 }, kept) };
    let mut next_root = 0;
    for (id, (parent, key)) in nodes_with_links() {
        let size = sizes[id];
        if size == 0 {
            continue;
        }
        // Once a node is placed, its entry in `sizes` holds the place of its next child.
        let next = parent.map_or(&mut next_root, |parent| &mut sizes[parent]);
        let place = std::mem::replace(next, *next + size);
        sizes[id] = place + 1;
        let new = I::new(place as usize);
        new_ids[id] = Some(new);
        let parent = parent.and_then(|parent| new_ids[parent]);
        tree.nodes[new] = TreeNode { parent, key, end: place + size };
    }
    (tree, new_ids)
}

impl<I, K> Default for PrefixTree<I, K> {
    fn default() -> Self {
        Self { nodes: Table::default(), later_children: FxHashMap::default() }
    }
}

/// A finished tree, numbered depth first: a node and its descendants are consecutive.
pub struct Tree<I, K> {
    nodes: Table<I, TreeNode<I, K>>,
}

/// A function's nodes lie all over the tree, so what is read of one shares a cache line.
#[derive(Clone)]
struct TreeNode<I, K> {
    parent: Option<I>,
    key: K,
    /// Where its descendants end.
    end: u32,
}

impl<I: Id, K: Copy> Tree<I, K> {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + Clone + use<I, K> {
        self.nodes.ids()
    }

    pub fn parent(&self, node: I) -> Option<I> {
        self.nodes[node].parent
    }

    pub fn key(&self, node: I) -> K {
        self.nodes[node].key
    }

    /// The paths to the wanted nodes, and each kept node's new id. `None` if those are all paths.
    pub fn pruned(&self, wanted: impl Fn(I) -> bool) -> Option<(Self, Table<I, Option<I>>)> {
        let is_unwanted_leaf = |&node: &I| !wanted(node) && self.subtree(node).len() == 1;
        self.ids().find(is_unwanted_leaf)?;
        Some(depth_first(&self.nodes, |node| (node.parent, node.key), wanted))
    }

    /// The indexes of a node and all its descendants.
    pub fn subtree(&self, node: I) -> Range<usize> {
        node.index()..self.nodes[node].end as usize
    }

    /// The children of a node, or the roots.
    pub fn children(&self, node: Option<I>) -> impl Iterator<Item = I> {
        let mut rest = node.map_or(0..self.len(), |node| node.index() + 1..self.subtree(node).end);
        std::iter::from_fn(move || {
            let child = I::new(rest.next()?);
            rest.start = self.subtree(child).end;
            Some(child)
        })
    }

    /// A node, then its ancestors up to the root.
    pub fn ancestry(&self, node: I) -> impl Iterator<Item = I> {
        std::iter::successors(Some(node), |&node| self.parent(node))
    }

    /// For each node, the innermost value that `value` gives on the path to it.
    pub fn inherit<T: Copy>(&self, value: impl Fn(I) -> Option<T>) -> Table<I, Option<T>> {
        let mut values = Table::default();
        for node in self.ids() {
            values.push(value(node).or_else(|| values[self.parent(node)?]));
        }
        values
    }

    /// Adds each node's weight to its ancestors.
    pub fn carry_to_parents(&self, weights: &mut Table<I, f64>) {
        for node in self.ids().rev() {
            if let Some(parent) = self.parent(node) {
                weights[parent] += weights[node];
            }
        }
    }
}

impl<I, K> Default for Tree<I, K> {
    fn default() -> Self {
        Self { nodes: Table::default() }
    }
}

#[test]
fn equal_paths_share_a_node_however_many_siblings_they_have() {
    let (mut random, mut tree) = (fastrand::Rng::with_seed(2), PrefixTree::default());
    let mut known = std::collections::BTreeMap::new();
    for _ in 0..3000 {
        let path = [(); 3].map(|()| random.usize(..2 * LINKED_CHILDREN));
        let node: Option<super::StackId> = tree.extend(None, path);
        assert_eq!(node, *known.entry(path).or_insert(node));
    }
    assert_eq!(std::collections::BTreeSet::from_iter(known.values()).len(), known.len());
}
