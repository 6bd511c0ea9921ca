//! The command line.

mod interrupt;
mod lookup;
pub mod status;

use std::path::PathBuf;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;
use stillframe::{ByteSize, Options, Pages, TimeRange, Weight};

const EXAMPLES: &str = "\
Examples:
  stillframe profile.json.gz --binaries target/release --sources . -o report.html
  stillframe firefox.json --sources site --thread 'Web Content' --range 1500..4000
  stillframe perf.data -o report --json today.json --baseline yesterday.json --fail-on-regression 5

Exit status: 0 report written, 1 failure, 2 wrong usage, 3 report written and the gate failed.";

/// Turns a sampling profile into a self-contained HTML report
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Cli {
    /// Profiles to merge, recognised by their content; `-` is standard input
    #[arg(required_unless_present_any = ["completions", "man", "licenses"], value_name = "PROFILE")]
    profiles: Vec<PathBuf>,

    /// One file if the name ends in .html or .htm, else a folder of pages [default: named after the profile]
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
    /// Print nothing but errors and regressions
    #[arg(short, long, help_heading = "Output")]
    pub quiet: bool,

    /// Keep a single file under this size, giving up the coldest content first
    #[arg(long, value_name = "SIZE", default_value = "10MB", help_heading = "Publishing")]
    max_size: ByteSize,
    /// Link one stylesheet from the pages of a folder, for hosts that forbid inline CSS
    #[arg(long, help_heading = "Publishing")]
    linked_assets: bool,
    /// Quote no source text
    #[arg(long, help_heading = "Publishing")]
    no_source: bool,
    /// List no machine code
    #[arg(long, help_heading = "Publishing")]
    no_assembly: bool,
    /// Remove home folders, user and host names, command-line arguments, URL queries and credentials
    #[arg(long, help_heading = "Publishing")]
    redact_paths: bool,
    /// Also write a short summary for a comment; `-` is standard output
    #[arg(long, value_name = "FILE", help_heading = "Publishing")]
    markdown: Option<PathBuf>,
    /// Link the summary's names to the report at this URL
    #[arg(long, value_name = "URL", help_heading = "Publishing")]
    report_url: Option<String>,

    /// Compare with a profile, or with an earlier --json
    #[arg(long, value_name = "FILE", help_heading = "Comparison")]
    baseline: Option<PathBuf>,
    /// Exit with 3 if a function's self share rose by more than this, and beyond noise
    #[arg(long, value_name = "PERCENTAGE_POINTS", help_heading = "Comparison")]
    fail_on_regression: Option<f64>,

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

    /// Print completions for a shell
    #[arg(long, value_name = "SHELL", exclusive = true, help_heading = "About")]
    completions: Option<Shell>,
    /// Print the man page
    #[arg(long, exclusive = true, help_heading = "About")]
    man: bool,
    /// Print the licences of stillframe and of its syntax definitions
    #[arg(long, exclusive = true, help_heading = "About")]
    licenses: bool,
}

impl Cli {
    /// What to print instead of making a report.
    pub fn about(&self) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        if let Some(shell) = self.completions {
            clap_complete::generate(shell, &mut Self::command(), env!("CARGO_PKG_NAME"), &mut text);
        } else if self.man {
            clap_mangen::Man::new(Self::command()).render(&mut text).ok()?;
        } else if self.licenses {
            let syntaxes = two_face::acknowledgement::listing();
            text.extend(
                format!("stillframe is licensed under {}.\n", env!("CARGO_PKG_LICENSE")).bytes(),
            );
            for licence in syntaxes.for_syntaxes() {
                text.extend(
                    format!("\n==== {} ====\n{}\n", licence.rel_path.display(), licence.text)
                        .bytes(),
                );
            }
        }
        (!text.is_empty()).then_some(text)
    }

    pub fn into_options(self) -> Options {
        let mut options = Options::default();
        options.profiles = self.profiles;
        options.output = self.output;
        options.json = self.json;
        options.title = self.title;
        options.notes = self.notes;
        options.pages = self.pages;
        options.lookup = self.lookup.into_lookup();
        options.max_size = self.max_size;
        options.linked_assets = self.linked_assets;
        options.no_source = self.no_source;
        options.no_assembly = self.no_assembly;
        options.redact_paths = self.redact_paths;
        options.markdown = self.markdown;
        options.report_url = self.report_url;
        options.baseline = self.baseline;
        options.fail_on_regression = self.fail_on_regression;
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
