//! The ways in which a profile weighs its samples. Metrics are never added together.

use std::path::PathBuf;

use super::{Counting, Id, MetricId, Time, Unit};

#[derive(Clone, Debug, Default)]
pub struct Metric {
    /// What `--event` calls it. A reader that leaves it empty gets the unit's name.
    pub name: String,
    /// The name before it was redacted.
    pub recorded_name: Option<String>,
    pub unit: Unit,
    pub weights: Weights,
    /// The time between samples that was asked for.
    pub interval: Option<Time>,
    /// The sampler takes only some of the running threads in each interval, so the samples times
    /// the interval are no time.
    pub skips_threads: bool,
    pub counting: Counting,
    /// The weights count every event, as callgrind's do, so a repetition gives the same figures.
    pub is_exact: bool,
    /// Its weights are another metric's in another unit, so it counts only if it is asked for.
    pub repeats_another: bool,
    /// Why the samples have no times, if they have none.
    pub timeless: Option<String>,
    /// One of the merged files that does not have it, so that its sums would be too low.
    pub missing_from: Option<PathBuf>,
}

/// Where a metric's weights come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Weights {
    /// It has samples of its own.
    #[default]
    Recorded,
    /// `Samples::cpu`.
    OnCpu,
    /// The time since the previous sample, less `Samples::cpu`.
    OffCpu,
}

impl Metric {
    pub fn new(name: &str, unit: Unit) -> Self {
        Self { name: name.to_owned(), unit, ..Self::default() }
    }
}

impl MetricId {
    /// The metric that a report counts unless another is asked for.
    pub fn main() -> Self {
        Self::new(0)
    }
}

/// The name under which perf's event is offered. A processor with several kinds of core records one
/// event once for each, as `cpu_core/cycles/u` and `cpu_atom/cycles/u`, and those count together.
pub fn event_name(recorded: &str) -> String {
    let is_kind_of_core = |unit: &str| {
        ["cpu_", "armv7_", "armv8_", "armv9_", "apple_"].iter().any(|start| unit.starts_with(start))
    };
    let inner = recorded.split_once('/').filter(|(unit, _)| is_kind_of_core(unit));
    match inner.and_then(|(_, rest)| rest.split_once('/')) {
        Some((event, "")) => event.to_owned(),
        Some((event, modifiers)) => format!("{event}:{}", modifiers.trim_start_matches(':')),
        None => recorded.to_owned(),
    }
}
