//! The summary JSON, schema 1. Fields may be added, never renamed or removed.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::links::Page;
use super::site::Site;
use super::{Report, jit};
use crate::analysis::{Detail, Edge, FunctionRow};
use crate::profile::{Position, Profile};

/// A weight, written without `.0` when it is whole.
#[derive(Clone, Copy)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0 as i64 as f64 == self.0 {
            serializer.serialize_i64(self.0 as i64)
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

#[derive(Serialize)]
struct Summary<'a> {
    schema: u32,
    unit: &'a str,
    total: Number,
    sample_count: Number,
    warnings: &'a [String],
    functions: Vec<Function<'a>>,
    symbols: Vec<Symbol<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Compared<'a>>,
}

#[derive(Serialize)]
struct Compared<'a> {
    baseline_total: Number,
    gate_failed: Option<bool>,
    changes: Vec<Change<'a>>,
}

#[derive(Serialize)]
struct Change<'a> {
    function: Option<usize>,
    name: &'a str,
    baseline_self: Number,
    baseline_total: Number,
    self_points: Number,
    total_points: Number,
    self_is_noise: bool,
    total_is_noise: bool,
    baseline_verdict: Option<&'a str>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
    library: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    generated: Option<Generated<'a>>,
    #[serde(rename = "self")]
    own: Number,
    total: Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    sample_weight: Option<SampleWeight>,
    page: Option<String>,
    #[serde(flatten)]
    detail: Option<FunctionDetail<'a>>,
}

#[derive(Serialize)]
struct SampleWeight {
    #[serde(rename = "self")]
    own: Number,
    total: Number,
}

#[derive(Serialize)]
struct Generated<'a> {
    name: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
}

#[derive(Serialize)]
struct FunctionDetail<'a> {
    lines: Vec<Line<'a>>,
    callers: Vec<Call>,
    callees: Vec<Call>,
    tiers: BTreeMap<&'static str, BTreeMap<&'a str, Number>>,
    verdict: Option<&'static str>,
    evidence: Option<String>,
    bailouts: Vec<Bailouts<'a>>,
    invalidations: usize,
}

#[derive(Serialize)]
struct Line<'a> {
    file: Option<&'a str>,
    line: Option<u32>,
    #[serde(rename = "self")]
    own: Number,
    total: Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    position_not_recorded: Option<Number>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    columns: Vec<Column>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text_hash: Option<&'a str>,
}

#[derive(Serialize)]
struct Column {
    column: u32,
    #[serde(rename = "self")]
    own: Number,
    total: Number,
}

#[derive(Serialize)]
struct Call {
    function: usize,
    total: Number,
}

#[derive(Serialize)]
struct Bailouts<'a> {
    file: Option<&'a str>,
    line: Option<u32>,
    count: usize,
    kinds: BTreeMap<&'a str, usize>,
}

#[derive(Serialize)]
struct Symbol<'a> {
    name: &'a str,
    library: &'a str,
    address: u64,
    instructions: Vec<Instruction<'a>>,
}

#[derive(Serialize)]
struct Instruction<'a> {
    address: u64,
    text: &'a str,
    #[serde(rename = "self")]
    own: Number,
    total: Number,
}

pub fn summary(report: Report, site: &Site) -> Vec<u8> {
    let Report { profile, analysis, listings, .. } = report;
    let symbols = listings.assembly.symbols.iter().map(|(&id, instructions)| {
        let symbol = profile.symbols[id];
        let instructions = instructions.iter().map(|instruction| Instruction {
            address: instruction.address.0,
            text: &instruction.text,
            own: Number(instruction.cost.own),
            total: Number(instruction.cost.total),
        });
        Symbol {
            name: &profile.strings[symbol.name],
            library: &profile.libraries[symbol.library].name,
            address: symbol.address.0,
            instructions: instructions.collect(),
        }
    });
    let mut symbols: Vec<_> = symbols.collect();
    symbols.sort_by_key(|symbol| (symbol.library, symbol.address));
    let summary = Summary {
        schema: 1,
        unit: &profile.recording.unit.name,
        total: Number(analysis.total),
        sample_count: Number(analysis.least_sample_count()),
        warnings: &listings.warnings,
        functions: analysis.functions.iter().map(|row| function(report, site, row)).collect(),
        symbols,
        comparison: compared(report),
    };
    let mut json = serde_json::to_vec(&summary).expect("the summary has only string keys");
    json.push(b'\n');
    json
}

