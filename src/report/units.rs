//! Weights as figures for a reader.

use crate::analysis::Analysis;
use crate::profile::{Quantity, Unit};
use crate::text::grouped;

pub struct Units {
    /// Such as `samples` or `ms of cpu-clock`.
    pub name: String,
    /// What weights are divided by for display, and how many decimals they then get.
    pub divisor: f64,
    pub decimals: usize,
    pub is_megabytes: bool,
    /// Such as `ms` or `million`, or empty for a plain count.
    pub short_name: &'static str,
}

impl Units {
    pub fn new(analysis: &Analysis) -> Self {
        Self::of(analysis.unit, analysis.scale, analysis.functions.iter().map(|row| row.cost.own))
    }

    /// For weights that add up to `scale`.
    pub fn of(unit: &Unit, scale: f64, mut weights: impl Iterator<Item = f64>) -> Self {
        let name = &unit.name;
        let of_bytes = |size: &str| {
            if name == "bytes" { size.to_owned() } else { format!("{size} of {name}") }
        };
        // Nobody reads twelve digits, so large units are scaled. The JSON keeps the exact weights.
        let (divisor, name) = match (unit.quantity, scale) {
            (Quantity::Nanoseconds, _) => (1e6, format!("ms of {name}")),
            (Quantity::Bytes, 1e7..) => (1e6, of_bytes("MB")),
            (Quantity::Bytes, _) => (1.0, of_bytes("bytes")),
            (Quantity::Count, 1e9..) => (1e6, format!("million {name}")),
            _ => (1.0, name.clone()),
        };
        let is_whole = |weight: f64| (weight - weight.round()).abs() < 1e-6;
        let decimals = match scale / divisor {
            _ if weights.all(|weight| is_whole(weight / divisor)) => 0,
            ..10.0 => 3,
            10.0..1000.0 => 2,
            _ => 1,
        };
        let is_megabytes = unit.quantity == Quantity::Bytes && divisor > 1.0;
        let short_name = match unit.quantity {
            Quantity::Nanoseconds | Quantity::Milliseconds => "ms",
            Quantity::Bytes if is_megabytes => "MB",
            Quantity::Bytes => "bytes",
            Quantity::Count if divisor > 1.0 => "million",
            Quantity::Count => "",
        };
        Self { name, divisor, decimals, is_megabytes, short_name }
    }

    /// `1,041`
    pub fn figure(&self, weight: f64) -> String {
        grouped(weight / self.divisor, self.decimals)
    }

    /// `1,041 samples`
    pub fn amount(&self, weight: f64) -> String {
        let name = if weight == 1.0 && self.name == "samples" { "sample" } else { &self.name };
        format!("{} {name}", self.figure(weight))
    }
}
