//! Findings about tiers and deoptimisations.

use super::{Finding, FindingKind};
use crate::analysis::verdict::leaves_script;
use crate::analysis::{Analysis, FunctionRow, Scope, VerdictKind};
use crate::profile::{Id, Position, StackId, Tier, TierLevel};

/// The share of the profile that a troubled function holds, or that deoptimisations cost.
const NOTABLE: f64 = 0.05;
const MOST_FUNCTIONS: usize = 2;
/// The share of the profile in lower tiers from which it matters, though no function stands out.
const WARM_UP: f64 = 0.25;

pub fn findings(analysis: &Analysis) -> Vec<Finding> {
    let troubled = analysis.unoptimised().into_iter().filter(|(_, verdict)| match verdict.kind {
        VerdictKind::Settled => false,
        VerdictKind::Oscillating => analysis.share(verdict.weight) >= NOTABLE,
        _ => analysis.share(verdict.lower_weight) >= NOTABLE,
    });
    let troubled = troubled.take(MOST_FUNCTIONS).map(|(row, &verdict)| {
        let cause = analysis.deopts.get(&row.id).and_then(|it| it.causes.first()).copied();
        Finding {
            kind: FindingKind::Unoptimised { verdict, cause },
            weight: verdict.weight,
            place: Some((row.id, cause.map_or(Position::default(), |(cause, _)| cause.line))),
        }
    });
    let mut found = Vec::from_iter(troubled);
    let verdicts = found.iter().filter_map(|it| analysis.function(it.place?.0)?.verdict);
    let explained: f64 = verdicts.map(|verdict| verdict.lower_weight).sum();
    let spread = [warm_up(analysis), deoptimisations(analysis)].into_iter().flatten();
    found.extend(spread.filter(|finding| finding.weight > explained * 2.0));
    found
}

fn warm_up(analysis: &Analysis) -> Option<Finding> {
    let (stacks, profile) = (&analysis.stacks, analysis.profile);
    // No tier would speed up the collector, the compiler or a native call.
    let runs_script = |&leaf: &StackId| {
        profile.overheads[stacks.tree.key(leaf)].is_none()
            && !leaves_script(profile, stacks.frame(leaf))
    };
    let lower = |row: &FunctionRow| {
        let runs = stacks.runs(row.id, Scope::Nearest).into_iter();
        let runs = runs
            .filter(|it| it.tier.and_then(Tier::level).is_some_and(|it| it < TierLevel::Optimised));
        let leaves = runs.flat_map(|run| run.stacks).map(StackId::new);
        leaves.filter(runs_script).map(|leaf| stacks.own[leaf]).sum::<f64>()
    };
    let tiered = analysis.functions.iter().filter(|row| !row.tiers.is_empty());
    let weights = Vec::from_iter(tiered.map(lower).filter(|&it| it > 0.0));
    let weight: f64 = weights.iter().sum();
    let kind = FindingKind::WarmUp { functions: weights.len() };
    (analysis.share(weight) >= WARM_UP && weights.iter().all(|&it| it < weight / 4.0))
        .then_some(Finding { kind, weight, place: None })
}

fn deoptimisations(analysis: &Analysis) -> Option<Finding> {
    let reasons = analysis.deopt_reasons();
    let weight = reasons.iter().map(|(_, toll)| toll.lower_weight).sum();
    let count = reasons.iter().map(|(_, toll)| toll.count).sum();
    let kind = FindingKind::Deoptimisations { count, reason: *reasons.first()? };
    (analysis.share(weight) >= NOTABLE).then_some(Finding { kind, weight, place: None })
}
