//! Chrome's trace events: the samples or else the calls, the names of threads, and the rest as markers.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use memchr::memmem;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::chunks::{Chunk, Joined, Pieces};
use super::events::{Event, Events};
use super::gaps::Gaps;
use super::hermes::SampleTables;
use super::spans::Spans;
use crate::profile::{
    Diagnostic, DiagnosticKind, Profile, Recording, Samples, Thread, Time, Unit, Value, phrase,
};
use crate::read::Job;
use crate::read::calls::cut_long_rows;
use crate::read::fault::{Result, bail};
use crate::read::json::{self, Number, Outline, Scalar, Scanner};
use crate::read::skipped::Skipped;

/// What a sampled thread is called if the trace does not name it.
const SCRIPT_THREAD: &str = "JavaScript";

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

#[derive(Deserialize)]
struct VizTracerMetadata {
    overflow: bool,
}

pub fn recognises_object(outline: &Outline) -> bool {
    outline.has(json::TRACE_EVENTS) || (outline.has("samples") && outline.has("stackFrames"))
}

pub fn recognises_array(head: &[u8]) -> bool {
    head.trim_ascii_start().strip_prefix(b"[").is_some_and(json::starts_object)
        && memmem::find(head, b"\"ph\"").is_some()
}

pub fn read_object(job: Job, outline: Outline) -> Result<Recording> {
    let (mut trace, mut scanner) = (Trace::new(), Scanner::new(job.input.text()?));
    let scanned = scanner.members(|scanner, key| {
        let read = match key {
            json::TRACE_EVENTS => return trace.add_events(scanner, job.profile),
            _ if scanner.peek()? == Some(b'n') => scanner.skip(),
            "samples" if outline.has("stackFrames") => trace.tables.read_samples(scanner),
            "stackFrames" if outline.has("samples") => trace.tables.read_frames(scanner),
            _ => scanner.skip(),
        };
        read.map_err(|fault| fault.within(key))
    });
    let cut = scanner.is_cut().then(|| scanner.offset());
    let mut recording = trace.finish(scanned, cut, job.profile)?;
    if outline.peek::<VizTracerMetadata>("viztracer_metadata").is_some_and(|it| it.overflow) {
        let problem = "VizTracer's buffer overflowed. The calls that returned first are missing, and \
                       their time counts as their callers' own.";
        let warning = Diagnostic::new(DiagnosticKind::Recording, problem);
        recording.diagnostics.push(warning.with_remedy("Record with a larger --tracer_entries."));
    }
    Ok(recording)
}

pub fn read_array(job: Job) -> Result<Recording> {
    let (mut trace, mut scanner) = (Trace::new(), Scanner::new(job.input.text()?));
    let scanned = trace.add_events(&mut scanner, job.profile);
    let cut = scanner.is_cut().then(|| scanner.offset());
    trace.finish(scanned.and_then(|()| scanner.finish()), cut, job.profile)
}

struct Trace {
    /// By process and id.
    pieces: IndexMap<(String, String), Pieces>,
    /// Profiles that came in one event, by process and a name for messages.
    whole: Vec<((String, String), Joined)>,
    tables: SampleTables,
    thread_names: FxHashMap<(String, String), String>,
    process_names: FxHashMap<String, String>,
    markers: Events,
    spans: Spans,
    events: usize,
    events_read: usize,
    skipped: Skipped,
}

impl Trace {
    fn new() -> Self {
        let (pieces, whole, tables, thread_names, process_names) = Default::default();
        let skipped = Skipped::new("event");
        Self {
            pieces,
            whole,
            tables,
            thread_names,
            process_names,
            markers: Events::default(),
            spans: Spans::default(),
            events: 0,
            events_read: 0,
            skipped,
        }
    }

    fn add_events(&mut self, scanner: &mut Scanner, profile: &mut Profile) -> Result<()> {
        let clues = ["Profile", "_name"].map(memmem::Finder::new);
        // The format lets a program that crashes leave the list open.
        scanner.open_ended_elements(|scanner| {
            let text = scanner.take()?;
            self.events += 1;
            let has_clue = clues.iter().any(|clue| clue.find(&text).is_some());
            let is_chunk = has_clue && memmem::find(&text, b"\"cpuProfile\"").is_some();
            if !is_chunk
                && let Ok(event) = serde_json::from_str::<Event>(&crate::text::decode_name(&text))
                && !self.spans.add(&event)
            {
                self.markers.add(&event, &mut profile.strings);
            }
            if has_clue && let Err(fault) = self.add(&text) {
                self.skipped.add(|| phrase!("event {} ({})", self.events, Value::quote(fault)));
            } else {
                self.events_read += 1;
            }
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
                let chunk = arguments()?.data;
                let pieces = self.pieces.entry((pid, event.id.to_string())).or_default();
                pieces.add(event.ts, (name == "Profile").then_some(tid), chunk);
            }
            // DevTools wraps a whole `.cpuprofile` in one event when it saves a recording of Node.
            ("CpuProfile", _) => {
                let whole = Joined { tid, profile: arguments()?.data.cpu_profile };
                self.whole.push(((pid, format!("in event {}", self.events)), whole));
            }
            _ => {}
        }
        Ok(())
    }

