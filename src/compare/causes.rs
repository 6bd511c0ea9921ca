//! The few functions and lines that explain a change.

use std::collections::{BTreeMap, BTreeSet};

use super::align::Edit;
use super::change::{Change, Presence};
use super::diff::DiffLine;
use crate::summary::TreeNode;

/// A caller is no cause if its own code and so many callees make up this much of its change.
const FEW_CALLEES: usize = 3;
const EXPLAINED: f64 = 0.8;
/// A line stands for its function's change if it has this much of it.
const MOST_OF_IT: f64 = 0.5;
/// A cause has at least this share of the largest one's change.
const LEAST_OF_LARGEST: f64 = 0.05;
const MOST_CAUSES: usize = 12;

pub struct Cause {
    /// An index into the comparison's changes.
    pub change: usize,
    pub kind: CauseKind,
    /// The change in cost that it stands for.
    pub size: f64,
    /// An index into the lines of the function's diff.
    pub line: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CauseKind {
    /// Its self cost changed.
    Own,
    /// Its total changed, and no few callees explain that.
    Spread,
    /// A new or changed line of it calls more.
    Call,
}

/// Changes in the `direction` come first, and among them those on an edited line.
pub fn find(changes: &[Change], tree: &[TreeNode], direction: f64) -> Vec<Cause> {
    let totals = changes.iter().filter_map(|it| Some((it.function?, it.total.proven())));
    let totals = BTreeMap::from_iter(totals.filter(|&(_, change)| change != 0.0));
    let callees = callees(tree);
    let causes = changes.iter().enumerate().filter_map(|(index, change)| {
        let (own, total) = (change.own.proven(), change.total.proven());
        let callees = change.function.and_then(|row| callees.get(&row));
        let parts = callees.into_iter().flatten().filter_map(|row| Some(totals.get(row)? / total));
        let mut parts = Vec::from_iter(parts.filter(|&part| part > 0.0));
        parts.sort_by(|a, b| b.total_cmp(a));
        let explained = change.own.change() / total + parts.iter().take(FEW_CALLEES).sum::<f64>();
        let (kind, size) = match () {
            _ if total != 0.0 && callees.is_some() && explained < EXPLAINED => {
                (CauseKind::Spread, total)
            }
            _ if own != 0.0 && (own >= total * MOST_OF_IT || edited_line(change).is_none()) => {
                (CauseKind::Own, own)
            }
            _ if edited_line(change).is_some() => (CauseKind::Call, total),
            _ => return None,
        };
        Some(Cause { change: index, kind, size, line: guilty_line(change, kind) })
    });
    let mut causes = Vec::from_iter(causes);
    let largest = causes.iter().map(|cause| cause.size.abs()).fold(0.0, f64::max);
    causes.retain(|cause| cause.size.abs() >= largest * LEAST_OF_LARGEST);
    let rank = |cause: &Cause| {
        let is_edited =
            cause.size >= largest * MOST_OF_IT && edited_line(&changes[cause.change]).is_some();
        (cause.size * direction > 0.0, is_edited, is_edited && cause.kind == CauseKind::Own)
    };
    causes.sort_by(|a, b| rank(b).cmp(&rank(a)).then(b.size.abs().total_cmp(&a.size.abs())));
    causes.truncate(MOST_CAUSES);
    causes
}

/// Calls back into a function that is already on the path are left out, or the members of a
/// recursion would all explain each other away.
fn callees(tree: &[TreeNode]) -> BTreeMap<usize, BTreeSet<usize>> {
    let (mut callees, mut path) = (BTreeMap::<_, BTreeSet<_>>::new(), Vec::new());
    for node in tree {
        path.truncate(node.depth);
        if let Some(&Some(caller)) = path.last()
            && !path.contains(&node.function)
        {
            callees.entry(caller).or_default().extend(node.function);
        }
        path.push(node.function);
    }
    callees
}

/// The line with the largest rise by `measure`, if that is above `least`.
fn largest(change: &Change, least: f64, measure: impl Fn(&DiffLine) -> f64) -> Option<usize> {
    let lines = change.diff.lines.iter().enumerate().filter(|(_, line)| line.numbers[1].is_some());
    let (index, rise) =
        lines.map(|(at, it)| (at, measure(it))).max_by(|a, b| a.1.total_cmp(&b.1))?;
    (rise > least).then_some(index)
}

/// A new or changed line that has most of the rise of a function that was there before.
fn edited_line(change: &Change) -> Option<usize> {
    let rise = change.total.proven();
    if rise <= 0.0 || change.presence != Presence::Both {
        return None;
    }
    largest(
        change,
        rise * MOST_OF_IT,
        |it| if it.edit == Edit::Kept { 0.0 } else { it.total.change() },
    )
}

/// Where the function became more expensive. If its lines cannot be matched, that is its hottest.
pub fn guilty_line(change: &Change, kind: CauseKind) -> Option<usize> {
    edited_line(change).or_else(|| match kind {
        CauseKind::Own if change.own.change() > 0.0 => largest(change, 0.0, |line| line.own),
        CauseKind::Spread if change.total.change() > 0.0 && change.diff.basis.is_matched() => {
            largest(change, change.total.change() * MOST_OF_IT, |line| line.total.change())
        }
        _ => None,
    })
}
