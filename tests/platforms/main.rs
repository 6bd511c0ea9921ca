//! Symbols, assembly and source for the binaries of every platform, from disk and from servers.

#[path = "../support/mod.rs"]
mod support;

mod answers;
mod assembly;
mod bombs;
mod damage;
mod formats;
mod loopback;
mod servers;
mod sources;
