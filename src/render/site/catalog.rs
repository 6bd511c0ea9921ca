//! The script's model: the packed samples, and the catalog that gives their numbers names.
//! `static/model.js` describes each field.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::document::{Data, Effort};
use crate::analysis::{Activity, Cost, FunctionRow, NodeKind, PackedSamples, pruned};
use crate::profile::{FunctionKind, Id, Owner, Position, SourceId, TierLevel};
use crate::render::context::Context;
use crate::render::links::Page;
use crate::render::parts::highlight::Highlighter;
use crate::render::parts::{flame, table};
use crate::render::{chart, palette};
use crate::report::{Excerpt, Report, ranking};
use crate::text::{abridged, generic_name};

/// A longer name is cut, and a command then matches it by its start.
const LONGEST_NAME: usize = 4000;
const LONGEST_FACET: usize = 500;
/// How many lines have their code at hand, for the hottest lines of a selection.
const QUOTED_LINES: usize = 300;
const LEAN_QUOTED_LINES: usize = 60;
const MANY_RECORDS: usize = 100_000;

pub fn samples(samples: &PackedSamples) -> Data {
    let effort = if samples.records > MANY_RECORDS { Effort::Quick } else { Effort::Usual };
    Data::new("samples".to_owned(), samples.columns.iter().map(|column| &column.bytes[..]), effort)
}

/// About how much the functions of these samples add to a compressed catalog.
pub fn names_size(report: &Report, samples: &PackedSamples) -> usize {
    let names = samples.functions.iter().map(|&id| report.profile.function_name(id));
    names.map(|name| 8 + name.len().min(LONGEST_NAME) / 6).sum()
}

pub fn catalog(context: Context, samples: &PackedSamples) -> Data {
    let Report { profile, analysis, settings, timeline, .. } = context.report;
    let later = analysis.functions_without_row().iter().filter(|id| samples.functions.contains(id));
    let later = Vec::from_iter(later.map(|&id| FunctionRow {
        id,
        cost: <_>::default(),
        sample_weight: None,
        tiers: <_>::default(),
        verdict: None,
    }));
    let mut rows = listed_functions(context, samples);
    let unlisted = analysis.functions.len() - rows.len();
    rows.extend(&later);
    let files = rows.iter().filter_map(|row| profile.functions[row.id].definition.source);
    let files = files.chain(samples.sources.iter().copied()).collect::<BTreeSet<_>>();
    let libraries = analysis.breakdown.libraries.iter().map(|it| it.id);
    let libraries = IndexSet::<_>::from_iter(libraries.chain(samples.libraries.iter().copied()));
    let libraries = libraries.into_iter().enumerate().map(|(place, id)| {
        let colour = flame::LIBRARIES.get(place).unwrap_or(&flame::LABEL);
        (id.index() + 1, json!({ "name": profile.libraries[id].name, "colour": colour }))
    });
    let keys = profile.thread_keys();
    let threads =
        analysis.breakdown.threads.iter().take(if samples.records == 0 { 0 } else { usize::MAX });
    let mut threads = IndexMap::<_, _>::from_iter(threads.copied());
    for &thread in &samples.threads {
        threads.entry(thread).or_default();
    }
    let threads = threads.into_iter().map(|(id, weight)| {
        json!({ "index": id.index(), "key": keys[id], "label": profile.threads[id].label(), "weight": weight })
    });
    let tiers = samples.tiers.iter().map(|&tier| {
        let is_lower = tier.level().is_some_and(|level| level != TierLevel::Optimised);
        json!({ "name": tier.name(&profile.strings), "colour": palette::of_tier(tier).class, "isLower": is_lower })
    });
    let facets = analysis.facets();
    let labels = facets.labels.iter().map(|&(key, value)| (Some(key), value));
    let facets = labels.chain(facets.markers.iter().map(|&name| (None, name)));
    let facets = facets.map(|(key, name)| {
        let start = &name[..name.floor_char_boundary(LONGEST_FACET)];
        json!({ "key": key, "name": start, "isCut": start.len() < name.len() })
    });
    let ratios = context.report.side_by_side.ratios.iter().map(|it| {
        json!({ "name": it.name, "numerator": it.numerator, "denominator": it.denominator, "isRate": it.is_rate })
    });
    let folding = &settings.folding;
    let mut catalog = json!({
        "columns": Vec::from_iter(samples.columns.iter().map(|it| (&it.name, it.count, it.has_fractions))),
        "canSelect": samples.records > 0,
        "stepMs": timeline.as_ref().map(|_| samples.step.millis()),
        "metrics": Vec::from_iter((0..samples.metrics.len()).map(|it| metric(context, samples, it, &rows))),
        "ratios": Vec::from_iter(ratios),
        "facets": Vec::from_iter(facets),
        "rowCount": analysis.functions.len() + analysis.functions_without_row().len(),
        "mainRowCount": analysis.functions.len(),
        "unlisted": unlisted,
        "firstRows": table::FIRST_ROWS,
        "files": BTreeMap::from_iter(files.into_iter().map(|id| (id.index() + 1, file(context, id)))),
        "libraries": BTreeMap::from_iter(libraries),
        "threads": Vec::from_iter(threads),
        "tiers": Vec::from_iter(tiers),
        "code": if samples.records > 0 { code(context) } else { BTreeMap::new() },
        "colours": { "plain": palette::PLAIN.map(|it| it.class), "script": flame::SCRIPT, "other": flame::LABEL, "remainder": flame::REMAINDER },
        "made": {
            "command": settings.command,
            "from": settings.range.map_or(0.0, |range| range.from),
            "to": settings.range.map(|range| range.to).filter(|to| to.is_finite()),
            "threads": settings.threads,
            "metric": settings.metric,
            "myCode": folding.my_code,
            "hasMine": !folding.mine.is_empty(),
            "noInline": folding.no_inline,
            "mergeGenerics": folding.merge_generics,
        },
    });
    // `json!` would copy it.
    catalog["functions"] = functions(context, &rows, samples);
    Data::new(
        "catalog".to_owned(),
        [&crate::summary::to_json(&catalog)[..]].into_iter(),
        Effort::of(context.report),
    )
}

