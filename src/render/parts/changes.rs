//! What changed since the baseline, as the tables of several pages.

use askama::Template;

use super::{diff, verdict};
use crate::compare::{Cause, Change, Comparison, Edit, Presence, Shift};
use crate::profile::{FunctionId, Position, file_name};
use crate::render::context::{Context, Link};
use crate::render::links;
use crate::render::markup::Markup;
use crate::report::INDEX_CAUSES;
use crate::report::comparison::{jit_change, line_remark, signed, signed_percent};
use crate::text::{abridged, percent};

const LONGEST_CODE: usize = 120;

#[derive(Template)]
#[template(path = "change_causes.html")]
struct CauseTable {
    rows: Vec<CauseView>,
}

pub struct CauseView {
    /// `+50 ms`
    pub change: String,
    /// `+12.1%`
    pub of_total: String,
    class: &'static str,
    name: Markup,
    pub whereabouts: &'static str,
    pub line: Option<LineView>,
    pub jit_change: Option<String>,
}

pub struct LineView {
    pub position: Position,
    /// `app.c:12`
    pub place: Link,
    pub remark: Option<&'static str>,
    pub code: Option<String>,
}

#[derive(Template)]
#[template(path = "change_table.html")]
struct ChangeTable {
    unit: String,
    rows: Vec<Row>,
    omitted: usize,
}

struct Row {
    own: ShiftView,
    total: ShiftView,
    /// `12.0% → 19.5%`
    shares: String,
    name: Markup,
    label: Option<&'static str>,
    file: String,
}

#[derive(Default)]
pub struct ShiftView {
    pub before: String,
    pub after: String,
    /// `+50 ms`, or `≈ +2 ms` if noise can explain it.
    pub change: String,
    /// `± 8 ms`
    pub margin: String,
    /// `worse`, `better` or `noise`.
    pub class: &'static str,
}

fn class(proven_change: f64) -> &'static str {
    match proven_change {
        0.0 => "noise",
        ..0.0 => "better",
        _ => "worse",
    }
}

pub fn shift(context: Context, shift: &Shift) -> ShiftView {
    let Some(Comparison { unit, .. }) = &context.report.comparison else {
        return ShiftView::default();
    };
    let change = signed(unit.figure(shift.change()));
    ShiftView {
        before: unit.figure(shift.before),
        after: unit.figure(shift.after),
        change: if shift.is_beyond_noise || shift.change() == 0.0 {
            change
        } else {
            format!("≈ {change}")
        },
        margin: format!("± {}", unit.figure(shift.margin)),
        class: class(shift.proven()),
    }
}

/// For the index.
pub fn summary(context: Context) -> Option<Markup> {
    let (suite, comparison) =
        context.report.suite.as_ref().zip(context.report.comparison.as_ref())?;
    let mut markup = verdict::section(suite, Some(comparison), context.href(links::CHANGES));
    // A suite's rows have their causes under them.
    let causes = suite.single().and_then(|_| causes(context, comparison, INDEX_CAUSES));
    markup.append(&causes.unwrap_or_default());
    Some(markup)
}

/// For a function's page.
pub fn of_function(context: Context, function: FunctionId) -> Option<Markup> {
    let (comparison, change) =
        (context.report.comparison.as_ref()?, context.report.change_of(function)?);
    let mut markup = table(context, comparison, &[change], 1);
    markup.append(&diff::of_function(context, function, change).unwrap_or_default());
    Some(markup)
}

pub fn cause(context: Context, comparison: &Comparison, cause: &Cause) -> CauseView {
    let change = &comparison.changes[cause.change];
    let line = context.report.changed_function(change).zip(comparison.line_of(cause));
    let line = line.map(|(function, line)| {
        let source = context.report.profile.functions[function].definition.source;
        let position = Position::new(source, line.numbers[1], None);
        LineView {
            position,
            place: Link { href: context.line_href(function, position), ..context.place(position) },
            remark: line_remark(change, line),
            code: line.texts[1].as_ref().map(|it| abridged(it.trim(), LONGEST_CODE).into_owned()),
        }
    });
    CauseView {
        change: signed(comparison.unit.figure(cause.size)),
        of_total: signed_percent(comparison.percent(cause.size)),
        class: class(cause.size),
        name: link(context, change),
        whereabouts: comparison.whereabouts(cause),
        line,
        jit_change: jit_change(change),
    }
}

pub fn causes(context: Context, comparison: &Comparison, most: usize) -> Option<Markup> {
    let rows = Vec::from_iter(
        comparison.causes.iter().take(most).map(|it| cause(context, comparison, it)),
    );
    (!rows.is_empty()).then(|| Markup::of(&CauseTable { rows }))
}

pub fn link(context: Context, change: &Change) -> Markup {
    context.report.changed_function(change).map_or_else(
        || context.name_link(&change.name, None),
        |function| context.function_link(function),
    )
}

pub fn table(
    context: Context,
    comparison: &Comparison,
    changes: &[&Change],
    most: usize,
) -> Markup {
    let rows = changes.iter().take(most).map(|change| Row {
        own: shift(context, &change.own),
        total: shift(context, &change.total),
        shares: change.own_share.shares.map(percent).join(" → "),
        name: link(context, change),
        label: match change.presence {
            Presence::Both => {
                change.diff.lines.iter().any(|it| it.edit != Edit::Kept).then_some("edited")
            }
            Presence::New => Some("new"),
            Presence::Vanished => Some("vanished"),
        },
        file: abridged(change.file.as_deref().map_or("", file_name), 60).into_owned(),
    });
    let omitted = changes.len().saturating_sub(most);
    Markup::of(&ChangeTable { unit: comparison.unit.label(), rows: rows.collect(), omitted })
}
