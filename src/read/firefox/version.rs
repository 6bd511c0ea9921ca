//! The rule for a version newer than those known: it is read as the newest known one, with a warning,
//! and refused by its number if its tables do not allow that.

use crate::profile::{Diagnostic, DiagnosticKind, Recording, phrase};
use crate::read::fault::{Fault, Result};

#[derive(Clone, Copy)]
pub struct Version {
    format: &'static str,
    number: u32,
    newest_known: u32,
}

impl Version {
    pub fn processed(number: u32) -> Self {
        Self { format: "processed", number, newest_known: 75 }
    }

    pub fn gecko(number: u32) -> Self {
        Self { format: "Gecko", number, newest_known: 36 }
    }

    /// Adds the version to the outcome of reading a profile.
    pub fn describe(self, outcome: Result<Recording>) -> Result<Recording> {
        let Self { format, number, newest_known } = self;
        let mut recording = match outcome {
            Err(fault) if number > newest_known => Err(Fault(format!(
                "it is in version {number} of the {format} format, and cannot be read as version \
                 {newest_known}, the newest known: {fault}"
            ))),
            outcome => outcome,
        }?;
        recording.format = format!("Firefox Profiler, {format} format {number}");
        if number > newest_known {
            let problem = phrase!(
                "The profile is in version {} of the {} format, and was read as version {}, the \
                 newest known. If a column has changed its meaning since, the figures are wrong.",
                number,
                format,
                newest_known
            );
            let diagnostic = Diagnostic::new(DiagnosticKind::Recording, problem);
            recording.diagnostics.push(diagnostic.with_remedy("Use a newer stillframe."));
        }
        Ok(recording)
    }
}
