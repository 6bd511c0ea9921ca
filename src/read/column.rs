//! Checked access to the numeric columns of a profile's tables.

use super::fault::{Fault, Result, bail};
use super::json::{Cells, Number};
use super::limits;
use crate::profile::Time;

/// A column, with the name by which faults refer to it.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub name: &'static str,
    pub cells: Cells<'a>,
}

impl<'a> Column<'a> {
    #[inline(always)]
    pub fn new(name: &'static str, cells: impl Into<Cells<'a>>) -> Self {
        Self { name, cells: cells.into() }
    }

    /// Refuses a column that does not reach the end of its table.
    pub fn whole(self, rows: usize) -> Result<Self> {
        let Some(cells) = self.cells.first(rows) else {
            bail!("{} is cut short: it has {} of {rows} rows", self.name, self.cells.len());
        };
        Ok(Self { cells, ..self })
    }

    /// An optional column that is too short means null.
    #[inline(always)]
    pub fn cell(self, row: usize) -> Number {
        self.cells.get(row).unwrap_or_default()
    }

    pub fn flag(self, row: usize) -> bool {
        self.cell(row).0 == 1.0
    }

    /// A reference into a table of `rows` rows. Null and −1 both mean none.
    #[inline(always)]
    pub fn optional_index(self, row: usize, rows: usize) -> Result<Option<usize>> {
        if let Cells::Integers(cells) = self.cells
            && let Some(index) = cells.get(row).and_then(|&cell| usize::try_from(cell).ok())
            && index < rows
        {
            return Ok(Some(index));
        }
        let value = self.cell(row).0;
        let index = value as u32;
        if f64::from(index) == value && (index as usize) < rows {
            return Ok(Some(index as usize));
        }
        if value.is_nan() || value == -1.0 {
            return Ok(None);
        }
        Err(self.bad_index(row, rows))
    }

    #[inline(always)]
    pub fn index(self, row: usize, rows: usize) -> Result<usize> {
        self.optional_index(row, rows)?.ok_or_else(|| self.bad_index(row, rows))
    }

    /// Apart from the checks, which run for every row of every table.
    #[cold]
    fn bad_index(self, row: usize, rows: usize) -> Fault {
        let (name, cell, length) = (self.name, self.quote(row), self.cells.len());
        Fault(match self.cells.get(row).map(|cell| cell.0) {
            None => format!("{name} is cut short: it has {length} rows, and row {row} is used"),
            Some(value) if value.is_nan() || value == -1.0 => format!("{cell} must refer to a row"),
            _ => format!("{cell} is out of range: the table that it refers to has {rows} rows"),
        })
    }

    #[inline]
    pub fn time(self, row: usize) -> Result<Time> {
        match Time::from_millis(self.cell(row).0) {
            Some(time) => Ok(time),
            None => bail!("{} is not a possible time", self.quote(row)),
        }
    }

    /// Null weighs 1.
    pub fn weight(self, row: usize) -> Result<f64> {
        let weight = self.cell(row).get().unwrap_or(1.0);
        if weight.abs() > limits::WEIGHT {
            bail!("{} is not a possible weight", self.quote(row));
        }
        Ok(weight)
    }

    /// `stackTable.frame[3] (99)`
    pub fn quote(self, row: usize) -> String {
        let value = match self.cell(row).get() {
            None => "null".to_owned(),
            Some(value) if value.is_infinite() => "not a number".to_owned(),
            Some(value) if value.abs() >= 1e20 => format!("{value:e}"),
            Some(value) => value.to_string(),
        };
        format!("{}[{row}] ({value})", self.name)
    }
}
