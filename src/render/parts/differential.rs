//! The flame graph of changes since the baseline.

use super::changes;
use super::flame::{REMAINDER, graph};
use crate::compare::Comparison;
use crate::render::context::Context;
use crate::render::markup::Markup;

/// A change is drawn stronger from each of these percentages of the baseline's total on.
const STRONGER: [f64; 2] = [1.0, 5.0];
const GROWN: [&str; 3] = ["#f9d6c8", "#f5b097", "#ee8a6a"];
const SHRUNK: [&str; 3] = ["#d3e3f8", "#a9c9f2", "#7fadea"];

/// Coloured by how each path's cost has changed.
pub fn flame_graph(context: Context, comparison: &Comparison) -> Option<Markup> {
    let shifts = comparison.flame.as_ref()?;
    let paint = |index: usize, _| {
        let Some(shift) = &shifts[index] else {
            return (REMAINDER, "; not known in the baseline".to_owned());
        };
        let percent = comparison.percent(shift.proven());
        let strength = STRONGER.iter().filter(|&&step| percent.abs() >= step).count();
        let colour = match percent {
            0.0 => REMAINDER,
            ..0.0 => SHRUNK[strength],
            _ => GROWN[strength],
        };
        let (view, per) = (changes::shift(context, shift), comparison.unit.denominator());
        (colour, format!("; per {per} {} → {}, {}", view.before, view.after, view.change))
    };
    let legend = vec![
        ("costs more", GROWN[2]),
        ("costs less", SHRUNK[2]),
        ("within noise, or unknown", REMAINDER),
    ];
    Some(graph(context, legend, paint))
}
