//! Takes one side of a comparison from its files to its summary.

mod baseline;
mod explain;
mod folder;
mod history;
mod question;
mod runs;
mod work;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use baseline::Baseline;
pub use explain::explain;
pub use history::read_history;

use crate::analysis::analyse;
use crate::binary::{Binaries, Locator, Search};
use crate::error::Error;
use crate::options::Options;
use crate::options::flags::Flag;
use crate::profile::{Diagnostic, DiagnosticKind, MetricId, Profile};
use crate::query::Query;
use crate::read::{self, Merged, Part};
use crate::record::Recorded;
use crate::redact::Redactor;
use crate::report::{Settings, Survey};
use crate::resolve::resolve;
use crate::source::Sources;
use crate::summary::{ResolvedQuery, Selection, Summary};

/// The current run or a baseline: its frozen profile, with the binaries and sources found for it.
pub struct Side {
    pub profile: Profile,
    pub binaries: Binaries,
    pub sources: Sources,
    pub redactor: Redactor,
    /// Those that a report repeats, redacted.
    pub flags: Vec<Flag>,
    /// The files of each run.
    runs: Vec<Vec<Part>>,
}

/// A summary with the side that it was made from.
pub struct Summarised {
    pub side: Side,
    pub metric: MetricId,
    pub summary: Summary,
}

impl Side {
    /// Without `files_per_run`, `--runs` makes each file a run. The `baseline` tells the redactor of
    /// further names to remove.
    pub fn new(
        merged: Merged,
        files_per_run: &[usize],
        locator: &Locator,
        baseline: Option<&Summary>,
        options: &Options,
    ) -> Self {
        let Merged { mut profile, parts } = merged;
        let sources = Sources::new(locator.options);
        let binaries = resolve(&mut profile, locator, &sources, &options.folding);
        let redactor = Redactor::new(&profile, baseline, options);
        redactor.profile(&mut profile);
        let flags = redactor.flags(options.flags(), &profile);
        let counts = match files_per_run {
            [] if options.runs => vec![1; parts.len()],
            [] => vec![parts.len()],
            given => given.to_vec(),
        };
        if counts.len() > 1 {
            // Each repetition has the same doubts, with figures of its own.
            let mut said = BTreeSet::new();
            let is_new = |it: &Diagnostic| {
                it.kind != DiagnosticKind::Recording
                    || said.insert((it.problem.text, it.metric.clone()))
            };
            profile.recording.diagnostics.retain(is_new);
        }
        let mut parts = parts.into_iter();
        let runs = counts.into_iter().map(|count| parts.by_ref().take(count).collect()).collect();
        Self { profile, binaries, sources, redactor, flags, runs }
    }

    /// What a report of this side says about itself.
    pub fn settings(&self, options: &Options, notes: Option<&str>, is_folder: bool) -> Settings {
        let runs = (options.runs || self.runs.len() > 1).then_some(self.runs.len());
        Settings { runs, ..Settings::new(options, &self.flags, notes, is_folder, &self.redactor) }
    }

    /// The figures of this side's survey, with what a later comparison needs. `work` is empty, or
    /// has a number for each run.
    pub fn summary(&self, survey: &Survey, work: &[f64], options: &Options) -> Summary {
        let (mut summary, metric) = (survey.summary(), survey.analysis.main_metric());
        if self.runs.len() > 1 {
            let threads = self.runs.iter().map(|parts| parts.iter().map(|it| it.threads).sum());
            survey.split_into_runs(&mut summary, &Vec::from_iter(threads));
        }
        for (index, (run, parts)) in summary.runs.iter_mut().zip(&self.runs).enumerate() {
            *run =
                runs::described(run.total, parts, metric, work.get(index).copied(), &self.redactor);
        }
        let mut selection = Selection::new();
        for flag in self.flags.iter().filter(|flag| flag.selects()) {
            selection.entry(flag.name.clone()).or_default().extend(flag.value.clone());
        }
        let threads =
            survey.analysis.breakdown.threads.iter().map(|&(id, _)| &self.profile.threads[id].name);
        let names = threads.map(|name| name.replace(|c: char| c.is_ascii_digit(), ""));
        summary.query = Some(ResolvedQuery {
            metric: metric.name.clone(),
            is_time: runs::is_time(metric),
            is_exact: metric.is_exact,
            threads: (!options.threads.is_empty()).then(|| names.collect()),
        });
        summary.selection = Some(selection);
        summary.revision = options.revision.as_deref().map(|it| self.redactor.description(it));
        summary
    }

    /// Makes an earlier summary fit to be held against this side's `current` one.
    pub fn admit(&self, earlier: &mut Summary, current: &Summary, metric: MetricId) {
        self.redactor.summary(earlier, &self.profile);
        question::respell(earlier, current, &self.profile, metric);
    }

    /// Counts without making pages.
    fn summarised(
        self,
        query: &Query,
        work: &[f64],
        options: &Options,
    ) -> Result<Summarised, Error> {
        let analysis = analyse(&self.profile, query)?;
        let settings = self.settings(options, None, true);
        let survey =
            Survey::new(&analysis, &self.binaries, &self.sources, &settings, &self.redactor);
        let (summary, metric) = (self.summary(&survey, work, options), analysis.metric);
        drop(survey);
        drop(analysis);
        Ok(Summarised { side: self, metric, summary })
    }

    /// The files besides the profiles that were read, which no output may replace.
    pub fn files_read(&self) -> impl Iterator<Item = PathBuf> {
        let opened = self.binaries.values().iter().flat_map(Search::files_read);
        opened.chain(self.sources.files_read()).chain(self.profile.companions.clone())
    }
}

impl Summarised {
    pub fn of(Recorded { options, files_per_run, .. }: &Recorded) -> Result<Self, Error> {
        let reading = options.inputs();
        let locator = Locator::new(&reading);
        let side =
            Side::new(read::read(&reading, &locator)?, files_per_run, &locator, None, options);
        side.summarised(&Query::new(options)?, &options.work, options)
    }
}
