//! Finds the loops in a symbol's instructions.

use std::collections::BTreeMap;

use super::assembly::Places;
use super::{Inputs, ListedInstruction, Target};
use crate::analysis::Detail;
use crate::profile::SymbolId;

/// A loop is marked if it adds this share of its function to the loops inside it.
pub const NOTABLE_LOOP: f64 = 0.05;
/// Each costs a pass over its instructions and the function's stacks.
const MOST_CANDIDATES: usize = 32;

#[derive(Clone)]
pub struct Loop {
    /// The indexes of the instruction that is jumped back to, and of the last that jumps there.
    pub first: usize,
    pub last: usize,
    /// The function's total between them.
    pub weight: f64,
    /// Whether it is marked while nothing is selected.
    pub is_notable: bool,
}

/// The sampled loops that the function's own instructions close, the shortest first.
/// Code that was inlined into a loop is only a part of it.
pub fn find(
    inputs: Inputs,
    detail: &Detail,
    symbol: SymbolId,
    code: &[ListedInstruction],
    places: &Places,
) -> Vec<Loop> {
    let sites = detail.sites.iter().filter(|site| site.symbol == symbol);
    let sampled = Vec::from_iter(sites.map(|site| site.address));
    let is_sampled = |first: usize, last: usize| {
        let next = sampled.partition_point(|&address| address < code[first].address);
        sampled.get(next).is_some_and(|&address| address <= code[last].address)
    };
    let back_jumps = places.indexes().filter_map(|last| match code[last].target {
        Some(Target::Within(first)) if first <= last && is_sampled(first, last) => {
            Some((first, last))
        }
        _ => None,
    });
    let mut back_jumps = Vec::from_iter(back_jumps);
    back_jumps.sort_by_key(|&(first, last)| last - first);
    // Of the jumps to one place, the longest remains.
    let cycles = back_jumps.into_iter().filter(|&(first, last)| is_cycle(code, first, last));
    let extents: BTreeMap<usize, usize> = cycles.take(MOST_CANDIDATES).collect();
    let mut extents = Vec::from_iter(extents);
    extents.sort_by_key(|&(first, last)| last - first);
    let mut loops: Vec<Loop> = Vec::new();
    for (first, last) in extents {
        let addresses = code[first].address..=code[last].address;
        let weight = inputs.analysis.total_within(detail.function, symbol, addresses);
        // A loop that adds little to one that it overlaps would only repeat it.
        let least = detail.cost.total.abs() * NOTABLE_LOOP;
        let inner = loops.iter().filter(|it| it.is_notable && it.first <= last && first <= it.last);
        let is_notable =
            weight.abs() - inner.map(|it| it.weight.abs()).fold(0.0, f64::max) >= least;
        loops.push(Loop { first, last, weight, is_notable });
    }
    loops
}

/// Compilers also jump back from a rare path that they have moved to the end. That path cannot be
/// reached from where it returns to.
fn is_cycle(code: &[ListedInstruction], first: usize, last: usize) -> bool {
    let (mut seen, mut open) = (vec![false; last - first + 1], vec![first]);
    while let Some(index) = open.pop() {
        if !(first..=last).contains(&index) || std::mem::replace(&mut seen[index - first], true) {
            continue;
        }
        if let Some(Target::Within(target)) = code[index].target {
            open.push(target);
        }
        if code[index].falls_through {
            open.push(index + 1);
        }
    }
    seen[last - first]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(rows: &[(&str, Option<usize>)]) -> Vec<ListedInstruction> {
        let instruction = |&(text, target): &(&str, Option<usize>)| ListedInstruction {
            address: Default::default(),
            length: 1,
            text: Default::default(),
            cost: Default::default(),
            target: target.map(Target::Within),
            scopes: Default::default(),
            is_jumped_to: false,
            falls_through: !["ret", "jmp 1"].contains(&text),
        };
        rows.iter().map(instruction).collect()
    }

    #[test]
    fn a_return_from_a_rare_path_is_no_loop() {
        let rows = [
            ("je 4", Some(4)),
            ("inc", None),
            ("jne 1", Some(1)),
            ("ret", None),
            ("jmp 1", Some(1)),
        ];
        assert!(is_cycle(&code(&rows), 1, 2));
        assert!(!is_cycle(&code(&rows), 1, 4));
    }
}
