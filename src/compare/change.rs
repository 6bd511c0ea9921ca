//! How each function differs between the baseline and now.

use std::collections::BTreeMap;

use super::cost::BothCosts;
use super::diff::{self, SourceDiff};
use super::matching;
use super::noise::{Noise, Series, Shift};
use super::shares::{ShareShift, ShareTest, TierShares};
use crate::summary::{Function, HotInstruction, RunWeights, SampleWeight, Summary};

pub struct Change {
    /// Its index in the current summary. `None` for a function that has vanished, and for the sum of
    /// a library's unnamed code.
    pub function: Option<usize>,
    pub name: String,
    pub file: Option<String>,
    pub presence: Presence,
    pub own: Shift,
    pub total: Shift,
    pub own_share: ShareShift,
    pub total_share: ShareShift,
    /// Before and after, as in the summary JSON.
    pub verdicts: (Option<String>, Option<String>),
    /// Present if they differ beyond noise.
    pub tiers: Option<TierShares>,
    /// The engine's reasons for bailouts that the baseline lacks, each with its line.
    pub new_bailouts: Vec<(String, Option<u32>)>,
    /// The mean number in a run, before and after. Present if it has more than doubled.
    pub invalidations: Option<[f64; 2]>,
    pub diff: SourceDiff,
    /// The change in total of each line of the function's own file, by its current number.
    pub lines: BTreeMap<u32, Shift>,
    /// The hot instructions before and after, with `own` as a cost. Present if both sides have some.
    pub instructions: Option<[Vec<HotInstruction>; 2]>,
    /// Its self cost in each run.
    pub(super) series: Series,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Both,
    New,
    Vanished,
}

/// The same function on both sides.
struct Pair<'a> {
    row: Option<usize>,
    sides: [Option<&'a Function>; 2],
}

/// `pairs` has each current function's index in the baseline. The largest change in self cost comes
/// first, and those beyond noise before all others.
pub fn of_functions(
    sides: [&Summary; 2],
    pairs: &[Option<usize>],
    costs: &BothCosts,
    noise: &Noise,
) -> Vec<Change> {
    let unnamed = unnamed_code(sides);
    let mut all = named(sides, pairs);
    all.extend(
        unnamed
            .values()
            .map(|[then, now]| Pair { row: None, sides: [then.as_ref(), now.as_ref()] }),
    );

    let absent = Function::default();
    let both = Vec::from_iter(all.iter().map(|pair| pair.sides.map(|it| it.unwrap_or(&absent))));
    let own =
        both.iter().map(|it| costs.series(it.map(|it| &*it.runs.own), sample_weight(*it).own));
    let total =
        both.iter().map(|it| costs.series(it.map(|it| &*it.runs.total), sample_weight(*it).total));
    let own = Vec::from_iter(own);
    let shifts = noise.judge(&own).into_iter().zip(noise.judge(&Vec::from_iter(total)));
    let diffs = diff::of_functions(all.iter().map(|pair| pair.sides), costs, noise);

    let shares = ShareTest::new(sides);
    let figures = shifts.zip(own).zip(diffs);
    let changes =
        all.iter().zip(both).zip(figures).map(|((pair, both), (((own, total), series), diff))| {
            let ([before, after], per_sample) = (both, sample_weight(both));
            let (presence, either) = match pair.sides {
                [None, _] => (Presence::New, after),
                [_, None] => (Presence::Vanished, before),
                _ => (Presence::Both, after),
            };
            // A baseline that lacks the function's detail does not say that it had no deoptimisations.
            let knows_deopts = !before.detail.lines.is_empty();
            let invalidations =
                [0, 1].map(|side| both[side].detail.invalidations as f64 / noise.runs[side] as f64);
            Change {
                function: pair.row,
                name: either.name.clone(),
                file: either.file.clone().or(either.library.clone()),
                presence,
                own,
                total,
                own_share: shares.shift([before.own, after.own], per_sample.own),
                total_share: shares.shift([before.total, after.total], per_sample.total),
                verdicts: (before.detail.verdict.clone(), after.detail.verdict.clone()),
                tiers: shares.tiers(before, after),
                new_bailouts: if knows_deopts { new_bailouts(before, after) } else { Vec::new() },
                invalidations: (knows_deopts && invalidations[1] >= invalidations[0] * 2.0 + 1.0)
                    .then_some(invalidations),
                lines: diff.by_current_line(),
                diff,
                instructions: instructions(both, costs),
                series,
            }
        });
    let mut changes = Vec::from_iter(changes);
    let sizes = |it: &Change| {
        [it.own.proven(), it.own.change(), it.total.proven(), it.total.change()].map(f64::abs)
    };
    changes.sort_by(|a, b| {
        let orders = sizes(b).into_iter().zip(sizes(a)).map(|(b, a)| b.total_cmp(&a));
        orders.fold(std::cmp::Ordering::Equal, std::cmp::Ordering::then)
    });
    changes
}

