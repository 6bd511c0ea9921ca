//! Tells the caller what a run is doing.

use std::sync::Arc;

/// A function that is told what a run is doing.
pub type ProgressListener = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

/// What a run is doing.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// Timing or recording commands whose output is not shown, with words for the step.
    Running(&'a str),
    /// Starting the named recorder. The command has the terminal until `Recorded`.
    Recording(&'a str),
    /// The recorded command has ended.
    Recorded,
    /// Reading a profile, with the share of it that the current pass has read.
    Reading(f64),
    /// Resolving the addresses of the named library.
    Symbolicating(&'a str),
    /// Fetching the named file from a server, with the number of bytes so far.
    Downloading(&'a str, u64),
    /// Counting.
    Analysing,
    /// Reading source files and disassembling.
    Listing,
    /// Making the pages.
    Rendering,
    /// Putting files in place. A program that ends now leaves a hidden folder for the next run to clear.
    Writing,
    /// The files are in place. Only what goes to standard output, a pipe or a device is still to come.
    Written,
}
