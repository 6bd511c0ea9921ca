//! The shapes of the Gecko format, whose tables are rows with a schema.

use std::collections::HashMap;
use std::fmt;

use serde::de::{DeserializeOwned, DeserializeSeed, Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::marker_table::MarkerCell;
use super::meta::{Meta, RawLibrary};
use crate::read::column::Column;
use crate::read::json::{Number, Scalar, Text};

/// Real tables have fewer than 20 columns; cells further right are skipped.
const MOST_COLUMNS: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Process {
    pub meta: Meta,
    pub libs: Stringified<Vec<RawLibrary>>,
    pub sources: Rows<Scalar>,
    pub threads: Vec<Member>,
    pub processes: Vec<Process>,
}

/// An element of `threads`. Before version 5, child processes are there too, as strings of JSON.
pub enum Member {
    Thread(Box<RawThread>),
    Process(Box<Process>),
}

impl<'de> Deserialize<'de> for Member {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        match json.starts_with('"') {
            true => serde_json::from_str(json).map(|Stringified(process)| Self::Process(process)),
            false => serde_json::from_str(json).map(Self::Thread),
        }
        .map_err(D::Error::custom)
    }
}

/// A value that old versions write as a string of JSON.
#[derive(Default)]
pub struct Stringified<T>(pub T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Stringified<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        match json.starts_with('"') {
            true => serde_json::from_str(json).and_then(|inner: Text| serde_json::from_str(&inner)),
            false => serde_json::from_str(json),
        }
        .map(Self)
        .map_err(D::Error::custom)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RawThread {
    #[serde(default)]
    pub name: Scalar,
    #[serde(default)]
    pub process_name: Scalar,
    #[serde(default)]
    pub process_type: Scalar,
    #[serde(default)]
    pub pid: Scalar,
    #[serde(default)]
    pub tid: Scalar,
    #[serde(default)]
    pub markers: Rows<MarkerCell>,
    pub samples: Rows<Number>,
    pub stack_table: Rows<Number>,
    pub frame_table: Rows<Number>,
    pub string_table: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(bound = "C: Deserialize<'de> + Default + Clone")]
pub struct Rows<C> {
    schema: HashMap<String, usize>,
    data: Columns<C>,
}

impl<C> Rows<C> {
    pub fn len(&self) -> usize {
        self.data.rows
    }

    /// Empty if no row reaches the column.
    pub fn cells(&self, name: &str) -> &[C] {
        let column = self.schema.get(name).and_then(|&position| self.data.columns.get(position));
        column.map_or(&[], Vec::as_slice)
    }
}

impl Rows<Number> {
    /// `name` is `table.column`.
    pub fn column(&self, name: &'static str) -> Column<'_> {
        Column::new(name, self.cells(name.rsplit('.').next().unwrap_or(name)))
    }
}

/// Rows turned into columns as they are parsed, which spares an allocation for each row.
#[derive(Default)]
struct Columns<C> {
    columns: Vec<Vec<C>>,
    rows: usize,
}

impl<'de, C: Deserialize<'de> + Default + Clone> Deserialize<'de> for Columns<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de, C: Deserialize<'de> + Default + Clone> Visitor<'de> for Columns<C> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<Self, A::Error> {
        while rows.next_element_seed(NextRow(&mut self))?.is_some() {
            self.rows += 1;
        }
        for column in &mut self.columns {
            column.resize(self.rows, C::default());
        }
        Ok(self)
    }
}

struct NextRow<'a, C>(&'a mut Columns<C>);

impl<'de, C: Deserialize<'de> + Default + Clone> DeserializeSeed<'de> for NextRow<'_, C> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, C: Deserialize<'de> + Default + Clone> Visitor<'de> for NextRow<'_, C> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a row")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<(), A::Error> {
        let Columns { columns, rows } = self.0;
        let mut position = 0;
        while let Some(cell) = cells.next_element()? {
            if position == columns.len() && position < MOST_COLUMNS {
                columns.push(Vec::new());
            }
            if let Some(column) = columns.get_mut(position) {
                column.resize(*rows, C::default());
                column.push(cell);
            }
            position += 1;
        }
        Ok(())
    }
}
