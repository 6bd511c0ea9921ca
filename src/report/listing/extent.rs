//! Which lines of a file a function's listing shows, folds or leaves out.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::source::SourceText;

/// Lines shown on each side of a sampled one.
const CONTEXT: u32 = 3;
/// A shorter stretch is not worth folding.
const SHORTEST_FOLD: u32 = 5;
/// A longer one is not embedded at all.
const LONGEST_FOLD: u32 = 60;
/// How far past its last known line a function's end is sought.
const END_REACH: u32 = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Showing {
    Open,
    Folded,
    LeftOut,
}

/// The first line at or after `last_known` that closes the function defined at `definition`,
/// judging by indentation.
pub fn end_by_indentation(text: &SourceText, definition: u32, last_known: u32) -> Option<u32> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let first = text.line(definition)?;
    if last_known == definition && first.trim_end().ends_with('}') {
        return Some(definition);
    }
    let mut last_of_body = last_known;
    for number in last_known.max(definition + 1)..last_known.saturating_add(END_REACH) {
        let Some(line) = text.line(number) else { return Some(last_of_body) };
        let code = line.trim();
        let continues = code.is_empty()
            || code.starts_with(['{', ')'])
            || code.starts_with("where")
            || line.starts_with('#')
            || code.ends_with(':') && !code.contains(' ');
        if indent(line) <= indent(first) && !continues {
            return Some(if code.starts_with('}') || code == "end" {
                number
            } else {
                last_of_body
            });
        }
        last_of_body = if code.is_empty() { last_of_body } else { number };
    }
    None
}

/// Consecutive stretches around the `anchors`. Context stays inside `body`, where that is known.
pub fn plan(
    anchors: &BTreeSet<u32>,
    body: Option<&RangeInclusive<u32>>,
    file: RangeInclusive<u32>,
) -> Vec<(Showing, RangeInclusive<u32>)> {
    let around = |line: u32| {
        let bounds = body.filter(|body| body.contains(&line)).unwrap_or(&file);
        match file.contains(&line) {
            true => {
                line.saturating_sub(CONTEXT).max(*bounds.start())
                    ..=line.saturating_add(CONTEXT).min(*bounds.end())
            }
            false => line..=line,
        }
    };
    let ends = body
        .into_iter()
        .flat_map(|body| [*body.start()..=*body.start(), *body.end()..=*body.end()]);
    let mut shown: Vec<_> = anchors.iter().map(|&line| around(line)).chain(ends).collect();
    shown.sort_by_key(|lines| *lines.start());
    let mut plan: Vec<(Showing, RangeInclusive<u32>)> = Vec::new();
    for lines in shown {
        if let Some((_, last)) = plan.last_mut() {
            let gap = last.end().saturating_add(1)..=lines.start() - 1;
            let length = lines.start().saturating_sub(*gap.start());
            let is_in = |range: &RangeInclusive<u32>| {
                range.contains(gap.start()) && range.contains(gap.end())
            };
            if length == 0 || (length < SHORTEST_FOLD && is_in(&file)) {
                *last = *last.start()..=*last.end().max(lines.end());
                continue;
            }
            let folds = length <= LONGEST_FOLD && is_in(body.unwrap_or(&file));
            plan.push((if folds { Showing::Folded } else { Showing::LeftOut }, gap));
        }
        plan.push((Showing::Open, lines));
    }
    plan
}
