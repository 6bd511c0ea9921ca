//! How much of the analysis a report shows. `budget` cuts a plan down until the file fits.

use super::Report;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Plan {
    /// How many of the analysis's details get a page.
    pub pages: usize,
    /// How many of those are plain HTML. The others are compressed, and need script.
    pub plain_pages: usize,
    /// Whether charts have their two finest levels.
    pub fine_charts: bool,
    /// Whether long symbols are listed whole, and not only around their samples.
    pub whole_assembly: bool,
    /// The most functions in each whole-profile tree.
    pub tree_nodes: usize,
    pub live: bool,
    /// The most rows in the function table, and in the one by self weight.
    pub rows: usize,
    pub rows_by_self: usize,
}

impl Plan {
    /// A frame of a flame graph takes half the room of a node of a tree.
    pub fn flame_nodes(&self) -> usize {
        self.tree_nodes.saturating_mul(2)
    }

    pub fn everything(report: Report) -> Self {
        let pages = report.analysis.details.len();
        Self {
            pages,
            plain_pages: pages,
            fine_charts: true,
            whole_assembly: true,
            tree_nodes: usize::MAX,
            live: true,
            rows: usize::MAX,
            rows_by_self: usize::MAX,
        }
    }
}
