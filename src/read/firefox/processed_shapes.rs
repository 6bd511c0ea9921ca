//! The tables of the processed format, with the columns of every version side by side.

use serde::Deserialize;

use super::marker_table::MarkerCell;
use super::meta::RawLibrary;
use crate::read::json::{Number, Numbers, Scalar, Text};

/// A thread, or `shared`: over the versions, one table after another has moved there.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tables {
    pub name: Scalar,
    pub process_name: Scalar,
    pub process_type: Scalar,
    pub pid: Scalar,
    pub tid: Scalar,
    pub samples: Option<SampleTable>,
    pub js_allocations: Option<SampleTable>,
    pub native_allocations: Option<SampleTable>,
    pub markers: Option<MarkerTable>,
    pub libs: Option<Vec<RawLibrary>>,
    pub string_array: Option<Vec<Text>>,
    pub stack_table: Option<StackTable>,
    pub frame_table: FrameTable,
    pub func_table: FuncTable,
    pub resource_table: ResourceTable,
    pub native_symbols: SymbolTable,
    pub sources: SourceTable,
    pub source_location_table: LocationTable,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SampleTable {
    pub length: Number,
    pub stack: Numbers,
    pub time: Option<Numbers>,
    pub time_deltas: Option<Numbers>,
    pub weight: Option<Numbers>,
    pub duration: Option<Numbers>,
    pub weight_type: Scalar,
    #[serde(rename = "threadCPUDelta")]
    pub cpu: Option<Numbers>,
    /// Of native allocations.
    pub memory_address: Numbers,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MarkerTable {
    pub name: Numbers,
    pub time: Numbers,
    pub start_time: Numbers,
    pub end_time: Numbers,
    pub phase: Numbers,
    pub data: Vec<MarkerCell>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StackTable {
    pub length: Number,
    pub frame: Numbers,
    pub prefix: Numbers,
    pub prefix_offset: Option<Numbers>,
    pub category: Numbers,
    pub subcategory: Numbers,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FrameTable {
    pub length: Number,
    pub flags: Option<Numbers>,
    pub func: Numbers,
    pub address: Numbers,
    pub lib: Option<Numbers>,
    pub native_symbol: Numbers,
    pub inline_depth: Numbers,
    pub category: Numbers,
    pub subcategory: Numbers,
    pub implementation: Numbers,
    pub line: Numbers,
    pub column: Numbers,
    pub original_location: Numbers,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FuncTable {
    pub length: Number,
    pub flags: Option<Numbers>,
    pub name: Numbers,
    #[serde(rename = "isJS")]
    pub is_js: Numbers,
    pub resource: Numbers,
    pub address: Numbers,
    pub file_name: Numbers,
    pub source: Numbers,
    pub line_number: Numbers,
    pub column_number: Numbers,
    pub original_location: Numbers,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ResourceTable {
    pub name: Numbers,
    pub lib: Numbers,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SymbolTable {
    pub address: Numbers,
    pub function_size: Numbers,
    pub name: Numbers,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SourceTable {
    pub filename: Numbers,
    pub start_line: Numbers,
    pub start_column: Numbers,
    #[serde(rename = "sourceMapURL")]
    pub source_map_url: Numbers,
    pub content: Vec<Option<Text>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LocationTable {
    pub source: Numbers,
    pub line: Numbers,
    pub column: Numbers,
}

/// The rows of a table that may be referred to. A `length` is believed only as far as the file
/// really has data, so that an absurd one allocates nothing.
pub fn rows(length: Number, columns: &[&Numbers]) -> usize {
    let longest = columns.iter().map(|column| column.len()).max().unwrap_or(0);
    length.small().map_or(longest, |length| longest.min(length as usize))
}
