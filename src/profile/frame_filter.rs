//! pprof's `drop_frames` and `keep_frames`.

use regex::Regex;

use super::ThreadId;

/// A profile's own request to cut its stacks, mostly at the allocator's entry points.
#[derive(Clone, Debug)]
pub struct FrameFilter {
    /// The thread that holds that profile's samples.
    pub thread: ThreadId,
    /// A function that matches `drop` but not `keep` is removed with all that it calls.
    pub drop: Regex,
    pub keep: Option<Regex>,
}
