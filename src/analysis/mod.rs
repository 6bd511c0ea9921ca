//! Every count: functions, lines, instructions, calls and tiers. No I/O and no markup.
//!
//! A sample's weight is *self* weight of its innermost frame, inlined frames included. It is
//! *total* weight of every function, line, instruction and call on its stack, once each, however
//! often recursion repeats them.

mod activity;
mod breakdown;
mod call_trees;
mod chart;
mod cut_stacks;
mod dedup;
mod detail;
mod lines;
mod live;
mod prune;
mod ranking;
mod sample_index;
mod tiers;
mod verdict;
mod weighed;

use std::collections::BTreeMap;

use rayon::prelude::*;

pub use breakdown::{Breakdown, LibraryCost};
pub use call_trees::{CallTree, NodeKind, TreeNode};
pub use chart::{Activity, Buckets, Chart, SampleStrip};
pub use cut_stacks::starts_threads;
pub use detail::{CallPath, Detail, Edge, LineDetail, Site};
pub use lines::{HotLine, HotLines};
pub use live::LiveData;
pub use prune::pruned;
pub use tiers::{Scope, TierWeights};
pub use verdict::{Bailout, Deopts, Verdict, VerdictKind};

use self::call_trees::Calls;
use self::chart::Charts;
use self::dedup::Deduplicated;
use self::lines::Lines;
use self::ranking::{by_importance, rank};
use self::sample_index::SampleIndex;
use self::weighed::Stacks;
use crate::Pages;
use crate::profile::{Address, FunctionId, Pool, Profile, Recording, SymbolId, Table, ids};
use crate::select::{Facts, Selection};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// The self weight.
    pub own: f64,
    pub total: f64,
}

pub struct Analysis {
    pub facts: Facts,
    /// The sum of all self weights.
    pub total: f64,
    /// What shares are shares of: the total, or the sum of sizes if some weights are negative.
    pub scale: f64,
    /// How many independent samples the weights rest on, if the format tells.
    pub sample_count: Option<f64>,
    /// Every function with weight, by falling total.
    pub functions: Vec<FunctionRow>,
    /// Each function's index in `functions`.
    pub rows: Table<FunctionId, Option<usize>>,
    /// The functions that get a page, the most important first.
    pub details: Vec<Detail>,
    pub instructions: BTreeMap<(SymbolId, Address), Cost>,
    pub hot_lines: HotLines,
    pub breakdown: Breakdown,
    pub timeline: Option<Chart>,
    pub top_down: CallTree,
    pub bottom_up: CallTree,
    pub flame: CallTree,
    /// Absent if the profile is too large for a browser.
    pub live: Option<LiveData>,
}

pub struct FunctionRow {
    pub id: FunctionId,
    pub cost: Cost,
    /// How heavy its samples are, if samples differ: the mean of their weights, weighted by weight.
    pub grain: Option<Cost>,
    /// For JavaScript, the weight in each tier in the `nearest` scope.
    pub tiers: TierWeights,
    pub verdict: Option<Verdict>,
    /// Its index in `Analysis::details`.
    detail: Option<usize>,
}

/// What the counts of one function's page are made from.
struct Counts<'a> {
    scale: f64,
    profile: &'a Profile,
    stacks: &'a Stacks<'a>,
    calls: &'a Calls,
    by_function: &'a Deduplicated<FunctionId>,
    lines: &'a Lines,
    charts: Option<&'a Charts<'a>>,
    deopts: &'a BTreeMap<FunctionId, Deopts>,
}

pub fn analyse(profile: &Profile, selection: Selection, pages: Pages) -> Analysis {
    let Selection { stacks, samples, facts } = selection;
    let (stacks, (threads, scale)) = rayon::join(
        || Stacks::new(profile, stacks, &samples),
        || (breakdown::by_thread(&samples), breakdown::scale(&samples)),
    );
    let by_function = || {
        let function_of = profile.frames.map(|frame| frame.function);
        Deduplicated::new(&stacks, profile.functions.len(), |frame| Some(function_of[frame]))
    };
    let lines = || {
        let lines = Lines::new(&stacks);
        (lines.hottest(&stacks), lines)
    };
    let ((index, calls), (by_function, (hot_lines, lines))) = rayon::join(
        || {
            rayon::join(
                || SampleIndex::new(samples, stacks.tree.len(), &facts),
                || Calls::new(&stacks),
            )
        },
        || rayon::join(by_function, lines),
    );
    let deopts = verdict::deopts_by_function(profile);
    let mut functions = function_rows(&stacks, &by_function.costs, &index, &deopts);
    let mut rows = profile.functions.map(|_| None);
    functions.iter().enumerate().for_each(|(row, function)| rows[function.id] = Some(row));

    let paged = hot_lines.admit(rank(&functions, pages), &rows);
    let charts = Charts::new(&index, &facts);
    let counts = Counts {
        scale,
        profile,
        stacks: &stacks,
        calls: &calls,
        by_function: &by_function,
        lines: &lines,
        charts: charts.as_ref(),
        deopts: &deopts,
    };
    let details =
        || paged.par_iter().with_max_len(1).map(|&row| counts.detail(functions[row].id)).collect();
    let live = || LiveData::new(&stacks, &by_function, &index, &rows, &facts);
    let trees = || (calls.top_down(scale), calls.bottom_up(scale), calls.flame(scale));
    let total = threads.values().iter().sum();
    let sums = || {
        let timeline = charts.as_ref().map(|charts| charts.whole_profile(&stacks));
        (instruction_costs(&stacks), Breakdown::new(&stacks, threads), timeline)
    };
    let (details, ((live, (top_down, bottom_up, flame)), (instructions, breakdown, timeline))) =
        rayon::join(details, || rayon::join(|| rayon::join(live, trees), sums));
    let details =
        by_importance(profile, details, |id| &functions[rows[id].unwrap_or(0)], &hot_lines);
    for (place, detail) in details.iter().enumerate() {
        functions[rows[detail.function].unwrap_or(0)].detail = Some(place);
    }
    Analysis {
        total,
        scale,
        sample_count: sample_count(profile, &facts, scale),
        instructions,
        hot_lines,
        breakdown,
        timeline,
        facts,
        functions,
        rows,
        details,
        top_down,
        bottom_up,
        flame,
        live,
    }
}

