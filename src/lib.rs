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
mod error;
mod fetch;
mod listing;
mod options;
mod output;
mod paths;
mod profile;
mod read;
mod render;
mod resolve;
mod select;
mod source;
mod text;

use std::path::{Path, PathBuf};

pub use error::Error;
pub use options::*;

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
}

/// Reads the profiles and writes the report.
pub fn generate(options: &Options) -> Result<Outcome, Error> {
    options.check()?;
    let patterns = select::Patterns::new(options)?;
    let destination = output::Destination::new(options);
    let side_outputs: Vec<&Path> = options.json.as_deref().into_iter().collect();
    let mut inputs: Vec<&Path> =
        options.profiles.iter().chain(&options.notes).map(PathBuf::as_path).collect();
    destination.check(&side_outputs, &inputs)?;
    let notes = options.notes.as_deref().map(read::read_text).transpose()?;

    let mut profile = read::read(options)?;
    let sources = source::Sources::new(options);
    let binaries = resolve::resolve(&mut profile, &sources, options);
    options.report_progress(Progress::Analysing);
    let selection = select::select(&mut profile, &patterns, options)?;
    let analysis = analysis::analyse(&profile, selection, options.pages);
    options.report_progress(Progress::Listing);
    let listings = listing::list(&profile, &analysis, &binaries, &sources);
    options.report_progress(Progress::Rendering);
    let report = render::Report {
        profile: &profile,
        analysis: &analysis,
        listings: &listings,
        options,
        notes: notes.as_deref(),
    };
    let site = render::site(report, destination.is_folder);
    let json = options.json.as_deref().map(|path| (path, render::summary(report, &site)));

    inputs.extend(listings.files_read.iter().map(PathBuf::as_path));
    destination.check(&side_outputs, &inputs)?;
    destination.write(&site.files, json.as_slice())?;
    Ok(Outcome {
        index: if destination.is_folder {
            destination.path.join(&site.files[0].name)
        } else {
            destination.path.clone()
        },
        output: destination.path,
        bytes: site.files.iter().map(|file| file.content.len() as u64).sum(),
        pages: site.pages,
        quoted_files: site.quoted.len(),
        quoted_lines: site.quoted.values().sum(),
        warnings: listings
            .warnings
            .iter()
            .map(|warning| text::printable(warning).into_owned())
            .collect(),
    })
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
