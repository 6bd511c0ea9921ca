//! `stillframe compare`: times two commands for a verdict, and records them for its cause.

use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;

use super::explain::Subject;
use super::line::Line;
use super::turns::{self, Contest, Limit};
use super::{Recorded, Runner, new_folder, shell, wanted};
use crate::compare::sequential::LOOKS;
use crate::compare::{Benchmark, Suite, USUAL_THRESHOLD, Verdict};
use crate::error::Error;
use crate::options::flags::Role;
use crate::options::{Compare, Options};
use crate::profile::{Diagnostic, DiagnosticKind, Phrase, Value, phrase};
use crate::summary::Timing;
use crate::text::worded;

const USUAL_TIME: Duration = Duration::from_secs(60);
/// Of a suite's benchmarks that changed, so many are recorded.
const MOST_EXPLAINED: usize = 8;

pub struct Trial {
    /// For each side, the command that does the work, and the folder that it changes to.
    pub commands: [(String, PathBuf); 2],
    /// `None` under a selection, which only recordings can answer.
    pub suite: Option<Suite>,
    /// The timed runs of the new command, unless it is a suite.
    pub timings: Vec<Timing>,
    /// Each with the index of its benchmark, the largest change first.
    pub recordings: Vec<(usize, [Recorded; 2])>,
    pub diagnostics: Vec<Diagnostic>,
    /// Where the recordings are, if they are to be kept.
    pub kept: Option<PathBuf>,
    _scratch: TempDir,
}