fn metric(context: Context, samples: &PackedSamples, place: usize, rows: &[&FunctionRow]) -> Value {
    let Report { analysis, timeline, metrics, side_by_side, .. } = context.report;
    let (packed, other) = (&samples.metrics[place], (place > 0).then(|| &metrics[place]));
    let units = if place == 0 { &context.report.units } else { &side_by_side.units[place] };
    let parts = match (other, timeline) {
        (None, Some(timeline)) => timeline.series.clone(),
        _ => BTreeSet::from_iter(&packed.activities).into_iter().map(|&it| (it, 1.0)).collect(),
    };
    let series = chart::series(context, &parts).into_iter().zip(&parts);
    let series = series.map(|((name, colour), (activity, _))| {
        let is_leaf = matches!(activity, Activity::Function(_) | Activity::Unclassified);
        let number = packed.activities.iter().position(|it| it == activity);
        json!({ "name": name, "colour": colour.class, "number": number, "isLeaf": is_leaf })
    });
    // The last digits of a sum are noise, which does not compress.
    let column = |weight: fn(Cost) -> f64| {
        let costs = other.into_iter().flat_map(|it| rows.iter().map(|row| it.functions[row.id]));
        Vec::from_iter(costs.map(|cost| (weight(cost) * 1e3).round() / 1e3))
    };
    json!({
        "name": other.map_or(analysis.main_metric(), |it| it.metric).name,
        "unit": { "name": units.name, "shortName": units.short_name, "divisor": units.divisor, "decimals": units.decimals },
        "total": other.map_or(analysis.total, |it| it.total),
        "scale": other.map_or(analysis.scale, |it| it.scale),
        "canSelect": packed.records > 0,
        "quantum": packed.quantum,
        "factor": packed.factor,
        "series": Vec::from_iter(series),
        "functions": { "own": column(|it| it.own), "total": column(|it| it.total) },
    })
}

/// Those of the table, of the samples, and of a comparison's flame graph.
fn listed_functions<'a>(context: Context<'a>, samples: &PackedSamples) -> Vec<&'a FunctionRow> {
    let Report { analysis, trees, comparison, profile, .. } = context.report;
    let mut is_listed = profile.functions.map(|_| false);
    let in_table = ranking::hottest(analysis, context.plan.rows).0.into_iter().map(|row| row.id);
    let drawn = comparison.iter().flat_map(|_| pruned(&trees.flame, context.plan.flame_nodes()));
    let drawn = drawn
        .filter_map(|(_, it)| if let NodeKind::Function(id) = it.kind { Some(id) } else { None });
    let paged = context.report.details.all[..context.plan.pages].iter().map(|it| it.function);
    for id in in_table.chain(drawn).chain(paged).chain(samples.functions.iter().copied()) {
        is_listed[id] = true;
    }
    analysis.functions.iter().filter(|row| is_listed[row.id]).collect()
}

