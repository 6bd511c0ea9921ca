//! The report of a comparison that timed its runs and recorded none.

use super::Settings;
use crate::compare::{History, Suite};

pub struct TimedReport<'a> {
    pub settings: &'a Settings,
    pub suite: &'a Suite,
    pub warnings: Vec<String>,
    pub history: Option<History>,
}

impl TimedReport<'_> {
    pub fn title(&self) -> &str {
        self.settings.title.as_deref().unwrap_or(&self.settings.inputs)
    }
}
