//! Sentences that several kinds of diagnostic share.

use crate::profile::{Diagnostic, DiagnosticKind, Phrase, Value, phrase};

/// How many files or libraries a warning names.
const NAMES: usize = 4;
/// A smaller share of the profile is not worth a figure or a warning.
pub const NEGLIGIBLE: f64 = 0.001;

/// `No symbols for a and b (12% of the self weight).` None if nothing is named, or if
/// what is named has a self weight too small to matter.
pub fn lacking(
    kind: DiagnosticKind,
    problem: &'static str,
    names: Vec<&str>,
    share: f64,
    remedy: impl Into<Phrase>,
) -> Option<Diagnostic> {
    if names.is_empty() || (share != 0.0 && share.abs() < NEGLIGIBLE) {
        return None;
    }
    let extent = match share {
        0.0 => "callers only".into(),
        _ => phrase!("{} of the self weight", Value::Share(share)),
    };
    let list = Value::list(names.iter().copied().map(Value::name), NAMES);
    let diagnostic = Diagnostic::new(kind, phrase!("{} {} ({}).", problem, list, extent));
    Some(diagnostic.about(names).with_share(share).with_remedy(remedy))
}

/// Keeps the first few diagnostics, and replaces the rest by one that counts them.
pub fn some_of(mut all: Vec<Diagnostic>, others: &'static str) -> Vec<Diagnostic> {
    if all.len() > NAMES + 1 {
        let rest = all.split_off(NAMES);
        let counted = Diagnostic::new(rest[0].kind, phrase!("{} {}", rest.len(), others));
        all.push(counted.about(rest.into_iter().flat_map(|diagnostic| diagnostic.subjects)));
    }
    all
}
