//! Takes one side of a comparison from its files to its summary.

mod baseline;
mod folder;
mod history;
mod work;

use std::path::PathBuf;

pub use baseline::Baseline;
pub use history::read_history;

use crate::binary::{Binaries, Locator, Search};
use crate::options::Options;
use crate::options::flags::Flag;
use crate::profile::{Profile, Quantity, Time};
use crate::read::{Merged, Part};
use crate::redact::Redactor;
use crate::report::Report;
use crate::resolve::resolve;
use crate::source::Sources;
use crate::summary::{Selection, Summary};

/// The current run or a baseline: its frozen profile, with the binaries and sources found for it.
pub struct Side {
    pub profile: Profile,
    pub binaries: Binaries,
    pub sources: Sources,
    pub redactor: Redactor,
    /// Those that a report repeats, redacted.
    pub flags: Vec<Flag>,
    /// One for each run.
    runs: Vec<Part>,
}

impl Side {
    /// With `--runs`, each file is a run. The `baseline` tells the redactor of further names to remove.
    pub fn new(
        merged: Merged,
        locator: &Locator,
        baseline: Option<&Summary>,
        options: &Options,
    ) -> Self {
        let Merged { mut profile, parts } = merged;
        let whole =
            Part { threads: profile.threads.len(), interval: profile.recording.metric.interval };
        let sources = Sources::new(locator.options);
        let binaries = resolve(&mut profile, locator, &sources, &options.folding);
        let redactor = Redactor::new(&profile, baseline, options);
        redactor.profile(&mut profile);
        let runs = if options.runs { parts } else { vec![whole] };
        let flags = redactor.flags(options.flags(), &profile);
        Self { profile, binaries, sources, redactor, flags, runs }
    }

    /// The figures of this side's report, with what a later comparison needs. `work` is empty, or
    /// has a number for each run.
    pub fn summary(&self, report: &Report, work: &[f64], options: &Options) -> Summary {
        let (mut summary, unit) = (report.summary(), report.analysis.unit);
        if self.runs.len() > 1 {
            let threads = Vec::from_iter(self.runs.iter().map(|run| run.threads));
            report.split_into_runs(&mut summary, &threads);
        }
        for (index, (run, part)) in summary.runs.iter_mut().zip(&self.runs).enumerate() {
            run.work = work.get(index).copied();
            run.interval = part.interval.map(Time::millis);
            run.ms_per_weight = match unit.quantity {
                Quantity::Milliseconds => Some(1.0),
                Quantity::Nanoseconds => Some(1e-6),
                _ if unit.counts_samples() => run.interval,
                _ => None,
            };
        }
        let mut selection = Selection::new();
        for flag in self.flags.iter().filter(|flag| flag.selects) {
            selection.entry(flag.name.clone()).or_default().extend(flag.value.clone());
        }
        summary.selection = Some(selection);
        summary.revision = options.revision.as_deref().map(|it| self.redactor.description(it));
        summary
    }

    /// The files besides the profiles that were read, which no output may replace.
    pub fn files_read(&self) -> impl Iterator<Item = PathBuf> {
        let opened = self.binaries.values().iter().flat_map(Search::files_read);
        opened.chain(self.sources.files_read()).chain(self.profile.companions.clone())
    }
}
