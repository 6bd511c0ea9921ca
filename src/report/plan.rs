//! How much detail a report can afford, judged from estimates of its size before it is rendered.
//!
//! A single file that would pass `AIM` is compact, which costs a reader with script almost nothing.
//! Under a size limit, it gives up cold pages, then the finest charts and tree nodes, then cold rows of the table.

use super::listing::{FunctionListing, SymbolUse};
use super::model::Report;
use crate::analysis::{CallTree, Chart, Detail, FunctionRow, NodeKind};

/// What any bug tracker takes.
pub const AIM: usize = 1_000_000;
/// What a compact file's trees and its table by self weight show without script.
const COMPACT_NODES: usize = 60;
/// In a compact file, a function with less of the profile lists only the instructions near its samples.
const COLD_SHARE: f64 = 0.02;
/// In a compact file, the pages after these are brief. Most of a long report's bytes would go to their cold code.
pub const FULL_PAGES: usize = 100;
/// These pages stay plain even if they take all the room.
pub const HOTTEST_PAGES: usize = 2;
/// These pages are not cold: rows go before they do.
const HOT_PAGES: usize = 20;
/// Nor are these, where it only takes lean charts, trees and assembly to keep them.
const WARM_PAGES: usize = 500;
const FEWEST_ROWS: usize = 20;
/// Compressed and in base64, a page takes about this part of its size.
const PACKED_PART: usize = 5;
/// A line of source or an instruction takes about so many bytes.
const ROW_SIZE: usize = 200;
/// The most instructions that are listed whether or not they have samples.
const MOST_OF_SYMBOL: usize = 5000;
const MOST_OF_COLD_SYMBOL: usize = 150;
const MOST_OF_LINE: usize = 60;
const MOST_BRIEF: usize = 12;
/// No limit trims a page below this.
const FEWEST_PAGE_ROWS: usize = 400;

