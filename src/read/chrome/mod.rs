//! V8's CPU profiles, alone as a `.cpuprofile` or in chunks inside a Chrome trace, and its heap
//! profiles; the samples that Hermes writes into a trace; and traces of calls.

mod bun;
mod chunks;
pub mod cpuprofile;
mod deno;
mod events;
mod gaps;
mod head_tree;
pub mod heapprofile;
mod hermes;
mod line_shares;
mod nodes;
mod samples;
mod spans;
pub mod trace;
mod tracers;
mod tree;
