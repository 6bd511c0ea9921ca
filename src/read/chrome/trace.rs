//! Chrome's trace events, of which only the CPU profiles and the names of threads are read.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use memchr::memmem;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::samples::CpuProfile;
use crate::profile::{Profile, Recording, Thread, Time, Unit};
use crate::read::Job;
use crate::read::fault::{Result, bail};
use crate::read::json::{self, Number, Outline, Scalar, Scanner};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    name: Scalar,
    ph: Scalar,
    pid: Scalar,
    tid: Scalar,
    id: Scalar,
    ts: Number,
}

/// Parsed apart from the envelope, since other events have arguments of any shape.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    args: Arguments,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    name: Scalar,
    data: Chunk,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Chunk {
    start_time: Number,
    end_time: Number,
    cpu_profile: CpuProfile,
    time_deltas: Vec<Number>,
    lines: Vec<Number>,
}

pub fn recognises_object(outline: &Outline) -> bool {
    outline.has("traceEvents")
}

pub fn recognises_array(head: &[u8]) -> bool {
    head.trim_ascii_start().strip_prefix(b"[").is_some_and(json::starts_object)
        && memmem::find(head, b"\"ph\"").is_some()
}

pub fn read_object(job: Job, _: Outline) -> Result<Recording> {
    let mut trace = Trace::default();
    Scanner::new(job.input.text()?).members(|scanner, key| match key {
        "traceEvents" => trace.add_events(scanner),
        _ => scanner.skip(),
    })?;
    trace.finish(job.profile)
}

pub fn read_array(job: Job) -> Result<Recording> {
    let (mut trace, mut scanner) = (Trace::default(), Scanner::new(job.input.text()?));
    trace.add_events(&mut scanner)?;
    scanner.finish()?;
    trace.finish(job.profile)
}

#[derive(Default)]
struct Trace {
    /// By process and id.
    profiles: IndexMap<(String, String), Pieces>,
    thread_names: FxHashMap<(String, String), String>,
    process_names: FxHashMap<String, String>,
}

#[derive(Default)]
struct Pieces {
    /// The thread that was profiled. Chunks come from the profiler's own.
    tid: String,
    /// Each with the time at which it was written.
    chunks: Vec<(f64, Chunk)>,
}

impl Trace {
    fn add_events(&mut self, scanner: &mut Scanner) -> Result<()> {
        let clues = ["Profile", "_name"].map(memmem::Finder::new);
        let mut row = 0u64;
        // The format lets a program that crashes leave the list open.
        scanner.open_ended_elements(|scanner| {
            let text = scanner.take()?;
            if clues.iter().any(|clue| clue.find(&text).is_some()) {
                self.add(&text).map_err(|fault| fault.within(format!("event {row}")))?;
            }
            row += 1;
            Ok(())
        })
    }

