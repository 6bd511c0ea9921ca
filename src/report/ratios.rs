//! The ratios that people want, where a profile has both of their parts.

use crate::analysis::MetricCosts;

/// Numerator, denominator and name. Any `X-misses` of a cache goes with its `Xs` too.
const KNOWN: [(&str, &str, &str); 9] = [
    ("instructions", "cycles", "instructions per cycle"),
    ("instructions", "cpu-cycles", "instructions per cycle"),
    ("cache-misses", "cache-references", "cache miss rate"),
    ("branch-misses", "branches", "branch miss rate"),
    ("branch-misses", "branch-instructions", "branch miss rate"),
    ("alloc_space", "alloc_objects", "bytes per allocation"),
    ("space", "objects", "bytes per allocation"),
    ("inuse_space", "inuse_objects", "bytes per live object"),
    ("delay", "contentions", "nanoseconds per contention"),
];

pub struct Ratio {
    pub name: String,
    /// Places in the list of metrics.
    pub numerator: usize,
    pub denominator: usize,
    /// It is read as a percentage.
    pub is_rate: bool,
}

impl Ratio {
    /// For whatever `weight` picks from a metric: its total, or the cost of a function or line.
    pub fn of(&self, metrics: &[MetricCosts], weight: impl Fn(&MetricCosts) -> f64) -> Option<f64> {
        let below = weight(&metrics[self.denominator]);
        (below > 0.0).then(|| weight(&metrics[self.numerator]) / below)
    }
}

pub fn ratios(metrics: &[MetricCosts]) -> Vec<Ratio> {
    // Numbers of samples say nothing about numbers of events.
    let counted = metrics.iter().enumerate().filter(|(_, it)| !it.metric.unit.counts_samples());
    let names = Vec::from_iter(counted.map(|(place, it)| (place, it.metric.name.as_str())));
    let pairs = names.iter().flat_map(|above| names.iter().map(move |below| (above, below)));
    let ratios = pairs.filter_map(|(&(numerator, above), &(denominator, below))| {
        let is_rate = above.split(':').next().is_some_and(|event| event.ends_with("-misses"));
        Some(Ratio { name: name(above, below)?, numerator, denominator, is_rate })
    });
    ratios.collect()
}

fn name(numerator: &str, denominator: &str) -> Option<String> {
    let [(above, scope), (below, other_scope)] = [numerator, denominator].map(|name| {
        let (event, modifiers) = name.split_once(':').unwrap_or((name, ""));
        (event, ['u', 'k', 'h'].map(|mode| modifiers.contains(mode)))
    });
    // The user's instructions over the kernel's cycles mean nothing.
    if scope != other_scope {
        return None;
    }
    let known = KNOWN.iter().find(|known| (known.0, known.1) == (above, below));
    let access = above.strip_suffix("-misses").filter(|&it| below.strip_suffix('s') == Some(it));
    known.map(|known| known.2.to_owned()).or(access.map(|access| format!("{access} miss rate")))
}