fn compared(report: Report<'_>) -> Option<Compared<'_>> {
    let comparison = report.comparison?;
    let changes = comparison.changes.iter().map(|change| Change {
        function: change.function.and_then(|function| report.analysis.rows[function]),
        name: &change.name,
        baseline_self: Number(change.own.before),
        baseline_total: Number(change.total.before),
        self_points: Number(change.own.points()),
        total_points: Number(change.total.points()),
        self_is_noise: change.own.is_noise,
        total_is_noise: change.total.is_noise,
        baseline_verdict: change.verdicts.0.as_deref(),
    });
    Some(Compared {
        baseline_total: Number(comparison.totals.0),
        gate_failed: comparison.gate.map(|_| comparison.regressions().next().is_some()),
        changes: changes.collect(),
    })
}

fn file(profile: &Profile, position: Position) -> Option<&str> {
    position.source.map(|source| profile.source_path(source))
}

fn function<'a>(report: Report<'a>, site: &Site, row: &FunctionRow) -> Function<'a> {
    let (profile, function) = (report.profile, report.profile.functions[row.id]);
    Function {
        name: &profile.strings[function.name],
        file: file(profile, function.definition),
        line: function.definition.line,
        column: function.definition.column,
        library: function.library.map(|library| &*profile.libraries[library].name),
        generated: function.generated.map(|(name, place)| Generated {
            name: &profile.strings[name],
            file: file(profile, place),
            line: place.line,
            column: place.column,
        }),
        own: Number(row.cost.own),
        total: Number(row.cost.total),
        sample_weight: row
            .grain
            .map(|grain| SampleWeight { own: Number(grain.own), total: Number(grain.total) }),
        page: site.links.path(Page::Function(row.id)),
        detail: report.analysis.detail(row.id).map(|detail| function_detail(report, row, detail)),
    }
}

fn function_detail<'a>(
    report: Report<'a>,
    row: &FunctionRow,
    detail: &Detail,
) -> FunctionDetail<'a> {
    let Report { profile, analysis, .. } = report;
    let lines = detail.lines.iter().map(|(&position, line)| Line {
        file: file(profile, position),
        line: position.line,
        own: Number(line.cost.own),
        total: Number(line.cost.total),
        text_hash: report.listings.line_hashes.get(&position).map(String::as_str),
        position_not_recorded: (line.assumed != 0.0).then_some(Number(line.assumed)),
        columns: line
            .columns
            .iter()
            .map(|(&column, cost)| Column {
                column,
                own: Number(cost.own),
                total: Number(cost.total),
            })
            .collect(),
    });
    let calls = |edges: &[Edge]| {
        edges
            .iter()
            .filter_map(|edge| {
                Some(Call { function: analysis.rows[edge.function]?, total: Number(edge.total) })
            })
            .collect()
    };
    let tiers = detail.tiers.iter().map(|(scope, tiers)| {
        (
            scope.name(),
            tiers
                .iter()
                .map(|(tier, &weight)| (tier.name(&profile.strings), Number(weight)))
                .collect(),
        )
    });
    let bailouts =
        detail.deopts.bailouts_by_line(&profile.strings).into_iter().map(|(position, kinds)| {
            Bailouts {
                file: file(profile, position),
                line: position.line,
                count: kinds.values().sum(),
                kinds,
            }
        });
    FunctionDetail {
        lines: lines.collect(),
        callers: calls(&detail.callers),
        callees: calls(&detail.callees),
        tiers: tiers.collect(),
        verdict: row.verdict.map(|verdict| verdict.kind.name()),
        evidence: row.verdict.as_ref().map(jit::evidence),
        bailouts: bailouts.collect(),
        invalidations: detail.deopts.invalidations.len(),
    }
}
