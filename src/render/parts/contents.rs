//! The end of the index, which says what the report quotes and what it leaves out.

use askama::Template;

use crate::profile::SourceId;
use crate::render::context::Context;
use crate::render::markup::{Markup, push_escaped};
use crate::report::{Kept, omissions};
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

pub fn section(context: Context, kept: &Kept) -> Markup {
    let report = context.report;
    let lines = report.quoted_lines(kept);
    let quoted =
        lines.iter().map(|(&source, &lines)| (path(context, source), counted(lines, "line")));
    let mut quoted = Vec::from_iter(quoted);
    quoted.sort();
    let omissions = [
        omissions::omitted_pages(report, kept),
        omissions::cuts(report, kept),
        omissions::compaction(report, kept),
    ];
    let (all, files) = (counted(lines.values().sum(), "line"), counted(lines.len(), "source file"));
    Markup::of(&Contents {
        context,
        quoted,
        quoted_summary: format!("{all} of {files}"),
        omissions: omissions.into_iter().flatten().collect(),
    })
    .printable()
}

/// The most bytes that a file adds to the list of those that are quoted.
pub fn size_of_entry(context: Context, source: SourceId) -> usize {
    let mut entry = String::from("<li><code></code> <small>1,000,000 lines</small></li>");
    push_escaped(&mut entry, &path(context, source));
    Markup::trusted(entry).printable().size()
}

fn path(context: Context, source: SourceId) -> String {
    abridged(context.report.profile.source_path(source), 300).into_owned()
}