    /// `cut` is the byte at which the file breaks off, if that is why the scan failed.
    fn finish(
        mut self,
        scanned: Result<()>,
        cut: Option<u64>,
        profile: &mut Profile,
    ) -> Result<Recording> {
        let mut recording = Recording { format: "Chrome trace".to_owned(), ..Recording::default() };
        let mut gaps = Gaps::new();
        match cut {
            None => scanned?,
            Some(byte) => recording.diagnostics.push(Diagnostic::new(
                DiagnosticKind::Damage,
                phrase!(
                    "The trace is cut short at byte {}, after {}. What it held from there on is missing.",
                    byte,
                    Value::Counted(self.events, "whole event")
                ),
            )),
        }
        let mut threads = self.v8_threads(&mut gaps, &mut recording, profile)?;
        if threads.is_empty() && self.tables.samples.is_empty() {
            for ((pid, tid), samples) in
                std::mem::take(&mut self.spans).threads(&mut recording, profile)?
            {
                let name = format!("Thread {tid}").trim_end().to_owned();
                threads.push(self.thread(pid, tid, &name, samples));
            }
            cut_long_rows(&mut threads);
        } else if threads.is_empty() {
            let sampled = self.tables.threads(&mut gaps, profile)?.into_iter();
            threads.extend(
                sampled.map(|((pid, tid), samples)| self.thread(pid, tid, SCRIPT_THREAD, samples)),
            );
            recording.notes.extend(self.tables.note_on_bytecode());
        } else {
            recording.metric.unit = Unit::milliseconds();
            (recording.has_inlined_lines, recording.splits_samples) = (true, true);
            if !self.tables.samples.is_empty() {
                let count = Value::Counted(self.tables.samples.len(), "sample");
                recording.notes.push(phrase!(
                    "Beside V8's profiles, the trace has {} of its own, not counted here.",
                    count
                ));
            }
        }
        recording.diagnostics.extend(
            self.skipped.finish(self.events_read)?.map(|it| Diagnostic { share: None, ..it }),
        );
        recording.diagnostics.extend(gaps.finish()?);
        if threads.is_empty() {
            if let Some(damage) = recording.diagnostics.first() {
                bail!(
                    "none of its samples can be read. {}",
                    crate::text::worded(&damage.problem).trim_end_matches('.')
                );
            }
            bail!(
                "this Chrome trace has no CPU samples. Record it in the Performance panel, or with \
                 the category disabled-by-default-v8.cpu_profiler"
            );
        }
        let threads = Vec::from_iter(threads.into_iter().map(|it| profile.threads.push(it)));
        self.markers.finish(&threads, profile);
        Ok(recording)
    }

    fn v8_threads(
        &mut self,
        gaps: &mut Gaps,
        recording: &mut Recording,
        profile: &mut Profile,
    ) -> Result<Vec<Thread>> {
        let within = |pid: &str, id: &str| format!("profile {id} of process {pid}");
        let mut profiles = std::mem::take(&mut self.whole);
        for (key, pieces) in std::mem::take(&mut self.pieces) {
            let joined = pieces.join().map_err(|fault| fault.within(within(&key.0, &key.1)))?;
            profiles.extend(joined.into_iter().map(|joined| (key.clone(), joined)));
        }
        let (mut threads, mut leftovers, mut leftover_samples) = (Vec::new(), Vec::new(), 0);
        for ((pid, id), Joined { tid, profile: raw }) in profiles {
            let name = phrase!("profile {} of process {}", Value::name(&id), Value::name(&pid));
            if raw.samples.is_empty() {
                continue;
            } else if raw.start_time.get().is_none() {
                leftover_samples += raw.samples.len();
                leftovers.push(name);
                continue;
            }
            gaps.within = phrase!(" of {}", name);
            let samples = raw
                .timed_samples(gaps, profile)
                .map_err(|fault| fault.within(within(&pid, &id)))?;
            if samples.len() > 0 {
                threads.push(self.thread(pid, tid, SCRIPT_THREAD, samples));
            }
        }
        gaps.within = "".into();
        if leftover_samples > 0 {
            let problem = phrase!(
                "Skipped {} in chunks of {}, whose `Profile` event is missing: they are left over \
                 from an earlier recording, or the trace has lost its beginning.",
                Value::Counted(leftover_samples, "sample"),
                Value::list(leftovers, 3)
            );
            let share = leftover_samples as f64 / (leftover_samples + gaps.samples_read) as f64;
            recording
                .diagnostics
                .push(Diagnostic::new(DiagnosticKind::Damage, problem).with_share(share));
        }
        if drop_doubles(&mut threads) {
            recording.notes.push(phrase!(
                "Several profilers sampled one thread at the same time. Only the one with the most \
                 samples is counted."
            ));
        }
        Ok(threads)
    }

    fn thread(&self, pid: String, tid: String, unnamed: &str, samples: Samples) -> Thread {
        let name =
            self.thread_names.get(&(pid.clone(), tid.clone())).filter(|name| !name.is_empty());
        let name = name.map_or(unnamed, String::as_str).to_owned();
        let process = self.process_names.get(&pid).cloned().unwrap_or_default();
        Thread { name, process, pid, tid, samples, ..Thread::default() }
    }
}

/// Tracing and `--cpu-prof` or `console.profile` each write a profile of the same moments, which
/// would count them twice. Returns whether there was such a pair.
fn drop_doubles(threads: &mut Vec<Thread>) -> bool {
    let before = threads.len();
    threads.sort_by_key(|thread| Reverse(thread.samples.len()));
    let mut spans: FxHashMap<_, BTreeMap<Time, Time>> = FxHashMap::default();
    threads.retain(|Thread { pid, tid, samples, .. }| {
        let Some((first, last)) = samples.times.first().zip(samples.times.last()) else {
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
