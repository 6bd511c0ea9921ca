//! Opens a summary of this or any earlier release, and refuses one that cannot be true.

use serde::Deserialize;

use super::{Diagnostic, SCHEMA, Summary};
use crate::profile::{DiagnosticKind, Unit};

/// Above this, a double no longer counts in ones.
const MOST_SAMPLES: f64 = 9e15;

impl Summary {
    pub fn from_json(json: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Head {
            schema: u64,
        }
        let parsed = serde_json::from_str::<Self>(json);
        let schema = match &parsed {
            Ok(summary) => summary.schema,
            Err(_) => serde_json::from_str(json).map_or(SCHEMA, |head: Head| head.schema),
        };
        if schema != SCHEMA {
            return Err(format!(
                "this summary has schema {schema}, and only schema {SCHEMA} is known"
            ));
        }
        let checked = parsed.map_err(|error| error.to_string()).and_then(Self::checked);
        let mut summary = checked.map_err(|cause| format!("this summary is damaged: {cause}"))?;
        // The first release wrote only the warnings' text.
        if summary.diagnostics.is_empty() {
            let (kind, warnings) = (DiagnosticKind::Other, summary.warnings.iter().cloned());
            summary.diagnostics = Vec::from_iter(warnings.map(|text| Diagnostic {
                kind,
                subjects: Vec::new(),
                share: None,
                text,
            }));
        }
        Ok(summary)
    }

    fn checked(self) -> Result<Self, String> {
        let (scale, total) = (self.scale(), self.total);
        let sum: f64 = self.functions.iter().map(|function| function.own).sum();
        if (sum - total).abs() > 1e-6 * scale.max(1.0) || !sum.is_finite() {
            return Err(format!("its functions add up to {sum}, and its total is {total}"));
        }
        let counts_samples = self.unit == Unit::default().name;
        let least = if counts_samples || scale == 0.0 { scale * (1.0 - 1e-6) } else { 1.0 };
        // Weights that cancel are samples too, so there can be more than the total.
        match self.sample_count {
            Some(count) if count < least || count > MOST_SAMPLES.max(scale) => Err(format!(
                "its total of {total} {} cannot rest on a sample_count of {count}",
                self.unit
            )),
            _ => Ok(self),
        }
    }
}
