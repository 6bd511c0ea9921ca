//! What a report leaves out, in words.

use super::Report;
use super::context::Context;
use crate::text::counted;

/// What the report lacks, in a word and in full.
pub fn all(context: Context) -> Option<(String, String)> {
    let (pages, cuts) = (omitted_pages(context), cuts(context));
    let gist = match (&pages, &cuts) {
        (None, None) => return None,
        (Some(_), None) => "Cold functions have no page",
        (None, Some(_)) => "The file was shortened to fit its size limit",
        (Some(_), Some(_)) => {
            "Cold functions have no page, and the file was shortened to fit its size limit"
        }
    };
    Some((gist.to_owned(), Vec::from_iter(pages.into_iter().chain(cuts)).join(" ")))
}

/// How many functions have no page, if any, and what the others cover.
pub fn omitted_pages(context: Context) -> Option<String> {
    let (analysis, pages) = (context.report.analysis, context.plan.pages);
    let remedy =
        if pages < analysis.details.len() { "" } else { " --pages all gives every function one." };
    (pages < analysis.functions.len()).then(|| {
        format!(
            "{} got no page. The {} that did hold {} of the self weight.{remedy}",
            counted(analysis.functions.len() - pages, "function"),
            crate::text::grouped(pages as f64, 0),
            context.amount(analysis.covered_by(pages)).share.text
        )
    })
}

/// What was given up to stay under `--max-size`.
pub fn cuts(context: Context) -> Option<String> {
    let (Report { analysis, options, .. }, plan) = (context.report, context.plan);
    let functions = &analysis.functions;
    let cut = |all: usize, kept: usize, noun| (all > kept).then(|| counted(all - kept, noun));
    let is_pruned = analysis.top_down.len().max(analysis.bottom_up.len()) > plan.tree_nodes
        || analysis.flame.len() > plan.flame_nodes();
    let left_out = [
        cut(analysis.details.len(), plan.pages, "cold page"),
        (!plan.fine_charts && analysis.timeline.is_some())
            .then(|| "the two finest levels of each chart".to_owned()),
        (!plan.whole_assembly && !context.report.listings.assembly.symbols.is_empty())
            .then(|| "the cold stretches of long symbols".to_owned()),
        is_pruned.then(|| "the smaller nodes of the trees and the flame graph".to_owned()),
        (!plan.live && analysis.live.is_some()).then(|| "selection in the page".to_owned()),
        cut(functions.len(), plan.rows, "cold row").map(|rows| format!("{rows} of the table")),
        cut(
            functions.iter().filter(|row| row.cost.own != 0.0).count(),
            plan.rows_by_self,
            "cold row",
        )
        .map(|rows| format!("{rows} of the table by self weight")),
    ];
    let left_out: Vec<_> = left_out.into_iter().flatten().collect();
    let measures = [
        (!left_out.is_empty())
            .then(|| format!("leaves out {}", crate::text::listed(&left_out, left_out.len()))),
        cut(plan.pages, plan.plain_pages, "cold page")
            .map(|pages| format!("holds {pages} compressed, to be opened with JavaScript")),
    ];
    let measures =
        measures.into_iter().flatten().reduce(|first, second| format!("{first}; it {second}"))?;
    Some(format!(
        "To stay under {}, this file {measures}. Raise --max-size, or write a folder.",
        crate::text::size(options.max_size.0 as f64)
    ))
}
