//! What changed since the baseline: a page of its own, a summary on the index, a line on each function's page.

use askama::Template;

use super::context::{Context, name_link};
use super::flame;
use super::markup::Markup;
use super::views;
use crate::compare::{Change, Comparison, Presence, Shift};
use crate::profile::{FunctionId, file_name};
use crate::text::{abridged, counted, grouped, percent};

const INDEX_ROWS: usize = 5;
const PAGE_ROWS: usize = 200;
const PRESENCE_ROWS: usize = 30;

#[derive(Template)]
#[template(path = "changes.html")]
struct ChangesPage<'a> {
    context: Context<'a>,
    overview: Markup,
    /// Each with its heading and anchor.
    tables: Vec<(&'static str, &'static str, Markup)>,
    jit: Vec<(Markup, String)>,
    flame: Option<Markup>,
    threshold: String,
}

#[derive(Template)]
#[template(path = "change_summary.html")]
struct Overview {
    totals: String,
    gate: Option<String>,
    has_failed: bool,
    table: Option<Markup>,
    /// To the page of changes, from the index.
    more: Option<String>,
}

#[derive(Template)]
#[template(path = "change_table.html")]
struct ChangeTable {
    rows: Vec<Row>,
    omitted: usize,
}

struct Row {
    shifts: [ShiftView; 2],
    name: Markup,
    label: Option<&'static str>,
    file: String,
}

pub struct ShiftView {
    /// `12.0% → 19.5%`
    pub shares: String,
    /// `+7.5`
    pub points: String,
    /// `+180`
    pub weight: String,
    /// `worse`, `better` or `noise`.
    pub class: &'static str,
}

pub fn shift(context: Context, shift: &Shift) -> ShiftView {
    let signed = |text: String| {
        if text.starts_with('−') || !text.contains(|c| matches!(c, '1'..='9')) {
            text
        } else {
            format!("+{text}")
        }
    };
    ShiftView {
        shares: format!("{} → {}", percent(shift.share_before), percent(shift.share_after)),
        points: format!(
            "{}{}",
            if shift.is_noise { "≈ " } else { "" },
            signed(grouped(shift.points(), 1))
        ),
        weight: signed(context.weight(shift.after - shift.before)),
        class: if shift.is_noise {
            "noise"
        } else if shift.points() > 0.0 {
            "worse"
        } else {
            "better"
        },
    }
}

/// `The total went from 2,257 to 2,830 samples (+25.4%).`
pub fn totals(context: Context, comparison: &Comparison) -> String {
    let (before, after) = comparison.totals;
    let growth = (after / before - 1.0) * 100.0;
    let growth = if growth.is_finite() {
        format!(" ({}{}%)", if growth >= 0.05 { "+" } else { "" }, grouped(growth, 1))
    } else {
        String::new()
    };
    format!(
        "The total went from {} to {}{growth}.",
        context.weight(before),
        context.weight_with_unit(after)
    )
}

pub fn gate(comparison: &Comparison) -> Option<String> {
    let most = comparison.gate?;
    let points = format!(
        "more than {most} percentage point{} and beyond noise",
        if most == 1.0 { "" } else { "s" }
    );
    Some(match comparison.regressions().count() {
        0 => format!("The gate passed: no function’s self share rose by {points}."),
        count => format!(
            "The gate failed: the self share of {} rose by {points}.",
            counted(count, "function")
        ),
    })
}

/// A sentence about a changed verdict or changed tiers.
pub fn jit_change(change: &Change) -> Option<String> {
    let verdict = match &change.verdicts {
        (Some(before), Some(after)) if before != after => {
            Some(format!("Was {before}, is now {after}."))
        }
        _ => None,
    };
    let list = |tiers: &Vec<(String, f64)>| {
        tiers
            .iter()
            .map(|(tier, share)| format!("{tier} {}", percent(*share)))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let tiers = change
        .tiers
        .as_ref()
        .map(|[before, after]| format!("Tiers were {}; now {}.", list(before), list(after)));
    [verdict, tiers].into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
}

/// For the index.
pub fn summary(context: Context) -> Option<Markup> {
    let comparison = context.report.comparison?;
    let notable: Vec<_> = comparison.changes.iter().filter(|change| !change.own.is_noise).collect();
    let table = (!notable.is_empty()).then(|| table(context, &notable, INDEX_ROWS));
    Some(Markup::of(&Overview {
        table,
        more: context.href(views::CHANGES),
        ..overview(context, comparison)
    }))
}

/// For a function's page.
pub fn of_function(context: Context, function: FunctionId) -> Option<Markup> {
    Some(table(context, &[context.report.comparison?.of(function)?], 1))
}

pub fn page(context: Context) -> Markup {
    let Some(comparison) = context.report.comparison else { return Markup::default() };
    let having = |keep: &dyn Fn(&Change) -> bool| {
        comparison.changes.iter().filter(|change| keep(change)).collect::<Vec<_>>()
    };
    let by_total = |mut changes: Vec<&Change>, most: usize| {
        changes.sort_by(|a, b| b.total.points().abs().total_cmp(&a.total.points().abs()));
        (!changes.is_empty()).then(|| table(context, &changes, most.min(context.plan.rows_by_self)))
    };
    let tables = [
        (
            "By change in self share",
            "self",
            Some(table(context, &having(&|_| true), PAGE_ROWS.min(context.plan.rows_by_self))),
        ),
        (
            "Totals that changed beyond noise",
            "total",
            by_total(having(&|change| !change.total.is_noise), PRESENCE_ROWS),
        ),
        (
            "New functions",
            "new",
            by_total(having(&|change| change.presence == Presence::New), PRESENCE_ROWS),
        ),
        (
            "Vanished functions",
            "vanished",
            by_total(having(&|change| change.presence == Presence::Vanished), PRESENCE_ROWS),
        ),
    ];
    let jit = comparison
        .changes
        .iter()
        .filter_map(|change| Some((link(context, change), jit_change(change)?)));
    Markup::of(&ChangesPage {
        context,
        overview: Markup::of(&overview(context, comparison)),
        tables: tables
            .into_iter()
            .filter_map(|(heading, anchor, table)| Some((heading, anchor, table?)))
            .collect(),
        jit: jit.take(PAGE_ROWS).collect(),
        flame: comparison.flame.as_ref().map(|shifts| flame::differential(context, shifts)),
        threshold: grouped(comparison.noise.threshold, 1),
    })
}

fn overview(context: Context, comparison: &Comparison) -> Overview {
    let mut totals = totals(context, comparison);
    if comparison.changes.iter().all(|change| change.own.is_noise) {
        totals += " Sampling noise can explain every change in a function’s self share.";
    }
    Overview {
        totals,
        gate: gate(comparison),
        has_failed: comparison.regressions().next().is_some(),
        table: None,
        more: None,
    }
}

fn link(context: Context, change: &Change) -> Markup {
    change
        .function
        .map_or_else(|| name_link(&change.name, None), |function| context.function_link(function))
}

fn table(context: Context, changes: &[&Change], most: usize) -> Markup {
    let rows = changes.iter().take(most).map(|change| Row {
        shifts: [shift(context, &change.own), shift(context, &change.total)],
        name: link(context, change),
        label: match change.presence {
            Presence::Both => None,
            Presence::New => Some("new"),
            Presence::Vanished => Some("vanished"),
        },
        file: abridged(change.file.as_deref().map_or("", file_name), 60).into_owned(),
    });
    Markup::of(&ChangeTable { rows: rows.collect(), omitted: changes.len().saturating_sub(most) })
}
