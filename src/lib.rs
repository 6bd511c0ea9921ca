//! Turns a sampling profile into a report that needs only a browser.
//!
//! The library does what the `stillframe` command does. Fill in [`Options`], whose fields match the
//! command's flags, and call [`generate`]. It writes the files and prints nothing: warnings and
//! verdicts come back in the [`Outcome`].
//!
//! The examples run in the crate's folder, on the recordings of `docs/tutorial.md`.
//!
//! # Making a report
//!
//! To use the figures in your own code, ask for the summary too. `docs/json.md` lists its fields.
//!
//! ```
//! use stillframe::{Options, generate};
//!
//! let folder = tempfile::tempdir()?;
//! let summary = folder.path().join("summary.json");
//!
//! let mut options = Options::new("docs/tutorial/recorded/slow.data");
//! // The program was recorded on another machine, so say where its files are now.
//! options.lookup.binaries.push("docs/tutorial".into());
//! options.lookup.sources.push("docs/tutorial".into());
//! options.output = Some(folder.path().join("report.html"));
//! options.json = Some(summary.clone());
//!
//! let outcome = generate(&options)?;
//! assert!(outcome.index.is_file());
//! // A missing binary or source file is a warning, not an error.
//! for warning in &outcome.warnings {
//!     eprintln!("warning: {warning}");
//! }
//!
//! let summary: serde_json::Value = serde_json::from_slice(&std::fs::read(summary)?)?;
//! let finding = &summary["findings"][0];
//! assert_eq!(finding["kind"], "hot-line");
//! assert_eq!(finding["line"], 17);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Failing on a slowdown
//!
//! A failed gate is not an [`Error`], because the report is still written. Ask the outcome.
//!
//! ```
//! use stillframe::{Options, generate};
//!
//! let folder = tempfile::tempdir()?;
//! let run = |number| format!("docs/tutorial/recorded/slow/runs/{number}.data");
//!
//! let mut options = Options::new(run(1));
//! options.profiles.extend((2..=6).map(|number| run(number).into()));
//! options.runs = true;
//! options.baselines.push("docs/tutorial/recorded/fast/runs".into());
//! options.fail_on_slowdown = Some(2.0);
//! options.lookup.binaries.push("docs/tutorial".into());
//! options.output = Some(folder.path().join("report.html"));
//!
//! let outcome = generate(&options)?;
//! assert!(outcome.gate_failed());
//! assert!(outcome.causes[0].starts_with("find_block costs"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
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
mod outcome;
mod output;
mod profile;
mod query;
mod read;
mod redact;
mod render;
mod report;
mod resolve;
mod side;
mod source;
mod summary;
mod text;

use std::path::{Path, PathBuf};

pub use error::Error;
pub use options::*;
pub use outcome::Outcome;

use crate::query::Query;
use crate::report::{Report, Settings};
use crate::side::{Baseline, Side};

/// Reads the profiles and writes the report.
///
/// The first call that meets a binary wraps the process's panic hook, so that a parser's panic on a
/// corrupt file is silent. All other panics reach the hook as before.
pub fn generate(options: &Options) -> Result<Outcome, Error> {
    write_report(options).map_err(|error| match error {
        // A CI job's log is published as widely as its report.
        Error::Input { path, cause } if !options.verbatim => {
            Error::Input { path, cause: redact::message(&cause) }
        }
        other => other,
    })
}

fn write_report(options: &Options) -> Result<Outcome, Error> {
    options.check()?;
    let query = Query::new(options)?;
    let destination = output::Destination::new(options)?;
    let side_outputs: Vec<&Path> =
        options.json.iter().chain(&options.markdown).map(PathBuf::as_path).collect();
    let baselines = Baseline::files(options)?;
    let inputs = options.profiles.iter().chain(&options.notes).chain(&baselines);
    let mut inputs: Vec<PathBuf> = inputs.cloned().collect();
    destination.check(&side_outputs, &inputs)?;
    render::prepare();
    let notes = options.notes.as_deref().map(read::read_text).transpose()?;
    let (baseline, work) = Baseline::load(baselines, &query, options, &mut inputs)?;

    let reading = options.inputs();
    let locator = binary::Locator::new(&reading);
    let earlier = baseline.as_ref().map(|baseline| &baseline.summary);
    let side = Side::new(read::read(&reading, &locator)?, &locator, earlier, options);
    let Side { profile, binaries, sources, redactor, .. } = &side;
    let settings =
        Settings::new(options, &side.flags, notes.as_deref(), destination.is_folder, redactor);
    options.report_progress(Progress::Analysing);
    let analysis = analysis::analyse(profile, &query)?;
    options.report_progress(Progress::Listing);
    let mut report = Report::new(&analysis, binaries, sources, &settings, redactor);
    let needs_summary = options.json.is_some() || baseline.is_some() || options.history.is_some();
    let mut summary = needs_summary.then(|| side.summary(&report, &work.current, options));
    if let (Some(summary), Some(baseline)) = (&mut summary, baseline) {
        let comparison = baseline.compare(summary, &side, options)?;
        summary.comparison = Some(comparison.for_summary());
        report.add_diagnostics(summary, &comparison.diagnostics);
        report.add_comparison(comparison);
    }
    if let (Some(summary), Some(folder)) = (&mut summary, &options.history) {
        let (history, skipped) = side::read_history(folder, summary, &side, options, &mut inputs)?;
        report.add_history(summary, history, skipped);
    }
    inputs.extend(side.files_read());
    destination.check(&side_outputs, &inputs)?;

    options.report_progress(Progress::Rendering);
    report.trim_huge_pages();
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
    let comparison = report.comparison.as_ref();
    let quoted = report.quoted_lines(site.plan.pages);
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
        verdict: comparison.map(|it| printable(it.verdict_sentences())),
        causes: comparison.iter().flat_map(|it| it.cause_sentences()).map(printable).collect(),
        is_too_slow: comparison.is_some_and(|it| it.fails_on_slowdown()),
        regressions: comparison
            .iter()
            .flat_map(|it| it.regression_sentences())
            .map(printable)
            .collect(),
    };
    // Freeing millions of allocations takes a while, for which nobody needs to wait.
    let Report { details, listings, .. } = report;
    drop(analysis);
    rayon::spawn(move || drop((details, listings, side)));
    Ok(outcome)
}
