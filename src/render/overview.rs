//! What was recorded and what was selected, in words.

use super::Report;
use super::context::Context;
pub use super::title::title;
use crate::profile::{Time, Unit};
use crate::text::{counted, duration};
use crate::{Options, Weight};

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
    let is_counted = recording.unit == Unit::default();
    let count = |count: usize| crate::text::grouped(count as f64, 0);
    let has_time = !facts.span.is_empty();
    let figures = [
        (
            "Duration",
            has_time.then(|| duration((facts.span.end - facts.span.start - Time(1)).millis())),
        ),
        (
            "Samples",
            if is_counted {
                Some(context.weight(analysis.total))
            } else {
                (has_time || analysis.sample_count != facts.sample_count as f64)
                    .then(|| count(analysis.sample_count as usize))
            },
        ),
        ("Total", (!is_counted).then(|| context.weight_with_unit(analysis.total))),
        ("Interval", recording.interval.map(|interval| duration(interval.millis()))),
        ("Threads", Some(count(analysis.breakdown.threads.len()))),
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
    let mut flags = selection_flags(options);
    flags.extend(options.threads.iter().map(|pattern| format!("--thread {}", quote(pattern))));
    flags.extend(options.range.map(|range| format!("--range {range}")));
    let (idle, remarks) = (analysis.facts.idle, &context.report.profile.recording.remarks);
    let sentences = [
        (!flags.is_empty()).then(|| format!("Selected with {}.", flags.join(" "))),
        (!remarks.is_empty()).then(|| remarks.join(" ")),
        (idle != 0.0).then(|| {
            format!("Left out as idle or without a stack: {}.", context.weight_with_unit(idle))
        }),
    ];
    sentences.into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
}

/// What the report lacks, in a word and in full.
pub fn omissions(context: Context) -> Option<(String, String)> {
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
    let rows =
        analysis.details[..pages].iter().filter_map(|detail| analysis.function(detail.function));
    let covered = rows.fold(0.0, |sum, row| sum + row.cost.own.abs());
    let remedy =
        if pages < analysis.details.len() { "" } else { " --pages all gives every function one." };
    (pages < analysis.functions.len()).then(|| {
        format!(
            "{} got no page. The {} that did hold {} of the self weight.{remedy}",
            counted(analysis.functions.len() - pages, "function"),
            crate::text::grouped(pages as f64, 0),
            context.amount(covered).share.text
        )
    })
}

/// What was given up to stay under `--max-size`.
pub fn cuts(context: Context) -> Option<String> {
    let (Report { analysis, options, .. }, plan) = (context.report, context.plan);
    let functions = &analysis.functions;
    let cut = |all: usize, kept: usize, noun| (all > kept).then(|| counted(all - kept, noun));
    let is_pruned = [(&analysis.top_down, 1), (&analysis.bottom_up, 1), (&analysis.flame, 2)]
        .iter()
        .any(|(tree, factor)| tree.len() / factor > plan.tree_nodes);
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

/// The command that made this report, but for its outputs, its threads and its range.
pub fn command(options: &Options) -> String {
    let path = |path: &std::path::PathBuf| quote(&path.to_string_lossy());
    let mut words = vec!["stillframe".to_owned()];
    words.extend(
        options
            .profiles
            .iter()
            .map(|profile| path(&profile.file_name().map_or(profile.clone(), Into::into))),
    );
    for (flag, value) in options.lookup.flags() {
        words.push(flag.to_owned());
        words.extend(value.as_deref().map(quote));
    }
    let withheld = [
        ("--no-source", options.no_source),
        ("--no-assembly", options.no_assembly),
        ("--redact-paths", options.redact_paths),
    ];
    words.extend(withheld.into_iter().filter(|&(_, given)| given).map(|(flag, _)| flag.to_owned()));
    words.extend(selection_flags(options));
    words.join(" ")
}

/// The flags that a selection in the page adds to and never replaces.
fn selection_flags(options: &Options) -> Vec<String> {
    let mut flags =
        Vec::from_iter(options.event.as_ref().map(|event| format!("--event {}", quote(event))));
    flags.extend(options.focus.iter().map(|pattern| format!("--focus {}", quote(pattern))));
    flags.extend(options.drop.iter().map(|pattern| format!("--drop {}", quote(pattern))));
    flags.extend(options.include_idle.then(|| "--include-idle".to_owned()));
    flags.extend((options.weight == Weight::CpuTime).then(|| "--weight cpu-time".to_owned()));
    flags
}

/// One word for a POSIX shell.
fn quote(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,+@".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// `2026-03-01 14:05 UTC`, if the number is a Unix time and not some other clock's.
fn utc_date(millis: f64) -> Option<String> {
    let minutes = (1e12..1e13).contains(&millis).then_some((millis / 60_000.0) as u64)?;
    let is_leap = |year: u64| {
        year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
    };
    let mut day = minutes / (24 * 60);
    for year in 1970.. {
        let february = 28 + u64::from(is_leap(year));
        for (month, length) in (1..).zip([31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
            if day < length {
                return Some(format!(
                    "{year}-{month:02}-{:02} {:02}:{:02} UTC",
                    day + 1,
                    minutes / 60 % 24,
                    minutes % 60
                ));
            }
            day -= length;
        }
    }
    None
}
