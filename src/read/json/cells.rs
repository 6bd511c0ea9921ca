//! How a column of numbers is held. Most columns are rows of other tables, which take half the room as integers.

use super::values::Number;

/// Stands for null among integers.
pub const NULL: i32 = i32::MIN;

#[derive(Debug)]
pub enum Numbers {
    Integers(Vec<i32>),
    Any(Vec<Number>),
}

/// Borrowed `Numbers`.
#[derive(Clone, Copy)]
pub enum Cells<'a> {
    Integers(&'a [i32]),
    Any(&'a [Number]),
}

impl Numbers {
    pub fn len(&self) -> usize {
        Cells::from(self).len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, row: usize) -> Option<Number> {
        Cells::from(self).get(row)
    }

    pub fn iter(&self) -> impl Iterator<Item = Number> {
        (0..self.len()).map_while(|row| self.get(row))
    }

    /// Makes a cell null, if the column has it.
    pub fn blank(&mut self, row: usize) {
        match self {
            _ if row >= self.len() => {}
            Self::Integers(cells) => cells[row] = NULL,
            Self::Any(cells) => cells[row] = Number::default(),
        }
    }
}

impl Default for Numbers {
    fn default() -> Self {
        Self::Integers(Vec::new())
    }
}

impl Cells<'_> {
    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Self::Integers(cells) => cells.len(),
            Self::Any(cells) => cells.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn get(self, row: usize) -> Option<Number> {
        match self {
            Self::Integers(cells) => cells.get(row).copied().map(number),
            Self::Any(cells) => cells.get(row).copied(),
        }
    }

    /// `None` if there are fewer.
    pub fn first(self, rows: usize) -> Option<Self> {
        match self {
            Self::Integers(cells) => cells.get(..rows).map(Self::Integers),
            Self::Any(cells) => cells.get(..rows).map(Self::Any),
        }
    }
}

#[inline(always)]
pub fn number(integer: i32) -> Number {
    if integer == NULL { Number::default() } else { Number(integer.into()) }
}

impl<'a> From<&'a Numbers> for Cells<'a> {
    #[inline(always)]
    fn from(numbers: &'a Numbers) -> Self {
        match numbers {
            Numbers::Integers(cells) => Self::Integers(cells),
            Numbers::Any(cells) => Self::Any(cells),
        }
    }
}

/// A column that is absent has no cells.
impl<'a> From<&'a Option<Numbers>> for Cells<'a> {
    fn from(numbers: &'a Option<Numbers>) -> Self {
        numbers.as_ref().map_or(Self::Any(&[]), Self::from)
    }
}

impl<'a> From<&'a [Number]> for Cells<'a> {
    fn from(cells: &'a [Number]) -> Self {
        Self::Any(cells)
    }
}