fn named<'a>([baseline, current]: [&'a Summary; 2], pairs: &[Option<usize>]) -> Vec<Pair<'a>> {
    let mut unpaired = Vec::from_iter(baseline.functions.iter().map(Some));
    let mut all = Vec::from_iter(current.functions.iter().zip(pairs).enumerate().map(
        |(row, (now, pair))| Pair {
            row: Some(row),
            sides: [pair.and_then(|index| unpaired[index].take()), Some(now)],
        },
    ));
    all.extend(
        unpaired.into_iter().flatten().map(|then| Pair { row: None, sides: [Some(then), None] }),
    );
    all.retain(|pair| {
        pair.sides.iter().flatten().all(|it| matching::unnamed_library(it).is_none())
    });
    all
}

/// For each library, the sum of its unnamed code in the baseline and now. Addresses call each other,
/// so their totals cannot be added, and the self weight stands for the total too.
fn unnamed_code(sides: [&Summary; 2]) -> BTreeMap<String, [Option<Function>; 2]> {
    let mut libraries: BTreeMap<String, [Option<Function>; 2]> = BTreeMap::new();
    for (side, summary) in sides.into_iter().enumerate() {
        for function in summary.functions.iter().filter(|function| function.own != 0.0) {
            let Some(library) = matching::unnamed_library(function) else { continue };
            let sum = libraries.entry(matching::stable_file_name(library)).or_default()[side]
                .get_or_insert_with(|| Function {
                    name: format!("(unnamed code in {library})"),
                    runs: RunWeights::zero(summary.runs.len()),
                    ..Function::default()
                });
            let group = |it: &Function| {
                let own = it.sample_weight.unwrap_or_default().own;
                (SampleWeight { own, total: own }, [it.own; 2])
            };
            sum.sample_weight = Some(SampleWeight::pooled([group(sum), group(function)]));
            sum.own += function.own;
            sum.total = sum.own;
            sum.runs.own.iter_mut().zip(&function.runs.own).for_each(|(sum, own)| *sum += own);
            sum.runs.total.clone_from(&sum.runs.own);
        }
    }
    libraries
}

/// The larger of the two sides' sample weights, which assumes the most noise.
pub fn sample_weight(sides: [&Function; 2]) -> SampleWeight {
    let [was, is] = sides.map(|it| it.sample_weight.unwrap_or_default());
    SampleWeight { own: was.own.max(is.own), total: was.total.max(is.total) }
}

/// Lines move, so a bailout is new only if the function never had one for that reason.
fn new_bailouts(before: &Function, after: &Function) -> Vec<(String, Option<u32>)> {
    let is_new =
        |kind: &&String| !before.detail.bailouts.iter().any(|it| it.kinds.contains_key(*kind));
    let lines = after.detail.bailouts.iter();
    lines
        .flat_map(|at| at.kinds.keys().filter(is_new).map(|kind| (kind.clone(), at.line)))
        .collect()
}

fn instructions(sides: [&Function; 2], costs: &BothCosts) -> Option<[Vec<HotInstruction>; 2]> {
    let costed = |side: usize| {
        let all = sides[side].detail.hot_instructions.iter();
        all.map(|it| HotInstruction { own: it.own * costs.0[side].of_sum, ..it.clone() }).collect()
    };
    sides.iter().all(|it| !it.detail.hot_instructions.is_empty()).then(|| [0, 1].map(costed))
}
