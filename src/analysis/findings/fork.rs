//! Follows the weight down through the calls, to the function in which it divides.

use std::collections::BTreeMap;

use super::{Finding, FindingKind};
use crate::analysis::Analysis;
use crate::analysis::groups::heaviest_first;
use crate::profile::{FunctionId, Owner, Position, StackId};

/// The weight has not divided yet while one callee has this share of its caller's.
const UNDIVIDED: f64 = 0.8;
/// Small losses add up along a deep stack, so the descent also ends at this share of its start.
const LEAST_OF_START: f64 = 0.6;
/// A second callee with this share of the profile is a division, however heavy the first is.
const BRANCH: f64 = 0.1;
/// A callee is named if it has this share of the profile.
const NOTABLE: f64 = 0.05;
const MOST_BRANCHES: usize = 3;

/// A function's calls from one set of stacks.
struct Branch {
    function: FunctionId,
    nodes: Vec<StackId>,
    weight: f64,
}

/// Where the weight under the `nodes` of one `line` divides. Without a line, that of the profile.
pub fn below(
    analysis: &Analysis,
    line: Option<(FunctionId, Position)>,
    nodes: &[StackId],
) -> Option<Finding> {
    let tree = &analysis.stacks.tree;
    let callees_of = |nodes: &[StackId]| {
        branches(analysis, nodes.iter().flat_map(|&it| tree.children(Some(it))).collect())
    };
    let mut callees = match line {
        Some(_) => callees_of(nodes),
        None => branches(analysis, tree.children(None).collect()),
    };
    let start: f64 = callees.iter().map(|it| it.weight).sum();
    let mut fork = None;
    let passes_on = |weight: f64, callees: &[Branch]| {
        let least = (weight * UNDIVIDED).max(start * LEAST_OF_START);
        callees.first().is_some_and(|it| it.weight >= least)
            && callees.get(1).is_none_or(|it| analysis.share(it.weight) < BRANCH)
    };
    while passes_on(fork.map_or(start, |(_, weight)| weight), &callees) {
        fork = Some((callees[0].function, callees[0].weight));
        callees = callees_of(&callees[0].nodes);
    }
    let (function, weight) = fork?;
    let notable = callees.iter().take_while(|it| analysis.share(it.weight) >= NOTABLE);
    let branches = Vec::from_iter(notable.take(MOST_BRANCHES).map(|it| (it.function, it.weight)));
    (line.is_some() || branches.len() > 1).then(|| {
        let place = Some((function, Position::default()));
        Finding::new(FindingKind::Fork { from: line, branches }, weight, place)
    })
}

/// The nearest functions of the program or a package at or below the nodes, the heaviest first.
fn branches(analysis: &Analysis, mut pending: Vec<StackId>) -> Vec<Branch> {
    let (stacks, mut found) = (&analysis.stacks, BTreeMap::new());
    while let Some(node) = pending.pop() {
        let function = stacks.function(node);
        if matches!(stacks.profile.classes[function].owner, Owner::Program | Owner::Package) {
            let empty = Branch { function, nodes: Vec::new(), weight: 0.0 };
            let branch = found.entry(function).or_insert(empty);
            branch.nodes.push(node);
            branch.weight += stacks.total[node];
        } else {
            pending.extend(stacks.tree.children(Some(node)));
        }
    }
    heaviest_first(found.into_values(), |branch| branch.weight)
}
