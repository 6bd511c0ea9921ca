//! The report's pages. A row in `VIEWS` is all that a new one needs, unless it is about one function.

mod changes;
pub mod deopts;
mod function;
mod index;
pub mod timed;

use std::ops::Range;

use rayon::prelude::*;

use super::context::Context;
use super::links::{BY_SELF, CHANGES, INDEX, Page};
use super::markup::Markup;
use super::parts::{flame, table, tree};
use crate::report::Report;

pub struct View {
    /// Its name is the anchor in a single file, and the file's stem in a folder.
    pub page: Page,
    pub label: &'static str,
    /// The view whose tab stands for it, if it has none of its own.
    pub under: Option<Page>,
    pub applies: fn(&Report) -> bool,
    pub render: fn(Context) -> Markup,
}

/// In the order of their tabs.
pub const VIEWS: &[View] = &[
    view(INDEX, "Functions", index::page),
    View {
        applies: |report| report.comparison.is_some(),
        ..view(CHANGES, "Changes", changes::page)
    },
    View { under: Some(INDEX), ..view(BY_SELF, "By self", table::by_self_page) },
    view(Page::View("top-down"), "Top down", tree::top_down),
    view(Page::View("bottom-up"), "Bottom up", tree::bottom_up),
    view(Page::View("flame-graph"), "Flame graph", flame::page),
    View {
        applies: |report| report.analysis.has_jit_events(),
        ..view(deopts::DEOPTS, "Deoptimisations", deopts::page)
    },
];

const fn view(page: Page, label: &'static str, render: fn(Context) -> Markup) -> View {
    View { page, label, under: None, applies: |_| true, render }
}

pub fn views<'a>(report: &'a Report) -> impl Iterator<Item = &'static View> + 'a {
    VIEWS.iter().filter(move |view| (view.applies)(report))
}

/// The content of one page.
#[derive(Clone)]
pub struct Section<'a> {
    pub page: Page,
    pub id: &'a str,
    pub body: Markup,
}

impl<'a> Section<'a> {
    pub fn new(context: Context<'a>, page: Page, render: impl FnOnce(Context) -> Markup) -> Self {
        Self {
            page,
            id: context.links.name(page).unwrap_or_default(),
            body: render(context.on(page)).printable(),
        }
    }
}

/// The index comes first.
pub fn render_views(context: Context<'_>) -> Vec<Section<'_>> {
    let views = Vec::from_iter(views(context.report)).into_par_iter().with_max_len(1);
    views.map(|view| Section::new(context, view.page, view.render)).collect()
}

/// The functions' pages of these ranks, each with about so many lines and instructions at most.
pub fn render_functions(
    context: Context<'_>,
    ranks: Range<usize>,
    rows: usize,
) -> Vec<Section<'_>> {
    let sections = ranks.into_par_iter().with_max_len(1).map(|rank| {
        let (detail, listing) = context.report.page(rank, rows);
        Section::new(context, Page::Function(detail.function), |it| {
            function::page(it, detail, &listing)
        })
    });
    sections.collect()
}
