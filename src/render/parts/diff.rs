//! A function's source diff with the costs of both sides, and its hot instructions side by side.

use askama::Template;

use super::changes::{self, ShiftView};
use super::highlight::Highlighter;
use crate::compare::{Basis, Change, CostUnit, DiffLine, Edit};
use crate::profile::{FunctionId, Position};
use crate::render::context::{Context, Share};
use crate::render::markup::Markup;
use crate::report::Excerpt;
use crate::summary::HotInstruction;

/// Lines shown on each side of one that was edited or whose cost changed.
const CONTEXT: usize = 3;
/// A line with this share of the function is shown although nothing happened to it.
const HOT_SHARE: f64 = 0.05;
const MOST_ROWS: usize = 80;

#[derive(Template)]
#[template(path = "change_diff.html")]
struct Diff {
    remark: Option<&'static str>,
    rows: Vec<Row>,
    /// Before and after, with their headings.
    instructions: Vec<(&'static str, Vec<Instruction>)>,
}

#[derive(Default)]
struct Row {
    follows_gap: bool,
    numbers: [String; 2],
    href: Option<String>,
    costs: Option<ShiftView>,
    /// As in a unified diff, with a word for those who cannot see it.
    sign: Option<(char, &'static str)>,
    class: &'static str,
    is_guilty: bool,
    code: Markup,
}

struct Instruction {
    follows_gap: bool,
    cost: String,
    heat: Share,
    line: String,
    text: String,
}

/// `None` if no line was edited and the function's cost is as before. `guilty` indexes its lines.
pub fn of_function(
    context: Context,
    id: FunctionId,
    change: &Change,
    guilty: Option<usize>,
) -> Option<Markup> {
    let unit = &context.report.comparison.as_ref()?.unit;
    let (lines, basis) = (&change.diff.lines, change.diff.basis);
    let has_moved = change.own.is_beyond_noise || change.total.is_beyond_noise;
    if !has_moved && !lines.iter().any(is_notable) {
        return None;
    }
    let remark = match basis {
        Basis::Text | Basis::Nothing => None,
        Basis::Numbers => Some(
            "One side lacks the source text, so lines are matched by their numbers and edits are not marked.",
        ),
        Basis::NoEarlierLines => Some(
            "Its lines cannot be compared: the baseline has none of this function. It needs debug information, and a place among the baseline’s --pages.",
        ),
        Basis::NoEarlierText => Some(
            "Its lines cannot be compared: they have moved, and the baseline’s source text is unknown. Keep a --json that was made with the source of its time.",
        ),
        Basis::NoCurrentText => Some(
            "Its lines cannot be compared: they have moved, and this report lacks the source text that ran.",
        ),
    };
    let sides = change.instructions.iter().filter(|_| change.own.is_beyond_noise).flatten();
    let hottest = sides.clone().flatten().map(|it| it.own).fold(0.0, f64::max);
    let listed = sides.map(|side| side.iter().map(|it| instruction(unit, it, hottest)).collect());
    let diff = Diff {
        remark,
        rows: if basis.is_matched() { rows(context, id, change, guilty) } else { Vec::new() },
        instructions: ["Before", "After"].into_iter().zip(listed).collect(),
    };
    (remark.is_some() || !diff.rows.is_empty() || !diff.instructions.is_empty())
        .then(|| Markup::of(&diff))
}

fn is_notable(line: &DiffLine) -> bool {
    line.edit != Edit::Kept || line.total.is_beyond_noise
}

/// The indexes of the lines to show. If there are too many, the largest changes stay.
fn shown(change: &Change, guilty: Option<usize>) -> Vec<usize> {
    let (lines, least) = (&change.diff.lines, change.total.after.abs() * HOT_SHARE);
    let is_centre = |&at: &usize| is_notable(&lines[at]) || lines[at].total.after.abs() >= least;
    let mut centres = Vec::from_iter((0..lines.len()).filter(is_centre));
    centres
        .sort_by(|&a, &b| lines[b].total.change().abs().total_cmp(&lines[a].total.change().abs()));
    let mut shown = std::collections::BTreeSet::new();
    for centre in guilty.into_iter().chain(centres) {
        if shown.len() < MOST_ROWS {
            shown.extend(centre.saturating_sub(CONTEXT)..lines.len().min(centre + CONTEXT + 1));
        }
    }
    shown.into_iter().collect()
}

fn rows(context: Context, id: FunctionId, change: &Change, guilty: Option<usize>) -> Vec<Row> {
    let source = context.report.profile.functions[id].definition.source;
    let mut highlighter = Highlighter::new(context, source, id);
    let mut code = |text: Option<&String>| {
        let excerpt = text.map(|it| Excerpt {
            text: it.clone(),
            cut_at: None,
            is_cut_at_end: false,
            marks: Vec::new(),
        });
        // Old and new lines alternate, so neither continues the other.
        highlighter.restart();
        highlighter.line(excerpt.as_slice(), |_| None)
    };
    let number = |number: Option<u32>| number.map(|it| it.to_string()).unwrap_or_default();
    let (mut rows, mut latest) = (Vec::new(), None::<(usize, Option<u32>)>);
    for at in shown(change, guilty) {
        let line = &change.diff.lines[at];
        let [old, new] = line.numbers;
        let mut follows_gap = latest.is_some_and(|(index, number)| {
            at > index + 1
                || number.zip(new).is_some_and(|(last, new)| new > last.saturating_add(1))
        });
        latest = Some((at, new));
        if line.edit == Edit::Changed && line.texts[0].is_some() {
            rows.push(Row {
                follows_gap: std::mem::take(&mut follows_gap),
                numbers: [number(old), String::new()],
                sign: Some(('−', "was")),
                class: "removed",
                code: code(line.texts[0].as_ref()),
                ..Row::default()
            });
        }
        let has_cost = line.total.before != 0.0 || line.total.after != 0.0;
        let position = Position::new(source, new, None);
        rows.push(Row {
            follows_gap,
            numbers: [number(old), number(new)],
            href: if line.total.after != 0.0 { context.line_href(id, position) } else { None },
            costs: has_cost.then(|| changes::shift(context, &line.total)),
            sign: match line.edit {
                Edit::Kept => None,
                Edit::New => Some(('+', "new")),
                Edit::Changed => Some(('~', "changed")),
                Edit::Removed => Some(('−', "removed")),
            },
            class: line.edit.name().unwrap_or_default(),
            is_guilty: guilty == Some(at),
            code: code(line.texts[1].as_ref().or(line.texts[0].as_ref().filter(|_| new.is_none()))),
        });
    }
    rows
}

fn instruction(unit: &CostUnit, instruction: &HotInstruction, hottest: f64) -> Instruction {
    let HotInstruction { follows_gap, own, line, .. } = *instruction;
    Instruction {
        follows_gap,
        cost: if own == 0.0 { String::new() } else { unit.figure(own) },
        heat: Share::new(own / hottest),
        line: line.map(|line| line.to_string()).unwrap_or_default(),
        text: instruction.text.clone(),
    }
}
