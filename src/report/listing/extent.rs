//! Which lines of a file a function's listing shows, folds or leaves out.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::source::fit::Extent;

/// Lines shown on each side of a sampled one.
const CONTEXT: u32 = 3;
/// A shorter stretch is not worth folding.
const SHORTEST_FOLD: u32 = 5;
/// A longer one is not embedded at all.
const LONGEST_FOLD: u32 = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Showing {
    Open,
    Folded,
    LeftOut,
}

type Plan = Vec<(Showing, RangeInclusive<u32>)>;

/// Consecutive stretches around the `anchors`. No other line outside the function is among them.
pub fn plan(anchors: &BTreeSet<u32>, extent: &Extent) -> Plan {
    let around = |&line: &u32| {
        let body = extent.body_at(line).cloned().unwrap_or(line..=line);
        let (first, last) = body.into_inner();
        let context =
            line.saturating_sub(CONTEXT).max(first)..=line.saturating_add(CONTEXT).min(last);
        [first..=first, context, last..=last]
    };
    let mut shown = Vec::from_iter(anchors.iter().flat_map(around));
    shown.sort_by_key(|lines| *lines.start());
    let mut plan = Plan::new();
    for lines in shown {
        if let Some((_, last)) = plan.last_mut() {
            let gap = last.end().saturating_add(1)..=lines.start() - 1;
            let length = lines.start().saturating_sub(*gap.start());
            let is_own = extent.body_at(*gap.start()).is_some_and(|it| it.contains(gap.end()));
            if length == 0 || (length < SHORTEST_FOLD && is_own) {
                *last = *last.start()..=*last.end().max(lines.end());
                continue;
            }
            let folds = length <= LONGEST_FOLD && is_own;
            plan.push((if folds { Showing::Folded } else { Showing::LeftOut }, gap));
        }
        plan.push((Showing::Open, lines));
    }
    without_holes(plan, &extent.holes)
}

fn without_holes(plan: Plan, holes: &[RangeInclusive<u32>]) -> Plan {
    let mut parts = Plan::new();
    let mut add = |showing, lines: RangeInclusive<u32>| match parts.last_mut() {
        _ if lines.is_empty() => {}
        Some((last, earlier)) if *last == showing => *earlier = *earlier.start()..=*lines.end(),
        _ => parts.push((showing, lines)),
    };
    for (showing, lines) in plan {
        let (mut next, last) = lines.into_inner();
        let first = holes.partition_point(|it| *it.end() < next);
        for hole in holes[first..].iter().take_while(|it| *it.start() <= last) {
            add(showing, next..=hole.start() - 1);
            add(Showing::LeftOut, next.max(*hole.start())..=last.min(*hole.end()));
            next = hole.end() + 1;
        }
        add(showing, next..=last);
    }
    parts
}
