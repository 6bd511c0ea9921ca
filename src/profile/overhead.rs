//! Work that is done for a program, and is not what the program is about.

/// Firefox's name for the category of its own recorder's work, which other readers use too.
pub const PROFILER_CATEGORY: &str = "Profiler";
/// The category of native functions that a script has called.
pub const EXTERNAL_CATEGORY: &str = "External";

/// `resolve/overheads.rs` decides which frames do such work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Overhead {
    Allocation,
    Copying,
    Locks,
    /// An engine parses or compiles the program.
    Compilation,
    Collection,
    /// The profiler's own work.
    Recorder,
}
