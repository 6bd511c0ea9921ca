//! What was recorded and what was selected, in words.

use super::model::Report;
use super::survey::Survey;
pub use super::title::title;

use crate::profile::Time;
use crate::text::{duration, utc_date};

pub struct Fact {
    pub label: &'static str,
    pub value: String,
}

/// The figures at the top of the index.
pub fn headline(report: &Report) -> Vec<Fact> {
    let (Survey { profile, analysis, settings, .. }, units) = (&report.survey, &report.units);
    let (coverage, recording) = (&analysis.coverage, &profile.recording);
    let is_counted = analysis.unit.counts_samples();
    let count = |count: usize| crate::text::grouped(count as f64, 0);
    let span =
        (!coverage.span.is_empty()).then(|| coverage.span.end - coverage.span.start - Time(1));
    // Each run's times start at zero, so the span is that of the longest, while weights are sums.
    let [duration_label, samples_label, total_label, threads_label] = match (settings.runs, span) {
        (Some(2..), Some(_)) => {
            ["Longest run", "Samples in all runs", "Total of all runs", "Threads in all runs"]
        }
        (Some(2..), None) => [
            "Duration of all runs",
            "Samples in all runs",
            "Total of all runs",
            "Threads in all runs",
        ],
        _ => ["Duration", "Samples", "Total", "Threads"],
    };
    let figures = [
        ("Runs", settings.runs.map(count)),
        (duration_label, span.or(recording.duration).map(|span| duration(span.millis()))),
        (
            samples_label,
            if is_counted {
                Some(units.figure(analysis.total))
            } else {
                analysis.sample_count.map(|samples| count(samples as usize))
            },
        ),
        (total_label, (!is_counted).then(|| units.amount(analysis.total))),
        ("Interval", analysis.main_metric().interval.map(|interval| duration(interval.millis()))),
        (
            threads_label,
            (!recording.merges_threads).then(|| count(analysis.breakdown.threads.len())),
        ),
        ("Functions", Some(count(analysis.functions.len()))),
    ];
    figures.into_iter().filter_map(|(label, value)| Some(Fact { label, value: value? })).collect()
}

/// The figures at the top of the index while it shows one of the other metrics.
pub fn headline_of_metric(report: &Report, place: usize) -> Vec<Fact> {
    let (metric, units) = (&report.metrics[place], &report.side_by_side.units[place]);
    let mut facts = headline(report);
    facts.retain(|fact| {
        ["Runs", "Longest run"].contains(&fact.label) || fact.label.starts_with("Duration")
    });
    let label = if report.settings.runs > Some(1) { "Total of all runs" } else { "Total" };
    let functions = metric.functions.values().iter().filter(|it| it.total != 0.0).count();
    facts.extend([
        Fact { label, value: units.amount(metric.total) },
        Fact { label: "Functions", value: crate::text::grouped(functions as f64, 0) },
    ]);
    facts
}

/// Where the recording comes from.
pub fn origin(report: &Report) -> Vec<String> {
    let recording = &report.profile.recording;
    let product = recording.product.clone().filter(|product| *product != title(report));
    let formats = [std::slice::from_ref(&recording.format), &recording.other_formats].concat();
    let file = format!("{} ({})", report.settings.inputs, formats.join("; "));
    [product, recording.started.and_then(utc_date), recording.platform.clone(), Some(file)]
        .into_iter()
        .flatten()
        .collect()
}

/// Which samples count, if not simply all.
pub fn selection(report: &Report) -> Option<String> {
    let sentences = Vec::from_iter(selection_sentences(report).into_iter().map(|it| it.0));
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// The sentences of [`selection`], each with whether it holds only for the main metric.
pub fn selection_sentences(report: &Report) -> Vec<(String, bool)> {
    let (flags, idle) = (&report.settings.selection, report.analysis.coverage.idle);
    let mut sentences = Vec::new();
    if !flags.is_empty() {
        sentences.push((format!("Selected with {flags}."), false));
    }
    if let Some(name) = &report.benchmark {
        sentences.push((format!("The profile is of {name}, which changed most."), false));
    }
    sentences.extend(report.note_on_metrics().map(|note| (note, true)));
    sentences.extend(report.profile.recording.notes.iter().map(|note| (report.words(note), false)));
    if idle != 0.0 {
        let idle = report.units.amount(idle);
        sentences.push((format!("Left out as idle or without a stack: {idle}."), true));
    }
    sentences
}
