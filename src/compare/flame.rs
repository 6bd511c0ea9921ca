//! The change along each path of the flame graph.

use rustc_hash::FxHashMap;

use super::cost::BothCosts;
use super::matching;
use super::noise::{Noise, Shift};
use crate::summary::Summary;

/// Where a path of the current tree leads in the baseline's.
#[derive(Clone, Copy)]
enum Counterpart {
    /// The index of its node. `None` is the empty path, above the roots.
    Found(Option<usize>),
    /// It has no node. It may be folded among small siblings, and then costs at most this much.
    Missing(f64),
}

/// Follows each path of the current tree in the baseline's. The paths are tested as one family.
pub fn of_paths(
    [baseline, current]: [&Summary; 2],
    pairs: &[Option<usize>],
    costs: &BothCosts,
    noise: &Noise,
) -> Option<Vec<Option<Shift>>> {
    let (tree, earlier) = (current.tree.as_ref()?, baseline.tree.as_ref()?);
    let (mut children, mut path) = (FxHashMap::default(), Vec::new());
    for (index, node) in earlier.iter().enumerate() {
        path.truncate(node.depth);
        children.insert((path.last().copied(), node.function), index);
        path.push(index);
    }
    let pairs = matching::pair_addresses_too(&current.functions, &baseline.functions, pairs);
    let sample_weight = |side: &Summary, row: Option<usize>| {
        row.and_then(|row| side.functions[row].sample_weight).unwrap_or_default().total
    };
    let (mut path, mut family, mut known) =
        (vec![Counterpart::Found(None)], Vec::new(), Vec::new());
    for (index, node) in tree.iter().enumerate() {
        path.truncate(node.depth + 1);
        let function = node.function.and_then(|row| pairs[row]);
        let is_unnamed = |row: usize| matching::unnamed_library(&current.functions[row]).is_some();
        let counterpart = match path[node.depth] {
            // Below an address that cannot be matched, nothing is known.
            _ if function.is_none() && node.function.is_none_or(is_unnamed) => {
                Counterpart::Missing(f64::INFINITY)
            }
            // A function that the baseline lacks altogether cannot be folded away there.
            _ if function.is_none() => Counterpart::Missing(0.0),
            Counterpart::Found(parent) => match children.get(&(parent, function)) {
                Some(&found) => Counterpart::Found(Some(found)),
                None => Counterpart::Missing(
                    children
                        .get(&(parent, None))
                        .map_or(0.0, |&at| costs.0[0].mean(&earlier[at].runs)),
                ),
            },
            missing => missing,
        };
        path.push(counterpart);
        let before = match counterpart {
            Counterpart::Found(Some(found)) => &earlier[found].runs[..],
            // The baseline counts as 0 if it can have had only a tenth of the current cost.
            Counterpart::Missing(most) if most < costs.0[1].mean(&node.runs) / 10.0 => &[],
            _ => continue,
        };
        let per_sample =
            sample_weight(baseline, function).max(sample_weight(current, node.function));
        family.push(costs.series([before, &node.runs], per_sample));
        known.push(index);
    }
    let mut shifts = vec![None; tree.len()];
    known.into_iter().zip(noise.judge(&family)).for_each(|(at, shift)| shifts[at] = Some(shift));
    Some(shifts)
}
