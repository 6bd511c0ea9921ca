//! Times two commands in turns, without a recorder, until the verdict is resolved or time is up.

use std::io::BufReader;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::line::{Additions, Line};
use super::printed::{self, Cost, Name};
use super::process::{Finished, Streams};
use super::{Runner, failure};
use crate::compare::sequential::{LOOKS, Test, Timings};
use crate::compare::{Judgement, Measure, Presence};
use crate::error::Error;
use crate::options::Progress;
use crate::summary::Timing;
use crate::text::duration;

/// The system tells CPU time in microseconds. In milliseconds.
const CLOCK_RESOLUTION: f64 = 0.001;

/// The old and the new command, for one name of `--each`.
pub struct Contest {
    pub name: Option<String>,
    pub lines: [Line; 2],
    /// One for each benchmark that the commands print, or else one for the commands themselves.
    pub entries: Vec<Entry>,
    /// The runs of the new command.
    pub timings: Vec<Timing>,
}

pub struct Entry {
    pub printed: Option<Name>,
    /// The error tells which side lacks the benchmark.
    costs: Result<Vec<Timings>, Presence>,
    settled: Option<Judgement>,
}

pub struct Limit {
    pub time: Duration,
    /// So many rounds are made however long they take.
    pub fewest_rounds: usize,
}

impl Contest {
    pub fn new(name: Option<String>, lines: [Line; 2]) -> Self {
        Self { name, lines, entries: Vec::new(), timings: Vec::new() }
    }

    /// Fills the caches, and learns whether the commands are suites.
    pub fn warm_up(&mut self, runner: &Runner) -> Result<(), Error> {
        let runs = self.round(runner, 0, Streams::Kept)?;
        let is_cached = |run: &Finished| {
            run.output.lines().any(|it| it.starts_with("ok ") && it.ends_with("(cached)"))
        };
        let [before, after] =
            runs.each_ref().map(|run| printed::results(BufReader::new(&run.whole_output)));
        if before.is_empty() && after.is_empty() {
            if let Some(side) = runs.iter().position(is_cached) {
                return Err(failure(
                    &self.lines[side],
                    "only repeats a cached result; add -count=1".into(),
                    "",
                ));
            }
            let has_cpu = runs.iter().all(|it| it.timing.cpu.is_some());
            let measures = [Measure::Elapsed].into_iter().chain(has_cpu.then_some(Measure::Cpu));
            let costs = measures.map(|measure| Timings {
                measure,
                pairs: Vec::new(),
                resolution: CLOCK_RESOLUTION,
            });
            self.entries.push(Entry { printed: None, costs: Ok(costs.collect()), settled: None });
            return Ok(());
        }
        if !after.keys().any(|name| before.contains_key(name)) {
            let side = usize::from(!before.is_empty());
            return Err(failure(
                &self.lines[side],
                "prints none of the other command's benchmarks".into(),
                &runs[side].output,
            ));
        }
        for name in after.keys().chain(before.keys().filter(|it| !after.contains_key(*it))) {
            let costs = match (before.get(name), after.get(name)) {
                (Some(a), Some(b)) => Ok(vec![Timings {
                    measure: Measure::Printed,
                    pairs: Vec::new(),
                    resolution: a.resolution.max(b.resolution),
                }]),
                (None, _) => Err(Presence::New),
                (_, None) => Err(Presence::Vanished),
            };
            self.entries.push(Entry { printed: Some(name.clone()), costs, settled: None });
        }
        Ok(())
    }

    /// The sides take turns at going first, since the second may find the caches warmer.
    fn round(
        &self,
        runner: &Runner,
        number: usize,
        streams: Streams,
    ) -> Result<[Finished; 2], Error> {
        let run = |line| runner.checked(line, runner.start(line, &Additions::default(), streams)?);
        let first = number % 2;
        let mut runs = [run(&self.lines[first])?, run(&self.lines[1 - first])?];
        runs.rotate_left(first);
        Ok(runs)
    }

    fn is_open(&self) -> bool {
        self.entries.iter().any(|it| it.costs.is_ok() && it.settled.is_none())
    }

    fn measure(&mut self, runner: &Runner, number: usize, test: Test) -> Result<(), Error> {
        let is_suite = self.entries[0].printed.is_some();
        let runs =
            self.round(runner, number, if is_suite { Streams::Kept } else { Streams::ErrorsKept })?;
        let results: [IndexMap<Name, Cost>; 2] =
            runs.each_ref().map(|run| printed::results(BufReader::new(&run.whole_output)));
        for Entry { printed, costs, settled } in &mut self.entries {
            let Ok(costs) = costs else { continue };
            for Timings { measure, pairs, .. } in costs.iter_mut() {
                let cost = |side: usize| {
                    let cost = match &*printed {
                        Some(name) => results[side].get(name).map(|it| it.millis),
                        None if *measure == Measure::Cpu => runs[side].timing.cpu,
                        None => Some(runs[side].timing.elapsed),
                    };
                    let name = printed.as_ref().map(|it| it.shown(&[it])).unwrap_or_default();
                    cost.ok_or_else(|| {
                        failure(
                            &self.lines[side],
                            format!("printed {name} in one run and not in another"),
                            &runs[side].output,
                        )
                    })
                };
                pairs.push([cost(0)?, cost(1)?]);
            }
            *settled = test.settled(costs).or(settled.take());
        }
        self.timings.push(runs[1].timing.clone());
        Ok(())
    }
}

impl Entry {
    pub fn judgement(&self, test: Test) -> Result<Judgement, Presence> {
        let costs = self.costs.as_ref().map_err(|presence| *presence)?;
        Ok(self.settled.clone().unwrap_or_else(|| test.last(costs)))
    }
}

/// Returns the test by which the entries are judged.
pub fn time(
    contests: &mut [Contest],
    runner: &Runner,
    limit: &Limit,
    threshold: f64,
) -> Result<Test, Error> {
    let start = Instant::now();
    let report = |text: &str| runner.options.report_progress(Progress::Running(text));
    report("Warming up");
    contests.iter_mut().try_for_each(|contest| contest.warm_up(runner))?;
    let entries = |contests: &[Contest], is_counted: fn(&Entry) -> bool| {
        contests
            .iter()
            .flat_map(|it| &it.entries)
            .filter(|it| it.costs.is_ok() && is_counted(it))
            .count()
    };
    let test = Test { threshold, benchmarks: entries(contests, |_| true) };
    let mut latest = Duration::ZERO;
    for number in 1..=LOOKS[LOOKS.len() - 1] {
        let (open, begun) = (entries(contests, |it| it.settled.is_none()), start.elapsed());
        if open == 0 || (number > limit.fewest_rounds && begun + latest > limit.time) {
            break;
        }
        let [spent, most] = [begun, limit.time].map(|it| duration(it.as_secs_f64() * 1e3));
        let unresolved = (test.benchmarks > 1)
            .then(|| format!(", {open} of {} benchmarks unresolved", test.benchmarks));
        report(&format!(
            "Timing round {number}, after {spent} of {most}{}",
            unresolved.unwrap_or_default()
        ));
        contests
            .iter_mut()
            .filter(|it| it.is_open())
            .try_for_each(|it| it.measure(runner, number, test))?;
        latest = start.elapsed() - begun;
    }
    Ok(test)
}
