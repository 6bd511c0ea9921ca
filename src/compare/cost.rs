//! Turns weights into costs: weight for each run, in time where that is known, divided by its work.

use super::noise::{Series, mean};
use crate::summary::{Run, Summary};
use crate::text::{duration, grouped};

/// What costs are measured in.
#[derive(Clone)]
pub struct CostUnit {
    /// The weights' unit, unless costs are milliseconds.
    weight: Option<String>,
    is_per_operation: bool,
}

impl CostUnit {
    pub fn time(is_per_operation: bool) -> Self {
        Self { weight: None, is_per_operation }
    }

    pub fn is_time(&self) -> bool {
        self.weight.is_none()
    }

    /// `ms per run`, `cycles per operation`
    pub fn name(&self) -> String {
        format!("{} per {}", self.weight.as_deref().unwrap_or("ms"), self.denominator())
    }

    /// For headings over figures, where each time has the unit that suits it.
    pub fn label(&self) -> String {
        format!("{} per {}", self.weight.as_deref().unwrap_or("time"), self.denominator())
    }

    pub fn denominator(&self) -> &'static str {
        if self.is_per_operation { "operation" } else { "run" }
    }

    /// `412 ms`, or `1,200` where the unit is too long for a cell.
    pub fn figure(&self, cost: f64) -> String {
        match self.weight {
            _ if cost == 0.0 => "0".to_owned(),
            None => duration(cost),
            Some(_) if cost.fract() == 0.0 => grouped(cost, 0),
            Some(_) => grouped(cost, (2.0 - cost.abs().log10().floor()).clamp(0.0, 9.0) as usize),
        }
    }

    /// One of the evenly spaced marks of an axis, with enough digits to tell it from the next.
    pub fn tick(&self, cost: f64, ticks: &[f64]) -> String {
        let (spacing, largest) = match ticks {
            [first, second, ..] => (second - first, ticks[ticks.len() - 1].abs()),
            _ => return self.figure(cost),
        };
        let (size, unit) = match largest {
            _ if self.weight.is_some() && largest >= 1e7 => (1e6, " M"),
            _ if self.weight.is_some() => (1.0, ""),
            1000.0.. => (1e3, " s"),
            1.0.. => (1.0, " ms"),
            0.001.. => (1e-3, " µs"),
            _ => (1e-6, " ns"),
        };
        let decimals = (-(spacing / size).log10() - 1e-6).ceil().clamp(0.0, 9.0);
        grouped(cost / size, decimals as usize) + unit
    }

    /// `412 ms`, `1,200 samples`
    pub fn amount(&self, cost: f64) -> String {
        let figure = self.figure(cost);
        self.weight.as_ref().map(|unit| format!("{figure} {unit}")).unwrap_or(figure)
    }
}

/// The costs of one summary's weights.
pub struct Costs {
    /// The cost of a weight of 1 in each run.
    rates: Vec<f64>,
    /// Whether each run is a measurement. The others are passed over.
    counts: Vec<bool>,
    /// The mean cost of a run, for each unit of a weight that is summed over all runs.
    pub of_sum: f64,
    /// What the usual sample weighs.
    sample_weight: f64,
}

impl Costs {
    /// A run that does not say what time its weights stand for is taken to be like `usual`.
    pub fn new(summary: &Summary, usual: Option<f64>) -> Self {
        let time = |run: &Run| usual.map_or(1.0, |usual| run.ms_per_weight.unwrap_or(usual));
        let rates = Vec::from_iter(summary.runs.iter().map(|it| time(it) / it.work.unwrap_or(1.0)));
        let totals = summary.runs.iter().zip(&rates).map(|(run, rate)| run.total.abs() * rate);
        let weight: f64 = summary.runs.iter().map(|run| run.total.abs()).sum();
        let scale = summary.scale();
        Self {
            of_sum: mean(&Vec::from_iter(totals)) / weight.max(f64::MIN_POSITIVE),
            sample_weight: scale / summary.sample_count.unwrap_or(scale),
            counts: vec![true; rates.len()],
            rates,
        }
    }

    pub fn counting(self, counts: Vec<bool>) -> Self {
        Self { counts, ..self }
    }

    /// Of a value for each run, those of the runs that count.
    pub fn counted<'a, T>(&'a self, values: &'a [T]) -> impl Iterator<Item = &'a T> + Clone {
        values.iter().zip(&self.counts).filter_map(|(value, counts)| counts.then_some(value))
    }

    pub fn runs(&self) -> usize {
        self.counted(&self.rates).count()
    }

    /// The cost in each run. Runs beyond the end of `weights` cost nothing.
    pub fn each_run(&self, weights: &[f64]) -> impl Iterator<Item = f64> {
        let weights = weights.iter().chain(std::iter::repeat(&0.0));
        let costs = self.rates.iter().zip(weights).map(|(rate, weight)| rate * weight);
        costs.zip(&self.counts).filter_map(|(cost, counts)| counts.then_some(cost))
    }

    pub fn mean(&self, weights: &[f64]) -> f64 {
        self.each_run(weights).sum::<f64>() / self.runs() as f64
    }

    /// The cost of one sample of this weight, or of the usual weight if that is larger.
    pub fn sample(&self, weight: f64) -> f64 {
        weight.max(self.sample_weight) * mean(&self.rates)
    }
}

/// The costs of the baseline and of the current summary.
pub struct BothCosts(pub [Costs; 2]);

impl BothCosts {
    /// Takes out how slow the machine was in each run that counts.
    pub fn level(&mut self, slowness: &[f64]) {
        let rates = self.0.iter_mut().flat_map(|it| it.rates.iter_mut().zip(&it.counts));
        rates.filter(|(_, counts)| **counts).zip(slowness).for_each(|((rate, _), it)| *rate /= it);
    }

    pub fn series(&self, weights: [&[f64]; 2], sample_weight: f64) -> Series {
        let [before, after] = &self.0;
        Series {
            costs: before.each_run(weights[0]).chain(after.each_run(weights[1])).collect(),
            sample: before.sample(sample_weight).max(after.sample(sample_weight)),
        }
    }
}

/// The time that a weight of 1 stands for in the first run that tells.
pub fn usual_time<'a>(summaries: impl IntoIterator<Item = &'a Summary>) -> Option<f64> {
    summaries.into_iter().flat_map(|summary| &summary.runs).find_map(|run| run.ms_per_weight)
}

pub fn unit(summary: &Summary, usual_time: Option<f64>) -> CostUnit {
    CostUnit {
        weight: usual_time.is_none().then(|| summary.unit.clone()),
        is_per_operation: has_work(summary),
    }
}

pub fn has_work(summary: &Summary) -> bool {
    summary.runs.iter().any(|run| run.work.is_some())
}

pub fn run_totals(summary: &Summary) -> Vec<f64> {
    summary.runs.iter().map(|run| run.total).collect()
}

/// How heavy the samples behind the total are: the mean of their weights, weighted by weight.
pub fn sample_weight(summary: &Summary) -> f64 {
    let functions = summary.functions.iter();
    let squares = functions.map(|it| it.own.abs() * it.sample_weight.unwrap_or_default().own);
    squares.sum::<f64>() / summary.scale()
}
