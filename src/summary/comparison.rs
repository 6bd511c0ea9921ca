//! What a summary says about its baseline and its history. Nothing reads these back.

use serde::Serialize;

#[derive(Serialize)]
pub struct Compared {
    pub gate_failed: Option<bool>,
    #[serde(flatten)]
    pub judged: Judged,
    pub method: &'static str,
    /// Of `cost`, and of the runs.
    pub cost_unit: String,
    pub cost: Cost,
    pub baseline_runs: Vec<f64>,
    pub runs: Vec<f64>,
    pub smallest_visible_percent: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub benchmarks: Vec<Benchmark>,
    pub baseline_total: f64,
    /// Of the causes and the changes.
    pub profile_unit: Option<String>,
    /// The sum of the self costs that changed beyond noise.
    pub changed_functions: Cost,
    pub causes: Vec<Cause>,
    pub changes: Vec<Change>,
}

/// The verdict on a program or on one benchmark.
#[derive(Serialize)]
pub struct Judged {
    pub verdict: &'static str,
    pub decided_by: &'static str,
    pub percent: f64,
    pub interval_percent: [f64; 2],
    /// In milliseconds, as are `cpu` and `printed`.
    pub elapsed: Option<Cost>,
    pub cpu: Option<Cost>,
    pub printed: Option<Cost>,
}

#[derive(Serialize)]
pub struct Benchmark {
    pub name: String,
    /// `before` or `after`, if the other side lacks it.
    pub only: Option<&'static str>,
    #[serde(flatten)]
    pub judged: Option<Judged>,
    pub causes: Vec<Cause>,
}

#[derive(Serialize)]
pub struct Cost {
    pub before: f64,
    pub after: f64,
    /// Of the difference.
    pub interval: [f64; 2],
    pub verdict: &'static str,
}

#[derive(Serialize)]
pub struct Cause {
    pub function: Option<usize>,
    pub name: String,
    pub kind: &'static str,
    pub change: f64,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub edit: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Change {
    pub function: Option<usize>,
    pub name: String,
    pub baseline_self: f64,
    pub baseline_total: f64,
    pub self_points: f64,
    pub total_points: f64,
    pub self_is_noise: bool,
    pub total_is_noise: bool,
    pub baseline_verdict: Option<String>,
    pub self_cost: Cost,
    pub total_cost: Cost,
}

#[derive(Serialize)]
pub struct History {
    pub cost_unit: String,
    pub revisions: Vec<String>,
    pub costs: Vec<f64>,
    pub steps: Vec<Step>,
}

#[derive(Serialize)]
pub struct Step {
    pub kind: &'static str,
    pub function: Option<usize>,
    pub name: Option<String>,
    pub from: String,
    pub revision: String,
    pub before: f64,
    pub after: f64,
}
