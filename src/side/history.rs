//! Reads the folder of `--history`.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Side, folder};
use crate::compare::{History, Revision, Tracker};
use crate::error::Error;
use crate::options::Options;
use crate::profile::{Diagnostic, DiagnosticKind, Phrase, Value, phrase};
use crate::read::read_text;
use crate::summary::Summary;

/// After so many skipped files, the others are named in one warning without their causes.
const MOST_CAUSES: usize = 5;
const MOST_NAMES: usize = 20;

/// A file that cannot be a part of the history is skipped with a warning. All files are
/// added to `inputs`, so that no output replaces them.
pub fn read_history(
    path: &Path,
    current: &Summary,
    side: &Side,
    options: &Options,
    inputs: &mut Vec<PathBuf>,
) -> Result<(History, Vec<Diagnostic>), Error> {
    let mut files = folder::files(path)?;
    // A repeated job finds its own summary there, which it is about to replace.
    if let Some(json) = options.json.as_ref().and_then(|json| json.canonicalize().ok()) {
        files.retain(|file| file.canonicalize().ok().as_ref() != Some(&json));
    }
    let tracker = Tracker::new(current);
    let read: Vec<_> = files.par_iter().map(|file| revision(file, &tracker, side)).collect();
    let (mut revisions, mut skipped) = (Vec::new(), Vec::new());
    for (file, result) in files.iter().zip(read) {
        match result {
            Ok(revision) => revisions.push(revision),
            Err(why) => {
                skipped.push((Value::quote(file.file_name().unwrap_or_default().display()), why))
            }
        }
    }
    if revisions.iter().all(|revision| revision.recorded.is_some()) {
        revisions.sort_by_key(|revision| revision.recorded.map(|millis| millis as i64));
    }
    inputs.append(&mut files);
    Ok((tracker.finish(revisions), warnings(skipped)))
}

fn revision(file: &Path, tracker: &Tracker, side: &Side) -> Result<Revision, Phrase> {
    if !file.is_file() {
        return Err("it is not a regular file".into());
    }
    let json = read_text(file).map_err(|error| match error {
        Error::Input { cause, .. } => cause,
        other => other.to_string(),
    });
    let summary = json.and_then(|json| Summary::outline_from_json(&json));
    let mut summary = summary.map_err(|cause| match side.redactor.hides_paths() {
        // A parser's message can quote anything in the file.
        true => "it cannot be read as a summary".into(),
        false => phrase!("{}", Value::quote(crate::text::abridged(&cause, 300))),
    })?;
    summary
        .revision
        .get_or_insert_with(|| file.file_stem().unwrap_or_default().display().to_string());
    side.redactor.summary(&mut summary, &side.profile);
    let name = summary.revision.take().unwrap_or_default();
    tracker.revision(&summary, name).map_err(|why| phrase!("it {}", why))
}

fn warnings(mut skipped: Vec<(Value, Phrase)>) -> Vec<Diagnostic> {
    let others = skipped.split_off(skipped.len().min(MOST_CAUSES));
    let others = (!others.is_empty()).then(|| {
        phrase!(
            "The history also skips {}.",
            Value::list(others.into_iter().map(|it| it.0), MOST_NAMES)
        )
    });
    let first =
        skipped.into_iter().map(|(name, why)| phrase!("The history skips {}: {}.", name, why));
    first.chain(others).map(|problem| Diagnostic::new(DiagnosticKind::Baseline, problem)).collect()
}
