//! V8's CPU profiles, alone as a `.cpuprofile` or in chunks inside a Chrome trace, and the samples
//! that Hermes writes into a trace.

mod chunks;
pub mod cpuprofile;
mod events;
mod gaps;
mod head_tree;
mod hermes;
mod line_shares;
mod nodes;
mod samples;
pub mod trace;
mod tree;
