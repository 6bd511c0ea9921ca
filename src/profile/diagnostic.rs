//! What makes a report's figures doubtful or the report incomplete.

use super::Phrase;

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub kind: DiagnosticKind,
    /// The share of the profile that it concerns, from 0 to 1, where that is known.
    pub share: Option<f64>,
    /// Whole sentences that say what is wrong.
    pub problem: Phrase,
    /// Whole sentences that say what would mend it.
    pub remedy: Option<Phrase>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiagnosticKind {
    /// A part of the file was skipped, or is cut short.
    Damage,
    /// The recorder lost or left out samples, or the file may not mean what it seems to.
    Recording,
    /// Callers are absent, cut off or skipped, so totals are too low.
    Stacks,
}

impl Diagnostic {
    pub fn new(kind: DiagnosticKind, problem: impl Into<Phrase>) -> Self {
        Self { kind, share: None, problem: problem.into(), remedy: None }
    }

    pub fn with_remedy(self, remedy: impl Into<Phrase>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub fn with_share(self, share: f64) -> Self {
        Self { share: Some(share), ..self }
    }
}
