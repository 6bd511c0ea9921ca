//! What the index needs to recompute its table for a selection.

use std::collections::BTreeMap;

use askama::Template;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::profile::Id;
use crate::render::context::{Context, LONGEST_TITLE};
use crate::render::markup::Markup;
use crate::report::Report;

#[derive(Template)]
#[template(path = "live.html")]
struct Controls {
    settings: Option<Markup>,
    is_too_large: bool,
    has_time: bool,
}

/// `LiveSettings` in `static/recount.js`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Settings<'a> {
    nodes: usize,
    paths: usize,
    records: usize,
    has_fractions: bool,
    step_ms: f64,
    /// The range that the report itself was made for.
    from_ms: f64,
    to_ms: Option<f64>,
    unit: &'a str,
    threads: Vec<ThreadChoice>,
    command: &'a str,
    /// The report's own `--thread` patterns, which a choice of threads replaces.
    thread_patterns: &'a [String],
    /// By row, what `--focus` must match where the name in the table would not do.
    exact_names: BTreeMap<usize, String>,
}

#[derive(Serialize)]
struct ThreadChoice {
    index: usize,
    key: String,
    label: String,
    share: String,
}

pub fn controls(context: Context) -> Markup {
    let Report { profile, analysis, settings: options, live, timeline, .. } = context.report;
    let live = if context.plan.live { live.as_ref() } else { None };
    let settings = live.map(|live| {
        let keys = profile.thread_keys();
        let threads = analysis.breakdown.threads.iter().map(|&(id, weight)| ThreadChoice {
            index: id.index(),
            key: keys[id].clone(),
            label: profile.threads[id].label(),
            share: context.amount(weight).share.text,
        });
        Markup::json(&Settings {
            nodes: live.nodes,
            paths: live.paths,
            records: live.records,
            has_fractions: live.has_fractions,
            step_ms: live.step.millis(),
            from_ms: options.range.map_or(0.0, |range| range.from),
            to_ms: options.range.map(|range| range.to).filter(|to| to.is_finite()),
            unit: context.unit(),
            threads: threads.collect(),
            command: &options.command,
            thread_patterns: &options.threads,
            exact_names: exact_names(context.report),
        })
    });
    let is_too_large = settings.is_none() && !analysis.functions.is_empty();
    Markup::of(&Controls { settings, is_too_large, has_time: timeline.is_some() })
}

fn exact_names(report: &Report) -> BTreeMap<usize, String> {
    let Report { profile, analysis, .. } = report;
    let mut uses = FxHashMap::default();
    analysis
        .functions
        .iter()
        .for_each(|row| *uses.entry(profile.functions[row.id].name).or_insert(0) += 1);
    let names = analysis.functions.iter().enumerate().filter_map(|(index, row)| {
        let name = profile.function_name(row.id);
        match uses[&profile.functions[row.id].name] {
            1 => (name.len() > LONGEST_TITLE || name.contains(char::is_control))
                .then(|| (index, name.to_owned())),
            _ => Some((index, profile.qualified_name(row.id))),
        }
    });
    names.collect()
}
