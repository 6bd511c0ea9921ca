//! What a call tells its caller.

use std::path::PathBuf;

use crate::text::{counted, size};

/// What a run wrote.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The report's file or folder.
    pub output: PathBuf,
    /// The page to open first.
    pub index: PathBuf,
    /// The size of the report.
    pub bytes: u64,
    /// How many functions have a page.
    pub pages: usize,
    /// How many source files the report quotes.
    pub quoted_files: usize,
    /// How many lines of them it quotes.
    pub quoted_lines: usize,
    /// What makes the numbers doubtful or the report incomplete. The report shows them too.
    pub warnings: Vec<String>,
    /// With a baseline: whether the program became slower, by how much, and how sure that is.
    pub verdict: Option<String>,
    /// If it became slower, a sentence for each of the main causes.
    pub causes: Vec<String>,
    /// Whether `fail_on_slowdown` is set and the slowdown exceeds it.
    pub is_too_slow: bool,
    /// A sentence for each function that fails `fail_on_regression`.
    pub regressions: Vec<String>,
}

impl Outcome {
    /// Whether `fail_on_slowdown` or `fail_on_regression` failed.
    pub fn gate_failed(&self) -> bool {
        self.is_too_slow || !self.regressions.is_empty()
    }
}

impl std::fmt::Display for Outcome {
    /// `report.html (212 KB): 14 function pages, quoting 96 lines of 3 source files`
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "{} ({}): {}, quoting {} of {}",
            self.output.display(),
            size(self.bytes as f64),
            counted(self.pages, "function page"),
            counted(self.quoted_lines, "line"),
            counted(self.quoted_files, "source file"),
        )
    }
}