    fn add(&mut self, text: &[u8]) -> Result<()> {
        let event: Envelope = json::parse(text)?;
        let arguments = || json::parse(text).map(|payload: Payload| payload.args);
        let (pid, tid) = (event.pid.to_string(), event.tid.to_string());
        match (event.name.text().unwrap_or_default(), event.ph.text().unwrap_or_default()) {
            ("thread_name", "M") => {
                self.thread_names.insert((pid, tid), arguments()?.name.to_string());
            }
            ("process_name", "M") => {
                self.process_names.insert(pid, arguments()?.name.to_string());
            }
            (name @ ("Profile" | "ProfileChunk"), "P") => {
                let pieces = self.profiles.entry((pid, event.id.to_string())).or_default();
                if name == "Profile" {
                    pieces.tid = tid;
                }
                pieces.chunks.push((event.ts.get().unwrap_or(0.0), arguments()?.data));
            }
            // DevTools wraps a whole `.cpuprofile` in one event when it saves a recording of Node.
            ("CpuProfile", _) => {
                let mut chunk = arguments()?.data;
                let whole = &mut chunk.cpu_profile;
                (chunk.start_time, chunk.end_time) = (whole.start_time, whole.end_time);
                chunk.time_deltas = std::mem::take(&mut whole.time_deltas);
                chunk.lines = std::mem::take(&mut whole.lines);
                let key = (pid, format!("whole {}", self.profiles.len()));
                self.profiles.insert(key, Pieces { tid, chunks: vec![(0.0, chunk)] });
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(self, profile: &mut Profile) -> Result<Recording> {
        let mut threads = Vec::new();
        for ((pid, id), Pieces { tid, chunks }) in self.profiles {
            let samples = join(chunks)
                .and_then(|whole| whole.timed_samples(profile))
                .map_err(|fault| fault.within(format!("profile {id} of process {pid}")))?;
            if samples.len() == 0 {
                continue;
            }
            let name = self.thread_names.get(&(pid.clone(), tid.clone())).cloned();
            let name = name.unwrap_or_else(|| "JavaScript".to_owned());
            let process = self.process_names.get(&pid).cloned().unwrap_or_default();
            threads.push(Thread { name, process, pid, tid, samples, deopts: Vec::new() });
        }
        if threads.is_empty() {
            bail!(
                "this Chrome trace has no CPU samples. Record it in the Performance panel, or with \
                 the category disabled-by-default-v8.cpu_profiler"
            );
        }
        let remark = "Several profilers sampled one thread at the same time. Only the one with the \
                      most samples is counted.";
        let remarks = Vec::from_iter(drop_doubles(&mut threads).then(|| remark.to_owned()));
        for thread in threads {
            profile.threads.push(thread);
        }
        let format = "Chrome trace".to_owned();
        Ok(Recording {
            format,
            unit: Unit::milliseconds(),
            remarks,
            has_inlined_lines: true,
            ..Recording::default()
        })
    }
}

/// Tracing and `--cpu-prof` or `console.profile` each write a profile of the same moments, which
/// would count them twice. Returns whether there was such a pair.
fn drop_doubles(threads: &mut Vec<Thread>) -> bool {
    let before = threads.len();
    threads.sort_by_key(|thread| Reverse(thread.samples.len()));
    let mut spans: FxHashMap<_, BTreeMap<Time, Time>> = FxHashMap::default();
    threads.retain(|Thread { pid, tid, samples, .. }| {
        let Some((&first, &last)) = samples.times.first().zip(samples.times.last()) else {
            return false;
        };
        let taken = spans.entry((pid.clone(), tid.clone())).or_default();
        let is_free = taken.range(..last).next_back().is_none_or(|(_, &end)| end <= first);
        if is_free {
            taken.insert(first, last);
        }
        is_free
    });
    threads.len() < before
}

fn join(mut chunks: Vec<(f64, Chunk)>) -> Result<CpuProfile> {
    chunks.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut whole = CpuProfile::default();
    let has_start = chunks.iter().any(|(_, chunk)| chunk.start_time.get().is_some());
    for (_, chunk) in chunks {
        let (samples, deltas) = (chunk.cpu_profile.samples.len(), chunk.time_deltas.len());
        if samples != deltas {
            bail!("a chunk has {samples} samples but {deltas} timeDeltas");
        }
        whole.start_time = Number(whole.start_time.get().unwrap_or(chunk.start_time.0));
        whole.end_time = Number(chunk.end_time.get().unwrap_or(whole.end_time.0));
        whole.nodes.extend(chunk.cpu_profile.nodes);
        whole.samples.extend(chunk.cpu_profile.samples);
        whole.time_deltas.extend(chunk.time_deltas);
        // A chunk in which no sample has a line leaves the list out.
        whole.lines.extend(chunk.lines);
        whole.lines.resize(whole.samples.len(), Number::default());
    }
    if !has_start && !whole.samples.is_empty() {
        bail!("it has no `Profile` event with a startTime, so the trace has lost its beginning");
    }
    Ok(whole)
}
