//! How each function differs between the baseline and now.

use std::collections::BTreeMap;

use super::cost::BothCosts;
use super::diff::{self, SourceDiff};
use super::noise::{Method, Noise, Shift};
use super::pairs::{Pairs, sample_weight};
use super::shares::{ShareShift, ShareTest, TierShares};
use crate::summary::{Function, HotInstruction, Summary};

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
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// Or too rare to tell.
    Both,
    New,
    Vanished,
}

/// With fewer samples expected on the other side, it is no wonder that it has none.
const FEWEST_TO_MISS: f64 = 5.0;

/// The largest change in self cost comes first, and those beyond noise before all others.
pub fn of_functions(
    sides: [&Summary; 2],
    pairs: &Pairs,
    costs: &BothCosts,
    noise: &Noise,
) -> Vec<Change> {
    let total =
        |it: [&Function; 2]| costs.series(it.map(|it| &*it.runs.total), sample_weight(it).total);
    let totals = Vec::from_iter(pairs.filled().map(total));
    let presences = pairs.all.iter().zip(&totals).map(|(pair, series)| {
        let [before, after] = noise.runs.map(|runs| runs as f64);
        let samples = series.costs.iter().sum::<f64>().abs() / series.sample;
        match pair.sides() {
            [None, _]
                if samples * before / after >= FEWEST_TO_MISS || noise.method == Method::Exact =>
            {
                Presence::New
            }
            [_, None]
                if samples * after / before >= FEWEST_TO_MISS || noise.method == Method::Exact =>
            {
                Presence::Vanished
            }
            _ => Presence::Both,
        }
    });
    let presences = Vec::from_iter(presences);
    let shifts = noise.judge(&pairs.own_series(costs)).into_iter().zip(noise.judge(&totals));
    let known = pairs
        .filled()
        .zip(&presences)
        .map(|([then, now], &it)| [(it != Presence::New).then_some(then), Some(now)]);
    let diffs = diff::of_functions(known, costs, noise);

    let shares = ShareTest::new(sides);
    let figures = shifts.zip(presences.iter().copied()).zip(diffs);
    let changes = pairs.all.iter().zip(pairs.filled()).zip(figures).map(
        |((pair, both), (((own, total), presence), diff))| {
            let ([before, after], per_sample) = (both, sample_weight(both));
            let either = pair.sides()[1].unwrap_or(before);
            // A baseline that lacks the function's detail does not say that it had no deoptimisations.
            let knows_deopts = !before.detail.lines.is_empty();
            let invalidations = [0, 1]
                .map(|side| both[side].detail.invalidations as f64 / sides[side].runs.len() as f64);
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
            }
        },
    );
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
