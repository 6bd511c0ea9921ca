//! V8's tables from code offsets to script offsets, and from those to lines and columns.

use crate::profile::{FunctionId, Position, SourceId};

/// A script whose text the log holds.
pub struct LoggedScript {
    pub source: SourceId,
    /// In UTF-16 code units, as V8 counts.
    line_starts: Vec<u32>,
}

impl LoggedScript {
    pub fn new(source: SourceId, text: &str) -> Self {
        let mut line_starts = vec![0];
        let mut units = text.encode_utf16().zip(1..).peekable();
        while let Some((unit, next)) = units.next() {
            let lone_return = unit == 13 && units.peek().is_none_or(|&(unit, _)| unit != 10);
            if lone_return || matches!(unit, 10 | 0x2028 | 0x2029) {
                line_starts.push(next);
            }
        }
        Self { source, line_starts }
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let column = (offset - self.line_starts[line - 1]).saturating_add(1);
        Position::new(Some(self.source), Some(line as u32), Some(column))
    }
}

/// An offset in the script of the code's own function, or of one inlined into it.
#[derive(Clone, Copy, Default)]
pub struct Site {
    pub script_offset: u32,
    pub inlining: Option<usize>,
}

/// The content of a `code-source-info` line.
#[derive(Default)]
pub struct SourceInfo {
    /// By code offset.
    sites: Vec<(u32, Site)>,
    /// Each inlined function, and the site of its call.
    inlinings: Vec<(Option<FunctionId>, Site)>,
}

impl SourceInfo {
    /// `positions` is like `C11O698C84O754I0` and `inlinings` like `F0O1773I2`; `F` indexes `functions`.
    pub fn parse(positions: &str, inlinings: &str, functions: &[Option<FunctionId>]) -> Self {
        let mut sites: Vec<_> =
            entries(positions, 'C').filter_map(|(offset, site)| Some((offset?, site))).collect();
        sites.sort_by_key(|&(offset, _)| offset);
        let function = |index: Option<u32>| *functions.get(index? as usize)?;
        let inlinings =
            entries(inlinings, 'F').map(|(index, site)| (function(index), site)).collect();
        Self { sites, inlinings }
    }

    pub fn site_at(&self, code_offset: u64) -> Option<Site> {
        let after = self.sites.partition_point(|&(offset, _)| u64::from(offset) <= code_offset);
        self.sites[..after].last().map(|&(_, site)| site)
    }

    /// The functions that are running at a site, outermost first, each with its script offset.
    pub fn expand(&self, owner: FunctionId, mut site: Site) -> Vec<(FunctionId, u32)> {
        let mut frames = Vec::new();
        // Bounded, because a damaged table could be circular.
        for _ in 0..self.inlinings.len() {
            let Some(&(function, call)) = site.inlining.and_then(|id| self.inlinings.get(id))
            else {
                break;
            };
            frames.push((function.unwrap_or(owner), site.script_offset));
            site = call;
        }
        frames.push((owner, site.script_offset));
        frames.reverse();
        frames
    }
}

fn entries(table: &str, tag: char) -> impl Iterator<Item = (Option<u32>, Site)> {
    table.split(tag).skip(1).map(|entry| {
        let (first, rest) = entry.split_once('O').unwrap_or((entry, ""));
        let (offset, inlining) = rest.split_once('I').unwrap_or((rest, ""));
        (
            first.parse().ok(),
            Site { script_offset: offset.parse().unwrap_or(0), inlining: inlining.parse().ok() },
        )
    })
}
