//! The verdict, its method, and a row for each benchmark of a suite.

use std::fmt::Write;

use super::syntax::Column::{Figures, Words};
use super::syntax::{code, prose, table};
use crate::compare::{Comparison, Suite};
use crate::text::{abridged, counted};

/// A comment has a limit on its length. Those that changed come first.
const MOST_BENCHMARKS: usize = 200;

pub fn write(suite: &Suite, comparison: Option<&Comparison>, text: &mut String) {
    let _ = write!(text, "\n**{}.**\n", suite.sentence());
    for (_, sentence) in
        suite.gate_sentence().into_iter().chain(comparison.and_then(Comparison::gate_sentence))
    {
        let _ = write!(text, "\n**{sentence}**\n");
    }
    let unsampled = suite.single().and_then(|it| it.unsampled_cause()).map(str::to_owned);
    let method =
        suite.evidence().into_iter().map(|it| prose(&it)).chain(unsampled).chain([suite.basis()]);
    let _ = write!(text, "\n{}\n", Vec::from_iter(method).join(" "));
    let named = suite.benchmarks.iter().filter_map(|it| Some((it.name.as_ref()?, it)));
    let rows = named.take(MOST_BENCHMARKS).flat_map(|(name, benchmark)| {
        let [before, after, interval] = benchmark.figures();
        let causes = benchmark.cause_sentences().map(|it| {
            [format!("↳ {}", prose(it)), String::new(), String::new(), String::new(), String::new()]
        });
        [[code(&abridged(name, 200)), benchmark.headline(), before, after, interval]]
            .into_iter()
            .chain(causes)
    });
    let columns = [
        Words("Benchmark"),
        Words("Verdict"),
        Figures("Before"),
        Figures("After"),
        Figures("99% interval"),
    ];
    table(text, "Benchmarks", columns, rows);
    if let Some(more @ 1..) = suite.benchmarks.len().checked_sub(MOST_BENCHMARKS) {
        let _ = write!(text, "\nThe report has {} more.\n", counted(more, "benchmark"));
    }
}
