//! A chart with its switches, legend and markers.

mod axis;
mod backend;
pub mod costs;
pub mod lanes;
mod plot;

use std::ops::Range;

use askama::Template;

use self::plot::Plot;
use crate::analysis::{Activity, Bailout, Buckets, Chart, Deopts, Detail, Scope};
use crate::profile::{FunctionKind, Time};
use crate::render::context::Context;
use crate::render::markup::Markup;
use crate::render::palette::{self, Colour};
use crate::report::names;
use crate::text::{abridged, counted, duration, listed, percent};

/// Markers closer together than this are drawn as one.
const MARKER_PIXELS: f64 = 3.0;
const MOST_MARKERS: usize = 400;

#[derive(Template)]
#[template(path = "chart.html")]
struct ChartView {
    is_timeline: bool,
    scope_names: Vec<&'static str>,
    width_names: Vec<String>,
    default_width: usize,
    scopes: Vec<ScopeView>,
    bailouts: Option<String>,
    invalidations: Option<String>,
}

struct ScopeView {
    /// The scopes that it serves, as classes. They are often alike.
    classes: String,
    meaning: String,
    legend: Vec<Series>,
    levels: Vec<Level>,
}

struct Series {
    name: String,
    colour: Colour,
    share: String,
}

struct Level {
    label: String,
    caption: Option<String>,
    overview: Option<Overview>,
    /// The labels of the vertical axis, from the top.
    scale: Vec<String>,
    /// For `static/views/time-scale.js`: the milliseconds and the place at which each window starts.
    windows: String,
    units_per_ms: f64,
    bucket_ms: Option<f64>,
    top: f64,
    least_pixels: u32,
    view_box: (u32, i32),
    dashes: Option<(u32, u32)>,
    grid: String,
    shapes: Vec<Shape>,
    /// Each with its place, and whether that is near the end.
    labels: Vec<(String, bool, String)>,
    cuts: Vec<String>,
    bailouts: Vec<Marker>,
    invalidations: Vec<Marker>,
}

/// Where in the whole recording a level lies that shows only a part of it.
struct Overview {
    buckets: usize,
    shown: Range<usize>,
    from: String,
    to: String,
}

impl Overview {
    fn new(buckets: &Buckets) -> Option<Self> {
        let (shown, at) = (buckets.shown.clone(), |it| duration(buckets.time(it).millis()));
        let (from, to) = (at(shown.start), at(shown.end));
        (shown.len() < buckets.count).then_some(Self { buckets: buckets.count, shown, from, to })
    }
}

struct Shape {
    series: usize,
    colour: Colour,
    stroke_width: Option<u32>,
    data: String,
}

struct Marker {
    place: String,
    title: String,
}

pub fn timeline(context: Context, chart: &Chart) -> Markup {
    let has_branches = chart.series.iter().any(|it| matches!(it.0, Activity::Under(_)));
    let parts =
        if has_branches { "the branches of the call tree" } else { "their innermost frames" };
    let meaning =
        format!("Each bar is the share of all samples that this report counts, split by {parts}.");
    let scope = scope_view(context, chart, "s0".to_owned(), meaning, &Deopts::default());
    Markup::of(&ChartView { is_timeline: true, ..frame(context, chart, vec![scope]) })
}

pub fn of_function(context: Context, detail: &Detail) -> Option<Markup> {
    let (_, first) = detail.charts.first()?;
    let kind = context.report.profile.functions[detail.function].kind;
    let mut scopes = Vec::new();
    for (index, (_, chart)) in detail.charts.iter().enumerate() {
        let alike: Vec<_> = detail
            .charts
            .iter()
            .enumerate()
            .filter(|(_, (_, other))| other.is_like(chart))
            .collect();
        if alike[0].0 == index {
            let classes: Vec<_> = alike.iter().map(|(index, _)| format!("s{index}")).collect();
            let conditions: Vec<_> =
                alike.iter().map(|(_, (scope, _))| condition(*scope, kind)).collect();
            let meaning = format!(
                "Each bar is the share of its threads’ samples in which this function is {}.",
                conditions.join(", or equally ")
            );
            scopes.push(scope_view(context, chart, classes.join(" "), meaning, &detail.deopts));
        }
    }
    let count = |count, noun| (count > 0).then(|| counted(count, noun));
    Some(Markup::of(&ChartView {
        scope_names: detail.charts.iter().map(|(scope, _)| scope.name()).collect(),
        bailouts: count(detail.deopts.bailouts.len(), "bailout"),
        invalidations: count(detail.deopts.invalidations.len(), "invalidation"),
        ..frame(context, first, scopes)
    }))
}

