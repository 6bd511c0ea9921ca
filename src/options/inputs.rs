//! The options of the stages that read: profiles, binaries and source files.

use std::path::PathBuf;

use super::lookup::Lookup;
use super::progress::{Progress, ProgressListener};

#[derive(Clone, Default)]
pub struct InputOptions {
    pub profiles: Vec<PathBuf>,
    pub lookup: Lookup,
    pub progress: Option<ProgressListener>,
}

impl InputOptions {
    pub fn report_progress(&self, progress: Progress) {
        self.progress.iter().for_each(|listener| listener(progress));
    }
}
