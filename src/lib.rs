//! Turns a sampling profile into a report that needs only a browser.
//!
//! ```no_run
//! let mut options = stillframe::Options::new("profile.json.gz");
//! options.lookup.binaries.push("target/release".into());
//! options.output = Some("report.html".into());
//! let outcome = stillframe::generate(&options)?;
//! println!("{} bytes, {} warnings", outcome.bytes, outcome.warnings.len());
//! # Ok::<(), stillframe::Error>(())
//! ```

#![warn(missing_docs)]

mod analysis;
mod binary;
mod compare;
mod error;
mod fetch;
mod files;
mod guard;
mod options;
mod output;
mod profile;
mod query;
mod read;
mod redact;
mod render;
mod report;
mod resolve;
mod source;
mod summary;
mod text;

use std::path::{Path, PathBuf};

pub use error::Error;
pub use options::*;

use crate::query::Query;
use crate::redact::Redactor;
use crate::report::{Report, Settings};
use crate::summary::Summary;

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
    /// A sentence for each function that fails `fail_on_regression`.
    pub regressions: Vec<String>,
}

/// Reads the profiles and writes the report.
///
/// The first call that meets a binary wraps the process's panic hook, so that a parser's panic on a
/// corrupt file is silent. All other panics reach the hook as before.
pub fn generate(options: &Options) -> Result<Outcome, Error> {
    options.check()?;
    let query = Query::new(options)?;
    let destination = output::Destination::new(options)?;
    let side_outputs: Vec<&Path> =
        options.json.iter().chain(&options.markdown).map(PathBuf::as_path).collect();
    let inputs = options.profiles.iter().chain(&options.notes).chain(&options.baseline);
    let mut inputs: Vec<PathBuf> = inputs.cloned().collect();
    destination.check(&side_outputs, &inputs)?;
    let notes = options.notes.as_deref().map(read::read_text).transpose()?;
    let load = |path| load_baseline(path, &query, options, &mut inputs);
    let mut baseline = options.baseline.as_deref().map(load).transpose()?;

    let reading = options.inputs(&options.profiles);
    let locator = binary::Locator::new(&reading);
    let run = Run::new(read::read(&reading, &locator)?, &locator, baseline.as_ref(), options);
    let settings = Settings::new(options, notes.as_deref(), destination.is_folder, &run.redactor);
    options.report_progress(Progress::Analysing);
    let analysis = analysis::analyse(&run.profile, &query)?;
    options.report_progress(Progress::Listing);
    let mut report = Report::new(&analysis, &run.binaries, &run.sources, &settings, &run.redactor);
    let mut summary = (options.json.is_some() || baseline.is_some()).then(|| report.summary());
    if let (Some(summary), Some(baseline), Some(path)) =
        (&mut summary, &mut baseline, &options.baseline)
    {
        run.redactor.baseline(baseline);
        let comparison = compare::compare(summary, baseline, options.fail_on_regression);
        let comparison = comparison.map_err(|cause| Error::input(path, cause))?;
        summary.comparison = Some(comparison.for_summary());
        report.add_diagnostics(summary, &comparison.diagnostics);
        report.add_comparison(comparison);
    }
    inputs.extend(run.files_read());
    destination.check(&side_outputs, &inputs)?;

    options.report_progress(Progress::Rendering);
    let site = render::site(&report)?;
    let json = options.json.as_deref().zip(summary).map(|(path, mut summary)| {
        let links = render::Links { report: &report, pages: site.plan.pages };
        for (function, row) in summary.functions.iter_mut().zip(&analysis.functions) {
            function.page = links.path(render::Page::Function(row.id));
        }
        (path, [summary::to_json(&summary), b"\n".into()].concat())
    });
    let markdown =
        options.markdown.as_deref().map(|path| (path, render::markdown(&report, site.plan)));
    let files = site.files.iter().map(|(name, content)| (name.as_str(), content.as_bytes()));
    destination.write(
        &Vec::from_iter(files),
        &Vec::from_iter(json.into_iter().chain(markdown)),
        options,
    )?;

    let printable = |text: String| text::printable(&text).into_owned();
    let warnings = report.warnings().into_iter().chain(report::omissions::cuts(&report, site.plan));
    let regressions = report.comparison.iter().flat_map(compare::Comparison::regressions);
    let quoted = report.listings.quoted_lines(site.plan.pages);
    let outcome = Outcome {
        index: match destination.is_folder {
            true => destination.path.join(&site.files[0].0),
            false => destination.path.clone(),
        },
        output: destination.path,
        bytes: site.files.iter().map(|(_, content)| content.len() as u64).sum(),
        pages: site.plan.pages,
        quoted_files: quoted.len(),
        quoted_lines: quoted.values().sum(),
        warnings: warnings.map(printable).collect(),
        regressions: regressions.map(|change| printable(change.to_string())).collect(),
    };
    // Freeing millions of allocations takes a while, for which nobody needs to wait.
    let Report { details, listings, .. } = report;
    drop(analysis);
    rayon::spawn(move || drop((details, listings, run)));
    Ok(outcome)
}

/// A frozen profile, with what was found for it.
struct Run {
    profile: profile::Profile,
    binaries: binary::Binaries,
    sources: source::Sources,
    redactor: Redactor,
}

impl Run {
    fn new(
        mut profile: profile::Profile,
        locator: &binary::Locator,
        baseline: Option<&Summary>,
        options: &Options,
    ) -> Self {
        let sources = source::Sources::new(locator.options);
        let binaries = resolve::resolve(&mut profile, locator, &sources);
        let redactor = Redactor::new(&profile, baseline, options.redact_paths, options.no_source);
        redactor.profile(&mut profile);
        Self { profile, binaries, sources, redactor }
    }

    /// Besides the profile itself.
    fn files_read(&self) -> impl Iterator<Item = PathBuf> {
        let opened = self.binaries.values().iter().flat_map(binary::Search::files_read);
        opened.chain(self.sources.files_read()).chain(self.profile.companions.clone())
    }
}

/// A profile is asked the same query as this run's. What is read for it joins `inputs`.
fn load_baseline(
    path: &Path,
    query: &Query,
    options: &Options,
    inputs: &mut Vec<PathBuf>,
) -> Result<Summary, Error> {
    let reading = options.inputs(&[path.to_owned()]);
    let locator = binary::Locator::new(&reading);
    let run = match read::read_earlier(path, &reading, &locator)? {
        read::Earlier::Summary(json) => {
            return Summary::from_json(&json).map_err(|cause| Error::input(path, cause));
        }
        read::Earlier::Profile(profile) => Run::new(*profile, &locator, None, options),
    };
    let analysis =
        analysis::analyse(&run.profile, query).map_err(|error| Error::input(path, error))?;
    let settings = Settings::new(options, None, true, &run.redactor);
    let summary =
        Report::new(&analysis, &run.binaries, &run.sources, &settings, &run.redactor).summary();
    inputs.extend(run.files_read());
    Ok(summary)
}

impl std::fmt::Display for Outcome {
    /// `report.html (212 KB): 14 function pages, quoting 96 lines of 3 source files`
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "{} ({}): {}, quoting {} of {}",
            self.output.display(),
            text::size(self.bytes as f64),
            text::counted(self.pages, "function page"),
            text::counted(self.quoted_lines, "line"),
            text::counted(self.quoted_files, "source file"),
        )
    }
}
