//! The part of a line that is shown, with its hot expressions marked.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::analysis::Cost;
use crate::source::{SourceLine, script};

/// A longer line is minified or generated, and is shown as windows around its hot columns.
const LONGEST_LINE: usize = 400;
const BEFORE: usize = 60;
const AFTER: usize = 120;
const MOST_WINDOWS: usize = 12;

#[derive(Clone)]
pub struct Excerpt {
    pub text: String,
    /// The column at which it starts, if that is not the line's first.
    pub cut_at: Option<u32>,
    pub is_cut_at_end: bool,
    /// In order, and never overlapping.
    pub marks: Vec<Mark>,
}

#[derive(Clone)]
pub struct Mark {
    /// Within the excerpt's text.
    pub bytes: Range<usize>,
    pub column: u32,
    pub cost: Cost,
}

impl Excerpt {
    /// A line for a list of lines: without its indentation, and at most one window.
    pub(super) fn around(source: SourceLine, column: Option<u32>) -> Self {
        let line = source.text;
        let at = column.and_then(|column| source.offset(column)).unwrap_or(0);
        let mut excerpt = Self::cut(
            source,
            if line.len() > BEFORE + AFTER { window(line, at) } else { 0..line.len() },
            &[],
        );
        excerpt.text = excerpt.text.trim().to_owned();
        excerpt
    }

    /// `start` is the column at which the function starts, if it does so on this line.
    pub(super) fn of_line(
        source: SourceLine,
        columns: &BTreeMap<u32, Cost>,
        start: Option<u32>,
    ) -> Vec<Self> {
        let (line, marks) = (source.text, marks(source, columns));
        if line.len() <= LONGEST_LINE {
            return vec![Self::cut(source, 0..line.len(), &marks)];
        }
        let mut hottest: Vec<&Mark> = marks.iter().collect();
        hottest.sort_by(|a, b| b.cost.total.abs().total_cmp(&a.cost.total.abs()));
        let start = start.and_then(|column| source.offset(column));
        let mut centres: Vec<usize> =
            hottest.iter().take(MOST_WINDOWS).map(|mark| mark.bytes.start).chain(start).collect();
        centres.sort_unstable();
        if centres.is_empty() {
            centres.push(0);
        }
        let mut windows: Vec<Range<usize>> = Vec::new();
        for next in centres.into_iter().map(|at| window(line, at)) {
            match windows.last_mut() {
                Some(last) if next.start <= last.end + BEFORE => last.end = next.end,
                _ => windows.push(next),
            }
        }
        windows.into_iter().map(|window| Self::cut(source, window, &marks)).collect()
    }

    fn cut(source: SourceLine, window: Range<usize>, marks: &[Mark]) -> Self {
        let line = source.text;
        let inside = marks.iter().filter(|mark| window.contains(&mark.bytes.start));
        let shifted = |bytes: &Range<usize>| {
            bytes.start - window.start..bytes.end.min(window.end) - window.start
        };
        Self {
            text: line[window.clone()].to_owned(),
            cut_at: (window.start > 0).then(|| source.column(window.start)),
            is_cut_at_end: window.end < line.len(),
            marks: inside.map(|mark| Mark { bytes: shifted(&mark.bytes), ..*mark }).collect(),
        }
    }
}

/// Starts at a statement where one is near, since highlighting starts afresh in each window.
fn window(line: &str, at: usize) -> Range<usize> {
    let earliest = line.floor_char_boundary(at.saturating_sub(BEFORE));
    let boundary = if earliest > 0 { line[earliest..at].find([';', '{', '}']) } else { None };
    boundary.map_or(earliest, |found| earliest + found + 1)..line.floor_char_boundary(at + AFTER)
}

/// Each expression ends where the next marked one starts, so that `a[i] + b.x` shows which half costs.
fn marks(source: SourceLine, columns: &BTreeMap<u32, Cost>) -> Vec<Mark> {
    let line = source.text;
    let starts = columns.iter().filter_map(|(&column, &cost)| {
        let rest = &line[source.offset(column)?..];
        Some((line.len() - rest.trim_start().len(), column, cost))
            .filter(|&(at, ..)| at < line.len())
    });
    let starts: Vec<_> = starts.collect();
    let marks = starts.iter().enumerate().map(|(index, &(at, column, cost))| {
        let limit = starts.get(index + 1).map_or(line.len(), |next| next.0);
        let whole = &line[at..limit.min(at + script::expression_length(&line[at..]))];
        Mark { bytes: at..at + whole.trim_end().len(), column, cost }
    });
    marks.filter(|mark| !mark.bytes.is_empty()).collect()
}