pub fn compare(compare: &Compare, options: &Options) -> Result<Trial, Error> {
    let (recorder, scratch) = (wanted(&compare.recorder)?, tempfile::tempdir());
    let scratch = scratch.map_err(|error| Error::output(std::env::temp_dir(), error))?;
    let kept = compare.recorder.recordings.as_deref().map(new_folder).transpose()?;
    let folder = kept.clone().unwrap_or_else(|| scratch.path().to_owned());
    let longest = compare.time_limit.map(Duration::from_secs_f64);
    let limit = Limit {
        time: longest.unwrap_or(USUAL_TIME),
        fewest_rounds: if longest.is_some() { 2 } else { LOOKS[0] },
    };
    let (runner, scripts) = (Runner { options, longest }, [&compare.before, &compare.after]);
    let contest = |name: Option<&String>| {
        let filled = scripts.map(|it| name.map_or(it.clone(), |name| shell::with_name(it, name)));
        Contest::new(name.cloned(), filled.map(|it| Line::of_script(&it)))
    };
    let mut contests = Vec::from_iter(compare.each.iter().map(Some).map(contest));
    contests.extend(contests.is_empty().then(|| contest(None)));
    let commands = scripts.map(|it| Line::of_script(it)).map(|it| (it.main_text(), it.folder));
    let (timings, recordings, diagnostics) = Default::default();
    let mut trial =
        Trial { commands, suite: None, timings, recordings, diagnostics, kept, _scratch: scratch };
    // A recorder slows a run, so the limit is for the runs without one.
    let recording = Runner { options, longest: longest.map(|it| it * 4 + Duration::from_secs(10)) };

    let is_selected = options
        .flags()
        .iter()
        .any(|it| matches!(Role::of(&it.name), Some(Role::Filter | Role::Metric)));
    let needs_recordings = is_selected || options.fail_on_regression.is_some();
    let may_record = compare.recorder.name.as_deref() != Some("none");
    if needs_recordings && (!may_record || contests.len() > 1) {
        return Err(Error::Usage(
            "a selection and --fail-on-regression need a recorder, and take no --each".into(),
        ));
    }
    if needs_recordings {
        let subject = Subject { lines: &contests[0].lines, printed: None, judgement: None };
        let recorder =
            subject.recorder(recorder).map_err(|why| Error::Unsatisfiable(worded(&why)))?;
        if is_selected {
            runner.options.report_progress(crate::options::Progress::Running("Warming up"));
            contests[0].warm_up(&runner)?;
            if contests[0].entries[0].printed.is_some() {
                return Err(Error::Unsatisfiable(
                    "a suite's costs are those that it prints, so it takes no selection".into(),
                ));
            }
            let subject = Subject { lines: &contests[0].lines, printed: None, judgement: None };
            trial.recordings.push((0, subject.record(recorder, &recording, &folder, limit.time)?));
            return Ok(trial);
        }
    }

    let test = turns::time(
        &mut contests,
        &runner,
        &limit,
        options.fail_on_slowdown.unwrap_or(USUAL_THRESHOLD),
    )?;
    let entries = contests
        .iter()
        .flat_map(|contest| contest.entries.iter().map(move |entry| (contest, entry)));
    let mut rows = Vec::from_iter(entries.map(|(contest, entry)| {
        let all = Vec::from_iter(contest.entries.iter().filter_map(|it| it.printed.as_ref()));
        let parts =
            contest.name.clone().into_iter().chain(entry.printed.as_ref().map(|it| it.shown(&all)));
        let name = parts.reduce(|each, printed| {
            if printed.contains(&each) { printed } else { format!("{each}: {printed}") }
        });
        (Benchmark { name, judgement: entry.judgement(test), causes: Vec::new() }, contest, entry)
    }));
    rows.sort_by(|a, b| a.0.order(&b.0));
    let changed = rows.iter().enumerate().filter_map(|(at, (benchmark, contest, entry))| {
        let judgement = benchmark.judgement.as_ref().ok()?;
        let is_wanted = matches!(judgement.verdict, Verdict::Slower | Verdict::Faster)
            || (needs_recordings && at == 0);
        (is_wanted && may_record).then_some((
            at,
            Subject {
                lines: &contest.lines,
                printed: entry.printed.as_ref(),
                judgement: Some(judgement),
            },
        ))
    });
    let changed = Vec::from_iter(changed);
    let time = limit.time / 2 / changed.len().clamp(1, MOST_EXPLAINED) as u32;
    for (at, subject) in changed.iter().take(MOST_EXPLAINED) {
        let folder =
            if rows.len() > 1 { folder.join((at + 1).to_string()) } else { folder.clone() };
        match subject.recorder(recorder).map(|it| subject.record(it, &recording, &folder, time)) {
            Ok(Ok(sides)) => trial.recordings.push((*at, sides)),
            Ok(Err(error)) if needs_recordings || matches!(error, Error::Interrupted) => {
                return Err(error);
            }
            Ok(Err(error)) => trial.lacks_cause(Trial::recording_failed(&error)),
            Err(why) => trial.lacks_cause(why),
        }
    }
    if changed.len() > MOST_EXPLAINED {
        let problem = phrase!(
            "Only the first {} benchmarks that changed were recorded for their cause.",
            MOST_EXPLAINED
        );
        trial.diagnostics.push(Diagnostic::new(DiagnosticKind::Baseline, problem));
    }
    let benchmarks = rows.into_iter().map(|(benchmark, ..)| benchmark).collect();
    let suite = Suite { benchmarks, gate: options.fail_on_slowdown };
    trial.timings = suite.single().map(|_| contests.swap_remove(0).timings).unwrap_or_default();
    trial.suite = Some(suite);
    Ok(trial)
}

impl Trial {
    /// The verdict stands without a recording, so this is a warning.
    pub fn lacks_cause(&mut self, why: Phrase) {
        let warning =
            Diagnostic::new(DiagnosticKind::Baseline, "The cause of the change was not recorded.")
                .with_remedy(why);
        if !self.diagnostics.contains(&warning) {
            self.diagnostics.push(warning);
        }
    }

    pub fn recording_failed(error: &Error) -> Phrase {
        let said = match error {
            Error::Command { cause, last_lines, .. } => {
                let last = last_lines.last().map(|it| format!(": {it}"));
                format!("the command {cause}{}", last.unwrap_or_default())
            }
            Error::Input { cause, .. } => cause.clone(),
            other => other.to_string(),
        };
        phrase!(
            "Under its recorder, {}. Try `stillframe record`, or another --recorder.",
            Value::quote(said.trim_end_matches('.'))
        )
    }
}
