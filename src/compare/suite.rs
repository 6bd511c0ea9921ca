//! The verdicts on one program, or on each benchmark of a suite.

use std::cmp::Ordering;

use super::causes::NamedCause;
use super::change::Presence;
use super::verdict::{Judgement, Verdict};

pub struct Suite {
    /// The slowest first.
    pub benchmarks: Vec<Benchmark>,
    /// `--fail-on-slowdown`.
    pub gate: Option<f64>,
}

pub struct Benchmark {
    /// `None` for a program that is no suite.
    pub name: Option<String>,
    /// The error tells which side lacks it.
    pub judgement: Result<Judgement, Presence>,
    pub causes: Vec<NamedCause>,
}

impl Suite {
    /// The judgement of a program that is no suite.
    pub fn single(&self) -> Option<&Judgement> {
        match &self.benchmarks[..] {
            [Benchmark { name: None, judgement, .. }] => judgement.as_ref().ok(),
            _ => None,
        }
    }

    pub fn judgements(&self) -> impl Iterator<Item = &Judgement> + Clone {
        self.benchmarks.iter().filter_map(|it| it.judgement.as_ref().ok())
    }

    /// That of the benchmark which the verdict is about. A suite has at least one.
    pub fn leading(&self) -> &Judgement {
        let verdict = self.verdict();
        self.judgements().find(|it| it.verdict == verdict).expect("the verdict is some benchmark's")
    }

    /// One slow benchmark makes the suite slower, and one that is unresolved could.
    pub fn verdict(&self) -> Verdict {
        let is_given = |verdict: &Verdict| self.judgements().any(|it| it.verdict == *verdict);
        [Verdict::Slower, Verdict::Unresolved, Verdict::Faster]
            .into_iter()
            .find(is_given)
            .unwrap_or(Verdict::Unchanged)
    }

    pub fn fails_gate(&self) -> bool {
        self.gate.is_some() && self.judgements().any(Judgement::is_slowdown)
    }
}

impl Benchmark {
    /// Slower, faster, unresolved, unchanged, and those that a side lacks; the largest change first.
    pub fn order(&self, other: &Self) -> Ordering {
        let [a, b] = [self, other].map(|benchmark| {
            let Ok(judgement) = &benchmark.judgement else { return (4, 0.0) };
            let change = judgement.decisive().estimate.change;
            match judgement.verdict {
                Verdict::Slower => (0, -change),
                Verdict::Faster => (1, change),
                Verdict::Unresolved => (2, 0.0),
                Verdict::Unchanged => (3, 0.0),
            }
        });
        a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
    }
}
