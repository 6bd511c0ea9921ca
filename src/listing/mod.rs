//! Joins counts, source text and instructions into what a page lists, and says what is missing.

mod assembly;
mod excerpt;
mod extent;
mod file_names;
mod libraries;
mod line_hash;
mod privacy;
mod source;
mod warnings;

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;

pub use assembly::{Assembly, LineCode, ListedInstruction, Target};
pub use excerpt::{Excerpt, Mark};
pub use file_names::FileNames;
pub use libraries::LibraryStatus;
pub use line_hash::line_hash;
pub use source::{Block, FileListing, Line};

use crate::Options;
use crate::analysis::{Analysis, Detail};
use crate::binary::Binaries;
use crate::profile::{FunctionId, Position, Profile, SymbolId};
use crate::source::{Origin, Sources};

pub struct Listings {
    /// In the order of `Analysis::details`.
    pub functions: Vec<FunctionListing>,
    pub assembly: Assembly,
    /// The code of each of the analysis's hot lines.
    pub hot_lines: Vec<Option<HotCode>>,
    /// In the order of the analysis's libraries.
    pub libraries: Vec<LibraryStatus>,
    /// What makes the numbers doubtful or the report incomplete, and what would mend it.
    pub warnings: Vec<String>,
    /// For each sampled line whose text seems to be the one that ran.
    pub line_hashes: BTreeMap<Position, String>,
    pub file_names: FileNames,
    /// Every file that was read for the listings.
    pub files_read: Vec<PathBuf>,
}

/// A hot line's text. Where there is none, as for a library's inlined code, it is the nearest caller's.
#[derive(Clone)]
pub struct HotCode {
    pub function: FunctionId,
    pub line: Position,
    pub excerpt: Excerpt,
}

pub struct FunctionListing {
    pub files: Vec<FileListing>,
    /// The instructions of each line.
    pub code: BTreeMap<Position, LineCode>,
    /// The symbols that the page lists, hottest first.
    pub symbols: Vec<SymbolUse>,
    /// Why native code has no assembly, and what would supply it.
    pub no_assembly: Option<String>,
    /// Why there are no lines at all.
    pub no_lines: Option<String>,
}

pub struct SymbolUse {
    pub symbol: SymbolId,
    /// The function's total in this symbol.
    pub weight: f64,
    /// False if the function was inlined into another one here.
    pub is_own: bool,
    /// For each instruction, the function's line and its depth among the inlined frames.
    pub places: Vec<Option<(Position, usize)>>,
}

/// What the listings are made from.
#[derive(Clone, Copy)]
struct Inputs<'a> {
    profile: &'a Profile,
    analysis: &'a Analysis,
    binaries: &'a Binaries,
    sources: &'a Sources,
}

pub fn list(
    profile: &Profile,
    analysis: &Analysis,
    binaries: &Binaries,
    sources: &Sources,
    options: &Options,
) -> Listings {
    let inputs = Inputs { profile, analysis, binaries, sources };
    let assembly = Assembly::new(inputs);
    let functions: Vec<_> = analysis
        .details
        .par_iter()
        .map(|detail| function_listing(inputs, &assembly, detail))
        .collect();
    let hot_lines = analysis.hot_lines.lines.iter().map(|hot| {
        let own = (hot.function, Position { column: hot.column, ..hot.position });
        std::iter::once(own).chain(hot.callers.iter().copied()).find_map(|(function, position)| {
            let file = sources.load(profile, position.source?).ok()?;
            Some(HotCode {
                function,
                line: position.without_column(),
                excerpt: Excerpt::around(file.text.line(position.line?)?, position.column),
            })
        })
    });
    let sources_read = functions.iter().flat_map(|function| &function.files).filter_map(|file| {
        match &sources.load(profile, file.source?).ok()?.origin {
            Origin::Disk { path, .. } => Some(path.clone()),
            Origin::Embedded => None,
        }
    });
    let binaries_read = binaries
        .values()
        .iter()
        .flat_map(|search| &search.binary)
        .flat_map(|binary| binary.files.clone());
    let mut files_read: Vec<PathBuf> = sources_read.chain(binaries_read).collect();
    files_read.sort();
    files_read.dedup();
    let trusted = analysis
        .details
        .iter()
        .zip(&functions)
        .filter(|(_, listing)| listing.files.iter().all(|file| file.doubts.is_empty()));
    let sampled =
        trusted.flat_map(|(detail, _)| detail.lines.keys()).filter(|_| !options.no_source);
    let file_names = FileNames::new(profile);
    let mut listings = Listings {
        line_hashes: sampled
            .filter_map(|&line| Some((line, line_hash(profile, sources, line)?)))
            .collect(),
        hot_lines: hot_lines.collect(),
        libraries: analysis
            .breakdown
            .libraries
            .iter()
            .map(|library| libraries::status(inputs, library.id))
            .collect(),
        warnings: warnings::collect(
            inputs,
            if options.no_source { &[] } else { &functions },
            &file_names,
        ),
        file_names,
        files_read,
        functions,
        assembly,
    };
    if options.no_source {
        listings.remove_source();
    }
    if options.no_assembly {
        listings.remove_assembly();
    }
    listings
}

fn function_listing(inputs: Inputs, assembly: &Assembly, detail: &Detail) -> FunctionListing {
    let symbols = assembly.uses(inputs.profile, detail);
    let code = assembly::by_line(&symbols);
    let files = source::list(inputs, detail, &code);
    let no_assembly =
        if symbols.is_empty() { libraries::why_no_assembly(inputs, detail) } else { None };
    let no_lines = files.is_empty().then(|| libraries::why_no_lines(inputs, detail));
    FunctionListing { files, code, symbols, no_assembly, no_lines }
}
