//! The verdict with its method, and a row for each benchmark of a suite.

use askama::Template;

use crate::compare::{Comparison, Suite, Verdict};
use crate::render::chart::costs;
use crate::render::markup::Markup;

#[derive(Template)]
#[template(path = "verdict.html")]
struct Section<'a> {
    headline: String,
    class: &'static str,
    evidence: Vec<String>,
    unsampled_cause: Option<&'static str>,
    basis: String,
    /// Whether each failed, and its sentence.
    gates: Vec<(bool, String)>,
    runs: Option<Markup>,
    rows: Vec<Row<'a>>,
    /// To the page of changes, from the index.
    more: Option<String>,
}

struct Row<'a> {
    name: &'a str,
    headline: String,
    class: &'static str,
    /// Before, after, and the interval of the change.
    figures: [String; 3],
    causes: Vec<&'a str>,
}

fn class(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Slower => "worse",
        Verdict::Faster => "better",
        Verdict::Unchanged | Verdict::Unresolved => "",
    }
}

pub fn section(suite: &Suite, comparison: Option<&Comparison>, more: Option<String>) -> Markup {
    let rows = suite.benchmarks.iter().filter_map(|benchmark| {
        Some(Row {
            name: benchmark.name.as_deref()?,
            headline: benchmark.headline(),
            class: benchmark.judgement.as_ref().map_or("", |it| class(it.verdict)),
            figures: benchmark.figures(),
            causes: benchmark.cause_sentences().collect(),
        })
    });
    Markup::of(&Section {
        headline: suite.sentence(),
        class: class(suite.verdict()),
        evidence: suite.evidence(),
        unsampled_cause: suite.single().and_then(|it| it.unsampled_cause()),
        basis: suite.basis(),
        gates: suite
            .gate_sentence()
            .into_iter()
            .chain(comparison.and_then(Comparison::gate_sentence))
            .collect(),
        runs: suite.single().map(|it| costs::runs(it.decisive())),
        rows: rows.collect(),
        more,
    })
}
