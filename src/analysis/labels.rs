//! The weight of each value of each label.

use std::collections::{BTreeMap, BTreeSet};

use super::groups::heaviest_first;
use crate::profile::{Profile, Table, ThreadId};
use crate::query::ThreadSamples;

pub struct LabelCosts<'a> {
    pub key: &'a str,
    /// The heaviest first. A sample can have several values of one key, and counts for each.
    pub values: Vec<(&'a str, f64)>,
    /// The weight of the samples that have any value of it.
    pub weight: f64,
}

/// In the order of their keys. Strings that were redacted into the same text count as one.
pub fn label_costs<'a>(
    profile: &'a Profile,
    threads: &Table<ThreadId, ThreadSamples>,
) -> Vec<LabelCosts<'a>> {
    if profile.label_sets.len() == 0 {
        return Vec::new();
    }
    let mut weights = profile.label_sets.map(|_| 0.0);
    for samples in threads.values() {
        for row in (0..samples.stacks.len()).filter(|&row| samples.stacks[row].is_some()) {
            if let Some(set) = samples.labels(row) {
                weights[set] += samples.weight(row);
            }
        }
    }
    let mut keys: BTreeMap<&str, (f64, BTreeMap<&str, f64>)> = BTreeMap::new();
    for (set, &weight) in weights.iter().filter(|(_, weight)| **weight != 0.0) {
        let (labels, strings) = (profile.label_sets[set].iter(), &profile.strings);
        let labels = BTreeSet::from_iter(labels.map(|it| (&strings[it.key], &strings[it.value])));
        let mut previous = None;
        for (key, value) in labels {
            let (labelled, values) = keys.entry(key).or_default();
            *values.entry(value).or_default() += weight;
            if previous.replace(key) != Some(key) {
                *labelled += weight;
            }
        }
    }
    let costs = keys.into_iter().map(|(key, (weight, values))| LabelCosts {
        key,
        values: heaviest_first(values, |&(_, weight)| weight),
        weight,
    });
    costs.collect()
}
