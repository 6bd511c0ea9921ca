//! Which of a baseline's warnings are worth repeating.

use super::matching::stable_file_name;
use crate::profile::{Diagnostic, DiagnosticKind, Value, phrase};
use crate::summary::{self, Summary};
use crate::text::abridged;

const MOST_WARNINGS: usize = 4;

/// Those that the current run does not have too.
pub fn of_baseline(baseline: &Summary, current: &Summary) -> Vec<Diagnostic> {
    let is_shared = |then: &summary::Diagnostic| {
        let alike = || current.diagnostics.iter().filter(|now| now.kind == then.kind);
        let subjects = || alike().flat_map(|now| &now.subjects).map(|it| stable_file_name(it));
        match then.kind {
            DiagnosticKind::Baseline => true,
            DiagnosticKind::Other => current.warnings.contains(&then.text),
            _ if then.subjects.is_empty() => alike().next().is_some(),
            _ => then.subjects.iter().all(|it| subjects().any(|now| now == stable_file_name(it))),
        }
    };
    let mut own = Vec::from_iter(baseline.diagnostics.iter().filter(|then| !is_shared(then)));
    own.dedup_by_key(|then| &then.text);
    let repeated = own.into_iter().take(MOST_WARNINGS).map(|then| {
        let problem = phrase!("In the baseline: {}", Value::quote(abridged(&then.text, 1000)));
        Diagnostic::new(DiagnosticKind::Baseline, problem)
    });
    repeated.collect()
}
