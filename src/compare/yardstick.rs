//! Tells the machine's speed in each run by the functions whose share did not move.
//!
//! Dividing the total by their sum takes out the noise that all functions have in common, which
//! finds one slow function in a noisy total. Work that only moves must not look like added work,
//! although a new function's rise is certain while its host's fall drowns in noise.

use std::collections::BTreeSet;

use super::estimate::Estimate;
use super::noise::{Noise, Series, mean};
use super::steps::median;

/// A function whose share moved by more standard errors is left out.
const MOVED: f64 = 2.0;
const FEWEST_RUNS: usize = 3;
const FEWEST_MEMBERS: usize = 3;

pub struct Yardstick {
    /// The whole program's change at an equal speed of the machine.
    pub estimate: Estimate,
    /// For each run, how much slower the machine was than on average.
    pub slowness: Vec<f64>,
}

/// `functions` has the self costs of all functions, and `callers` the indexes of each one's callers.
/// `plain` is the change of the total itself. `None` if no function moved, or no yardstick is sound.
pub fn find(
    functions: &[Series],
    callers: &dyn Fn(usize) -> Vec<usize>,
    total: &Series,
    plain: &Estimate,
    noise: &Noise,
    tail: f64,
) -> Option<Yardstick> {
    let is_usable = noise.runs.iter().all(|&runs| runs >= FEWEST_RUNS)
        && functions.iter().all(|it| it.costs.iter().all(|&cost| cost >= 0.0));
    let sum = |members: &BTreeSet<usize>| {
        let runs = 0..total.costs.len();
        Vec::from_iter(
            runs.map(|run| members.iter().map(|&it| functions[it].costs[run]).sum::<f64>()),
        )
    };
    let shifts = |members: &BTreeSet<usize>| {
        let slowness = slowness(&sum(members))?;
        Some(noise.judge(&Vec::from_iter(functions.iter().map(|it| divided(it, &slowness)))))
    };
    let all = BTreeSet::from_iter((0..functions.len()).filter(|_| is_usable));
    // When one function grows, the share of all others falls. So the first pass drops only the clear cases.
    let first = shifts(&all)?;
    let typical = median(
        first.iter().filter(|it| it.before > 0.0 && it.after > 0.0).map(|it| it.after / it.before),
    );
    let is_clear = |&at: &usize| {
        first[at].is_beyond_noise
            && (first[at].after / typical - first[at].before).abs() > first[at].margin / 2.0
    };
    let shifts = shifts(&all.iter().copied().filter(|it| !is_clear(it)).collect())?;
    let moved = Vec::from_iter(all.iter().copied().filter(|&at| shifts[at].is_beyond_noise));
    let mut members =
        BTreeSet::from_iter(all.iter().copied().filter(|&at| shifts[at].t.abs() <= MOVED));
    // Inlining moves work between a function and its callers, however many they are.
    moved.iter().flat_map(|&at| callers(at)).for_each(|caller| _ = members.remove(&caller));
    if moved.is_empty()
        || members.iter().filter(|&&at| shifts[at].before > 0.0).count() < FEWEST_MEMBERS
    {
        return None;
    }
    let measure = |members: &BTreeSet<usize>| {
        let slowness = slowness(&sum(members))?;
        let costs = divided(total, &slowness).costs;
        let estimate = Estimate::of_means(
            costs.split_at(noise.runs[0]).into(),
            total.sample,
            plain.before,
            tail,
        );
        Some(Yardstick { estimate, slowness })
    };
    let found = measure(&members)?;
    // The result must not rest on the largest member, nor on the one that could have given up the work.
    let direction = found.estimate.change.signum();
    let without = |key: &dyn Fn(usize) -> f64| {
        let most = members.iter().copied().max_by(|&a, &b| key(a).total_cmp(&key(b)));
        measure(&members.iter().copied().filter(|&it| Some(it) != most).collect())
    };
    let others =
        [without(&|at| shifts[at].before)?, without(&|at| -direction * shifts[at].change())?];
    let agrees = |it: &Yardstick| it.estimate.interval.iter().all(|bound| bound * direction > 0.0);
    let fits_total = (plain.interval[0]..=plain.interval[1]).contains(&found.estimate.change);
    (fits_total && agrees(&found) && others.iter().all(agrees)).then_some(found)
}

/// `None` if the yardstick has no samples in some run.
fn slowness(sums: &[f64]) -> Option<Vec<f64>> {
    let usual = mean(sums);
    sums.iter().map(|&sum| (sum > 0.0).then_some(sum / usual)).collect()
}

fn divided(series: &Series, slowness: &[f64]) -> Series {
    let costs = series.costs.iter().zip(slowness).map(|(cost, slowness)| cost / slowness);
    Series { costs: costs.collect(), sample: series.sample }
}
