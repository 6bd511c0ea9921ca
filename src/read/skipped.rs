//! Counts the odd parts of a file, so that they cost a warning and not the whole file.

use super::fault::{Result, bail};
use crate::profile::{Diagnostic, DiagnosticKind, Phrase, Value, phrase};

/// How many of the skipped parts a warning places.
const MOST_PLACES: usize = 3;

pub struct Skipped {
    /// What is counted, such as `line` or `sample`.
    noun: &'static str,
    count: usize,
    first: Vec<Phrase>,
}

impl Skipped {
    pub fn new(noun: &'static str) -> Self {
        Self { noun, count: 0, first: Vec::new() }
    }

    /// `what` says where the part is and what is wrong with it: `line 5 has no count`.
    pub fn add(&mut self, what: impl FnOnce() -> Phrase) {
        self.count += 1;
        if self.first.len() < MOST_PLACES {
            self.first.push(what());
        }
    }

    /// Refuses a file of which more was skipped than read.
    pub fn finish(self, read: usize) -> Result<Option<Diagnostic>> {
        if self.count == 0 {
            return Ok(None);
        }
        let all = self.count + read;
        let rest = self.count - self.first.len();
        let places = self.first.into_iter().chain((rest > 0).then(|| phrase!("{} more", rest)));
        let places = Value::list(places, MOST_PLACES + 1);
        let parts = Value::Counted(all, self.noun);
        if self.count > read {
            let cause = phrase!("{} of its {} cannot be read: {}", self.count, parts, places);
            bail!("{}", crate::text::worded(&cause));
        }
        let problem = phrase!("Skipped {} of the profile's {}: {}.", self.count, parts, places);
        let share = self.count as f64 / all as f64;
        Ok(Some(Diagnostic::new(DiagnosticKind::Damage, problem).with_share(share)))
    }
}
