//! The metrics that pages show side by side, and their ratios, as figures for a reader.

use super::ratios::{Ratio, ratios};
use super::units::Units;
use crate::analysis::{MetricCosts, PackedSamples};
use crate::text::{grouped, percent};

/// Empty for a profile with one metric.
pub struct SideBySide {
    /// Of the report's first metrics.
    pub units: Vec<Units>,
    pub ratios: Vec<Ratio>,
}

impl SideBySide {
    pub fn new(metrics: &[MetricCosts]) -> Self {
        let shown = &metrics[..metrics.len().min(PackedSamples::MOST_METRICS)];
        let units = shown.iter().map(|it| {
            Units::of(&it.metric.unit, it.scale, it.functions.values().iter().map(|cost| cost.own))
        });
        Self { units: units.collect(), ratios: ratios(shown) }
    }

    /// One for each metric but the main one, then one for each ratio. Nothing reads better than 0.
    pub fn figures(
        &self,
        metrics: &[MetricCosts],
        weight: impl Fn(&MetricCosts) -> f64,
    ) -> Vec<String> {
        let weights = metrics.iter().map(&weight).zip(&self.units).skip(1);
        let weights =
            weights.map(|(it, units)| if it == 0.0 { String::new() } else { units.figure(it) });
        let ratios = self.ratios.iter().map(|ratio| match ratio.of(metrics, &weight) {
            None => String::new(),
            Some(value) if ratio.is_rate => percent(value),
            Some(value) => grouped(value, if value.abs() < 100.0 { 2 } else { 0 }),
        });
        weights.chain(ratios).collect()
    }
}