/// By column, which compresses best.
fn functions(context: Context, rows: &[&FunctionRow], samples: &PackedSamples) -> Value {
    let Report { profile, analysis, details, keys, .. } = context.report;
    let column =
        |value: &dyn Fn(&FunctionRow) -> Value| Value::from_iter(rows.iter().map(|row| value(row)));
    let of = |row: &FunctionRow| &profile.functions[row.id];
    let flags = |row: &FunctionRow| {
        let owner = profile.classes[row.id].owner;
        let flags = [
            profile.is_javascript(row.id),
            of(row).kind == FunctionKind::Unnamed,
            owner == Owner::Program,
            owner == Owner::Runtime,
            rows.len() > table::SHORT_TABLE && details.is_wrapper(analysis, row),
            profile.function_name(row.id).len() > LONGEST_NAME,
            context.links.name(Page::Function(row.id)).is_none(),
            profile.has_tiers(row.id),
            profile.classes[row.id].is_interrupt,
        ];
        flags.into_iter().rev().fold(0, |bits, flag| bits << 1 | u16::from(flag))
    };
    let tiers = |row: &FunctionRow| {
        let weights = samples.tiers.iter().map(|tier| row.tiers.get(tier).copied().unwrap_or(0.0));
        if row.tiers.is_empty() { json!(0) } else { weights.collect() }
    };
    let mut generics = IndexSet::new();
    let generic: Vec<_> = rows.par_iter().map(|row| generic_name(profile, of(row))).collect();
    let generic = rows.iter().zip(generic).map(|(row, name)| {
        name.map_or(0, |name| {
            let source = of(row).definition.source;
            let library = if source.is_none() { of(row).library } else { None };
            generics.insert_full((name, source, library)).0 + 1
        })
    });
    let generic = Vec::from_iter(generic);
    let generics = generics.iter().map(|(name, ..)| {
        let short = context.report.shortened(name);
        (
            abridged(name, LONGEST_NAME).into_owned(),
            if short == *name { String::new() } else { short },
        )
    });
    let gaps = rows.iter().map(|row| context.row_of(row.id));
    let gaps = gaps.scan(0, |previous, row| Some(row - std::mem::replace(previous, row)));
    let name = |row: &FunctionRow| profile.function_name(row.id);
    let short = |row: &FunctionRow| Some(context.short_name(row.id)).filter(|&it| it != name(row));
    let columns = [
        ("gap", gaps.collect()),
        ("name", column(&|row| json!(name(row)[..name(row).floor_char_boundary(LONGEST_NAME)]))),
        ("short", column(&|row| json!(short(row).unwrap_or_default()))),
        ("page", column(&|row| json!(keys.of(row.id).unwrap_or_default()))),
        ("file", column(&|row| json!(of(row).definition.source.map_or(0, |it| it.index() + 1)))),
        ("line", column(&|row| json!(of(row).definition.line.unwrap_or(0)))),
        ("column", column(&|row| json!(of(row).definition.column.unwrap_or(0)))),
        ("library", column(&|row| json!(of(row).library.map_or(0, |it| it.index() + 1)))),
        ("flags", column(&|row| json!(flags(row)))),
        ("own", column(&|row| json!(row.cost.own))),
        ("total", column(&|row| json!(row.cost.total))),
        ("tiers", column(&tiers)),
        ("generic", generic.into()),
        ("generics", json!(Vec::from_iter(generics))),
    ];
    Value::from_iter(columns)
}

fn file(context: Context, source: SourceId) -> Value {
    let Report { profile, keys, .. } = context.report;
    let name = context.place(Position::new(Some(source), None, None)).text;
    json!([
        abridged(profile.source_path(source), LONGEST_NAME),
        name,
        keys.file_suffix(profile, Some(source))
    ])
}

/// The highlighted text of the lines with most weight, among those that pages quote.
fn code(context: Context) -> BTreeMap<String, String> {
    let Report { details, listings, .. } = context.report;
    let mut lines = Vec::new();
    for (detail, listing) in details.all.iter().zip(&listings.functions).take(context.plan.pages) {
        for line in listing.files.iter().flat_map(|file| file.lines()) {
            let Some(cost) = detail.lines.get(&line.position).map(|it| it.cost) else { continue };
            // Folding can make the weight of what a line calls its own.
            let weight = cost.own.abs() + cost.total.abs() / 10.0;
            let heat = |it: &Excerpt| it.marks.iter().map(|it| it.cost.total.abs()).sum::<f64>();
            let hottest = line.excerpts.iter().max_by(|a, b| heat(a).total_cmp(&heat(b)));
            if weight > 0.0 {
                lines.extend(hottest.map(|it| (weight, detail.function, line.position, it)));
            }
        }
    }
    lines.sort_by(|a, b| b.0.total_cmp(&a.0));
    lines.truncate(if context.plan.is_roomy { QUOTED_LINES } else { LEAN_QUOTED_LINES });
    let lines = lines.into_iter().map(|(_, function, line, excerpt)| {
        let text = excerpt.text.trim().to_owned();
        let excerpt = Excerpt { text, marks: Vec::new(), ..*excerpt };
        let code = Highlighter::new(context, line.source, function).line(&[excerpt], |_| None);
        (context.line_key(line), crate::text::printable(code.as_str()).into_owned())
    });
    lines.collect()
}
