//! The cost over revisions, with its steps, for the index and for a function's page.

use askama::Template;

use crate::compare::{History, Step, Trend};
use crate::render::chart::costs;
use crate::render::context::Context;
use crate::render::links::Page;
use crate::render::markup::Markup;
use crate::report::comparison::{signed, signed_percent};
use crate::text::{abridged, counted};

const MOST_STEPS: usize = 12;
const INDEX_COLUMNS: usize = 250;
/// A function's chart has fewer columns, since there can be a thousand such pages.
const FUNCTION_COLUMNS: usize = 100;

#[derive(Template)]
#[template(path = "history.html")]
struct Section {
    id: String,
    extent: String,
    chart: Option<Markup>,
    /// Each with a link to its function, or else words for what it is a step of.
    rows: Vec<(StepView, Result<Markup, &'static str>)>,
    omitted: usize,
}

pub struct StepView {
    pub change: String,
    pub before: String,
    pub after: String,
    /// Where a creep began.
    pub from: Option<String>,
    pub revision: String,
    class: &'static str,
}

pub fn step(history: &History, step: &Step) -> StepView {
    let name = |revision: usize| abridged(&history.revisions[revision], 60).into_owned();
    StepView {
        change: match step.change() / step.before * 100.0 {
            percent if percent < 10_000.0 => signed_percent(percent),
            _ => signed(history.unit.figure(step.change())),
        },
        before: history.unit.figure(step.before),
        after: history.unit.figure(step.after),
        from: step.is_creep().then(|| name(step.from)),
        revision: name(step.to),
        class: if step.change() > 0.0 { "worse" } else { "better" },
    }
}

/// That of the page's function, or on the index that of the whole program. Empty without `--history`.
pub fn section(context: &Context) -> Markup {
    let (report, analysis) = (context.report, context.report.analysis);
    let Some(history) = &report.history else { return Markup::default() };
    let subject = |trend: &Trend| match (&trend.function, context.page) {
        (None, _) => Err("the whole program"),
        (Some(_), Page::Function(_)) if trend.steps_are_of_total => Err("its total"),
        (Some(_), Page::Function(_)) => Err("its own code"),
        (Some((row, _)), Page::View(_)) => Ok(context.function_link(analysis.functions[*row].id)),
    };
    let (trend, steps, columns) = match context.page {
        Page::View(_) => (&history.program, history.steps(), INDEX_COLUMNS),
        Page::Function(id) => {
            let Some(trend) = analysis.rows[id].and_then(|row| history.functions.get(&row)) else {
                return Markup::default();
            };
            (trend, trend.steps.iter().rev().map(|step| (trend, step)).collect(), FUNCTION_COLUMNS)
        }
    };
    render(history, trend, &steps, columns, context.id("history"), &subject)
}

/// For a report that has no functions.
pub fn of_program(history: &History) -> Markup {
    let (steps, id) = (history.steps(), "history".to_owned());
    render(history, &history.program, &steps, INDEX_COLUMNS, id, &|_| Err("the whole program"))
}

fn render(
    history: &History,
    trend: &Trend,
    steps: &[(&Trend, &Step)],
    columns: usize,
    id: String,
    subject: &dyn Fn(&Trend) -> Result<Markup, &'static str>,
) -> Markup {
    let rows = steps.iter().take(MOST_STEPS).map(|(trend, it)| (step(history, it), subject(trend)));
    Markup::of(&Section {
        id,
        extent: format!("over {}", counted(history.revisions.len(), "revision")),
        chart: (history.revisions.len() > 1)
            .then(|| costs::history(history, trend, columns, trend.function.is_none())),
        rows: rows.collect(),
        omitted: steps.len().saturating_sub(MOST_STEPS),
    })
}
