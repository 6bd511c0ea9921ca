//! V8's CPU profiles: alone as a `.cpuprofile`, or in chunks inside a Chrome trace.

pub mod cpuprofile;
mod line_shares;
mod nodes;
mod samples;
pub mod trace;
