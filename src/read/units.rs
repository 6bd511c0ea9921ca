//! Keeps weights in different units apart.

use crate::profile::{
    Diagnostic, DiagnosticKind, Phrase, Quantity, Recording, Unit, Value, phrase,
};

/// `cpu (nanoseconds)`, since units of one name can still differ.
pub fn spelled_out(unit: &Unit) -> String {
    match unit.quantity {
        Quantity::Nanoseconds => format!("{} (nanoseconds)", unit.name),
        Quantity::Bytes if unit.name != "bytes" => format!("{} (bytes)", unit.name),
        _ => unit.name.clone(),
    }
}

/// Threads weighed in different units cannot be added up, so the first unit wins.
#[derive(Default)]
pub struct Units {
    first: Option<Unit>,
    refused: Vec<Phrase>,
}

impl Units {
    pub fn admits(&mut self, unit: Unit, thread: &str) -> bool {
        let agrees = *self.first.get_or_insert_with(|| unit.clone()) == unit;
        if !agrees {
            self.refused.push(phrase!("{} ({})", Value::name(thread), Value::name(unit.name)));
        }
        agrees
    }

    pub fn describe(self, recording: &mut Recording) {
        recording.metric.unit = self.first.unwrap_or_default();
        if !self.refused.is_empty() {
            let problem = phrase!(
                "Threads that are not weighed in {} are left out: {}.",
                Value::name(&recording.metric.unit.name),
                Value::list(self.refused, 5)
            );
            recording.diagnostics.push(Diagnostic::new(DiagnosticKind::Recording, problem));
        }
    }
}
