//! What changed since the baseline, as tables and sentences for several pages.

use askama::Template;

use crate::render::context::{Context, name_link};

use crate::compare::{Change, Comparison, Presence, Shift};
use crate::profile::{FunctionId, file_name};
use crate::render::links;
use crate::render::markup::Markup;
use crate::text::{abridged, counted, grouped, percent};

const INDEX_ROWS: usize = 5;

#[derive(Template)]
#[template(path = "change_summary.html")]
pub struct Overview {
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
    let comparison = context.report.comparison.as_ref()?;
    let notable: Vec<_> = comparison.changes.iter().filter(|change| !change.own.is_noise).collect();
    let table = (!notable.is_empty()).then(|| table(context, &notable, INDEX_ROWS));
    Some(Markup::of(&Overview {
        table,
        more: context.href(links::CHANGES),
        ..overview(context, comparison)
    }))
}

/// For a function's page.
pub fn of_function(context: Context, function: FunctionId) -> Option<Markup> {
    Some(table(context, &[context.report.change_of(function)?], 1))
}

pub fn overview(context: Context, comparison: &Comparison) -> Overview {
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

pub fn link(context: Context, change: &Change) -> Markup {
    context
        .report
        .changed_function(change)
        .map_or_else(|| name_link(&change.name, None), |function| context.function_link(function))
}

pub fn table(context: Context, changes: &[&Change], most: usize) -> Markup {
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
