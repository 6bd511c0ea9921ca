//! Everything that `--baseline` names, as one summary.

use std::path::PathBuf;

use super::work::Work;
use super::{Side, folder};
use crate::analysis::analyse;
use crate::binary::Locator;
use crate::compare::{self, Comparison, Gates, likeness};
use crate::error::Error;
use crate::options::Options;
use crate::profile::{Diagnostic, DiagnosticKind, Unit, Value, phrase};
use crate::query::Query;
use crate::read;
use crate::report::{Report, Settings};
use crate::summary::Summary;
use crate::text::worded;

/// samply writes a profile's symbols beside it, under this ending.
const SIDECAR: &[u8] = b".syms.json";

pub struct Baseline {
    pub summary: Summary,
    /// The file that errors name.
    path: PathBuf,
}

impl Baseline {
    /// The files that `--baseline` names, directly or as a folder.
    pub fn files(options: &Options) -> Result<Vec<PathBuf>, Error> {
        let mut all = Vec::new();
        for path in options.all_baselines() {
            let mut files = if path.is_dir() { folder::files(path)? } else { vec![path.clone()] };
            files.retain(|it| it == path || !it.as_os_str().as_encoded_bytes().ends_with(SIDECAR));
            if files.is_empty() {
                return Err(Error::input(path, "this folder has no file to be the baseline"));
            }
            all.append(&mut files);
        }
        Ok(all)
    }

    /// Profiles are asked the same query as the current ones. The binaries and sources read for
    /// them are added to `inputs`, so that no output replaces them.
    pub fn load(
        files: Vec<PathBuf>,
        query: &Query,
        options: &Options,
        inputs: &mut Vec<PathBuf>,
    ) -> Result<(Option<Self>, Work), Error> {
        if files.is_empty() {
            return Ok((None, Work::new(options, 0)?));
        }
        let earlier = Options { profiles: files, runs: true, ..options.clone() };
        let reading = earlier.inputs();
        let locator = Locator::new(&reading);
        let (merged, texts) = read::read_earlier(&reading, &locator)?;
        let work = Work::new(options, merged.parts.len())?;
        let mut all = Vec::new();
        let is_profile = |path: &&PathBuf| !texts.iter().any(|(summary, _)| summary == *path);
        if let Some(path) = earlier.profiles.iter().find(is_profile) {
            let side = Side::new(merged, &locator, None, &earlier);
            let analysis = analyse(&side.profile, query).map_err(|it| Error::input(path, it))?;
            let settings = Settings::new(&earlier, &side.flags, None, true, &side.redactor);
            let settings = Settings { has_pages: false, ..settings };
            let report =
                Report::new(&analysis, &side.binaries, &side.sources, &settings, &side.redactor);
            all.push(Self {
                summary: side.summary(&report, &work.baseline, &earlier),
                path: path.clone(),
            });
            inputs.extend(side.files_read());
        }
        for (path, json) in texts {
            let summary = Summary::from_json(&json).map_err(|cause| Error::input(&path, cause))?;
            all.push(Self { summary, path });
        }
        let mut pooled = all.remove(0);
        all.into_iter().try_for_each(|next| pooled.add(next))?;
        Ok((Some(pooled), work))
    }

    /// Takes in the runs of another summary.
    fn add(&mut self, next: Self) -> Result<(), Error> {
        for Self { summary, path } in [&*self, &next] {
            if summary.scale() == 0.0 {
                return Err(Error::input(path, "this part of the baseline has no samples"));
            }
        }
        let (all, more) = (&self.summary, &next.summary);
        let differs_in = if likeness::obstacle(more, all).is_some() {
            "unit or its use of --work"
        } else if likeness::other_selection(more, all).is_some() {
            "selection"
        } else {
            compare::pool(&mut self.summary, next.summary);
            return Ok(());
        };
        let first = self.path.display();
        Err(Error::input(
            next.path,
            format!(
                "it differs from {first} in its {differs_in}, so they are not runs of one baseline"
            ),
        ))
    }

    pub fn compare(
        mut self,
        current: &Summary,
        side: &Side,
        options: &Options,
    ) -> Result<Comparison, Error> {
        let Side { profile, redactor, .. } = side;
        let is_of_first_release = self.summary.selection.is_none();
        if is_of_first_release
            && profile.recording.was_in_samples
            && self.summary.unit == Unit::default().name
        {
            self.summary.unit.clone_from(&current.unit);
        }
        for function in &mut self.summary.functions {
            if options.no_source {
                function.detail.source.clear();
            }
            if options.no_assembly {
                function.detail.hot_instructions.clear();
            }
        }
        redactor.summary(&mut self.summary, profile);
        let gates =
            Gates { slowdown: options.fail_on_slowdown, regression: options.fail_on_regression };
        let comparison = compare::compare(current, &self.summary, gates);
        let mut comparison =
            comparison.map_err(|cause| Error::input(&self.path, worded(&cause)))?;
        // Warnings whose text is withheld all read the same.
        comparison.diagnostics.dedup_by_key(|it| redactor.words(&it.sentences()));
        let (profiles, runs) = (options.profiles.len(), self.summary.runs.len());
        if !options.runs && profiles > 1 && runs > 1 {
            let problem = phrase!(
                "The baseline has {}, but the {} here are added up as parts of one run.",
                Value::Counted(runs, "run"),
                Value::Counted(profiles, "profile")
            );
            let warning = Diagnostic::new(DiagnosticKind::Baseline, problem);
            comparison
                .diagnostics
                .insert(0, warning.with_remedy("If each is a repetition, give --runs."));
        }
        Ok(comparison)
    }
}