/// How many lines and instructions a page can list in a quarter of the file.
pub fn rows_per_page(limit: usize) -> usize {
    (limit / 4 / ROW_SIZE).max(FEWEST_PAGE_ROWS)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Plan {
    /// How many of the report's details can have a page. Of those, a single file keeps as many as fit.
    pub pages: usize,
    /// Whether cold pages are compressed, and the script draws all but the top of the trees.
    pub is_compact: bool,
    /// Whether charts have their two finest levels, and other luxuries stay.
    pub is_roomy: bool,
    /// Whether long symbols are listed whole, and not only around their samples.
    pub whole_assembly: bool,
    /// The most functions in each whole-profile tree.
    pub tree_nodes: usize,
    /// Whether selections in the page are estimated from a part of the samples.
    pub thins_samples: bool,
    /// The most rows in the function table, and in the one by self weight.
    pub rows: usize,
    pub rows_by_self: usize,
}

impl Plan {
    pub const SMALLEST: Self = Self {
        pages: 0,
        is_compact: false,
        is_roomy: false,
        whole_assembly: false,
        tree_nodes: 20,
        thins_samples: false,
        rows: FEWEST_ROWS,
        rows_by_self: FEWEST_ROWS,
    };

    pub fn everything(report: &Report) -> Self {
        Self {
            pages: report.details.all.len(),
            is_compact: false,
            is_roomy: true,
            whole_assembly: true,
            tree_nodes: usize::MAX,
            thins_samples: false,
            rows: usize::MAX,
            rows_by_self: usize::MAX,
        }
    }

    /// The room is what the packed samples leave.
    pub fn within(report: &Report, room: usize) -> Self {
        let whole = Self::everything(report);
        let pages = report.details.all.iter().zip(&report.listings.functions);
        let sizes = pages.map(|(detail, listing)| whole.page_size(report, detail, listing));
        let is_small = whole.views_size(report) + sizes.sum::<usize>() <= AIM;
        let full = match report.settings.compresses_pages && !is_small {
            true => Self {
                is_compact: true,
                tree_nodes: COMPACT_NODES,
                rows_by_self: COMPACT_NODES,
                ..whole
            },
            false => whole,
        };
        let lean = Self {
            is_roomy: false,
            whole_assembly: false,
            tree_nodes: (room / 20_000).clamp(Self::SMALLEST.tree_nodes, full.tree_nodes.min(500)),
            rows_by_self: (room / 10_000).clamp(FEWEST_ROWS, full.rows_by_self.min(1000)),
            ..full
        };
        let room_for_pages = |plan: &Self| room.checked_sub(plan.views_size(report));
        // The estimates are rough, so links lead to twice as many pages as they promise.
        let fitted = |plan: Self, room| Self { pages: plan.pages_within(report, room * 2), ..plan };
        for (plan, least) in [(full, WARM_PAGES), (lean, HOT_PAGES)] {
            // A part of the room goes to keeping the hottest pages plain.
            if let Some(room) = room_for_pages(&plan)
                && plan.pages_within(report, room / 3 * 2) >= plan.pages.min(least)
            {
                return fitted(plan, room);
            }
        }
        let fewest = Self { rows: FEWEST_ROWS, ..lean };
        let Some(room) = room_for_pages(&fewest) else { return Self::SMALLEST };
        let sizes = report.analysis.functions.iter().map(|row| row_size(report, row));
        let pages = report.details.all.iter().zip(&report.listings.functions).take(HOTTEST_PAGES);
        let hottest: usize =
            pages.map(|(detail, listing)| fewest.page_size(report, detail, listing)).sum();
        // With a margin, since those pages matter more than any cold row.
        let for_rows = room.saturating_sub(hottest * 2) / 4;
        fitted(
            Self { rows: FEWEST_ROWS + count_within(sizes, for_rows), ..fewest },
            room - for_rows,
        )
    }

    /// Whether the trees and the table by self weight are smaller than a compact file has them anyway.
    pub fn cuts_views(&self) -> bool {
        !self.is_compact || self.tree_nodes.min(self.rows_by_self) < COMPACT_NODES
    }

    /// Of a symbol with more of a function's instructions, only the sampled ones and their neighbours are listed.
    pub fn most_of_symbol(&self, report: &Report, detail: &Detail, is_own: bool) -> usize {
        let is_cold =
            self.is_compact && report.analysis.share(detail.cost.total).abs() < COLD_SHARE;
        if self.is_brief(report, detail) {
            MOST_BRIEF
        } else if is_own && self.whole_assembly && !is_cold {
            MOST_OF_SYMBOL
        } else {
            MOST_OF_COLD_SYMBOL
        }
    }

    /// Likewise for the instructions under a line of source.
    pub fn most_of_line(&self, report: &Report, detail: &Detail) -> usize {
        if self.is_brief(report, detail) { MOST_BRIEF } else { MOST_OF_LINE }
    }

    /// A brief page lists instructions only around its samples, and does not colour its folded lines.
    pub fn is_brief(&self, report: &Report, detail: &Detail) -> bool {
        self.is_compact && report.details.place(detail.function) >= Some(FULL_PAGES)
    }

    /// A frame of a flame graph takes half the room of a node of a tree.
    pub fn flame_nodes(&self) -> usize {
        self.tree_nodes.saturating_mul(2)
    }

    fn views_size(&self, report: &Report) -> usize {
        let (functions, trees) = (&report.analysis.functions, &report.trees);
        let by_self = functions.iter().filter(|row| row.cost.own != 0.0).take(self.rows_by_self);
        let rows = functions.iter().take(self.rows).chain(by_self).map(|row| row_size(report, row));
        let changes = if report.comparison.is_some() { 2 } else { 1 };
        let lanes = if report.lanes.is_some() { 8_000 } else { 0 };
        10_000 * changes
            + lanes
            + 400 * report.analysis.markers.len().min(30)
            + rows.sum::<usize>()
            + report.timeline.as_ref().map_or(0, |chart| self.chart_size(chart))
            + tree_size(report, &trees.top_down, self.tree_nodes)
            + tree_size(report, &trees.bottom_up, self.tree_nodes)
            + tree_size(report, &trees.flame, self.flame_nodes()) * changes
    }

    fn pages_within(&self, report: &Report, room: usize) -> usize {
        let pages = report.details.all.iter().zip(&report.listings.functions);
        let part = if report.settings.compresses_pages { PACKED_PART } else { 1 };
        count_within(pages.map(|(detail, it)| self.page_size(report, detail, it) / part), room)
    }

    fn page_size(&self, report: &Report, detail: &Detail, listing: &FunctionListing) -> usize {
        let most = |used: &SymbolUse| self.most_of_symbol(report, detail, used.is_own);
        let symbols = listing.symbols.iter().map(|it| it.places.len().min(most(it)));
        let lines = listing.files.iter().map(|file| file.lines().count());
        let paths = detail.paths.iter().map(|path| path.lines.len() + path.instructions.len() + 4);
        let charts = detail.charts.iter().map(|(_, chart)| self.chart_size(chart));
        2500 + ROW_SIZE * (symbols.sum::<usize>() + lines.sum::<usize>() + paths.sum::<usize>())
            + charts.sum::<usize>()
            + tree_size(report, &detail.caller_tree, usize::MAX)
            + tree_size(report, &detail.callee_tree, usize::MAX)
    }

    fn chart_size(&self, chart: &Chart) -> usize {
        let levels = chart.levels.iter().take(if self.is_roomy { usize::MAX } else { 2 });
        let strip = chart.strip.as_ref().map_or(0, |strip| 1200 + 4 * strip.marks);
        let strip = if self.is_roomy { strip } else { 0 };
        strip + levels.map(|level| 1200 + 8 * level.bars.len()).sum::<usize>()
    }
}

fn row_size(report: &Report, row: &FunctionRow) -> usize {
    let profile = report.profile;
    let path = profile.functions[row.id].definition.source.map_or("", |it| profile.source_path(it));
    // The script has the name too, compressed.
    160 + profile.function_name(row.id).len().min(700) * 9 / 8 + path.len().min(600)
}

fn tree_size(report: &Report, tree: &CallTree, most: usize) -> usize {
    let sizes = tree.iter().take(most.saturating_mul(3) / 2).map(|node| match node.kind {
        NodeKind::Function(id) => 150 + report.profile.function_name(id).len().min(700),
        _ => 130,
    });
    sizes.sum()
}

/// How many of the first sizes add up to no more than the room.
fn count_within(sizes: impl Iterator<Item = usize>, room: usize) -> usize {
    let left = sizes.scan(room, |room, size| room.checked_sub(size).inspect(|left| *room = *left));
    left.count()
}
