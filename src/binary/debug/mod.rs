//! Each kind of debug information, behind `info::DebugInfo`. addr2line stays in here.

pub mod breakpad;
pub mod contained;
pub mod debug_map;
pub mod dwarf;
mod dwarf_names;
mod identify;
pub mod info;
pub mod jitdump;
pub mod nearby;
pub mod pdb;
pub mod rust_names;
mod split_dwarf;