/// The name and colour of each of a chart's series.
pub fn series(context: Context, series: &[(Activity, f64)]) -> Vec<(String, Colour)> {
    legend(context, series).into_iter().map(|series| (series.name, series.colour)).collect()
}

fn condition(scope: Scope, kind: FunctionKind) -> &'static str {
    match scope {
        Scope::Nearest if kind == FunctionKind::JavaScript => "the innermost JavaScript function",
        Scope::Nearest if kind == FunctionKind::Dotnet => "the innermost .NET method",
        Scope::Nearest => "the innermost Java method",
        Scope::Own => "the innermost frame",
        Scope::Total => "anywhere on the stack",
    }
}

/// Without its fine levels a chart keeps its two coarsest.
fn level_count(context: Context) -> usize {
    if context.plan.is_roomy { usize::MAX } else { 2 }
}

fn frame(context: Context, chart: &Chart, scopes: Vec<ScopeView>) -> ChartView {
    let widths = chart.levels.iter().map(|level| duration(level.width.millis()));
    let strip = chart.strip.as_ref().map(|_| "each sample".to_owned());
    ChartView {
        is_timeline: false,
        scope_names: Vec::new(),
        width_names: widths.chain(strip).take(level_count(context)).collect(),
        default_width: chart.default_level.min(level_count(context) - 1),
        scopes,
        bailouts: None,
        invalidations: None,
    }
}

fn scope_view(
    context: Context,
    chart: &Chart,
    classes: String,
    meaning: String,
    deopts: &Deopts,
) -> ScopeView {
    let legend = legend(context, &chart.series);
    if legend.is_empty() {
        return ScopeView { classes, meaning, legend, levels: Vec::new() };
    }
    let mut levels: Vec<_> = (chart.levels.iter().take(level_count(context)))
        .map(|buckets| {
            let plot = plot::buckets(buckets, legend.len());
            let scale = [plot.top, plot.top / 2.0, 0.0]
                .map(|share| percent(share).replace(".0%", "%"))
                .into();
            let label = format!(
                "Share of samples over time, in buckets of {}",
                duration(buckets.width.millis())
            );
            let overview = Overview::new(buckets);
            Level {
                label,
                scale,
                overview,
                ..level(context, plot, Some(buckets.width), &legend, deopts)
            }
        })
        .collect();
    let strip = if context.plan.is_roomy { context.report.analysis.strip(chart) } else { None };
    let Some(strip) = &strip else {
        return ScopeView { classes, meaning, legend, levels };
    };
    let remarks = [
        (strip.omitted > 0).then(|| {
            format!(
                "The first {} are drawn, and later markers gather at the end.",
                counted(strip.marks.len(), "sample")
            )
        }),
        (strip.windows.len() > 1).then(|| "Pauses are cut out at the dotted lines.".to_owned()),
        (strip.lanes > 1).then(|| "Threads that run at the same time have a row each.".to_owned()),
    ];
    let caption = remarks.into_iter().flatten().reduce(|all, next| format!("{all} {next}"));
    levels.push(Level {
        label: "Each sample over time".to_owned(),
        caption,
        ..level(context, plot::strip(strip), None, &legend, deopts)
    });
    ScopeView { classes, meaning, legend, levels }
}

