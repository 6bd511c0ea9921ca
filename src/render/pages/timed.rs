//! The only page of a comparison without recordings.

use askama::Template;

use crate::render::markup::Markup;
use crate::render::parts::{history, notes, verdict};
use crate::report::TimedReport;

#[derive(Template)]
#[template(path = "timed.html")]
struct TimedPage<'a> {
    title: &'a str,
    origin: &'a str,
    notes: Option<Markup>,
    verdict: Markup,
    warnings: &'a [String],
    history: Markup,
}

pub fn page(report: &TimedReport) -> Markup {
    Markup::of(&TimedPage {
        title: report.title(),
        origin: "The runs were timed but not recorded, so this report has no profile.",
        notes: report.settings.notes.as_deref().map(notes::render),
        verdict: verdict::section(report.suite, None, None),
        warnings: &report.warnings,
        history: report.history.as_ref().map(history::of_program).unwrap_or_default(),
    })
}
