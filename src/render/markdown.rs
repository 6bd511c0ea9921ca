//! A short summary for a bug comment or a CI step.

use std::fmt::Write;

use super::context::Context;
use crate::compare::Change;
use crate::compare::wording::signed;
use crate::profile::{FunctionId, Position};
use crate::render::parts::findings::{self, Piece};
use crate::render::parts::{changes, history, jit};
use crate::report::Plan;
use crate::report::Report;
use crate::report::names;
use crate::report::overview;
use crate::text::{abridged, counted, grouped, percent, printable};

const FUNCTIONS: usize = 10;
const OTHER_ROWS: usize = 5;

pub fn markdown(report: &Report, plan: Plan) -> Vec<u8> {
    let parsed_lines = Default::default();
    let context = Context::new(report, plan, &parsed_lines);
    let Report { analysis, listings, .. } = report;
    let mut text = format!("## Profile: {}\n\n", code(&overview::title(report)));
    let figures: Vec<_> = overview::headline(context.report)
        .into_iter()
        .map(|fact| format!("{}: {}", fact.label, prose(&fact.value)))
        .collect();
    let whole =
        url(context, "").map(|url| format!(" · [Full report](<{url}>)")).unwrap_or_default();
    let _ = writeln!(text, "{}{whole}", figures.join(" · "));
    compared(context, &mut text);
    let warnings = [true, false].map(|of_baseline| changes::warnings(report, of_baseline).take(3));
    for remark in overview::selection(report).into_iter().chain(warnings.into_iter().flatten()) {
        let _ = write!(text, "\n> {}\n", prose(&abridged(&remark, 400)));
    }
    stepped(context, &mut text);
    findings(context, &mut text);

    let by_self = analysis.by_self();
    let share = |weight| prose(&context.amount(weight).share.text);
    let functions = by_self.iter().take(FUNCTIONS).map(|row| {
        let place = code(&context.place(report.profile.functions[row.id].definition).text);
        vec![
            share(row.cost.own),
            share(row.cost.total),
            function(context, row.id, Position::default()),
            place,
        ]
    });
    table(&mut text, "Top functions", &["Self:", "Total:", "Function", "File"], functions);

    let lines = analysis.hot_lines.lines.iter().zip(&listings.hot_lines).take(OTHER_ROWS).map(
        |(line, excerpt)| {
            let source = excerpt
                .as_ref()
                .filter(|hot| hot.line == line.position)
                .map(|hot| code(&abridged(&hot.excerpt.text, 100)))
                .unwrap_or_default();
            vec![
                share(line.weight),
                function(context, line.function, line.position),
                code(&context.place(line.position).text),
                source,
            ]
        },
    );
    table(
        &mut text,
        "Hottest lines",
        &[
            if analysis.hot_lines.includes_native_leaves { "Nearest:" } else { "Self:" },
            "Function",
            "Line",
            "Code",
        ],
        lines,
    );

    let verdicts = analysis.unoptimised().into_iter().take(OTHER_ROWS).map(|(row, verdict)| {
        let view = jit::verdict(context, verdict);
        vec![
            share(verdict.lower_weight),
            function(context, row.id, Position::default()),
            format!("{}. {}", view.label, prose(&view.evidence)),
        ]
    });
    table(
        &mut text,
        "Outside the optimising tiers",
        &["Lower tiers:", "Function", "Verdict"],
        verdicts,
    );
    printable(&text).into_owned().into_bytes()
}

fn compared(context: Context, text: &mut String) {
    let Some(comparison) = context.report.comparison.as_ref() else { return };
    let _ = write!(text, "\n**{}.** {}\n", comparison.headline(), prose(&comparison.evidence()));
    for (_, sentence) in comparison.gate_sentences() {
        let _ = write!(text, "\n**{sentence}**\n");
    }
    let _ = write!(text, "\n{}\n", comparison.basis());
    let name = |change: &Change, line: Position| match context.report.changed_function(change) {
        Some(id) => function(context, id, line),
        None => code(&names::short(&change.name)),
    };
    let causes = comparison.causes.iter().take(FUNCTIONS).map(|cause| {
        let (change, view) =
            (&comparison.changes[cause.change], changes::cause(context, comparison, cause));
        let position = view.line.as_ref().map(|line| line.position).unwrap_or_default();
        let line = view.line.map(|line| {
            let remark = line.remark.map(|remark| format!("({remark})")).unwrap_or_default();
            let words = [code(&line.place.text), code(&line.code.unwrap_or_default()), remark];
            Vec::from_iter(words.into_iter().filter(|word| !word.is_empty())).join(" ")
        });
        let place = format!("{} {}", name(change, position), view.whereabouts);
        vec![view.change, view.of_total, place, line.unwrap_or_default()]
    });
    let heading = format!("Where, in {}", prose(&comparison.unit.name()));
    table(text, &heading, &["Change:", "Of the total:", "Function", "Line"], causes);
    let regressions = comparison.regressions().into_iter().take(FUNCTIONS).map(|change| {
        let share = &change.own_share;
        let shares = prose(&share.shares.map(percent).join(" → "));
        vec![signed(grouped(share.points(), 1)), shares, name(change, Position::default())]
    });
    table(text, "Shares that fail the gate", &["Points:", "Self share:", "Function"], regressions);
    let tiers = comparison.changes.iter().filter_map(|change| {
        let sentences = prose(&changes::jit_change(change)?);
        Some(vec![name(change, Position::default()), sentences])
    });
    table(text, "Tiers and deoptimisations", &["Function", "Change"], tiers.take(OTHER_ROWS));
}

