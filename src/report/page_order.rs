//! The order in which pages get room in a single file.

use super::survey::Survey;
use crate::compare::Comparison;
use crate::profile::{FunctionId, Position, Table};

/// The index lists this many causes of a change.
pub const INDEX_CAUSES: usize = 3;

pub struct PageOrder {
    /// For each rank, the page's index among the survey's details.
    pub(super) places: Vec<usize>,
    ranks: Table<FunctionId, Option<usize>>,
    /// Where the findings, the hottest lines and the causes of a change lead.
    links: Vec<(FunctionId, Position)>,
    /// So many of the first pages are those that the first screen links to.
    pub linked: usize,
    /// So many of the first pages are linked, or hold most of the time of the program's own code.
    pub leading: usize,
}

impl PageOrder {
    pub fn new(survey: &Survey, comparison: Option<&Comparison>) -> Self {
        let Survey { profile, analysis, details, listings, findings, .. } = survey;
        let mut links = Vec::from_iter(findings.iter().filter_map(|finding| finding.place));
        links.extend(analysis.hot_lines.lines.iter().map(|line| (line.function, line.position)));
        links.extend(listings.first_screen().map(|code| (code.function, code.line)));
        if let Some(comparison) = comparison {
            links.extend(comparison.causes.iter().take(INDEX_CAUSES).filter_map(|cause| {
                let function = analysis.functions[comparison.changes[cause.change].function?].id;
                let line = comparison.line_of(cause).and_then(|line| line.numbers[1]);
                let source = profile.functions[function].definition.source;
                Some((function, Position::new(source, line, None)))
            }));
        }
        let is_linked = |&place: &usize| links.iter().any(|it| it.0 == details.all[place].function);
        let (mut places, others): (Vec<_>, Vec<_>) = (0..details.all.len()).partition(is_linked);
        let linked = places.len();
        let leading = linked + others.partition_point(|&place| place < details.essential);
        places.extend(others);
        let mut ranks = profile.functions.map(|_| None);
        for (rank, &place) in places.iter().enumerate() {
            ranks[details.all[place].function] = Some(rank);
        }
        Self { places, ranks, links, linked, leading }
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }

    /// `None` for a function without a page.
    pub fn rank(&self, function: FunctionId) -> Option<usize> {
        self.ranks[function]
    }

    /// The lines of a function that the first screen links to.
    pub(super) fn linked_lines(&self, function: FunctionId) -> Vec<Position> {
        self.links.iter().filter(|it| it.0 == function).map(|it| it.1.without_column()).collect()
    }
}
