//! Which findings count the same samples, so that a reader does not add their shares up.

use super::blame::Blame;
use super::{Finding, FindingKind, jit};
use crate::analysis::{Analysis, Scope};
use crate::profile::{Id, StackId};

/// A finding overlaps with an earlier one if this share of its weight counts in that one too.
const NOTABLE: f64 = 0.2;

pub fn mark(analysis: &Analysis, blame: &Blame, findings: &mut [Finding]) {
    if findings.len() < 2 {
        return;
    }
    let stacks = Vec::from_iter(findings.iter().map(|it| sampled_stacks(analysis, blame, it)));
    for (later, finding) in findings.iter_mut().enumerate() {
        let overlaps = |&earlier: &usize| {
            let shared =
                stacks[later].iter().filter(|it| stacks[earlier].binary_search(it).is_ok());
            shared.map(|&it| analysis.stacks.own[it]).sum::<f64>() >= finding.weight * NOTABLE
        };
        finding.overlaps = (0..later).filter(overlaps).collect();
    }
}

/// The stacks whose samples a finding counts, sorted. For a phase, they include the few samples of
/// its function that lie outside its stretch.
fn sampled_stacks(analysis: &Analysis, blame: &Blame, finding: &Finding) -> Vec<StackId> {
    let stacks = &analysis.stacks;
    let in_scope = |scope| {
        let runs = finding.function().into_iter().flat_map(|function| stacks.runs(function, scope));
        runs.flat_map(|run| run.stacks).map(StackId::new).collect()
    };
    let mut all: Vec<StackId> = match finding.kind {
        FindingKind::HotLine { .. } | FindingKind::HotFunction | FindingKind::Overhead { .. } => {
            blame.stacks_of(finding).collect()
        }
        FindingKind::Unoptimised { .. } => in_scope(Scope::Nearest),
        FindingKind::Phase { .. } => in_scope(Scope::Total),
        FindingKind::WarmUp { .. } => analysis
            .functions
            .iter()
            .flat_map(|row| jit::lower_tier_stacks(analysis, row))
            .collect(),
        // These choose their samples by time or thread, or describe what the others leave.
        FindingKind::Deoptimisations { .. }
        | FindingKind::BusyThread { .. }
        | FindingKind::Flat { .. } => Vec::new(),
    };
    all.retain(|&stack| stacks.own[stack] != 0.0);
    all.sort_unstable();
    all
}
