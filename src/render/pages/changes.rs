//! The page of changes since the baseline.

use askama::Template;

use crate::compare::{Change, Presence};
use crate::render::context::Context;
use crate::render::markup::Markup;
use crate::render::parts::changes::{jit_change, link, overview, table};
use crate::render::parts::differential;
use crate::text::grouped;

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

pub fn page(context: Context) -> Markup {
    let Some(comparison) = context.report.comparison.as_ref() else { return Markup::default() };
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
        flame: comparison.flame.as_ref().map(|shifts| differential::flame_graph(context, shifts)),
        threshold: grouped(comparison.noise.threshold, 1),
    })
}
