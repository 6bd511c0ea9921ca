//! Gathers everything that the pages, the JSON and the Markdown are made from.

use rayon::prelude::*;

use super::diagnostics;
use super::file_names::FileNames;
use super::keys::PageKeys;
use super::libraries::{self, LibraryStatus};
use super::listing::{Inputs, ListedInstruction, Listings, Quotes};
use super::names::ShortNames;
use super::plan;
use super::ranking::{self, Details};
use super::settings::Settings;
use super::side_by_side::SideBySide;
use super::units::Units;
use crate::analysis::{
    Analysis, CallTree, Chart, Finding, Lanes, MetricCosts, PackedSamples, Trees, WholeTree,
};
use crate::binary::Binaries;
use crate::compare::{Change, Comparison, Suite};
use crate::profile::{Diagnostic, FunctionId, Phrase, Profile, SourceId, SymbolId};
use crate::redact::Redactor;
use crate::source::Sources;

pub struct Report<'a> {
    pub profile: &'a Profile,
    pub analysis: &'a Analysis<'a>,
    pub settings: &'a Settings,
    pub redactor: &'a Redactor,
    binaries: &'a Binaries,
    pub details: Details,
    pub listings: Listings,
    pub findings: Vec<Finding>,
    pub trees: Trees,
    pub timeline: Option<Chart>,
    /// If there are several threads or any markers.
    pub lanes: Option<Lanes<'a>>,
    /// The main one first. Empty if it is the only one.
    pub metrics: Vec<MetricCosts<'a>>,
    pub side_by_side: SideBySide,
    /// As many as a browser can take. A size limit may call for fewer.
    pub samples: PackedSamples,
    /// In the order of the analysis's libraries.
    pub libraries: Vec<LibraryStatus>,
    /// The gravest first.
    pub diagnostics: Vec<Diagnostic>,
    pub comparison: Option<Comparison>,
    /// The verdict, if there is a comparison.
    pub suite: Option<Suite>,
    /// The benchmark of the suite whose recordings the profile is.
    pub benchmark: Option<String>,
    pub history: Option<crate::compare::History>,
    pub keys: PageKeys,
    pub units: Units,
    short_names: ShortNames,
    file_names: FileNames,
}

impl<'a> Report<'a> {
    pub fn new(
        analysis: &'a Analysis<'a>,
        binaries: &'a Binaries,
        sources: &Sources,
        settings: &'a Settings,
        redactor: &'a Redactor,
    ) -> Self {
        let profile = analysis.profile;
        let quotes = &Quotes::new(profile, binaries, sources, settings.quotes_source);
        let inputs = Inputs { profile, analysis, binaries, sources, quotes, settings };
        let paged = ranking::paged(analysis, settings.pages);
        let metrics = analysis.metric_costs(&paged);
        let pages = || {
            let paged = paged.into_par_iter().with_max_len(1);
            let details = || Details::new(analysis, paged.map(|id| analysis.detail(id)).collect());
            let (details, findings) = rayon::join(details, || analysis.findings());
            (Listings::new(inputs, &details, &findings), details, findings)
        };
        let for_pages = || match settings.has_pages {
            true => (analysis.packed_samples(usize::MAX), analysis.timeline(), analysis.lanes()),
            false => Default::default(),
        };
        let ((listings, details, findings), ((samples, timeline, lanes), trees)) =
            rayon::join(pages, || rayon::join(for_pages, || analysis.trees()));
        let (file_names, costs) = (FileNames::new(profile), &analysis.breakdown.libraries);
        Self {
            profile,
            analysis,
            settings,
            redactor,
            binaries,
            libraries: costs.iter().map(|it| libraries::status(binaries, profile, it.id)).collect(),
            diagnostics: diagnostics::collect(inputs, &details, &listings, &file_names),
            comparison: None,
            suite: None,
            benchmark: None,
            history: None,
            keys: PageKeys::new(analysis, &details, &listings),
            units: Units::new(analysis),
            short_names: ShortNames::new(analysis),
            file_names,
            details,
            listings,
            findings,
            trees,
            timeline,
            lanes: lanes.filter(|it| it.threads.len() + it.markers.len() > 0),
            side_by_side: SideBySide::new(&metrics),
            metrics,
            samples,
        }
    }

    /// Call it after the summary is made, which no size limit changes.
    pub fn trim_huge_pages(&mut self) {
        let Some(limit) = self.settings.max_size else { return };
        let Listings { functions, assembly, .. } = &mut self.listings;
        for (detail, listing) in self.details.all.iter().zip(functions) {
            let gone = listing.trim(detail, assembly, plan::rows_per_page(limit));
            self.keys.forget_lines(detail.function, gone);
        }
    }

    pub fn add_comparison(&mut self, mut comparison: Comparison, suite: Suite) {
        self.diagnostics.append(&mut comparison.diagnostics);
        (self.comparison, self.suite) = (Some(comparison), Some(suite));
    }

    /// A whole-profile tree with about so many functions at most.
    pub fn tree(&self, kind: WholeTree, most: usize) -> CallTree {
        match (kind, &self.trees) {
            (WholeTree::TopDown, Trees { top_down: tree, .. })
            | (WholeTree::BottomUp, Trees { bottom_up: tree, .. })
                if tree.len() <= most =>
            {
                tree.clone()
            }
            _ => self.analysis.tree(kind, most),
        }
    }

    pub fn change_of(&self, function: FunctionId) -> Option<&Change> {
        self.comparison.as_ref()?.of(self.analysis.rows[function]?)
    }

    pub fn changed_function(&self, change: &Change) -> Option<FunctionId> {
        Some(self.analysis.functions[change.function?].id)
    }

    pub fn words(&self, phrase: &Phrase) -> String {
        self.redactor.words(phrase)
    }

    pub fn warnings(&self) -> Vec<String> {
        self.diagnostics.iter().map(|diagnostic| self.words(&diagnostic.sentences())).collect()
    }

    pub fn instruction_text<'i>(&self, symbol: SymbolId, listed: &'i ListedInstruction) -> &'i str {
        let search = &self.binaries[self.profile.symbols[symbol].library];
        search.binary.as_ref().map_or("", |binary| listed.text(binary))
    }

    pub fn short_name(&self, function: FunctionId) -> &str {
        self.short_names.of(self.profile, function)
    }

    /// For a name that is no function of the profile, such as the target of a call.
    pub fn shortened(&self, name: &str) -> String {
        self.short_names.of_text(name)
    }

    pub fn file_name(&self, source: SourceId) -> &str {
        self.file_names.of(self.profile, source)
    }
}
