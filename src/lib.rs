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
mod listing;
mod options;
mod output;
mod profile;
mod read;
mod redact;
mod render;
mod resolve;
mod select;
mod source;
mod text;
mod wording;

use std::path::{Path, PathBuf};

pub use error::Error;
pub use options::*;

use crate::compare::{Baseline, Comparison};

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
    let patterns = select::Patterns::new(options)?;
    let destination = output::Destination::new(options)?;
    let side_outputs: Vec<&Path> =
        options.json.iter().chain(&options.markdown).map(PathBuf::as_path).collect();
    let inputs = options.profiles.iter().chain(&options.notes).chain(&options.baseline);
    let mut inputs: Vec<PathBuf> = inputs.cloned().collect();
    destination.check(&side_outputs, &inputs)?;
    let mut notes = options.notes.as_deref().map(read::read_text).transpose()?;
    let load = |path| load_baseline(path, &patterns, options, &mut inputs);
    let baseline = options.baseline.as_deref().map(load).transpose()?;

    let locator = binary::Locator::new(options);
    let mut run = Run::new(read::read(options, &locator)?, &locator, &patterns, options)?;
    let mut comparison = baseline.map(|baseline| run.compare(&baseline, options)).transpose()?;
    inputs.append(&mut run.files_read);
    destination.check(&side_outputs, &inputs)?;
    let mut shown_options = options.clone();
    if options.redact_paths {
        let redactor = redact::Redactor::new(&run.profile);
        redactor.profile(&mut run.profile);
        redactor.listings(&mut run.listings);
        comparison.iter_mut().for_each(|comparison| redactor.comparison(comparison));
        (notes, shown_options) =
            (notes.map(|notes| redactor.text(&notes)), redactor.options(options));
    }

    options.report_progress(Progress::Rendering);
    let Run { profile, analysis, listings, .. } = &run;
    let (comparison, notes) = (comparison.as_ref(), notes.as_deref());
    let report =
        render::Report { profile, analysis, listings, comparison, options: &shown_options, notes };
    let site = render::site(report, destination.is_folder)?;
    let json = options.json.as_deref().map(|path| (path, render::summary(report, &site)));
    let markdown = options.markdown.as_deref().map(|path| (path, render::markdown(report, &site)));

    let files = site.files.iter().map(|file| (file.name.as_str(), file.content.as_bytes()));
    destination.write(
        &Vec::from_iter(files),
        &Vec::from_iter(json.into_iter().chain(markdown)),
        options,
    )?;
    let printable = |text: &str| text::printable(text).into_owned();
    let regressions = comparison.into_iter().flat_map(Comparison::regressions);
    let outcome = Outcome {
        index: if destination.is_folder {
            destination.path.join(&site.files[0].name)
        } else {
            destination.path.clone()
        },
        output: destination.path,
        bytes: site.files.iter().map(|file| file.content.len() as u64).sum(),
        pages: site.pages,
        quoted_files: site.quoted_files,
        quoted_lines: site.quoted_lines,
        warnings: listings
            .warnings
            .iter()
            .chain(&site.cuts)
            .map(|warning| printable(warning))
            .collect(),
        regressions: regressions.map(|change| printable(&change.to_string())).collect(),
    };
    free_aside(run);
    Ok(outcome)
}

/// Freeing millions of allocations takes a while, for which nobody needs to wait.
fn free_aside(value: impl Send + 'static) {
    rayon::spawn(move || drop(value));
}

/// A profile taken through every stage before rendering.
struct Run {
    profile: profile::Profile,
    sources: source::Sources,
    analysis: analysis::Analysis,
    listings: listing::Listings,
    /// Besides the profile itself.
    files_read: Vec<PathBuf>,
}

impl Run {
    fn new(
        mut profile: profile::Profile,
        locator: &binary::Locator,
        patterns: &select::Patterns,
        options: &Options,
    ) -> Result<Self, Error> {
        let sources = source::Sources::new(options);
        let binaries = resolve::resolve(&mut profile, locator, &sources, options);
        options.report_progress(Progress::Analysing);
        let selection = select::select(&mut profile, patterns, options)?;
        let analysis = analysis::analyse(&profile, selection, options.pages);
        options.report_progress(Progress::Listing);
        let listings = listing::list(&profile, &analysis, &binaries, &sources, options);
        let opened = binaries.values().iter().flat_map(|search| &search.binary);
        let opened = opened.flat_map(|binary| binary.files.clone());
        let files_read =
            opened.chain(sources.files_read()).chain(profile.companions.clone()).collect();
        free_aside(binaries);
        Ok(Self { profile, sources, analysis, listings, files_read })
    }

    fn as_baseline(&self) -> Baseline {
        Baseline::from_analysis(&self.profile, &self.analysis, &self.listings)
    }

    fn compare(&mut self, baseline: &Baseline, options: &Options) -> Result<Comparison, Error> {
        let current = self.as_baseline();
        baseline
            .check_comparable(&current)
            .map_err(|cause| Error::input(options.baseline.clone().unwrap_or_default(), cause))?;
        self.listings.warnings.extend(baseline.own_warnings(&current.warnings));
        Ok(compare::compare(
            (&self.profile, &self.analysis, &self.sources),
            &current,
            baseline,
            options.fail_on_regression,
        ))
    }
}

/// A profile gets the same selection as this run's. What is read for it joins `inputs`.
fn load_baseline(
    path: &Path,
    patterns: &select::Patterns,
    options: &Options,
    inputs: &mut Vec<PathBuf>,
) -> Result<Baseline, Error> {
    let options = Options { profiles: vec![path.to_owned()], ..options.clone() };
    let locator = binary::Locator::new(&options);
    match read::read_earlier(path, &options, &locator)? {
        read::Earlier::Summary(json) => {
            Baseline::from_summary(&json).map_err(|cause| Error::input(path, cause))
        }
        read::Earlier::Profile(profile) => {
            let run = Run::new(*profile, &locator, patterns, &options);
            let mut run = run.map_err(|error| Error::input(path, error))?;
            inputs.append(&mut run.files_read);
            Ok(run.as_baseline())
        }
    }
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
