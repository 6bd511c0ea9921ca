//! Whether two summaries answer the same question.

use super::cost::has_work;
use crate::options::flags::Role;
use crate::profile::{Phrase, Value, phrase};
use crate::summary::{Selection, Summary};

/// Why `other` cannot be compared with `current`, as the end of a sentence that starts "The baseline".
pub fn obstacle(other: &Summary, current: &Summary) -> Option<Phrase> {
    if other.scale() == 0.0 {
        Some("has no samples".into())
    } else if !has_usable_weights(other) {
        Some("has weights that are too large or too small to compare".into())
    } else if !has_usable_weights(current) {
        Some("cannot be held against weights as large or small as the profile's".into())
    } else if other.unit != current.unit {
        let (then, now) = (Value::name(&other.unit), Value::name(&current.unit));
        Some(phrase!("is weighed in {}, but the profile in {}", then, now))
    } else {
        match (has_work(other), has_work(current)) {
            (true, false) => Some("was made with --work, but this report without".into()),
            (false, true) => Some("was made without --work, but this report with it".into()),
            _ => None,
        }
    }
}

/// Costs are squared and divided by each other, which must not overflow.
fn has_usable_weights(summary: &Summary) -> bool {
    let of_functions =
        summary.functions.iter().flat_map(|it| it.runs.own.iter().chain(&it.runs.total));
    let weights = of_functions.chain(summary.runs.iter().map(|run| &run.total));
    let largest = weights.map(|weight| weight.abs()).fold(0.0, f64::max);
    largest == 0.0 || (1e-60..1e60).contains(&largest)
}

/// How the totals of `other` count something else than those of `current`, as far as that is known.
pub fn other_question(other: &Summary, current: &Summary) -> Option<Phrase> {
    other_metric(other, current)
        .or_else(|| other_flags(other, current, Role::Filter))
        .or_else(|| other_grouping(other, current))
}

/// Folding changes no total, only which functions have it.
pub fn other_folding(other: &Summary, current: &Summary) -> Option<Phrase> {
    other_flags(other, current, Role::Folding)
}

/// The names of metrics differ between formats, so they count only where there was a choice.
fn other_metric(other: &Summary, current: &Summary) -> Option<Phrase> {
    let had_choice = |it: &Summary| it.metrics.len() > 1 || !flags(it, Role::Metric).is_empty();
    let [Some(then), Some(now)] = [other, current].map(Summary::metric) else {
        let has_flag = |it: &Summary| !flags(it, Role::Metric).is_empty();
        // A summary that names no metric had only one.
        return other_flags(other, current, Role::Metric).filter(|_| has_flag(other));
    };
    // `cycles:u` is what `cycles` becomes where perf may not watch the kernel.
    let differs = then.trim_end_matches(":u") != now.trim_end_matches(":u");
    (differs && (had_choice(other) || had_choice(current)))
        .then(|| phrase!("counts {}, but this report {}", Value::name(then), Value::name(now)))
}

fn other_flags(other: &Summary, current: &Summary, role: Role) -> Option<Phrase> {
    other.selection.as_ref().and(current.selection.as_ref())?;
    let [then, now] = [other, current].map(|it| flags(it, role));
    // Times and threads' ids differ in every recording, so only the threads' names must be alike.
    let threads = [other, current].map(|it| it.query.as_ref().and_then(|it| it.threads.as_ref()));
    let has_other_threads = matches!(threads, [Some(a), Some(b)] if a.is_disjoint(b));
    let binding = |flags: &Selection| {
        let mut flags = flags.clone();
        flags.get_mut("range").map(Vec::clear);
        flags.get_mut("thread").filter(|_| !has_other_threads).map(Vec::clear);
        flags
    };
    let words = |flags: &Selection| {
        let given = flags.iter().flat_map(|(name, values)| {
            let bare = values.is_empty().then(|| format!("--{name}"));
            bare.into_iter().chain(values.iter().map(move |value| format!("--{name} {value}")))
        });
        match Vec::from_iter(given).join(" ") {
            none if none.is_empty() => Value::from("no selection"),
            given => Value::Sentence(given),
        }
    };
    (binding(&then) != binding(&now))
        .then(|| phrase!("was made with {}, but this report with {}", words(&then), words(&now)))
}

/// The flags of one role, with their values sorted.
pub fn flags(summary: &Summary, role: Role) -> Selection {
    let mut flags = summary.selection.clone().unwrap_or_default();
    flags.retain(|name, _| Role::of(name) == Some(role));
    for values in flags.values_mut() {
        values.sort();
        values.dedup();
    }
    flags
}

/// Repetitions that are added up as one run cost as many times more.
fn other_grouping(other: &Summary, current: &Summary) -> Option<Phrase> {
    let added_up = |it: &Summary| match it.runs[..] {
        [ref only] => only.files.filter(|&files| files > 1),
        _ => None,
    };
    let is_repeated = |it: &Summary| {
        it.runs.len() > 1 && it.runs.iter().all(|run| run.files.is_none_or(|it| it == 1))
    };
    let runs = |it: &Summary| Value::Counted(it.runs.len(), "run");
    match (added_up(other), added_up(current)) {
        (_, Some(files)) if is_repeated(other) => Some(phrase!(
            "has {}, but the {} here are added up as one; if each is a repetition, give --runs",
            runs(other),
            Value::Counted(files, "profile")
        )),
        (Some(files), _) if is_repeated(current) => Some(phrase!(
            "was made without --runs and adds up its {} as one run, but this report has {}",
            Value::Counted(files, "profile"),
            runs(current)
        )),
        _ => None,
    }
}
