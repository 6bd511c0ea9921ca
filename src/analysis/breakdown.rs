//! Totals by thread, library and category.

use std::collections::BTreeMap;

use super::cut_stacks::CutStacks;
use super::weighed::{Stacks, heaviest_first};
use super::{Cost, dedup};
use crate::profile::{CategoryId, FunctionKind, LibraryId, Samples, Table, ThreadId};

/// Each list has the heaviest first.
pub struct Breakdown {
    pub threads: Vec<(ThreadId, f64)>,
    pub libraries: Vec<LibraryCost>,
    /// The self weight of frames in no library, such as scripts and labels.
    pub outside_libraries: f64,
    /// By the category of the leaf.
    pub categories: Vec<(Option<CategoryId>, f64)>,
    pub cut_stacks: CutStacks,
    pub has_callers: bool,
}

pub struct LibraryCost {
    pub id: LibraryId,
    pub cost: Cost,
    /// The cost of its frames that have no name.
    pub unnamed: Cost,
}

fn counted(samples: &Samples) -> impl Iterator<Item = f64> {
    (0..samples.len())
        .filter(|&index| samples.stacks[index].is_some())
        .map(|index| samples.weight(index))
}

pub fn by_thread(samples: &Table<ThreadId, Samples>) -> Table<ThreadId, f64> {
    samples
        .values()
        .iter()
        .map(|samples| counted(samples).fold(0.0, |sum, weight| sum + weight))
        .collect()
}

pub fn scale(samples: &Table<ThreadId, Samples>) -> f64 {
    samples
        .values()
        .iter()
        .map(|samples| counted(samples).fold(0.0, |sum, weight| sum + weight.abs()))
        .fold(0.0, |a, b| a + b)
}

impl Breakdown {
    pub(super) fn new(stacks: &Stacks, threads: Table<ThreadId, f64>) -> Self {
        let profile = stacks.profile;
        let library_of = profile.frames.map(|frame| {
            frame.code.map(|code| code.library).or(profile.functions[frame.function].library)
        });
        let is_unnamed = profile
            .frames
            .map(|frame| profile.functions[frame.function].kind == FunctionKind::Unnamed);
        let costs = dedup::costs(stacks, profile.libraries.len(), |frame| library_of[frame]);
        let unnamed = dedup::costs(stacks, profile.libraries.len(), |frame| {
            library_of[frame].filter(|_| is_unnamed[frame])
        });
        let libraries = costs
            .iter()
            .filter(|(_, cost)| cost.total != 0.0)
            .map(|(id, &cost)| LibraryCost { id, cost, unnamed: unnamed[id] });
        let libraries =
            heaviest_first(heaviest_first(libraries, |library| library.cost.total), |library| {
                library.cost.own
            });

        let category_of = profile.frames.map(|frame| frame.category);
        let category_of = stacks.tree.inherit(|stack| category_of[stacks.tree.key(stack)]);
        let (mut categories, mut outside_libraries) = (BTreeMap::new(), 0.0);
        for (stack, &weight) in stacks.own.iter().filter(|(_, weight)| **weight != 0.0) {
            *categories.entry(category_of[stack]).or_insert(0.0) += weight;
            outside_libraries +=
                if library_of[stacks.tree.key(stack)].is_none() { weight } else { 0.0 };
        }
        Self {
            threads: heaviest_first(
                threads
                    .iter()
                    .map(|(id, &weight)| (id, weight))
                    .filter(|&(_, weight)| weight != 0.0),
                |&(_, weight)| weight,
            ),
            libraries,
            outside_libraries,
            categories: heaviest_first(categories, |&(_, weight)| weight),
            cut_stacks: CutStacks::new(stacks),
            has_callers: stacks.tree.ids().any(|stack| stacks.tree.parent(stack).is_some()),
        }
    }
}
