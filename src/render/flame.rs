//! The flame graph, with the roots at the top.

use askama::Template;

use super::context::Context;
use super::links::Page;
use super::markup::Markup;
use super::names;
use crate::analysis::NodeKind;
use crate::profile::{FunctionId, FunctionKind, Id};
use crate::text::counted;

const ROW_PIXELS: usize = 19;
/// A narrower frame has no room for a name until the script zooms in.
const NAMED_SHARE: f64 = 0.015;

/// Light enough for dark text in either theme.
const SCRIPT: &str = "#f3d98b";
const LIBRARIES: [&str; 6] = ["#f5b997", "#a9c9ec", "#b5dcc0", "#d3bfe8", "#f0b6c4", "#a8dbe0"];
const LABEL: &str = "#c9d2e0";
const REMAINDER: &str = "#dcdee2";

#[derive(Template)]
#[template(path = "flame.html")]
struct FlamePage<'a> {
    context: Context<'a>,
    height: usize,
    frames: Vec<Frame>,
    legend: Vec<(&'a str, &'static str)>,
}

struct Frame {
    /// In percent of the graph's width.
    x: f64,
    width: f64,
    y: usize,
    colour: &'static str,
    name: String,
    figures: String,
    href: Option<String>,
    shows_name: bool,
}

pub fn page(context: Context) -> Markup {
    let (profile, analysis) = (context.report.profile, context.report.analysis);
    let mut library_colours = profile.libraries.map(|_| None);
    let mut legend = Vec::new();
    for (library, colour) in analysis.breakdown.libraries.iter().zip(LIBRARIES) {
        library_colours[library.id] = Some(colour);
        legend.push((&*profile.libraries[library.id].name, colour));
    }
    let colour_of = |id: FunctionId| match profile.functions[id] {
        function if function.kind == FunctionKind::JavaScript => SCRIPT,
        function => function
            .library
            .and_then(|library| library_colours.values()[library.index()])
            .unwrap_or(LABEL),
    };
    // For each depth on the current path, where the next frame starts and where its parent ends.
    let mut room = vec![(0.0, 1.0f64)];
    let frames = analysis.flame.iter().map(|node| {
        room.truncate(node.depth + 1);
        let (start, end) = room[node.depth];
        let width = analysis.share(node.cost.total).abs().min(end - start);
        room[node.depth].0 += width;
        room.push((start, start + width));
        let (name, colour, href) = match node.kind {
            NodeKind::Function(id) | NodeKind::Recursion(id) => (
                names::short(profile.function_name(id)).into_owned(),
                colour_of(id),
                context.href(Page::Function(id)),
            ),
            NodeKind::Remainder(count) => (counted(count, "smaller function"), REMAINDER, None),
            NodeKind::StackRoot => (String::new(), REMAINDER, None),
        };
        let percent = |share: f64| (share * 1e6).round() / 1e4;
        let figures = format!(
            "{}, {}",
            context.weight_with_unit(node.cost.total),
            context.amount(node.cost.total).share.text
        );
        Frame {
            x: percent(start),
            width: percent(width),
            y: node.depth * ROW_PIXELS,
            colour,
            name,
            figures,
            href,
            shows_name: width >= NAMED_SHARE,
        }
    });
    let frames: Vec<_> = frames.collect();
    legend.extend([("JavaScript", SCRIPT), ("other", LABEL)]);
    legend.retain(|(_, colour)| frames.iter().any(|frame| frame.colour == *colour));
    Markup::of(&FlamePage {
        context,
        height: frames.iter().map(|frame| frame.y + ROW_PIXELS).max().unwrap_or(0),
        frames,
        legend,
    })
}
