//! The stacks merged by function: one frame of each stands for all of them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::count_once::WeightedTree;
use super::stacks::Stacks;
use crate::profile::{
    FrameId, FunctionId, FunctionKind, Id, LibraryId, Owner, PrefixTree, Profile, StackId, Table,
};

/// A stack can have a million frames, and each of a thousand pages would walk them all.
const SHOWN_FRAMES: usize = 5000;

pub struct Calls {
    pub weighted: Arc<WeightedTree<StackId, FrameId>>,
    functions: Table<FrameId, FunctionId>,
    /// For each node, the one at or below it with the most self weight.
    heaviest_leaf: Table<StackId, StackId>,
    /// The functions that stand for runs of unnamed frames.
    pub runs: FxHashMap<FunctionId, Option<LibraryId>>,
}

/// From the root down. `None` stands for frames that are left out.
pub type ShownStack = Vec<Option<FunctionId>>;

/// The nearest frames of a stack that is given from its leaf up.
pub fn shown_stack(mut functions: impl Iterator<Item = FunctionId>) -> ShownStack {
    let mut stack = Vec::from_iter(functions.by_ref().take(SHOWN_FRAMES).map(Some));
    stack.extend(functions.next().map(|_| None));
    stack.reverse();
    stack
}

impl Calls {
    pub fn new(stacks: &Stacks) -> Self {
        let (tree, functions) = (&stacks.tree, stacks.functions.clone());
        let mut first_frames = stacks.profile.functions.map(|_| None);
        let mut stand_in = |frame| *first_frames[functions[frame]].get_or_insert(frame);
        // Without lines, as in folded stacks, there is nothing to merge and no need for a copy.
        let weighted = if tree.ids().all(|stack| stand_in(tree.key(stack)) == tree.key(stack)) {
            stacks.weighted.clone()
        } else {
            let count = stacks.profile.functions.len();
            merged(stacks, &functions, count, |stack| (Some(stand_in(tree.key(stack))), None))
        };
        Self::of(weighted, functions)
    }

    fn of(
        weighted: Arc<WeightedTree<StackId, FrameId>>,
        functions: Table<FrameId, FunctionId>,
    ) -> Self {
        let WeightedTree { tree, own, .. } = &*weighted;
        let mut heaviest_leaf: Table<StackId, StackId> = tree.ids().collect();
        for call in tree.ids().rev() {
            if let Some(parent) = tree.parent(call)
                && own[heaviest_leaf[call]].abs() > own[heaviest_leaf[parent]].abs()
            {
                heaviest_leaf[parent] = heaviest_leaf[call];
            }
        }
        Self { weighted, functions, heaviest_leaf, runs: FxHashMap::default() }
    }

    pub fn function(&self, call: StackId) -> FunctionId {
        self.functions[self.weighted.tree.key(call)]
    }

    /// An unnamed frame belongs to a run if the program's own code lies below it. So an engine's
    /// plumbing folds, and a stripped program keeps its shape. `static/branches.js` does the same.
    /// A bottom-up tree starts from functions, so it `keeps_leaves` as they are.
    pub fn with_unnamed_runs_folded(&self, profile: &Profile, keeps_leaves: bool) -> Option<Self> {
        let tree = &self.weighted.tree;
        let is_unnamed = profile.functions.map(|it| it.kind == FunctionKind::Unnamed);
        is_unnamed.ids().find(|&id| is_unnamed[id] && !self.weighted.of_function(id).is_empty())?;
        let mut leads_to_program = Table::filled(false, tree.len());
        for call in tree.ids().rev() {
            if let Some(parent) = tree.parent(call) {
                leads_to_program[parent] |= leads_to_program[call]
                    || profile.classes[self.function(call)].owner == Owner::Program;
            }
        }
        let is_in_run = |call: StackId| leads_to_program[call] && is_unnamed[self.function(call)];
        tree.ids().find(|&call| is_in_run(call))?;
        // The runs of each library get a frame and a function of their own, past the profile's.
        let (mut functions, mut runs) = (self.functions.clone(), FxHashMap::default());
        let libraries = [None].into_iter().chain(profile.libraries.ids().map(Some));
        let run_frames = FxHashMap::from_iter(libraries.map(|library| {
            let function = FunctionId::new(profile.functions.len() + runs.len());
            runs.insert(function, library);
            (library, functions.push(function))
        }));
        let count = profile.functions.len() + runs.len();
        let weighted = merged(&self.weighted, &functions, count, |call| {
            let leaf = keeps_leaves.then_some(tree.key(call));
            match is_in_run(call) {
                false => (Some(tree.key(call)), None),
                true if tree.parent(call).is_some_and(is_in_run) => (None, leaf),
                true => (Some(run_frames[&profile.functions[self.function(call)].library]), leaf),
            }
        });
        Some(Self { runs, ..Self::of(weighted, functions) })
    }

    /// The one stack through the function that has most weight, from its root down.
    pub fn heaviest_stack(&self, function: FunctionId) -> (ShownStack, f64) {
        let WeightedTree { tree, own, .. } = &*self.weighted;
        let weight = |&call: &StackId| own[self.heaviest_leaf[call]].abs();
        let calls = self.weighted.of_function(function).iter().rev().copied();
        let Some(call) = calls.max_by(|a, b| weight(a).total_cmp(&weight(b))) else {
            return (Vec::new(), 0.0);
        };
        let leaf = self.heaviest_leaf[call];
        let functions_from = |start| tree.ancestry(start).map(|call| self.function(call));
        let mut stack = shown_stack(functions_from(leaf));
        if tree.ancestry(leaf).take(SHOWN_FRAMES).all(|below| below != call) {
            stack.splice(..0, shown_stack(functions_from(call)));
        }
        (stack, own[leaf])
    }
}

/// `frame` gives a node's new frame, without which it becomes part of its parent, and the frame
/// that gets its self weight if that is another.
fn merged(
    original: &WeightedTree<StackId, FrameId>,
    functions: &Table<FrameId, FunctionId>,
    function_count: usize,
    mut frame: impl FnMut(StackId) -> (Option<FrameId>, Option<FrameId>),
) -> Arc<WeightedTree<StackId, FrameId>> {
    let mut merged = PrefixTree::default();
    let mut call_of: Table<StackId, Option<StackId>> = Table::default();
    let mut leaves = Vec::new();
    for node in original.tree.ids() {
        let parent = original.tree.parent(node).and_then(|parent| call_of[parent]);
        let (frame, leaf) = frame(node);
        call_of.push(merged.extend(parent, frame));
        leaves.extend(leaf.map(|leaf| (node, merged.child(parent, leaf))));
    }
    leaves.into_iter().for_each(|(node, leaf)| call_of[node] = Some(leaf));
    let (tree, new_ids) = merged.finish(|_| true);
    let mut own = Table::filled(0.0, tree.len());
    for (node, call) in call_of.iter() {
        if let Some(call) = call.and_then(|call| new_ids[call]) {
            own[call] += original.own[node];
        }
    }
    Arc::new(WeightedTree::new(Arc::new(tree), own, function_count, |frame| functions[frame]))
}
