//! Linux perf: its own file, and the text that `perf script` prints.

pub mod data;
pub mod script;
mod script_frames;
mod script_header;
mod script_lines;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::profile::{Profile, Quantity, Samples, Thread, Time, Unit};

/// The event of `perf record --off-cpu`, whose periods are the nanoseconds that a thread waited.
const OFF_CPU_EVENT: &str = "offcpu-time";
/// `--off-cpu` adds up short waits and gives the sums times from `!0 << 32` on, to sort them last.
/// The text has that time cut to microseconds.
const FIRST_OFF_CPU_TIME: u64 = (u64::MAX << 32) / 1000 * 1000;

/// The name under which an event is offered. A processor with several kinds of core records one
/// event once for each, as `cpu_core/cycles/u` and `cpu_atom/cycles/u`, and those count together.
fn event_name(recorded: &str) -> String {
    let is_kind_of_core = |unit: &str| {
        ["cpu_", "armv7_", "armv8_", "armv9_", "apple_"].iter().any(|start| unit.starts_with(start))
    };
    let inner = recorded.split_once('/').filter(|(unit, _)| is_kind_of_core(unit));
    match inner.and_then(|(_, rest)| rest.split_once('/')) {
        Some((event, "")) => event.to_owned(),
        Some((event, modifiers)) => format!("{event}:{}", modifiers.trim_start_matches(':')),
        None => recorded.to_owned(),
    }
}

/// `None` for a time that is only a placeholder.
fn real_time(nanoseconds: u64) -> Option<Time> {
    i64::try_from(nanoseconds).ok().map(Time)
}

fn is_impossible_time(nanoseconds: u64) -> bool {
    real_time(nanoseconds).is_none() && nanoseconds < FIRST_OFF_CPU_TIME
}

/// Why some samples of an event have no time, if it is that of `--off-cpu`.
fn why_waits_are_timeless(event: &str) -> Option<&'static str> {
    event.starts_with(OFF_CPU_EVENT).then_some("`perf record --off-cpu` adds up short waits")
}

/// `None` for a period that is too large to be true, as a negative one is.
fn weight(period: u64) -> Option<f64> {
    super::limits::checked_weight(period as f64).ok()
}

/// Named after the event without its modifiers, so that `cycles:u` and `cycles:P` merge.
fn unit(event: &str) -> Unit {
    let is_modifier = |letter| "ukhIGHpPSDWebR".contains(letter);
    let name = match event.rsplit_once(':') {
        Some((name, modifiers)) if modifiers.chars().all(is_modifier) => name,
        _ => event,
    };
    match name.split('/').next() {
        Some(clock @ ("cpu-clock" | "task-clock" | OFF_CPU_EVENT)) => {
            Unit::new(clock, Quantity::Nanoseconds)
        }
        _ => Unit::new(name, Quantity::Count),
    }
}

/// A thread under one name. After an exec or a renaming, it is listed anew.
#[derive(PartialEq, Eq, Hash)]
struct ThreadKey {
    pid: Option<i32>,
    tid: i32,
    name: std::rc::Rc<str>,
}

#[derive(Default)]
struct Threads(IndexMap<ThreadKey, Samples, FxBuildHasher>);

impl Threads {
    fn samples(&mut self, key: ThreadKey) -> &mut Samples {
        self.0.entry(key).or_default()
    }

    fn add_to(self, profile: &mut Profile) {
        let main_threads = self.0.keys().filter(|key| key.pid == Some(key.tid));
        let processes: rustc_hash::FxHashMap<_, _> =
            main_threads.map(|key| (key.pid, key.name.to_string())).collect();
        for (ThreadKey { pid, tid, name }, samples) in self.0 {
            let process = processes.get(&pid).filter(|_| pid != Some(tid));
            profile.threads.push(Thread {
                name: name.to_string(),
                process: process.cloned().unwrap_or_default(),
                pid: pid.map(|pid| pid.to_string()).unwrap_or_default(),
                tid: tid.to_string(),
                samples,
                deopts: Vec::new(),
            });
        }
    }
}
