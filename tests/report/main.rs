//! Runs the real binary on drawn and recorded profiles, and checks what it writes.

#[path = "../support/mod.rs"]
mod support;

mod counting;
