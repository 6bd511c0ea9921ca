//! The change along each path of the flame graph.

use rustc_hash::FxHashMap;

use super::change::Shift;
use super::matching;
use super::noise::Runs;
use crate::summary::Summary;

/// Where a path of the current tree leads in the baseline's.
#[derive(Clone, Copy)]
struct Counterpart {
    /// None for the empty path.
    node: Option<usize>,
    is_found: bool,
    /// The most that the path could weigh there, if it is not found.
    hidden: f64,
}

impl Runs {
    /// Follows each path of the current tree in the baseline's.
    pub fn flame(
        &self,
        current: &Summary,
        baseline: &Summary,
        pairs: &[Option<usize>],
    ) -> Option<Vec<Option<Shift>>> {
        let (tree, earlier) = (current.tree.as_ref()?, baseline.tree.as_ref()?);
        let (mut children, mut path) = (FxHashMap::default(), Vec::new());
        for (index, node) in earlier.iter().enumerate() {
            path.truncate(node.depth);
            children.insert((path.last().copied(), node.function), index);
            path.push(index);
        }
        let by_name: FxHashMap<&str, usize> = baseline
            .functions
            .iter()
            .enumerate()
            .map(|(index, function)| (&*function.name, index))
            .collect();
        let mut path = vec![Counterpart { node: None, is_found: true, hidden: 0.0 }];
        let shifts = tree.iter().map(|node| {
            path.truncate(node.depth + 1);
            let Counterpart { node: parent, is_found, hidden } = path[node.depth];
            let parent = is_found.then_some(parent);
            let is_unnamed =
                |row: usize| matching::unnamed_library(&current.functions[row]).is_some();
            let function = node.function.and_then(|row| {
                if is_unnamed(row) {
                    by_name.get(&*current.functions[row].name).copied()
                } else {
                    pairs[row]
                }
            });
            let found = parent
                .zip(function)
                .and_then(|(parent, function)| children.get(&(parent, Some(function))))
                .copied();
            let folded = parent.map_or(hidden, |parent| {
                children.get(&(parent, None)).map_or(0.0, |&index| earlier[index].total)
            });
            // Below an address that cannot be matched, nothing is known.
            let hidden = if function.is_none() && node.function.is_some_and(is_unnamed) {
                f64::INFINITY
            } else {
                folded
            };
            path.push(Counterpart { node: found, is_found: found.is_some(), hidden });
            let sample_weight = |run: &Summary, index: Option<usize>| {
                index.map_or(0.0, |index| {
                    run.functions[index].sample_weight.unwrap_or_default().total
                })
            };
            let sample_weight =
                sample_weight(baseline, function).max(sample_weight(current, node.function));
            let shift = self.shift(
                found.map_or(0.0, |index| earlier[index].total),
                node.total,
                sample_weight,
            );
            let is_certain = found.is_some()
                || (hidden.is_finite() && hidden / self.scales.0 < shift.share_after / 10.0);
            (node.function.is_some() && is_certain).then_some(shift)
        });
        Some(shifts.collect())
    }
}
