//! Which samples belong to a function in each scope, and in which tier.

use std::collections::BTreeMap;
use std::ops::Range;

use super::stacks::Stacks;
use crate::profile::{FunctionId, Id, StackId, Tier};

/// Which samples count for a function. The tier is always that of its innermost frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// It is the innermost JavaScript function or Java method.
    Nearest,
    /// It is the leaf.
    Own,
    /// It is anywhere on the stack.
    Total,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::Nearest, Self::Own, Self::Total];

    pub fn name(self) -> &'static str {
        match self {
            Self::Nearest => "nearest",
            Self::Own => "self",
            Self::Total => "total",
        }
    }
}

/// From the slowest tier to the fastest.
pub type TierWeights = BTreeMap<Tier, f64>;

/// Consecutive stacks, whose samples all count in one tier.
pub struct Run {
    pub stacks: Range<usize>,
    pub tier: Option<Tier>,
}

impl Stacks<'_> {
    pub fn runs(&self, function: FunctionId, scope: Scope) -> Vec<Run> {
        let nodes = self.of_function(function);
        match scope {
            Scope::Own => {
                nodes.iter().map(|&node| self.run(node, node.index()..node.index() + 1)).collect()
            }
            Scope::Nearest => self.nearest_runs(nodes),
            Scope::Total => self.innermost_runs(nodes),
        }
    }

    /// The stacks at or below any of the nodes, each with the tier of the innermost such node.
    pub fn innermost_runs(&self, nodes: &[StackId]) -> Vec<Run> {
        let (mut runs, mut open, mut done) = (Vec::new(), Vec::<StackId>::new(), 0);
        for next in nodes.iter().copied().map(Some).chain([None]) {
            let start = next.map_or(usize::MAX, Id::index);
            while let Some(&inner) = open.last() {
                let end = self.tree.subtree(inner).end;
                runs.push(self.run(inner, done..end.min(start)));
                done = end.min(start);
                if end > start {
                    break;
                }
                open.pop();
            }
            open.extend(next);
            done = start;
        }
        runs.retain(|run| !run.stacks.is_empty());
        runs
    }

    pub fn nearest_runs(&self, nodes: &[StackId]) -> Vec<Run> {
        let mut runs = Vec::new();
        for &node in nodes {
            let Range { mut start, end } = self.tree.subtree(node);
            let mut next = start + 1;
            while next < end {
                let below = StackId::new(next);
                if self.profile.has_tiers(self.function(below)) {
                    runs.push(self.run(node, start..next));
                    start = self.tree.subtree(below).end;
                }
                next = start.max(next + 1);
            }
            runs.push(self.run(node, start..end));
        }
        runs.retain(|run| !run.stacks.is_empty());
        runs
    }

    fn run(&self, node: StackId, stacks: Range<usize>) -> Run {
        Run { stacks, tier: self.frame(node).tier }
    }

    /// Whole subtrees count by their totals, so that deep recursion is not summed again for each line.
    fn weight_of(&self, stacks: &Range<usize>) -> f64 {
        let (mut weight, mut next) = (0.0, stacks.start);
        while next < stacks.end {
            let stack = StackId::new(next);
            let end = self.tree.subtree(stack).end;
            (weight, next) = match end <= stacks.end {
                true => (weight + self.total[stack], end),
                false => (weight + self.own[stack], next + 1),
            };
        }
        weight
    }

    pub fn tier_weights(&self, runs: &[Run]) -> TierWeights {
        let mut weights = TierWeights::new();
        for run in runs {
            if let Some(tier) = run.tier {
                *weights.entry(tier).or_default() += self.weight_of(&run.stacks);
            }
        }
        weights.retain(|_, weight| *weight != 0.0);
        weights
    }
}
