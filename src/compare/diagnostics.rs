//! What makes a comparison doubtful, and which of a baseline's warnings are worth repeating.

use super::matching::stable_file_name;
use super::{Gates, cost, likeness};
use crate::profile::{Diagnostic, DiagnosticKind, Value, phrase};
use crate::summary::{self, Summary};
use crate::text::abridged;

const MOST_WARNINGS: usize = 4;

pub fn of_likeness(baseline: &Summary, current: &Summary, gates: Gates) -> Vec<Diagnostic> {
    let warning = |problem| Diagnostic::new(DiagnosticKind::Baseline, problem);
    let mut all = Vec::from_iter(likeness::other_selection(baseline, current).map(|difference| {
        warning(phrase!(
            "The baseline {}, so the changes may be those of the selection.",
            difference
        ))
        .with_remedy("Make both with the same flags.")
    }));
    let selects =
        current.selection.as_ref().is_some_and(|it| !likeness::binding_flags(it).is_empty());
    if baseline.selection.is_none() && (selects || gates.slowdown.is_some()) {
        all.push(warning(phrase!(
            "The baseline is an older summary, which records no selection or interval. They are taken to be the same as now."
        )));
    }
    let runs = || baseline.runs.iter().chain(&current.runs);
    if baseline.selection.is_some()
        && cost::usual_time([baseline, current]).is_some()
        && runs().any(|run| run.ms_per_weight.is_none())
    {
        all.push(warning(phrase!(
            "Some runs do not record their sampling interval. It is taken to be that of the others."
        )));
    }
    match runs().filter(|run| run.total == 0.0).count() {
        0 => {}
        empty => all.push(warning(phrase!(
            "There are no samples in {}, whose cost counts as 0.",
            Value::Counted(empty, "run")
        ))),
    }
    all
}

/// The baseline's warnings that the current run does not have too.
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
    let mut said = std::collections::BTreeSet::new();
    own.retain(|then| said.insert(&then.text));
    let repeated = own.into_iter().take(MOST_WARNINGS).map(|then| {
        let problem = phrase!(
            "In the baseline: {}",
            Value::Sentence(abridged(&then.text, 1000).into_owned())
        );
        Diagnostic { share: then.share, ..Diagnostic::new(DiagnosticKind::Baseline, problem) }
    });
    repeated.collect()
}
