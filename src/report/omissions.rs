//! What a report leaves out, in words.

use super::model::Report;
use super::plan::{FULL_PAGES, Plan};
use crate::text::{counted, grouped, listed, percent, size};

/// How many functions have no page, if any, and what the others cover.
pub fn omitted_pages(Report { analysis, details, .. }: &Report, pages: usize) -> Option<String> {
    let covered = details.all[..pages].iter().fold(0.0, |sum, it| sum + it.cost.own.abs());
    let remedy =
        if pages < details.all.len() { "" } else { " --pages all gives every function one." };
    (pages < analysis.functions.len()).then(|| {
        format!(
            "{} got no page. The {} that did hold {} of the self weight.{remedy}",
            counted(analysis.functions.len() - pages, "function"),
            grouped(pages as f64, 0),
            percent(analysis.share(covered))
        )
    })
}

/// What keeps a single file small.
pub fn compaction(plan: Plan, packed: usize) -> Option<String> {
    let pages = (packed > 0).then(|| {
        format!("holds {} compressed, to be opened with JavaScript", counted(packed, "cold page"))
    });
    let views = [
        "needs JavaScript for all but the top of its trees",
        "lists cold functions’ instructions only around their samples",
    ];
    let views = if plan.is_compact { &views[..] } else { &[] };
    let brief = (plan.is_compact && plan.pages > FULL_PAGES)
        .then(|| format!("leaves folded lines uncoloured after its first {FULL_PAGES} pages"));
    let measures = pages.as_deref().into_iter().chain(views.iter().copied());
    let measures = Vec::from_iter(measures.chain(brief.as_deref()));
    (!measures.is_empty()).then(|| {
        format!("This file {}. --plain makes a larger one that does not.", measures.join("; it "))
    })
}

/// What was given up to stay under `--max-size`.
pub fn cuts(report: &Report, plan: Plan) -> Option<String> {
    let (functions, trees) = (&report.analysis.functions, &report.trees);
    let cut = |all: usize, kept: usize, noun| (all > kept).then(|| counted(all - kept, noun));
    let is_pruned = trees.top_down.len().max(trees.bottom_up.len()) > plan.tree_nodes
        || trees.flame.len() > plan.flame_nodes();
    let with_self = functions.iter().filter(|row| row.cost.own != 0.0).count();
    let trimmed = report.listings.functions[..plan.pages].iter().filter(|it| it.is_trimmed).count();
    let left_out = [
        cut(report.details.all.len(), plan.pages, "cold page"),
        (!plan.is_roomy && report.timeline.is_some())
            .then(|| "the two finest levels of each chart".to_owned()),
        (!plan.whole_assembly && !report.listings.assembly.symbols.is_empty())
            .then(|| "the cold stretches of long symbols".to_owned()),
        (trimmed > 0).then(|| {
            format!("the colder lines and instructions of {}", counted(trimmed, "huge page"))
        }),
        (is_pruned && plan.cuts_views())
            .then(|| "the smaller nodes of the trees and the flame graph".to_owned()),
        plan.thins_samples.then(|| "the samples for exact selections in the page".to_owned()),
        cut(functions.len(), plan.rows, "cold row").map(|rows| format!("{rows} of the table")),
        cut(with_self, if plan.cuts_views() { plan.rows_by_self } else { with_self }, "cold row")
            .map(|rows| format!("{rows} of the table by self weight")),
    ];
    let left_out = Vec::from_iter(left_out.into_iter().flatten());
    left_out.first()?;
    Some(format!(
        "To stay under {}, this file leaves out {}. Raise --max-size, or write a folder.",
        size(report.settings.max_size? as f64),
        listed(&left_out, usize::MAX)
    ))
}
