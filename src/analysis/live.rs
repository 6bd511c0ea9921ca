//! The deduplicated tree and the samples in compact form, from which `static/recount.js` recomputes
//! the function table. The counting rules stay here: the script only adds weights to nodes and
//! carries them to their parents.
//!
//! The data is a sequence of columns of LEB128 numbers, in the order of `Columns`.

use rustc_hash::FxHashMap;

use super::groups::Groups;
use super::sample_index::SampleIndex;
use super::stacks::FoldedPaths;
use super::stacks::Stacks;
use crate::profile::{FunctionId, Id, StackId, Table, ThreadId, Time};
use crate::query::Coverage;

/// More would take a browser too long to unpack.
const MOST_NODES: usize = 8_000_000;
const MOST_RECORDS: usize = 3_000_000;
const PROBE_STEP: usize = 61;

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

struct Record {
    leaf: FunctionId,
    thread: ThreadId,
    step: u64,
    weight: f64,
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
        tree: &FoldedPaths,
        index: &SampleIndex,
        rows: &Table<FunctionId, Option<usize>>,
        coverage: &Coverage,
    ) -> Option<Self> {
        if index.len() == 0 || tree.tree.len() > MOST_NODES {
            return None;
        }
        let most_steps = match index.len() {
            ..100_000 => 100_000,
            100_000..2_000_000 => 5_000,
            _ => 1_000,
        };
        let step = Time((coverage.span.end - coverage.span.start).0 / most_steps)
            .power_of_ten()
            .max(Time(1000))
            .max(coverage.resolution);
        let row = |function: FunctionId| rows[function].unwrap_or(0) as u64;
        let has_fractions = index
            .weights
            .iter()
            .any(|weight| weight.fract() != 0.0 || !(0.0..1e9).contains(weight));
        let mut data = Self {
            step,
            nodes: tree.tree.len(),
            paths: 0,
            records: 0,
            has_fractions,
            columns: Vec::new(),
        };
        let mut columns = Columns::default();

        let sampled = stacks.tree.ids().filter(|&stack| !index.at(stack).is_empty());
        let by_node =
            Groups::new(tree.tree.len(), sampled.map(|stack| (tree.of_stack[stack], stack)));
        let records_of = |node| records(by_node.get(node), stacks, index, step);
        // Counting every so many nodes spares most of the work where it would be in vain.
        let estimate = || {
            tree.tree
                .ids()
                .step_by(PROBE_STEP)
                .map(|node| records_of(node).len().min(MOST_RECORDS / PROBE_STEP / 20))
        };
        if index.len() > MOST_RECORDS && estimate().sum::<usize>() * PROBE_STEP > MOST_RECORDS {
            return None;
        }
        let mut previous_node = 0;
        for node in tree.tree.ids() {
            for path in records_of(node).chunk_by(|a, b| a.leaf == b.leaf) {
                let leaf = path[0].leaf;
                push(
                    &mut columns.nodes,
                    (node.index() - std::mem::replace(&mut previous_node, node.index())) as u64,
                );
                push(
                    &mut columns.leaves,
                    if leaf == tree.tree.key(node) { 0 } else { row(leaf) + 1 },
                );
                let mut previous = None;
                for &Record { thread, step, weight, .. } in path {
                    let earlier =
                        previous.replace((thread, step)).filter(|&(same, _)| same == thread);
                    push(&mut columns.threads, thread.index() as u64);
                    push(&mut columns.steps, step - earlier.map_or(0, |(_, step)| step));
                    if has_fractions {
                        columns.weights.extend(weight.to_le_bytes())
                    } else {
                        push(&mut columns.weights, weight as u64)
                    }
                }
                push(&mut columns.sizes, path.len() as u64);
                data.paths += 1;
                data.records += path.len();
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

/// The samples of some stacks, merged and in order.
fn records(chosen: &[StackId], stacks: &Stacks, index: &SampleIndex, step: Time) -> Vec<Record> {
    let mut records = Vec::new();
    for &stack in chosen {
        let samples = index.at(stack).zip(index.origins(index.at(stack)));
        records.extend(samples.map(|(sample, (thread, time))| Record {
            leaf: stacks.function(stack),
            thread,
            step: (time.0 / step.0) as u64,
            weight: index.weight(sample),
        }));
    }
    let key = |record: &Record| (record.leaf, record.thread, record.step);
    records.sort_by_key(key);
    records.dedup_by(|next, kept| {
        let is_same = key(next) == key(kept);
        kept.weight += if is_same { next.weight } else { 0.0 };
        is_same
    });
    records
}

fn push(column: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        column.push(number as u8 | 0x80);
        number >>= 7;
    }
    column.push(number as u8);
}
