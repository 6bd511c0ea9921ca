//! Linux perf: its own file, and the text that `perf script` prints.

pub mod data;
pub mod script;
mod script_frames;
mod script_header;
mod script_lines;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::profile::{
    Id, Metric, MetricId, Profile, Quantity, Recording, Samples, Thread, Time, Unit, event_name,
};

/// The event of `perf record --off-cpu`, whose periods are the nanoseconds that a thread waited.
const OFF_CPU_EVENT: &str = "offcpu-time";
/// `--off-cpu` adds up short waits and gives the sums times from `!0 << 32` on, to sort them last.
/// The text has that time cut to microseconds.
const FIRST_OFF_CPU_TIME: u64 = (u64::MAX << 32) / 1000 * 1000;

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
    let is_modifier = |letter| "ukhIGHpPSDWebRX".contains(letter);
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
struct Threads(IndexMap<ThreadKey, Thread, FxBuildHasher>);

impl Threads {
    /// `event` is the place of its metric among those that `add_to` gets.
    fn samples(&mut self, key: ThreadKey, event: usize) -> &mut Samples {
        self.0.entry(key).or_default().samples_mut(MetricId::new(event))
    }

    fn add_to(
        self,
        profile: &mut Profile,
        (metrics, main): (Vec<Metric>, usize),
        recording: &mut Recording,
    ) {
        let main_threads = self.0.keys().filter(|key| key.pid == Some(key.tid));
        let processes: rustc_hash::FxHashMap<_, _> =
            main_threads.map(|key| (key.pid, key.name.to_string())).collect();
        let first = profile.threads.len();
        for (ThreadKey { pid, tid, name }, thread) in self.0 {
            let process = processes.get(&pid).filter(|_| pid != Some(tid));
            profile.threads.push(Thread {
                name: name.to_string(),
                process: process.cloned().unwrap_or_default(),
                pid: pid.map(|pid| pid.to_string()).unwrap_or_default(),
                tid: tid.to_string(),
                ..thread
            });
        }
        let threads = &mut profile.threads.values_mut()[first..];
        super::metrics::declare(metrics, main, threads, recording);
    }
}
