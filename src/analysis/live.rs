//! The deduplicated tree and the samples in compact form, from which `static/recount.js` recomputes
//! the function table. The counting rules stay here: the script only adds weights to nodes and
//! carries them to their parents.
//!
//! The data is a sequence of columns of LEB128 numbers, in the order of `Columns`.

use rustc_hash::FxHashMap;

use super::dedup::Deduplicated;
use super::sample_index::SampleIndex;
use super::weighed::{Groups, Stacks};
use crate::profile::{FunctionId, Id, Table, Time};
use crate::select::Facts;

/// More would take a browser too long to unpack.
const MOST_NODES: usize = 8_000_000;
const MOST_RECORDS: usize = 3_000_000;

pub struct LiveData {
    /// Times are whole multiples of this, and a range snaps to them.
    pub step: Time,
    pub nodes: usize,
    /// Distinct pairs of a node and a leaf function.
    pub paths: usize,
    /// Groups of samples that share path, thread and step of time.
    pub records: usize,
    /// Whether weights are little-endian doubles instead of whole numbers.
    pub has_fractions: bool,
    pub columns: Vec<Vec<u8>>,
}

#[derive(Default)]
struct Columns {
    /// For each node, how many nodes back its parent lies; 0 for a root.
    parents: Vec<u8>,
    /// For each node, its function's place among those seen so far under its parent's function.
    /// A new place is followed by the function's row.
    functions: Vec<u8>,
    /// For each path, how far its node lies after the previous path's.
    nodes: Vec<u8>,
    /// For each path, its leaf's row plus one, or 0 if that is the node's own function.
    leaves: Vec<u8>,
    /// For each path, its number of records.
    sizes: Vec<u8>,
    /// For each record, its thread.
    threads: Vec<u8>,
    /// For each record its step, less that of the previous record of the same path and thread.
    steps: Vec<u8>,
    weights: Vec<u8>,
}

impl LiveData {
    pub(super) fn new(
        stacks: &Stacks,
        tree: &Deduplicated<FunctionId>,
        index: &SampleIndex,
        rows: &Table<FunctionId, Option<usize>>,
        facts: &Facts,
    ) -> Option<Self> {
        if index.len() == 0 || tree.tree.len() > MOST_NODES {
            return None;
        }
        let most_steps = match index.len() {
            ..100_000 => 100_000,
            100_000..2_000_000 => 5_000,
            _ => 1_000,
        };
        let step = Time((facts.span.end - facts.span.start).0 / most_steps)
            .power_of_ten()
            .max(Time(1000))
            .max(facts.resolution);
        let row = |function: FunctionId| rows[function].unwrap_or(0) as u64;
        let has_fractions = (0..index.len())
            .map(|sample| index.weight(sample))
            .any(|weight| weight.fract() != 0.0 || !(0.0..1e9).contains(&weight));
        let mut data = Self {
            step,
            nodes: tree.tree.len(),
            paths: 0,
            records: 0,
            has_fractions,
            columns: Vec::new(),
        };
        let mut columns = Columns::default();

        let samples_of =
            |stack: crate::profile::StackId| index.of(&(stack.index()..stack.index() + 1));
        let sampled = stacks.tree.ids().filter(|&stack| !samples_of(stack).is_empty());
        let by_node = Groups::new(
            tree.tree.len(),
            sampled.filter_map(|stack| Some((tree.node_of[stack]?, stack))),
        );
        let (mut previous_node, mut samples) = (0, Vec::new());
        for node in tree.tree.ids() {
            samples.clear();
            for &stack in by_node.get(node) {
                samples.extend(samples_of(stack).map(|sample| {
                    let (thread, time) = index.origin(sample);
                    let step = time.map_or(0, |time| (time.0 / step.0) as u64);
                    ((stacks.function(stack), thread, step), index.weight(sample))
                }));
            }
            samples.sort_by_key(|&(key, _)| key);
            for path in samples.chunk_by(|a, b| a.0.0 == b.0.0) {
                let leaf = path[0].0.0;
                push(
                    &mut columns.nodes,
                    (node.index() - std::mem::replace(&mut previous_node, node.index())) as u64,
                );
                push(
                    &mut columns.leaves,
                    if leaf == tree.tree.key(node) { 0 } else { row(leaf) + 1 },
                );
                let (mut size, mut previous) = (0, None);
                for record in path.chunk_by(|a, b| a.0 == b.0) {
                    let ((_, thread, step), weight) =
                        (record[0].0, record.iter().map(|sample| sample.1).sum::<f64>());
                    let earlier =
                        previous.replace((thread, step)).filter(|&(same, _)| same == thread);
                    push(&mut columns.threads, thread.index() as u64);
                    push(&mut columns.steps, step - earlier.map_or(0, |(_, step)| step));
                    if has_fractions {
                        columns.weights.extend(weight.to_le_bytes())
                    } else {
                        push(&mut columns.weights, weight as u64)
                    }
                    size += 1;
                }
                push(&mut columns.sizes, size);
                data.paths += 1;
                data.records += size as usize;
            }
            if data.records > MOST_RECORDS {
                return None;
            }
        }

        let mut places: FxHashMap<(Option<FunctionId>, FunctionId), u64> = FxHashMap::default();
        let mut seen_under = vec![0; rows.len() + 1];
        for node in tree.tree.ids() {
            let (parent, function) = (tree.tree.parent(node), tree.tree.key(node));
            push(
                &mut columns.parents,
                parent.map_or(0, |parent| node.index() - parent.index()) as u64,
            );
            let caller = parent.map(|parent| tree.tree.key(parent));
            let seen = &mut seen_under[caller.map_or(rows.len(), Id::index)];
            let place = *places.entry((caller, function)).or_insert(*seen);
            push(&mut columns.functions, place);
            if place == *seen {
                *seen += 1;
                push(&mut columns.functions, row(function));
            }
        }
        let Columns { parents, functions, nodes, leaves, sizes, threads, steps, weights } = columns;
        data.columns = vec![parents, functions, nodes, leaves, sizes, threads, steps, weights];
        Some(data)
    }
}

fn push(column: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        column.push(number as u8 | 0x80);
        number >>= 7;
    }
    column.push(number as u8);
}