fn stepped(context: Context, text: &mut String) {
    let Some(history) = context.report.history.as_ref() else { return };
    let steps = history.steps();
    let extent = counted(history.revisions.len(), "revision");
    if steps.is_empty() {
        let _ = write!(text, "\nNo step or creep stands out from the noise over {extent}.\n");
    }
    let rows = steps.into_iter().take(FUNCTIONS).map(|(trend, step)| {
        let view = history::step(history, step);
        let from = view.from.map(|from| format!("crept from {} to ", code(&from)));
        let subject = match &trend.function {
            Some((row, _)) => {
                function(context, context.report.analysis.functions[*row].id, Position::default())
            }
            None => "the whole program".to_owned(),
        };
        let revision = from.unwrap_or_default() + &code(&view.revision);
        vec![view.change, format!("{} → {}", view.before, view.after), revision, subject]
    });
    let heading = format!("Steps over {extent}, in {}", prose(&history.unit.name()));
    table(text, &heading, &["Change:", "Cost:", "Revision", "Of"], rows);
}

fn findings(context: Context, text: &mut String) {
    for (index, finding) in context.report.findings.iter().enumerate() {
        let phrase = crate::report::findings::sentences(context.report, finding);
        let pieces = findings::pieces(context, &phrase).into_iter().map(|piece| match piece {
            Piece::Name(name) => code(&name),
            Piece::Share(share) => prose(&share),
            Piece::Text(words) => words.replace('<', "&lt;"),
        });
        let link = findings::evidence(context, finding)
            .and_then(|(label, href)| Some(format!(" [{label}](<{}>)", url(context, &href)?)));
        text.push_str(if index == 0 { "\n### Findings\n\n" } else { "" });
        let _ = writeln!(
            text,
            "{}. {}{}",
            index + 1,
            String::from_iter(pieces),
            link.unwrap_or_default()
        );
    }
}

/// A head that ends in a colon marks a column of figures.
fn table(
    text: &mut String,
    heading: &str,
    heads: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) {
    for (index, row) in rows.enumerate() {
        if index == 0 {
            let labels: Vec<_> = heads.iter().map(|head| head.trim_end_matches(':')).collect();
            let rules: Vec<_> =
                heads.iter().map(|head| if head.ends_with(':') { "--:" } else { "---" }).collect();
            let _ = write!(
                text,
                "\n### {heading}\n\n| {} |\n|{}|\n",
                labels.join(" | "),
                rules.join("|")
            );
        }
        // In a table, a bar ends the cell even inside a code span.
        let cells: Vec<_> = row.iter().map(|cell| cell.replace('|', "\\|")).collect();
        let _ = writeln!(text, "| {} |", cells.join(" | "));
    }
}

fn function(context: Context, id: FunctionId, line: Position) -> String {
    let name = code(&names::short(context.report.profile.function_name(id)));
    match context.line_href(id, line).and_then(|href| url(context, &href)) {
        Some(url) => format!("[{name}](<{url}>)"),
        None => name,
    }
}

/// A place in the published report; an empty one is the index.
fn url(context: Context, href: &str) -> Option<String> {
    let base = context.report.settings.report_url.as_deref()?.split('#').next()?;
    let url = match base.split_once('?').unwrap_or((base, "")) {
        _ if !context.links.is_folder() => format!("{base}{href}"),
        (folder, query) => {
            let (page, anchor) = href.split_at(href.find('#').unwrap_or(href.len()));
            let folder = folder.strip_suffix("index.html").unwrap_or(folder).trim_end_matches('/');
            format!(
                "{folder}/{}{}{query}{anchor}",
                if page.is_empty() { "index.html" } else { page },
                if query.is_empty() { "" } else { "?" }
            )
        }
    };
    const UNSAFE: &percent_encoding::AsciiSet =
        &percent_encoding::CONTROLS.add(b' ').add(b'<').add(b'>').add(b'|').add(b'\\').add(b'`');
    Some(percent_encoding::utf8_percent_encode(&url, UNSAFE).to_string())
}

/// A code span, inside which nothing is markup, a mention or a link.
fn code(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    // A backslash before a bar would undo the bar's escape, so a space goes between them.
    let text = text.replace(['\n', '\r'], " ").replace("\\|", "\\ |");
    if text.contains('`') { format!("{fence} {text} {fence}") } else { format!("`{text}`") }
}

/// A sentence that may hold the user's names and paths. Those words become code spans, since no
/// escape keeps a host from turning `@name` or `#12` into a link.
fn prose(text: &str) -> String {
    let is_plain = |word: &str| {
        word.chars().all(|c| {
            c.is_alphanumeric()
                || ".,;%()+-−'’→≈".contains(c)
                || (c == ':' && word.ends_with(c) && !word.starts_with(c))
        }) && !word.starts_with("www.")
    };
    let is_bound =
        |word: &str| matches!(word.trim_matches(['(', ')', ',', ';']), "<0.1%" | ">99.9%");
    let text = text.replace('`', "");
    let words = text.split_whitespace().map(|word| match word.trim_end_matches([',', '.']) {
        _ if is_bound(word) => word.replace('<', "&lt;").replace('>', "&gt;"),
        _ if is_plain(word) => word.to_owned(),
        bare => code(bare) + &word[bare.len()..],
    });
    words.collect::<Vec<_>>().join(" ")
}
