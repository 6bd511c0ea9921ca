//! A browser lays out a whole table again when one cell changes, which takes too long for thousands
//! of rows. So a long listing has columns of set widths, and blocks that are laid out one by one.

use crate::render::context::Context;
use crate::report::Report;

const LONGEST_WHOLE: usize = 100;
const BLOCK_ROWS: usize = 32;
/// The stylesheet has a class for each length of figures up to this.
pub const MOST_DIGITS: usize = 16;

/// The rows of one `tbody`.
pub struct Block<Row> {
    /// What stands in for rows that are folded or left out.
    pub gap: Option<String>,
    pub rows: Vec<Row>,
}

/// A listing's blocks, and the classes that its table needs for them.
pub fn split<Row>(context: Context, blocks: Vec<Block<Row>>) -> (Vec<Block<Row>>, String) {
    let shown = blocks.iter().map(|block| if block.gap.is_some() { 1 } else { block.rows.len() });
    if shown.sum::<usize>() <= LONGEST_WHOLE {
        return (blocks, String::new());
    }
    let mut short = Vec::new();
    for block in blocks {
        if block.gap.is_some() {
            short.push(block);
            continue;
        }
        let mut rows = block.rows.into_iter();
        while rows.len() > 0 {
            short.push(Block { gap: None, rows: rows.by_ref().take(BLOCK_ROWS).collect() });
        }
    }
    (short, format!(" long d{}", digits(context.report).min(MOST_DIGITS)))
}

/// The length of the longest figure under any selection, in any metric.
fn digits(report: &Report) -> usize {
    let metrics = report.metrics.iter().zip(&report.side_by_side.units);
    let scales = metrics.map(|(it, units)| (it.scale, units));
    let scales = scales.chain([(report.analysis.scale, &report.units)]);
    scales.map(|(scale, units)| units.figure(scale).len()).max().unwrap_or(0)
}