fn legend(context: Context, parts: &[(Activity, f64)]) -> Vec<Series> {
    let profile = context.report.profile;
    let sum: f64 = parts.iter().map(|(_, weight)| weight).sum();
    let mut plain = palette::PLAIN.into_iter().cycle();
    let series = parts.iter().map(|&(activity, weight)| {
        let (name, colour) = match activity {
            Activity::Tier(tier) => (tier.name(&profile.strings), Some(palette::of_tier(tier))),
            Activity::Category(role, id) => {
                (&profile.strings[profile.categories[id].name], palette::of_role(role))
            }
            Activity::Function(id) | Activity::Under(id) => (profile.function_name(id), None),
            Activity::Unclassified if parts.len() == 1 => ("running", None),
            Activity::Unclassified => ("everything else", Some(palette::UNCLASSIFIED)),
        };
        let colour = colour.or_else(|| plain.next()).unwrap_or(palette::UNCLASSIFIED);
        let lead = if matches!(activity, Activity::Under(_)) { "under " } else { "" };
        Series {
            name: format!("{lead}{}", abridged(&names::short(name), 48)),
            colour,
            share: percent(weight / sum),
        }
    });
    series.collect()
}

fn level(
    context: Context,
    plot: Plot,
    bucket: Option<Time>,
    legend: &[Series],
    deopts: &Deopts,
) -> Level {
    let Plot { axis, height, least_pixels, top, dashes, drawing } = plot;
    let place = |units: f64| format!("{}%", (units / f64::from(axis.length) * 1e5).round() / 1e3);
    let windows: Vec<_> = axis
        .windows
        .iter()
        .map(|(window, start)| format!("{}:{start}", window.start.millis()))
        .collect();
    let (grid, shapes): (Vec<_>, Vec<_>) =
        drawing.paths.into_iter().partition(|path| path.rgb == plot::GRID);
    let shapes = shapes.into_iter().map(|path| {
        let series = path.rgb as usize;
        Shape {
            series,
            colour: legend[series].colour,
            stroke_width: path.stroke_width,
            data: path.data,
        }
    });
    let slots = (f64::from(least_pixels.max(1000)) / MARKER_PIXELS).min(MOST_MARKERS as f64);
    let closest = f64::from(axis.length) / slots;
    let markers = |events: Vec<(Time, Option<String>)>, noun| -> Vec<Marker> {
        let shown: Vec<_> = events
            .into_iter()
            .map(|(time, cause)| (axis.nearest_place(time), time, cause))
            .collect();
        let groups = shown.chunk_by(|a, b| (a.0 / closest) as u64 == (b.0 / closest) as u64);
        let markers = groups.map(|group| {
            let mut causes: Vec<_> =
                group.iter().filter_map(|(.., cause)| cause.as_deref()).collect();
            causes.sort_unstable();
            causes.dedup();
            let causes =
                if causes.is_empty() { String::new() } else { format!(": {}", listed(&causes, 3)) };
            Marker {
                place: place(group[0].0),
                title: format!(
                    "{} at {}{causes}",
                    counted(group.len(), noun),
                    duration(group[0].1.millis())
                ),
            }
        });
        markers.collect()
    };
    let bailouts = deopts.bailouts.iter().map(|&Bailout { time, line: position, reason }| {
        let line = position.line.map(|line| format!(" on line {line}")).unwrap_or_default();
        (time, Some(format!("{}{line}", &context.report.profile.strings[reason])))
    });
    Level {
        label: String::new(),
        caption: None,
        overview: None,
        scale: Vec::new(),
        windows: windows.join(" "),
        units_per_ms: axis.units_per_nanosecond * 1e6,
        bucket_ms: bucket.map(Time::millis),
        top,
        least_pixels,
        view_box: (axis.length, height),
        dashes,
        grid: grid.into_iter().next().map(|path| path.data).unwrap_or_default(),
        shapes: shapes.collect(),
        labels: drawing
            .labels
            .into_iter()
            .map(|(x, text)| (place(x.into()), axis.is_near_end(x.into()), text))
            .collect(),
        cuts: axis.cuts().take(MOST_MARKERS).map(place).collect(),
        bailouts: markers(bailouts.collect(), "bailout"),
        invalidations: markers(
            deopts.invalidations.iter().map(|&time| (time, None)).collect(),
            "invalidation",
        ),
    }
}
