//! Weights as figures for a reader.

use crate::analysis::Analysis;
use crate::profile::Quantity;
use crate::text::grouped;

pub struct Units {
    /// Such as `samples` or `ms of cpu-clock`.
    pub name: String,
    /// What weights are divided by for display, and how many decimals they then get.
    pub divisor: f64,
    pub decimals: usize,
}

impl Units {
    pub fn new(analysis: &Analysis) -> Self {
        let name = &analysis.unit.name;
        // Nobody reads twelve digits, so large units are scaled. The JSON keeps the exact weights.
        let (divisor, name) = match (analysis.unit.quantity, analysis.scale) {
            (Quantity::Nanoseconds, _) => (1e6, format!("ms of {name}")),
            (Quantity::Bytes, 1e8..) => (1e6, "MB".to_owned()),
            (Quantity::Count, 1e9..) => (1e6, format!("million {name}")),
            _ => (1.0, name.clone()),
        };
        let is_whole = |weight: f64| (weight - weight.round()).abs() < 1e-6;
        let decimals = match analysis.scale / divisor {
            _ if analysis.functions.iter().all(|row| is_whole(row.cost.own / divisor)) => 0,
            ..10.0 => 3,
            10.0..1000.0 => 2,
            _ => 1,
        };
        Self { name, divisor, decimals }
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
