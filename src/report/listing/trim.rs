//! Cuts a huge page down to its hottest lines and instructions, so that it leaves room for the others.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::{Assembly, Block, FileListing, FunctionListing, Line};
use crate::analysis::{Cost, Detail};
use crate::profile::Position;

/// Lines that stay on each side of a hot one.
const CONTEXT: usize = 2;
/// A sampled instruction is listed with up to eight neighbours, under its line and in its symbol.
const ROWS_PER_INSTRUCTION: usize = 18;

impl FunctionListing {
    /// With about so many rows, half of them for source. The `linked` lines stay, however cold.
    pub fn trimmed(
        &self,
        detail: &Detail,
        assembly: &Assembly,
        rows: usize,
        linked: &[Position],
    ) -> Cow<'_, Self> {
        let mut listing = Cow::Borrowed(self);
        if self.files.iter().flat_map(FileListing::lines).count() > rows / 2 {
            listing.to_mut().trim_source(detail, rows / 2, linked);
        }
        let sampled = self.symbols.iter().enumerate().flat_map(|(symbol, used)| {
            let instructions = &assembly.symbols[&used.symbol];
            let costs = used.places.indexes().map(|index| (index, instructions[index].cost));
            let sampled = costs.filter(|(_, cost)| *cost != Cost::default());
            sampled.map(move |(index, cost)| (cost.total.abs(), (symbol, index)))
        });
        let sampled = Vec::from_iter(sampled);
        if sampled.len() > rows / 4 {
            let kept = hottest(sampled, rows / 2 / ROWS_PER_INSTRUCTION);
            let listing = listing.to_mut();
            for (symbol, used) in listing.symbols.iter_mut().enumerate() {
                let own = kept.range((symbol, 0)..(symbol + 1, 0));
                used.hottest = Some(own.map(|&(_, index)| index).collect());
            }
            listing.is_trimmed = true;
        }
        listing
    }

    fn trim_source(&mut self, detail: &Detail, most: usize, linked: &[Position]) {
        let lines = Vec::from_iter(self.files.iter().flat_map(FileListing::lines));
        let heat = |line: &Line| detail.lines.get(&line.position).map_or(0.0, |it| it.heat());
        let sampled = lines.iter().zip(0..).filter(|(line, _)| line.is_sampled);
        let sampled = sampled.map(|(line, place): (_, usize)| (heat(line), place));
        let mut hot = hottest(sampled.collect(), most / (2 * CONTEXT + 1));
        hot.extend((0..lines.len()).filter(|&place| linked.contains(&lines[place].position)));
        // The first line says which function this is.
        let mut stays = (0..lines.len()).map(|place| {
            place == 0
                || hot.range(place.saturating_sub(CONTEXT)..=place + CONTEXT).next().is_some()
        });
        for file in &mut self.files {
            for block in std::mem::take(&mut file.blocks) {
                match block {
                    Block::LeftOut(count) => file.leave_out(count),
                    Block::Open(lines) | Block::Folded(lines) => {
                        for (line, stays) in lines.into_iter().zip(&mut stays) {
                            if stays {
                                file.show(line);
                            } else {
                                self.is_trimmed = true;
                                file.leave_out(1);
                            }
                        }
                    }
                }
            }
        }
    }
}

impl FileListing {
    fn show(&mut self, line: Line) {
        match self.blocks.last_mut() {
            Some(Block::Open(lines)) => lines.push(line),
            _ => self.blocks.push(Block::Open(vec![line])),
        }
    }

    fn leave_out(&mut self, count: u32) {
        match self.blocks.last_mut() {
            Some(Block::LeftOut(earlier)) => *earlier += count,
            _ => self.blocks.push(Block::LeftOut(count)),
        }
    }
}

/// Of equal weights, the first stay.
fn hottest<T: Ord>(mut weighed: Vec<(f64, T)>, most: usize) -> BTreeSet<T> {
    weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
    weighed.into_iter().take(most).map(|(_, key)| key).collect()
}
