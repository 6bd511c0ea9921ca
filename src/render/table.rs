//! The flat table of functions.

use askama::Template;
use serde::Serialize;

use super::conduits::is_conduit;
use super::context::{Amount, Context, Link};
use super::jit;
use super::links::Page;
use super::markup::Markup;
use super::summary::Number;
use crate::analysis::FunctionRow;
use crate::text::grouped;

/// Further rows are in the page but hidden at first, since laying out 20,000 takes seconds.
const FIRST_ROWS: usize = 60;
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
    conduits: usize,
    /// The self weight and the number of the functions that have no row.
    remainder: Option<(Amount, String)>,
    figures: Option<Markup>,
}

struct Row<'a> {
    own: Amount,
    total: Amount,
    name: Markup,
    tiers: Markup,
    file: Link,
    library: &'a str,
    is_conduit: bool,
}

/// The exact figures of the rows, by which the script sorts.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Figures {
    own: Vec<Number>,
    total: Vec<Number>,
    scale: Number,
    divisor: f64,
    decimals: usize,
    first_rows: usize,
}

pub fn by_total(context: Context) -> Markup {
    let (rows, cut) = hottest_rows(context);
    let figures = Figures {
        own: rows.iter().map(|row| Number(row.cost.own)).collect(),
        total: rows.iter().map(|row| Number(row.cost.total)).collect(),
        scale: Number(context.report.analysis.scale),
        divisor: context.divisor,
        decimals: context.decimals,
        first_rows: FIRST_ROWS,
    };
    table(context, &rows, &cut, Some(Markup::json(&figures)))
}

/// The other order, for readers without script.
pub fn by_self_page(context: Context) -> Markup {
    let mut rows: Vec<_> =
        context.report.analysis.functions.iter().filter(|row| row.cost.own != 0.0).collect();
    rows.sort_by(|a, b| b.cost.own.total_cmp(&a.cost.own));
    let (rows, cut) = rows.split_at(rows.len().min(context.plan.rows_by_self));
    table(context, rows, cut, None)
}

/// The rows that the plan has room for, and the others. A high rank by self counts as much as one by total.
fn hottest_rows(context: Context<'_>) -> (Vec<&FunctionRow>, Vec<&FunctionRow>) {
    let functions = &context.report.analysis.functions;
    let mut is_kept = vec![context.plan.rows >= functions.len(); functions.len()];
    if is_kept.contains(&false) {
        crate::analysis::rank(functions, crate::Pages::Top(context.plan.rows))
            .into_iter()
            .for_each(|row| is_kept[row] = true);
    }
    let mut is_kept = is_kept.into_iter();
    functions.iter().partition(|_| is_kept.next().unwrap_or(false))
}

fn table(
    context: Context,
    rows: &[&FunctionRow],
    cut: &[&FunctionRow],
    figures: Option<Markup>,
) -> Markup {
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
            is_conduit: false,
        }
    };
    let folds = context.page != Page::BySelf && rows.len() > SHORT_TABLE;
    let (mut first, mut conduits) = (Vec::new(), 0);
    for function in rows {
        if first.len() - conduits == FIRST_ROWS {
            break;
        }
        let is_conduit = folds && is_conduit(context.report, function);
        conduits += usize::from(is_conduit);
        first.push(Row { is_conduit, ..row(function) });
    }
    Markup::of(&FunctionTable {
        context,
        is_by_self: context.page == Page::BySelf,
        by_self: context.href(Page::BySelf).unwrap_or_default(),
        by_total: context
            .links
            .href(context.page, Page::Index, Some("functions"))
            .unwrap_or_default(),
        has_tiers: rows.iter().any(|row| !row.tiers.is_empty()),
        more: rows[first.len()..].iter().map(row).collect(),
        first,
        conduits,
        remainder: (!cut.is_empty()).then(|| {
            (
                context.amount(cut.iter().map(|row| row.cost.own).sum()),
                crate::text::counted(cut.len(), "colder function"),
            )
        }),
        count: grouped(rows.len() as f64, 0),
        figures,
    })
}
