//! What a summary says about its baseline and its history. Nothing reads these back.

use serde::Serialize;

#[derive(Serialize)]
pub struct Compared {
    pub baseline_total: f64,
    pub gate_failed: Option<bool>,
    pub verdict: &'static str,
    pub method: &'static str,
    pub cost_unit: String,
    pub cost: Cost,
    /// The sum of the self costs that changed beyond noise.
    pub changed_functions: Cost,
    pub baseline_runs: Vec<f64>,
    pub runs: Vec<f64>,
    pub smallest_visible_percent: f64,
    pub causes: Vec<Cause>,
    pub changes: Vec<Change>,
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
