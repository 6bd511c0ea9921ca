//! Linux perf: its own file, and the text that `perf script` prints.

pub mod data;
pub mod script;
mod script_lines;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::profile::{Profile, Quantity, Samples, Thread, Unit};

/// The name under which an event is offered. A hybrid processor records one event once for each
/// kind of core, as `cpu_core/cycles/u` and `cpu_atom/cycles/u`, and those count together.
fn event_name(recorded: &str) -> String {
    let hybrid = ["cpu_core/", "cpu_atom/", "cpu_lowpower/"];
    let inner = hybrid.iter().find_map(|cores| recorded.strip_prefix(cores)?.split_once('/'));
    match inner {
        Some((event, "")) => event.to_owned(),
        Some((event, modifiers)) => format!("{event}:{modifiers}"),
        None => recorded.to_owned(),
    }
}

/// Named after the event without its modifiers, so that `cycles:u` and `cycles:P` merge.
fn unit(event: &str) -> Unit {
    let is_modifier = |letter| "ukhIGHpPSDWebR".contains(letter);
    let name = match event.rsplit_once(':') {
        Some((name, modifiers)) if modifiers.chars().all(is_modifier) => name,
        _ => event,
    };
    match name.split('/').next() {
        Some(clock @ ("cpu-clock" | "task-clock")) => Unit::new(clock, Quantity::Nanoseconds),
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
