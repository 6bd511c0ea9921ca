//! The pages that are not about one function. A row here is all that a new one needs.

use super::context::Context;
use super::links::Page;
use super::markup::Markup;
use super::{Report, changes, flame, index, table, tree};

pub const INDEX: Page = Page::View("index");
pub const CHANGES: Page = Page::View("changes");
pub const BY_SELF: Page = Page::View("by-self");

pub struct View {
    /// Its name is the anchor in a single file, and the file's stem in a folder.
    pub page: Page,
    pub label: &'static str,
    /// The view whose tab stands for it, if it has none of its own.
    pub under: Option<Page>,
    /// Whether it needs more script than a function's page.
    pub is_interactive: bool,
    pub applies: fn(Report) -> bool,
    pub render: fn(Context) -> Markup,
}

/// In the order of their tabs.
pub const VIEWS: &[View] = &[
    View { is_interactive: true, ..view(INDEX, "Functions", index::page) },
    View {
        is_interactive: true,
        applies: |report| report.comparison.is_some(),
        ..view(CHANGES, "Changes", changes::page)
    },
    View { under: Some(INDEX), ..view(BY_SELF, "By self", table::by_self_page) },
    view(Page::View("top-down"), "Top down", tree::top_down),
    view(Page::View("bottom-up"), "Bottom up", tree::bottom_up),
    View { is_interactive: true, ..view(Page::View("flame-graph"), "Flame graph", flame::page) },
];

const fn view(page: Page, label: &'static str, render: fn(Context) -> Markup) -> View {
    View { page, label, under: None, is_interactive: false, applies: |_| true, render }
}

pub fn of(report: Report) -> impl Iterator<Item = &'static View> {
    VIEWS.iter().filter(move |view| (view.applies)(report))
}
