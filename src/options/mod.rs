//! What to read, what to count and what to write.

pub(crate) mod flags;
mod lookup;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

pub use lookup::*;

use crate::Error;

/// The settings of one run. Each field matches the command-line flag of the same name.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The profiles to merge; `-` is standard input.
    pub profiles: Vec<PathBuf>,
    /// One file if the name ends in `.html` or `.htm`, otherwise a folder. By default, a file in the working
    /// directory that is named after the first profile.
    pub output: Option<PathBuf>,
    /// Where to write the analysis as JSON; `-` is standard output.
    pub json: Option<PathBuf>,
    /// Where to find symbols, machine code and source text.
    pub lookup: Lookup,
    /// Which of a profile's events or sample types to count.
    pub event: Option<String>,
    /// Regular expressions, of which a thread must match one.
    pub threads: Vec<String>,
    /// The part of the recording to count.
    pub range: Option<TimeRange>,
    /// Regular expressions, each of which a function on a sample's stack must match.
    pub focus: Vec<String>,
    /// Regular expressions, none of which a function on a sample's stack may match.
    pub drop: Vec<String>,
    /// Whether to count idle samples and those without a stack.
    pub include_idle: bool,
    /// What a sample weighs.
    pub weight: Weight,
    /// The report's heading.
    pub title: Option<String>,
    /// A Markdown file to show on the index.
    pub notes: Option<PathBuf>,
    /// How many functions get a page.
    pub pages: Pages,
    /// The most that a single file may weigh.
    pub max_size: ByteSize,
    /// Whether the pages of a folder link one stylesheet, as strict hosts demand.
    pub linked_assets: bool,
    /// Whether to quote no source text.
    pub no_source: bool,
    /// Whether to list no machine code.
    pub no_assembly: bool,
    /// Whether to remove home folders, user and host names, arguments and URL queries.
    pub redact_paths: bool,
    /// A profile or an earlier JSON summary to compare with.
    pub baseline: Option<PathBuf>,
    /// By how many percentage points a function's self share may rise.
    pub fail_on_regression: Option<f64>,
    /// Where to write a short summary in Markdown; `-` is standard output.
    pub markdown: Option<PathBuf>,
    /// Where the report will be published, for the summary's links.
    pub report_url: Option<String>,
    /// Told what the run is doing, from any thread.
    pub progress: Option<ProgressListener>,
}

/// A function that is told what a run is doing.
pub type ProgressListener = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

impl Options {
    /// The defaults for a report of one profile.
    pub fn new(profile: impl Into<PathBuf>) -> Self {
        Self { profiles: vec![profile.into()], ..Self::default() }
    }

    /// Finds the mistakes that show before any profile is read.
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.profiles.is_empty() {
            return Err(Error::Usage("no profile was given".to_owned()));
        }
        if self.profiles.iter().chain(&self.notes).filter(|path| path.as_os_str() == "-").count()
            > 1
        {
            return Err(Error::Usage("standard input can be read only once".to_owned()));
        }
        if self
            .output
            .as_ref()
            .is_some_and(|path| path.as_os_str() == "-" || path.as_os_str().is_empty())
        {
            return Err(Error::Usage(
                "-o takes the name of a .html file or of a folder".to_owned(),
            ));
        }
        let is_standard =
            |path: &Option<PathBuf>| path.as_ref().is_some_and(|path| path.as_os_str() == "-");
        let mistakes = [
            (
                is_standard(&self.json) && is_standard(&self.markdown),
                "only one of --json and --markdown can go to standard output",
            ),
            (is_standard(&self.baseline), "--baseline takes a file"),
            (
                self.fail_on_regression.is_some() && self.baseline.is_none(),
                "--fail-on-regression needs --baseline",
            ),
            (
                self.fail_on_regression.is_some_and(|points| !(0.0..=100.0).contains(&points)),
                "--fail-on-regression takes percentage points from 0 to 100",
            ),
            (self.report_url.is_some() && self.markdown.is_none(), "--report-url needs --markdown"),
            (
                self.report_url.as_ref().is_some_and(|url| {
                    url.split('/').next().is_some_and(|start| {
                        start.contains(':') && !["http:", "https:", "file:"].contains(&start)
                    })
                }),
                "--report-url takes an http, https or file URL, or a relative one",
            ),
        ];
        match mistakes.into_iter().find(|&(is_made, _)| is_made) {
            Some((_, message)) => Err(Error::Usage(message.to_owned())),
            None => self.lookup.check(),
        }
    }

    pub(crate) fn report_progress(&self, progress: Progress) {
        if let Some(listener) = &self.progress {
            listener(progress);
        }
    }
}

/// What a run is doing.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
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

/// Milliseconds after the recording's first sample.
#[derive(Clone, Copy, Debug)]
pub struct TimeRange {
    /// The start, which is included.
    pub from: f64,
    /// The end, which is not; infinite for the end of the recording.
    pub to: f64,
}

impl FromStr for TimeRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let usage =
            || "expected FROM..TO in milliseconds, such as 1500..2000, 1500.. or ..2000".to_owned();
        let bound = |text: &str, open| match text.trim() {
            "" => Ok(open),
            number => {
                number.parse().ok().filter(|n: &f64| n.is_finite() && *n >= 0.0).ok_or_else(usage)
            }
        };
        let (from, to) = text.split_once("..").ok_or_else(usage)?;
        let range = Self { from: bound(from, 0.0)?, to: bound(to, f64::INFINITY)? };
        if range.from < range.to {
            Ok(range)
        } else {
            Err("the range must end after it starts".to_owned())
        }
    }
}

impl fmt::Display for TimeRange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}..", self.from)?;
        if self.to.is_finite() { self.to.fmt(out) } else { Ok(()) }
    }
}

/// What a sample weighs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Weight {
    /// What the profile says.
    #[default]
    Recorded,
    /// The CPU time that its thread used since the previous sample.
    CpuTime,
}

impl FromStr for Weight {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "recorded" => Ok(Self::Recorded),
            "cpu-time" => Ok(Self::CpuTime),
            _ => Err("expected `recorded` or `cpu-time`".to_owned()),
        }
    }
}

/// How many functions get a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pages {
    /// This many, of those that rank highest by self or by total weight.
    Top(usize),
    /// Every function that has weight.
    All,
}

impl Default for Pages {
    fn default() -> Self {
        Self::Top(1000)
    }
}

impl FromStr for Pages {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "all" => Ok(Self::All),
            _ => text.parse().map(Self::Top).map_err(|_| "expected a number or `all`".to_owned()),
        }
    }
}

/// A number of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteSize(pub u64);

impl Default for ByteSize {
    fn default() -> Self {
        Self(10_000_000)
    }
}

impl FromStr for ByteSize {
    type Err = String;

    /// `KB`, `MB` and `GB` are powers of 1,000, which is on the safe side of any host's limit.
    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let factor = match unit.to_lowercase().as_str() {
            "" | "b" => Some(1.0),
            "k" | "kb" => Some(1e3),
            "m" | "mb" => Some(1e6),
            "g" | "gb" => Some(1e9),
            "kib" => Some(1024.0),
            "mib" => Some(1024.0 * 1024.0),
            "gib" => Some(1024.0 * 1024.0 * 1024.0),
            _ => None,
        };
        let bytes = number
            .trim()
            .parse::<f64>()
            .ok()
            .zip(factor)
            .map(|(number, factor)| (number * factor).round());
        bytes
            .filter(|&bytes| bytes >= 1.0)
            .map(|bytes| Self(bytes as u64))
            .ok_or_else(|| "expected a size such as 10MB, 1000KB or 2MiB".to_owned())
    }
}
