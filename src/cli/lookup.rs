//! The flags that say where binaries and source files are.

use std::path::PathBuf;

use clap::Args;
use stillframe::{Lookup, PathMap};

#[derive(Args)]
#[command(next_help_heading = "Symbols and source")]
pub struct LookupFlags {
    /// Search this folder recursively for binaries and debug information (repeatable)
    #[arg(long, value_name = "DIR")]
    binaries: Vec<PathBuf>,
    /// Search this folder recursively for source files (repeatable)
    #[arg(long, value_name = "DIR")]
    sources: Vec<PathBuf>,
    /// Find recorded paths and URLs that start with FROM in the folder TO (repeatable)
    #[arg(long, value_name = "FROM=TO")]
    path_map: Vec<PathMap>,
}

impl LookupFlags {
    pub fn into_lookup(self) -> Lookup {
        let mut lookup = Lookup::default();
        lookup.binaries = self.binaries;
        lookup.sources = self.sources;
        lookup.path_maps = self.path_map;
        lookup
    }
}
