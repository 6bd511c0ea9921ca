//! The flat table of functions.

use askama::Template;
use rayon::prelude::*;

use super::{dimensions, jit};
use crate::analysis::FunctionRow;
use crate::render::context::{Amount, Context, Link};
use crate::render::links;
use crate::render::markup::Markup;
use crate::report::Report;
use crate::text::grouped;

/// Further rows are in the page but hidden at first, since laying out 20,000 takes seconds.
pub const FIRST_ROWS: usize = 60;
/// A table of up to this many rows is taken in at a glance, and nothing in it is folded.
const SHORT_TABLE: usize = 24;

#[derive(Template)]
#[template(path = "table.html")]
struct FunctionTable<'a> {
    context: Context<'a>,
    is_by_self: bool,
    by_self: String,
    by_total: String,
    has_tiers: bool,
    first: Vec<Row<'a>>,
    more: Vec<Row<'a>>,
    count: String,
    /// How many of the first rows are folded.
    wrappers: usize,
    /// The self weight and the number of the functions that have no row.
    remainder: Option<(Amount, String)>,
}

struct Row<'a> {
    own: Amount,
    total: Amount,
    name: Markup,
    tiers: Markup,
    file: Link,
    library: &'a str,
    metrics: Markup,
    is_wrapper: bool,
}

pub fn by_total(context: Context) -> Markup {
    // Wrappers are folded, so they must not use up the rows.
    let mut left = [context.form.rows(); 2];
    let (rows, cut): (Vec<_>, Vec<_>) = context.report.analysis.functions.iter().partition(|row| {
        let left = &mut left[usize::from(is_folded(context.report, row))];
        left.checked_sub(1).map(|fewer| *left = fewer).is_some()
    });
    table(context, &rows, &cut)
}

/// Whether the table by total hides a function at first, because it only passes its time on.
pub fn is_folded(report: &Report, row: &FunctionRow) -> bool {
    report.analysis.functions.len() > SHORT_TABLE && report.details.is_wrapper(report.analysis, row)
}

/// The other order, for readers without script.
pub fn by_self_page(context: Context) -> Markup {
    let rows = context.report.analysis.by_self();
    let (rows, cut) = rows.split_at(rows.len().min(context.form.rows()));
    table(context, rows, cut)
}

fn table(context: Context, rows: &[&FunctionRow], cut: &[&FunctionRow]) -> Markup {
    let profile = context.report.profile;
    let row = |row: &&FunctionRow| {
        let function = profile.functions[row.id];
        Row {
            own: context.amount(row.cost.own),
            total: context.amount(row.cost.total),
            name: context.function_link(row.id),
            tiers: jit::tier_bar(context, &row.tiers),
            file: context.place(function.definition),
            library: function.library.map_or("", |library| &profile.libraries[library].name),
            metrics: dimensions::cells(context, |it| {
                let cost = it.functions[row.id];
                if context.page == links::BY_SELF { cost.own } else { cost.total }
            }),
            is_wrapper: false,
        }
    };
    let (mut first, mut wrappers) = (Vec::new(), 0);
    for function in rows {
        if first.len() - wrappers == FIRST_ROWS {
            break;
        }
        let is_wrapper = context.page != links::BY_SELF && is_folded(context.report, function);
        wrappers += usize::from(is_wrapper);
        first.push(Row { is_wrapper, ..row(function) });
    }
    Markup::of(&FunctionTable {
        context,
        is_by_self: context.page == links::BY_SELF,
        by_self: context.href(links::BY_SELF).unwrap_or_default(),
        by_total: context
            .links
            .href(context.page, links::INDEX, Some("functions"))
            .unwrap_or_default(),
        has_tiers: rows.iter().chain(cut).any(|row| !row.tiers.is_empty()),
        more: rows[first.len()..].par_iter().map(row).collect(),
        first,
        wrappers,
        remainder: (!cut.is_empty()).then(|| {
            (
                context.amount(cut.iter().map(|row| row.cost.own).sum()),
                crate::text::counted(cut.len(), "colder function"),
            )
        }),
        count: grouped(rows.len() as f64, 0),
    })
}
