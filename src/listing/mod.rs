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

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

pub use assembly::{Assembly, LineCode, ListedInstruction, Target};
pub use excerpt::{Excerpt, Mark};
pub use file_names::FileNames;
pub use libraries::LibraryStatus;
pub use line_hash::line_hash;
pub use source::{Block, FileListing, Line};

use crate::Options;
use crate::analysis::{Analysis, Detail, HotLine};
use crate::binary::Binaries;
use crate::profile::{FunctionId, Position, Profile, SourceId, SymbolId};
use crate::source::{Expected, Loaded, Sources};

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

impl Inputs<'_> {
    /// A source file, held against what the sampled binaries record about it.
    fn load(&self, source: SourceId) -> Loaded {
        self.sources.load_expected(self.profile, source, || {
            let path = crate::files::paths::normalise(self.profile.source_path(source));
            let mut expected = Expected::default();
            for search in self.binaries.values() {
                let Some(binary) = &search.binary else { continue };
                let Some(file) = binary.compiled_file(&path) else { continue };
                expected.checksums.extend(file.checksum);
                expected.build_ids.extend(search.build_id.clone());
                let written =
                    binary.files.iter().filter_map(|file| crate::files::paths::modified(file));
                expected.built = written.chain(expected.built).max();
            }
            expected
        })
    }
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
    let hot_lines =
        Vec::from_iter(analysis.hot_lines.lines.iter().map(|hot| hot_code(inputs, hot)));
    let trusted = analysis
        .details
        .iter()
        .zip(&functions)
        .filter(|(_, listing)| listing.files.iter().all(|file| file.doubts.is_empty()));
    // In minified code, all functions share one long line.
    let sampled: BTreeSet<_> = trusted
        .flat_map(|(detail, _)| detail.lines.keys())
        .filter(|_| !options.no_source)
        .collect();
    let file_names = FileNames::new(profile);
    let mut listings = Listings {
        line_hashes: sampled
            .into_iter()
            .filter_map(|&line| Some((line, line_hash(profile, sources, line)?)))
            .collect(),

        libraries: analysis
            .breakdown
            .libraries
            .iter()
            .map(|library| libraries::status(inputs, library.id))
            .collect(),
        warnings: warnings::collect(
            inputs,
            if options.no_source { (&[], &[]) } else { (&functions, &hot_lines) },
            &file_names,
        ),
        file_names,
        hot_lines,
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

fn hot_code(inputs: Inputs, hot: &HotLine) -> Option<HotCode> {
    let own = (hot.function, Position { column: hot.column, ..hot.position });
    std::iter::once(own).chain(hot.callers.iter().copied()).find_map(|(function, position)| {
        let file = inputs.load(position.source?).ok()?;
        let excerpt = Excerpt::around(file.text.source_line(position.line?)?, position.column);
        Some(HotCode { function, line: position.without_column(), excerpt })
    })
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
