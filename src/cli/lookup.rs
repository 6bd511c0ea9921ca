//! The flags that say where binaries and source files are.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use stillframe::{AsmSyntax, Lookup, PathMap, Server, SourceHost};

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
    /// How x86 instructions are written
    #[arg(long, value_name = "intel|att", default_value = "intel")]
    asm_syntax: AsmSyntax,
    /// Download missing symbols from this Breakpad or Microsoft symbol server (repeatable)
    #[arg(long, value_name = "URL")]
    symbol_server: Vec<Server>,
    /// Download missing debug information, executables and sources from this debuginfod server, or
    /// without URL from those in DEBUGINFOD_URLS (repeatable)
    #[arg(long, value_name = "URL", num_args = 0..=1, default_missing_value = "", value_parser = debuginfod_servers)]
    debuginfod: Vec<Servers>,
    /// Download missing source files whose recorded paths name a revision or package on a known host
    #[arg(long)]
    fetch_sources: bool,
    /// Let --fetch-sources ask this host too, or ask URL in its place (repeatable)
    #[arg(long, value_name = "HOST[=URL]", requires = "fetch_sources")]
    source_host: Vec<SourceHost>,
    /// Keep downloads here instead of in the platform's cache folder
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Give up on a server that stays silent for this long [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=3600))]
    server_timeout: Option<u64>,
}

#[derive(Clone)]
struct Servers(Vec<Server>);

fn debuginfod_servers(given: &str) -> Result<Servers, String> {
    if !given.is_empty() {
        return Ok(Servers(vec![given.parse()?]));
    }
    let listed = std::env::var("DEBUGINFOD_URLS").unwrap_or_default();
    // The list can also hold settings such as `ima:enforcing`, and `file://` folders.
    let urls = listed.split_whitespace().filter(|word| word.starts_with("http"));
    match urls.map(str::parse).collect::<Result<Vec<_>, _>>() {
        Ok(servers) if servers.is_empty() => Err("give a URL, or set DEBUGINFOD_URLS".to_owned()),
        Ok(servers) => Ok(Servers(servers)),
        Err(cause) => Err(format!("in DEBUGINFOD_URLS: {cause}")),
    }
}

impl LookupFlags {
    pub fn into_lookup(self) -> Lookup {
        let mut lookup = Lookup::default();
        lookup.binaries = self.binaries;
        lookup.sources = self.sources;
        lookup.path_maps = self.path_map;
        lookup.asm_syntax = self.asm_syntax;
        lookup.symbol_servers = self.symbol_server;
        lookup.debuginfod = self.debuginfod.into_iter().flat_map(|servers| servers.0).collect();
        lookup.fetch_sources = self.fetch_sources;
        lookup.source_hosts = self.source_host;
        lookup.cache = self.cache;
        lookup.server_timeout = self.server_timeout.map(Duration::from_secs);
        lookup
    }
}
