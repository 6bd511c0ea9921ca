//! Finds the builtins that V8 has copied next to its JIT code, to reach them with short calls.
//!
//! It logs them only at their first address. The copy fills the last pages of the code range.

use std::ops::Range;

const PAGE: u64 = 256 << 10;
/// The log gives the start of the code range, but not which of these sizes it has.
const RANGE_SIZES: [u64; 3] = [128 << 20, 256 << 20, 512 << 20];

#[derive(Default)]
pub struct Builtins {
    pub code_range: Option<u64>,
    logged: Option<Range<u64>>,
}

impl Builtins {
    pub fn add(&mut self, start: u64, size: u64) {
        let logged = self.logged.get_or_insert(start..start);
        *logged = logged.start.min(start)..logged.end.max(start.saturating_add(size));
    }

    /// The logged address of one that lies in the copy.
    pub fn original(&self, address: u64) -> Option<u64> {
        let (logged, within) = (self.logged.as_ref()?, address.checked_sub(self.code_range?)?);
        let size = (logged.end - logged.start).checked_next_multiple_of(PAGE)?;
        let starts = RANGE_SIZES.iter().filter_map(|range| range.checked_sub(size));
        let offset = starts.filter_map(|start| within.checked_sub(start)).find(|&it| it < size)?;
        logged.start.checked_add(offset)
    }
}
