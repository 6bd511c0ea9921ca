//! The page of changes since the baseline: slower, by how much, and where?

use askama::Template;

use crate::compare::{Change, Presence};
use crate::profile::DiagnosticKind;
use crate::render::context::Context;
use crate::render::markup::Markup;
use crate::render::parts::changes::{causes, link, table};
use crate::render::parts::{diff, differential, verdict};
use crate::report::comparison::jit_change;

const PAGE_ROWS: usize = 200;
const OTHER_ROWS: usize = 30;

#[derive(Template)]
#[template(path = "changes.html")]
struct ChangesPage<'a> {
    context: Context<'a>,
    verdict: Markup,
    warnings: Vec<String>,
    unit: String,
    causes: Option<Markup>,
    /// Each with a link to its function.
    diffs: Vec<(Markup, Markup)>,
    jit: Vec<(Markup, String)>,
    flame: Option<Markup>,
    /// Each with its heading and anchor.
    tables: Vec<(&'static str, &'static str, Markup)>,
}

pub fn page(context: Context) -> Markup {
    let Some((comparison, suite)) =
        context.report.comparison.as_ref().zip(context.report.suite.as_ref())
    else {
        return Markup::default();
    };
    let most = |rows: usize| rows.min(context.form.rows());
    let by_total = |keep: &dyn Fn(&Change) -> bool| {
        let mut changes = Vec::from_iter(comparison.changes.iter().filter(|change| keep(change)));
        changes.sort_by(|a, b| b.total.change().abs().total_cmp(&a.total.change().abs()));
        (!changes.is_empty()).then(|| table(context, comparison, &changes, most(OTHER_ROWS)))
    };
    let all = Vec::from_iter(&comparison.changes);
    let tables = [
        ("Totals that changed beyond noise", "total", by_total(&|it| it.total.is_beyond_noise)),
        ("By change in self cost", "self", Some(table(context, comparison, &all, most(PAGE_ROWS)))),
        ("New functions", "new", by_total(&|it| it.presence == Presence::New)),
        ("Vanished functions", "vanished", by_total(&|it| it.presence == Presence::Vanished)),
    ];
    let diffs = context.report.leading_diffs(context.form).filter_map(|(function, change)| {
        Some((link(context, change), diff::of_function(context, function, change)?))
    });
    let jit = all.iter().filter_map(|it| jit_change(it).map(|text| (link(context, it), text)));
    Markup::of(&ChangesPage {
        context,
        verdict: verdict::section(suite, Some(comparison), None),
        warnings: context.report.leading_warnings(|kind| kind == DiagnosticKind::Baseline),
        unit: comparison.unit.label(),
        causes: causes(context, comparison, usize::MAX),
        diffs: diffs.collect(),
        jit: jit.take(most(PAGE_ROWS)).collect(),
        flame: differential::flame_graph(context, comparison),
        tables: tables
            .into_iter()
            .filter_map(|(heading, anchor, table)| Some((heading, anchor, table?)))
            .collect(),
    })
}
