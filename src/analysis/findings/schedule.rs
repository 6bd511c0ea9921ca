//! Findings about when, and on which thread, the work was done.

use std::ops::Range;

use rayon::prelude::*;

use super::{Finding, FindingKind};
use crate::analysis::{Analysis, FunctionRow, Scope};
use crate::profile::{Owner, Position, Time};

/// A thread with this share of the profile, beside so many others of its process, works alone.
const ALONE: (f64, usize) = (0.9, 3);
/// The share of the profile that a phase's function has in total.
const PHASE: Range<f64> = 0.15..0.45;
/// Each costs a pass over its samples.
const MOST_CANDIDATES: usize = 8;
/// This much of a function's weight at either end does not count towards its stretch.
const STRAY: f64 = 0.02;
/// The share of its stretch that a phase's function holds.
const DOMINANT: f64 = 0.8;

pub fn busy_thread(analysis: &Analysis) -> Option<Finding> {
    let (profile, &(thread, weight)) = (analysis.profile, analysis.breakdown.threads.first()?);
    // A script has one thread by design.
    let runs_scripts = (analysis.functions.iter())
        .any(|row| profile.is_javascript(row.id) && row.cost.total > weight / 2.0);
    // Threads that were not selected have no slices.
    let index = &analysis.charts.index;
    let others = profile.threads.ids().filter(|&other| {
        other != thread
            && index.has_times()
            && index.slices_of(other).next().is_some()
            && profile.threads[other].pid == profile.threads[thread].pid
    });
    let (others, (least_share, least_others)) = (others.count(), ALONE);
    let kind = FindingKind::BusyThread { thread, others };
    (analysis.share(weight) >= least_share && others >= least_others && !runs_scripts)
        .then_some(Finding { kind, weight, place: None })
}

pub fn phase(analysis: &Analysis) -> Option<Finding> {
    let (profile, index) = (analysis.profile, &analysis.charts.index);
    if !index.has_times() {
        return None;
    }
    let mut candidates = Vec::from_iter(analysis.functions.iter().filter(|row| {
        PHASE.contains(&analysis.share(row.cost.total))
            && profile.classes[row.id].owner != Owner::Runtime
            && profile.functions[row.id].definition.source.is_some()
    }));
    // A chain of wrappers is one candidate.
    candidates.dedup_by(|next, kept| next.cost.total > kept.cost.total * 0.99);
    candidates.truncate(MOST_CANDIDATES);
    candidates.first()?;
    let all = by_cell(analysis, std::iter::once(0..index.len()));
    candidates.into_par_iter().find_map_first(|row| phase_of(analysis, row, &all))
}

fn by_cell(analysis: &Analysis, samples: impl Iterator<Item = Range<usize>>) -> Vec<f64> {
    let index = &analysis.charts.index;
    let mut sums = index.empty_sums();
    samples.for_each(|samples| index.add_to(&mut sums, samples));
    index.weights_of(sums)
}

fn phase_of(analysis: &Analysis, row: &FunctionRow, all: &[f64]) -> Option<Finding> {
    let (index, total) = (&analysis.charts.index, row.cost.total);
    let runs = analysis.stacks.runs(row.id, Scope::Total);
    let own = by_cell(analysis, runs.iter().map(|run| index.of(&run.stacks)));
    let reaching = |share: f64| {
        let mut sum = 0.0;
        own.iter().position(|weight| {
            sum += weight;
            sum > total * share
        })
    };
    let (first, last) = (reaching(STRAY)?, reaching(1.0 - STRAY)?);
    let dominates = |&cell: &usize| own[cell] > all[cell] / 2.0;
    let first = (0..first).rev().take_while(dominates).last().unwrap_or(first);
    let last = (last + 1..own.len()).take_while(dominates).last().unwrap_or(last);
    let [weight, within] = [&own[..], all].map(|it| it[first..=last].iter().sum::<f64>());
    let end = index.grid.start_of(last + 1).min(analysis.coverage.span.end);
    let kind = FindingKind::Phase {
        stretch: index.grid.start_of(first).max(Time::ZERO)..end,
        inside: weight / within,
        outside: (total - weight).max(0.0) / (analysis.total - within),
    };
    let place = Some((row.id, Position::default()));
    (weight >= within * DOMINANT).then_some(Finding { kind, weight, place })
}