impl Analysis {
    pub fn function(&self, id: FunctionId) -> Option<&FunctionRow> {
        Some(&self.functions[(*self.rows.get(id)?)?])
    }

    pub fn detail(&self, id: FunctionId) -> Option<&Detail> {
        Some(&self.details[self.function(id)?.detail?])
    }

    /// There are never fewer samples than distinct stacks.
    pub fn least_sample_count(&self) -> f64 {
        self.sample_count.unwrap_or(self.facts.sample_count as f64)
    }

    /// The functions with self weight, the most first.
    pub fn by_self(&self) -> Vec<&FunctionRow> {
        weighed::heaviest_first(self.functions.iter().filter(|row| row.cost.own != 0.0), |row| {
            row.cost.own
        })
    }

    /// So many of the functions, and the others. A high rank by self counts as much as one by total.
    pub fn hottest(&self, count: usize) -> (Vec<&FunctionRow>, Vec<&FunctionRow>) {
        let mut is_kept = vec![count >= self.functions.len(); self.functions.len()];
        if is_kept.contains(&false) {
            rank(&self.functions, Pages::Top(count))
                .into_iter()
                .for_each(|row| is_kept[row] = true);
        }
        let mut is_kept = is_kept.into_iter();
        self.functions.iter().partition(|_| is_kept.next().unwrap_or(false))
    }

    /// The self weight of the functions of the first so many details.
    pub fn covered_by(&self, pages: usize) -> f64 {
        let rows = self.details[..pages].iter().filter_map(|detail| self.function(detail.function));
        rows.fold(0.0, |sum, row| sum + row.cost.own.abs())
    }

    /// A weight as a share of the profile.
    pub fn share(&self, weight: f64) -> f64 {
        if weight == 0.0 { 0.0 } else { weight / self.scale }
    }
}

fn sample_count(profile: &Profile, facts: &Facts, scale: f64) -> Option<f64> {
    let Recording { unit, counting, .. } = &profile.recording;
    if unit.counts_samples() { Some(scale) } else { counting.samples(facts.sample_count, scale) }
}

fn function_rows(
    stacks: &Stacks,
    costs: &Table<FunctionId, Cost>,
    index: &SampleIndex,
    deopts: &BTreeMap<FunctionId, Deopts>,
) -> Vec<FunctionRow> {
    let profile = stacks.profile;
    let sampled: Vec<FunctionId> =
        costs.ids().filter(|&id| !stacks.of_function(id).is_empty()).collect();
    let mut rows: Vec<FunctionRow> = (sampled.into_par_iter())
        .map(|id| {
            let runs = if profile.is_javascript(id) {
                stacks.runs(id, Scope::Nearest)
            } else {
                Vec::new()
            };
            let verdict = Verdict::new(stacks, &runs, index, deopts.get(&id));
            FunctionRow {
                id,
                cost: costs[id],
                grain: stacks.grain(id, costs[id]),
                tiers: stacks.tier_weights(&runs),
                verdict,
                detail: None,
            }
        })
        .collect();
    rows.sort_by(|a, b| {
        (b.cost.total.total_cmp(&a.cost.total))
            .then(b.cost.own.total_cmp(&a.cost.own))
            .then_with(|| profile.function_name(a.id).cmp(profile.function_name(b.id)))
    });
    rows
}

fn instruction_costs(stacks: &Stacks) -> BTreeMap<(SymbolId, Address), Cost> {
    ids!(InstructionId);
    let mut instructions: Pool<InstructionId, _, _> = Pool::default();
    let of_frame = stacks.profile.frames.map(|frame| {
        let key = frame.code.and_then(|code| Some((code.symbol?, code.address)))?;
        Some(instructions.intern(key, key))
    });
    let costs = dedup::costs(stacks, instructions.len(), |frame| of_frame[frame]);
    instructions
        .iter()
        .map(|(id, &key)| (key, costs[id]))
        .filter(|(_, cost)| *cost != Cost::default())
        .collect()
}
