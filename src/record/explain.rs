//! Records both sides of a benchmark in turns, to find the cause of its change.

use std::path::Path;
use std::time::{Duration, Instant};

use super::line::Line;
use super::printed::Name;
use super::process::Streams;
use super::recorders::{self, Purpose, Recorder};
use super::{Recorded, Recording, Runner, failure, new_folder};
use crate::compare::{Judgement, Measure};
use crate::error::Error;
use crate::options::Progress;
use crate::profile::{Phrase, Value, phrase};

/// A permutation test needs five runs a side.
const WANTED_ROUNDS: usize = 5;
const MOST_ROUNDS: usize = 8;
const FEWEST_ROUNDS: usize = 2;

pub struct Subject<'a> {
    pub lines: &'a [Line; 2],
    /// One benchmark of those that the commands print.
    pub printed: Option<&'a Name>,
    /// What the timed runs showed, if there were any.
    pub judgement: Option<&'a Judgement>,
}

impl Subject<'_> {
    /// The error says why it cannot be recorded, and what would mend that.
    pub fn recorder(&self, wanted: Option<&'static Recorder>) -> Result<&'static Recorder, Phrase> {
        let [before, after] =
            self.lines.each_ref().map(|line| recorders::choose(line, wanted, Purpose::Comparison));
        match (before?, after?) {
            _ if self.printed.is_some_and(|name| !self.lines.iter().all(|it| name.can_run_alone(it))) => {
                Err("Only `go test`, `cargo bench` and their binaries can be told to run one benchmark. Give such a command, or name the benchmarks with --each.".into())
            }
            (before, after) if before.name == after.name => Ok(after),
            (before, after) => Err(phrase!("The sides need different recorders, {} and {}. Choose one with --recorder.", Value::name(before.name), Value::name(after.name))),
        }
    }

    /// Takes about as long as `time`, unless that is too short for a test.
    pub fn record(
        &self,
        recorder: &Recorder,
        runner: &Runner,
        folder: &Path,
        time: Duration,
    ) -> Result<[Recorded; 2], Error> {
        let mut sides =
            self.lines.each_ref().map(|line| Recorded::new(runner.options, recorder, line));
        let (start, overhead) = (Instant::now(), self.overhead(recorder, runner)?);
        for round in 1..=MOST_ROUNDS {
            runner.options.report_progress(Progress::Running(&format!(
                "Recording round {round} with {}, to find the cause",
                recorder.name
            )));
            for side in [round % 2, 1 - round % 2] {
                let folder =
                    new_folder(&folder.join(["before", "after"][side]).join(round.to_string()))?;
                let mut run = || {
                    self.record_run(side, recorder, runner, (&folder, overhead), &mut sides[side])
                };
                // py-spy gives up on a program that is slow to start, as it can be on a busy machine.
                run().or_else(|error| {
                    if matches!(error, Error::Interrupted) { Err(error) } else { run() }
                })?;
            }
            let spent = start.elapsed();
            if (round >= WANTED_ROUNDS && spent > time)
                || (round >= FEWEST_ROUNDS && spent > time * 4)
            {
                break;
            }
        }
        Ok(sides)
    }

    /// The milliseconds that the recorder takes to start and to end, where the work depends on them.
    fn overhead(&self, recorder: &Recorder, runner: &Runner) -> Result<f64, Error> {
        if self.printed.is_none_or(Name::has_fixed_count) {
            return Ok(0.0);
        }
        let folder =
            tempfile::tempdir().map_err(|error| Error::output(std::env::temp_dir(), error))?;
        let idle = Recording {
            recorder,
            line: &Line::of_script("exit 0"),
            folder: folder.path(),
            expected: None,
        };
        Ok(idle.make(runner, Streams::ErrorsKept, |_| ())?.timing.elapsed)
    }

    fn record_run(
        &self,
        side: usize,
        recorder: &Recorder,
        runner: &Runner,
        (folder, overhead): (&Path, f64),
        recorded: &mut Recorded,
    ) -> Result<(), Error> {
        let cost = |measure| {
            Some(self.judgement?.figure(measure)?.estimate).map(|it| [it.before, it.after])
        };
        let (line, printed) = (&self.lines[side], self.printed.zip(cost(Measure::Printed)));
        let run = Recording {
            recorder,
            line,
            folder,
            expected: cost(Measure::Cpu).map(|[before, after]| before.min(after)),
        };
        let mut count = None;
        let finished = run.make(runner, Streams::Kept, |additions| {
            count = printed.and_then(|(name, [before, after])| {
                name.alone(line, (before * after).sqrt(), additions)
            });
        })?;
        let timing = runner.checked(line, finished)?.timing;
        let own_time = (timing.elapsed - overhead).max(timing.elapsed / 10.0);
        // A benchmark that runs for a fixed time does as many operations as fit into it.
        let work = printed.map(|(_, costs)| count.unwrap_or(own_time / costs[side]));
        recorded.add(recorder, folder, timing).map_err(|cause| failure(line, cause, ""))?;
        recorded.options.work.extend(work);
        Ok(())
    }
}
