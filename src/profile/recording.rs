//! Facts about a recording as a whole.

use super::{Counting, Diagnostic, FrameFilter, Phrase, Time};

#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// The file's format, for the reader of the report.
    pub format: String,
    /// The program or command that was recorded.
    pub product: Option<String>,
    /// The product is a JavaScript engine, so a script names the report better.
    pub product_is_engine: bool,
    pub platform: Option<String>,
    /// Milliseconds since the Unix epoch.
    pub started: Option<f64>,
    /// The time between samples that was asked for.
    pub interval: Option<Time>,
    /// How long it ran, where the file says so although its samples have no times.
    pub duration: Option<Time>,
    pub counting: Counting,
    /// The file does not tell threads apart, so its one thread stands for all.
    pub merges_threads: bool,
    /// `resolve` takes these.
    pub frame_filters: Vec<FrameFilter>,
    pub unit: Unit,
    /// The unit of `Samples::cpu`.
    pub cpu_unit: Option<Unit>,
    /// Rows of one thread at one time are parts of one sample.
    pub splits_samples: bool,
    /// Why the samples have no times, if they have none.
    pub timeless: Option<String>,
    /// A function's lines include those of what the engine inlined into it.
    pub has_inlined_lines: bool,
    /// stillframe walked the stacks itself, and has warned if they are cut.
    pub is_unwound: bool,
    /// What else the reader of the report should know, such as the events that were not counted.
    pub notes: Vec<Phrase>,
    pub diagnostics: Vec<Diagnostic>,
    pub stack_walk: StackWalk,
    /// Only scripts are recorded as callers, so native code that no script called stands alone.
    pub native_code_has_no_callers: bool,
}

/// How the recorder found a sample's callers, which decides how they can be missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StackWalk {
    #[default]
    Unknown,
    /// perf was not asked for them.
    Omitted,
    /// perf followed frame pointers, or copied the stack.
    Perf,
    /// perf read the processor's short record of open calls.
    BranchRecords,
}

/// Wrong stacks of no more than this share of the weight get no warning.
pub const NOTABLE_SHARE_OF_STACKS: f64 = 0.02;

/// What a weight measures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    pub name: String,
    pub quantity: Quantity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Count,
    Milliseconds,
    Nanoseconds,
    Bytes,
}

impl Unit {
    pub fn new(name: &str, quantity: Quantity) -> Self {
        Self { name: name.to_owned(), quantity }
    }

    pub fn counts_samples(&self) -> bool {
        *self == Self::default()
    }

    pub fn milliseconds() -> Self {
        Self::new("ms", Quantity::Milliseconds)
    }

    pub fn bytes() -> Self {
        Self::new("bytes", Quantity::Bytes)
    }
}

impl Default for Unit {
    fn default() -> Self {
        Self::new("samples", Quantity::Count)
    }
}
