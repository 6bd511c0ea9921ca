//! Runs the real binary on drawn and recorded profiles, and checks what it writes.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod calls;
mod charts;
mod comparison;
mod counting;
#[cfg(unix)]
mod faults;
mod findings;
mod firefox;
mod first_screen;
mod folding;
mod javascript;
mod listing;
mod markdown;
mod native;
mod node;
mod output;
mod privacy;
mod properties;
mod selection;
mod size;
mod source_maps;
mod trust;
