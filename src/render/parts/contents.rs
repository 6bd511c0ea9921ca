//! The end of the index, which says what the report quotes and what it leaves out.

use askama::Template;

use crate::render::context::Context;
use crate::render::markup::Markup;
use crate::report::omissions;
use crate::text::{abridged, counted};

#[derive(Template)]
#[template(path = "contents.html")]
struct Contents<'a> {
    context: Context<'a>,
    /// Each path with its number of lines.
    quoted: Vec<(String, String)>,
    quoted_summary: String,
    omissions: Vec<String>,
}

/// The context's plan has the pages that were kept, of which `packed` are compressed.
pub fn section(context: Context, packed: usize) -> Markup {
    let Context { report, plan, .. } = context;
    let lines = report.quoted_lines(plan.pages);
    let mut quoted = Vec::from_iter(lines.iter().map(|(&source, &lines)| {
        (abridged(report.profile.source_path(source), 300).into_owned(), counted(lines, "line"))
    }));
    quoted.sort();
    let omissions = [
        omissions::omitted_pages(report, plan.pages),
        omissions::cuts(report, plan),
        omissions::compaction(plan, packed),
    ];
    let (all, files) = (counted(lines.values().sum(), "line"), counted(lines.len(), "source file"));
    Markup::of(&Contents {
        context,
        quoted,
        quoted_summary: format!("{all} of {files}"),
        omissions: omissions.into_iter().flatten().collect(),
    })
}
