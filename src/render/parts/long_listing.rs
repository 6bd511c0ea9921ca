//! A browser lays out a whole table again when one cell changes, which takes too long for thousands
//! of rows. So a long listing has columns of set widths, and blocks that are laid out one by one.

const LONGEST_WHOLE: usize = 100;
const BLOCK_ROWS: usize = 32;

/// The rows of one `tbody`.
pub struct Block<Row> {
    /// What stands in for rows that are folded or left out.
    pub gap: Option<String>,
    pub rows: Vec<Row>,
}

/// A listing's blocks, and the class that its table needs for them.
pub fn split<Row>(blocks: Vec<Block<Row>>) -> (Vec<Block<Row>>, &'static str) {
    let shown = blocks.iter().map(|block| if block.gap.is_some() { 1 } else { block.rows.len() });
    if shown.sum::<usize>() <= LONGEST_WHOLE {
        return (blocks, "");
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
    (short, " long")
}
