//! From version 71, a column of `flags` says which cells of a row exist, and the others hold 0.
//! They become null here, as in earlier versions, so that the rest of the reader knows one form.

use super::processed_shapes::Tables;
use crate::read::column::Column;
use crate::read::fault::{Result, bail};
use crate::read::json::{Cells, Numbers};

/// The first version that has flags.
const FIRST_VERSION: u32 = 71;
/// Of a frame.
pub const IS_INLINED: u32 = 1;
/// Of a function.
pub const IS_JS: u32 = 1;

pub fn has<'a>(flags: impl Into<Cells<'a>>, row: usize, flag: u32) -> bool {
    flags.into().get(row).is_some_and(|flags| flags.0 as u32 & flag != 0)
}

pub fn blank_absent_cells(tables: &mut Tables, version: u32) -> Result<()> {
    let (frames, funcs) = (&mut tables.frame_table, &mut tables.func_table);
    if version < FIRST_VERSION {
        return Ok(());
    }
    if let Some(flags) = &frames.flags {
        let flags = Column::new("frameTable.flags", flags).whole(frames.func.len())?;
        blank(flags, 2, "address", &mut frames.address)?;
        blank(flags, 2, "lib", frames.lib.get_or_insert_default())?;
        blank(flags, 4, "category", &mut frames.category)?;
        blank(flags, 4, "subcategory", &mut frames.subcategory)?;
        blank(flags, 8, "nativeSymbol", &mut frames.native_symbol)?;
        blank(flags, 16, "line", &mut frames.line)?;
        blank(flags, 32, "column", &mut frames.column)?;
        blank(flags, 64, "originalLocation", &mut frames.original_location)?;
    } else {
        // Other programs write the earlier form, with its nulls, under a later number.
        let is_earlier_form =
            !frames.inline_depth.is_empty() || frames.line.iter().any(|line| line.get().is_none());
        if !frames.func.is_empty() && !is_earlier_form {
            bail!("its frameTable has no `flags`");
        }
    }
    if let Some(flags) = &funcs.flags {
        let flags = Column::new("funcTable.flags", flags).whole(funcs.name.len())?;
        blank(flags, 4, "resource", &mut funcs.resource)?;
        blank(flags, 8, "source", &mut funcs.source)?;
        blank(flags, 16, "lineNumber", &mut funcs.line_number)?;
        blank(flags, 32, "columnNumber", &mut funcs.column_number)?;
        blank(flags, 64, "originalLocation", &mut funcs.original_location)?;
    } else if !funcs.name.is_empty() && funcs.is_js.is_empty() {
        bail!("its funcTable has neither `flags` nor `isJS`");
    }
    // From version 74, this pair stands for a symbol without an address.
    let symbols = &mut tables.native_symbols;
    for (row, size) in symbols.function_size.iter().enumerate() {
        if size.0 == -1.0 && symbols.address.get(row).is_some_and(|address| address.0 == 0.0) {
            symbols.address.blank(row);
        }
    }
    Ok(())
}

fn blank(flags: Column, flag: u32, name: &str, cells: &mut Numbers) -> Result<()> {
    for row in 0..flags.cells.len() {
        if !has(flags.cells, row, flag) {
            cells.blank(row);
        } else if row >= cells.len() {
            bail!("{} promises a `{name}` that the table lacks", flags.quote(row));
        }
    }
    Ok(())
}
