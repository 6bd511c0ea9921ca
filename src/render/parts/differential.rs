//! The flame graph of changes since the baseline.

use super::changes;
use super::flame::{REMAINDER, graph};
use crate::compare::Shift;
use crate::render::context::Context;
use crate::render::markup::Markup;

/// For a change of less than one point, less than five, and more.
const GROWN: [&str; 3] = ["#f9d6c8", "#f5b097", "#ee8a6a"];
const SHRUNK: [&str; 3] = ["#d3e3f8", "#a9c9f2", "#7fadea"];

/// Coloured by how each path's share has changed.
pub fn flame_graph(context: Context, shifts: &[Option<Shift>]) -> Markup {
    let paint = |index: usize, _| {
        let Some(shift) = &shifts[index] else {
            return (REMAINDER, "; not known in the baseline".to_owned());
        };
        let strength = [1.0, 5.0].iter().filter(|&&step| shift.points().abs() >= step).count();
        let colour = if shift.is_noise {
            REMAINDER
        } else if shift.points() > 0.0 {
            GROWN[strength]
        } else {
            SHRUNK[strength]
        };
        let view = changes::shift(context, shift);
        (colour, format!("; {}, {} points", view.shares, view.points))
    };
    let legend = vec![
        ("larger share", GROWN[2]),
        ("smaller share", SHRUNK[2]),
        ("within noise, or unknown", REMAINDER),
    ];
    graph(context, legend, paint)
}
