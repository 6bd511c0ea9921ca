//! Whether two summaries answer the same question.

use super::cost::has_work;
use crate::profile::{Phrase, Value, phrase};
use crate::summary::{Selection, Summary};

/// These flags may differ between the sides, since thread ids and times differ in every recording.
const MAY_DIFFER: [&str; 2] = ["thread", "range"];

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

/// How the selection of `other` differs from that of `current`, if both are known and it matters.
pub fn other_selection(other: &Summary, current: &Summary) -> Option<Phrase> {
    let [then, now] = [other.selection.as_ref()?, current.selection.as_ref()?].map(binding_flags);
    let words = |flags: Vec<String>| match flags.is_empty() {
        true => Value::from("no selection"),
        false => Value::Sentence(flags.join(" ")),
    };
    (then != now)
        .then(|| phrase!("was made with {}, but this report with {}", words(then), words(now)))
}

/// The flags that must be the same on both sides, sorted.
pub fn binding_flags(selection: &Selection) -> Vec<String> {
    let mut flags = Vec::new();
    for (name, values) in selection.iter().filter(|(name, _)| !MAY_DIFFER.contains(&name.as_str()))
    {
        flags.extend(values.is_empty().then(|| format!("--{name}")));
        flags.extend(values.iter().map(|value| format!("--{name} {value}")));
    }
    flags.sort();
    flags.dedup();
    flags
}
