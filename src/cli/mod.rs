//! The command line.

mod lookup;

use std::path::PathBuf;

use clap::Parser;
use stillframe::{Options, Pages, TimeRange, Weight};

const EXAMPLES: &str = "\
Examples:
  stillframe profile.json.gz --binaries target/release --sources . -o report.html
  stillframe firefox.json --sources site --thread 'Web Content' --range 1500..4000
  stillframe isolate-v8.log -o report --json summary.json

Exit status: 0 report written, 1 failure, 2 wrong usage.";

/// Turns a sampling profile into a self-contained HTML report
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Cli {
    /// Profiles to merge, recognised by their content; `-` is standard input
    #[arg(required = true, value_name = "PROFILE")]
    profiles: Vec<PathBuf>,

    /// One file if the name ends in .html, else a folder of pages [default: named after the profile]
    #[arg(short, long, value_name = "OUT", help_heading = "Output")]
    output: Option<PathBuf>,
    /// Also write the analysis as JSON; `-` is standard output
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    json: Option<PathBuf>,
    /// The report's heading
    #[arg(long, value_name = "TEXT", help_heading = "Output")]
    title: Option<String>,
    /// Markdown to show on the index
    #[arg(long, value_name = "FILE.md", help_heading = "Output")]
    notes: Option<PathBuf>,
    /// How many functions get a page
    #[arg(long, value_name = "N|all", default_value = "1000", help_heading = "Output")]
    pages: Pages,
    /// Open the report in the default browser
    #[arg(long, help_heading = "Output")]
    pub open: bool,
    /// Print nothing but errors
    #[arg(short, long, help_heading = "Output")]
    pub quiet: bool,

    #[command(flatten)]
    lookup: lookup::LookupFlags,

    /// Count this one of the profile's events or sample types
    #[arg(long, value_name = "NAME", help_heading = "Selection")]
    event: Option<String>,
    /// Keep threads whose name or process matches, or whose id matches whole (repeatable)
    #[arg(long, value_name = "REGEX", help_heading = "Selection")]
    thread: Vec<String>,
    /// Keep samples in this range of milliseconds after the first sample, end excluded
    #[arg(long, value_name = "FROM..TO", help_heading = "Selection")]
    range: Option<TimeRange>,
    /// Keep samples with a matching function on the stack (repeatable: all must match)
    #[arg(long, value_name = "REGEX", help_heading = "Selection")]
    focus: Vec<String>,
    /// Remove samples with a matching function on the stack (repeatable)
    #[arg(long, value_name = "REGEX", help_heading = "Selection")]
    drop: Vec<String>,
    /// Count idle samples, and those without a stack
    #[arg(long, help_heading = "Selection")]
    include_idle: bool,
    /// Weigh each sample as recorded, or by the CPU time that its thread used
    #[arg(
        long,
        value_name = "recorded|cpu-time",
        default_value = "recorded",
        help_heading = "Selection"
    )]
    weight: Weight,
}

impl Cli {
    pub fn into_options(self) -> Options {
        let mut options = Options::default();
        options.profiles = self.profiles;
        options.output = self.output;
        options.json = self.json;
        options.title = self.title;
        options.notes = self.notes;
        options.pages = self.pages;
        options.lookup = self.lookup.into_lookup();
        options.event = self.event;
        options.threads = self.thread;
        options.range = self.range;
        options.focus = self.focus;
        options.drop = self.drop;
        options.include_idle = self.include_idle;
        options.weight = self.weight;
        options
    }
}
