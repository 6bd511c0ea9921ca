//! What was recorded and what was selected, in words.

use super::Report;
use super::context::Context;
pub use super::title::title;
use crate::Options;
use crate::profile::Time;
use crate::text::{duration, utc_date};

pub struct Fact {
    pub label: &'static str,
    pub value: String,
}

pub fn file_names(options: &Options) -> String {
    let name = |path: &std::path::PathBuf| match path.file_name() {
        Some(name) if name != "-" => name.to_string_lossy().into_owned(),
        _ => "standard input".to_owned(),
    };
    crate::text::listed(&options.profiles.iter().map(name).collect::<Vec<_>>(), 3)
}

/// The figures at the top of the index.
pub fn headline(context: Context) -> Vec<Fact> {
    let Report { profile, analysis, .. } = context.report;
    let (facts, recording) = (&analysis.facts, &profile.recording);
    let is_counted = recording.unit.counts_samples();
    let count = |count: usize| crate::text::grouped(count as f64, 0);
    let has_time = !facts.span.is_empty();
    let span = has_time.then(|| facts.span.end - facts.span.start - Time(1));
    let figures = [
        ("Duration", span.or(recording.duration).map(|span| duration(span.millis()))),
        (
            "Samples",
            if is_counted {
                Some(context.weight(analysis.total))
            } else {
                analysis.sample_count.map(|samples| count(samples as usize))
            },
        ),
        ("Total", (!is_counted).then(|| context.weight_with_unit(analysis.total))),
        ("Interval", recording.interval.map(|interval| duration(interval.millis()))),
        ("Threads", (!recording.merges_threads).then(|| count(analysis.breakdown.threads.len()))),
        ("Functions", Some(count(analysis.functions.len()))),
    ];
    figures.into_iter().filter_map(|(label, value)| Some(Fact { label, value: value? })).collect()
}

/// Where the recording comes from.
pub fn origin(report: Report) -> Vec<String> {
    let recording = &report.profile.recording;
    let product = recording.product.clone().filter(|product| *product != title(report));
    let file = format!("{} ({})", file_names(report.options), recording.format);
    [product, recording.started.and_then(utc_date), recording.platform.clone(), Some(file)]
        .into_iter()
        .flatten()
        .collect()
}

/// Which samples count, if not simply all.
pub fn selection(context: Context) -> Option<String> {
    let Report { options, analysis, .. } = context.report;
    let flags = super::command::selection(options);
    let (idle, recording) = (analysis.facts.idle, &context.report.profile.recording);
    let notes = recording.notes.iter().map(crate::wording::phrase);
    let remarks = Vec::from_iter(recording.remarks.iter().cloned().chain(notes));
    let sentences = [
        (!flags.is_empty()).then(|| format!("Selected with {}.", flags)),
        (!remarks.is_empty()).then(|| remarks.join(" ")),
        (idle != 0.0).then(|| {
            format!("Left out as idle or without a stack: {}.", context.weight_with_unit(idle))
        }),
    ];
    sentences.into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
}
