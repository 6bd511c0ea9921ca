//! Charts of cost: a dot for each run of a comparison, and a line over the revisions of a history.

use std::ops::Range;

use askama::Template;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::backend::{Backend, Drawing};
use crate::compare::{Figure, History, Step, Trend};
use crate::render::markup::Markup;
use crate::text::abridged;

/// Of the drawing, which is stretched to the page.
const WIDTH: u32 = 1000;
const RUNS_HEIGHT: u32 = 64;
const HISTORY_HEIGHT: u32 = 150;
/// Dots take turns among these distances from their row's middle, so that equal ones stay apart.
const DOT_OFFSETS: [f64; 3] = [0.0, 0.16, -0.16];
const LONGEST_REVISION: usize = 24;

/// In the drawing, a shape has its index here for a colour.
const CLASSES: [&str; 8] = ["rule", "earlier", "dots", "mean", "total", "own", "rise", "fall"];

#[derive(Clone, Copy)]
enum Ink {
    Rule,
    EarlierDots,
    Dots,
    Mean,
    Total,
    Own,
    Rise,
    Fall,
}

type Stroke = (Ink, Vec<(f64, f64)>);

struct Label {
    /// In percent of the chart's width or height.
    at: f64,
    text: String,
}

#[derive(Template)]
#[template(path = "change_runs.html")]
struct RunsChart {
    paths: Vec<(&'static str, String)>,
    ticks: Vec<Label>,
    unit: String,
}

#[derive(Template)]
#[template(path = "history_chart.html")]
struct HistoryChart {
    paths: Vec<(&'static str, String)>,
    ticks: Vec<Label>,
    /// The first and the last revision.
    ends: [String; 2],
    /// Each tooltip's place, and the width that they all have.
    columns: Vec<Label>,
    column_width: f64,
    has_own: bool,
    has_steps: bool,
    unit: String,
}

pub fn runs(figure: &Figure) -> Markup {
    let scale = padded(figure.runs.iter().flatten().copied());
    let ticks = RangedCoordf64::from(scale.clone()).key_points(5);
    let mut strokes = Vec::from_iter(ticks.iter().map(|&x| (Ink::Rule, vec![(x, 0.0), (x, 2.0)])));
    let (total, dot) = (&figure.estimate, (scale.end - scale.start) / f64::from(WIDTH) * 1.5);
    let rows = [(Ink::EarlierDots, 1.5, total.before), (Ink::Dots, 0.5, total.after)];
    for ((ink, middle, mean), costs) in rows.into_iter().zip(&figure.runs) {
        strokes.push((Ink::Mean, vec![(mean, middle - 0.42), (mean, middle + 0.42)]));
        let mut costs = costs.clone();
        costs.sort_by(f64::total_cmp);
        let heights = DOT_OFFSETS.iter().cycle().map(|offset| middle + offset);
        strokes.extend(costs.iter().zip(heights).map(|(&x, y)| (ink, vec![(x, y), (x + dot, y)])));
    }
    let label =
        |&cost: &f64| Label { at: percent(cost, &scale), text: figure.unit.tick(cost, &ticks) };
    Markup::of(&RunsChart {
        ticks: ticks.iter().map(label).collect(),
        paths: draw(RUNS_HEIGHT, scale.clone(), 0.0..2.0, strokes),
        unit: if figure.unit.is_time() {
            format!("{} per {}", figure.label(), figure.unit.denominator())
        } else {
            figure.unit.label()
        },
    })
}

/// With more revisions than `most_columns`, each column is the mean of several. `has_tooltips`
/// names the revisions of each.
pub fn history(
    history: &History,
    trend: &Trend,
    most_columns: usize,
    has_tooltips: bool,
) -> Markup {
    let count = history.revisions.len();
    let width = count.div_ceil(most_columns);
    let means = |costs: &[f64]| {
        Vec::from_iter(costs.chunks(width).map(|it| it.iter().sum::<f64>() / it.len() as f64))
    };
    let has_own = trend.own != trend.total && trend.own.iter().any(|&cost| cost != 0.0);
    let (total, own) = (means(&trend.total), if has_own { means(&trend.own) } else { Vec::new() });
    let (across, scale) = (0.0..count as f64, padded(total.iter().chain(&own).copied()));
    let ticks = RangedCoordf64::from(scale.clone()).key_points(4);

    let rules = ticks.iter().map(|&y| (Ink::Rule, vec![(0.0, y), (across.end, y)]));
    let marks = trend.steps.iter().map(|step: &Step| {
        let (from, to) = ((step.from + 1) as f64, step.to as f64);
        let ink = if step.change() > 0.0 { Ink::Rise } else { Ink::Fall };
        match step.is_creep() {
            true => (ink, vec![(from - 1.0, scale.start), (to + 1.0, scale.start)]),
            false => (ink, vec![(to, scale.start), (to, scale.end)]),
        }
    });
    let edge = |column: usize| (column * width).min(count) as f64;
    let stairs = |costs: &[f64]| {
        Vec::from_iter(
            costs.iter().enumerate().flat_map(|(at, &y)| [(edge(at), y), (edge(at + 1), y)]),
        )
    };
    let strokes =
        rules.chain(marks).chain([(Ink::Own, stairs(&own)), (Ink::Total, stairs(&total))]);

    let name = |revision: &String| abridged(revision, LONGEST_REVISION).into_owned();
    let columns =
        history.revisions.chunks(width).zip(&total).enumerate().map(|(at, (names, &cost))| {
            let names = match names {
                [first, .., last] => format!("{} to {}", name(first), name(last)),
                _ => name(&names[0]),
            };
            Label {
                at: percent(edge(at), &across),
                text: format!("{names}: {}", history.unit.amount(cost)),
            }
        });
    let label = |&cost: &f64| Label {
        at: percent(scale.end + scale.start - cost, &scale),
        text: history.unit.tick(cost, &ticks),
    };
    Markup::of(&HistoryChart {
        ticks: ticks.iter().map(label).collect(),
        ends: [0, count - 1].map(|at| name(&history.revisions[at])),
        columns: if has_tooltips { columns.collect() } else { Vec::new() },
        column_width: percent(width as f64, &across),
        paths: draw(HISTORY_HEIGHT, across.clone(), scale.clone(), strokes.collect()),
        has_own,
        has_steps: !trend.steps.is_empty(),
        unit: history.unit.label(),
    })
}

/// A scale with room around the costs, and wide enough that a trifle does not look like a leap.
fn padded(costs: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) =
        costs.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
    let room = ((high - low) * 0.12).max(high.abs() * 0.03).max(1e-12);
    (if low >= 0.0 { (low - room).max(0.0) } else { low - room })..high + room
}

fn percent(value: f64, scale: &Range<f64>) -> f64 {
    ((value - scale.start) / (scale.end - scale.start) * 1e4).round() / 100.0
}

/// Each path with its class. The backend cannot fail, so plotters' results carry no news.
fn draw(
    height: u32,
    across: Range<f64>,
    up: Range<f64>,
    strokes: Vec<Stroke>,
) -> Vec<(&'static str, String)> {
    let mut drawing = Drawing::default();
    let root = Backend { drawing: &mut drawing, size: (WIDTH + 1, height + 1) }.into_drawing_area();
    if let Ok(mut canvas) = ChartBuilder::on(&root).build_cartesian_2d(across, up) {
        let paths = strokes
            .into_iter()
            .map(|(ink, points)| PathElement::new(points, RGBColor(0, 0, ink as u8)));
        let _ = canvas.draw_series(paths);
    }
    drop(root);
    drawing.paths.into_iter().map(|path| (CLASSES[path.rgb as usize], path.data)).collect()
}
