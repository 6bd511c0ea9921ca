//! A trace without samples, whose events say when each call began and ended. Each stretch between
//! two such moments becomes a row with the calls that were open.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::events::Event;
use super::tracers::{Label, Tracer};
use crate::profile::{
    Counting, Diagnostic, DiagnosticKind, Profile, Recording, Samples, StackId, Time, Unit, Value,
    phrase,
};
use crate::read::calls::Call;
use crate::read::fault::Result;
use crate::read::limits;
use crate::read::skipped::Skipped;

/// How far rounding can move an end. Many tracers write whole microseconds, of a start and of a length.
const ROUNDING: Time = Time(2000);

#[derive(Default)]
pub struct Spans {
    labels: IndexSet<Label, FxBuildHasher>,
    /// By the ids of process and thread.
    threads: IndexMap<(String, String), Track, FxBuildHasher>,
    /// The latest time of any call.
    end: Option<Time>,
    is_from_engine: bool,
}

#[derive(Default)]
struct Track {
    whole: Vec<Span>,
    edges: Vec<Edge>,
}

#[derive(Clone, Copy)]
struct Span {
    label: usize,
    start: Time,
    end: Time,
}

struct Edge {
    label: usize,
    time: Time,
    is_start: bool,
}

/// What becomes known while the threads are read.
struct Tally {
    skipped: Skipped,
    read: usize,
    has_unended: bool,
}

impl Spans {
    /// Whether the event is a function's call, and so no marker.
    pub fn add(&mut self, event: &Event) -> bool {
        let tracer = Tracer::of(event.cat.map_or("", |json| json.get().trim_matches('"')));
        self.is_from_engine |= tracer.is_none();
        let is_wanted = |&tracer: &Tracer| tracer != Tracer::Other || !self.is_from_engine;
        let tracer = tracer.filter(is_wanted).filter(|_| matches!(event.ph, "B" | "E" | "X"));
        let Some((tracer, time)) = tracer.zip(Time::from_millis(event.ts.0 / 1e3)) else {
            return false;
        };
        let label = self.labels.insert_full(tracer.label(&event.name, event.args)).0;
        let track = self.threads.entry(event.thread()).or_default();
        let end = time
            + Time::from_millis(event.dur.0 / 1e3).filter(|_| event.ph == "X").unwrap_or_default();
        match event.ph {
            "X" => track.whole.push(Span { label, start: time, end }),
            phase => track.edges.push(Edge { label, time, is_start: phase == "B" }),
        }
        self.end = self.end.max(Some(end));
        tracer != Tracer::Other
    }

    /// The rows of each thread, by the ids of process and thread. Empty if the trace has no calls.
    pub fn threads(
        mut self,
        recording: &mut Recording,
        profile: &mut Profile,
    ) -> Result<Vec<((String, String), Samples)>> {
        let tracer = self.labels.iter().map(|label| label.tracer).max();
        let Some(tracer) = tracer.filter(|&it| it != Tracer::Other || !self.is_from_engine) else {
            return Ok(Vec::new());
        };
        let mut calls = Vec::with_capacity(self.labels.len());
        for label in &self.labels {
            limits::check_name(label.name.as_bytes())?;
            // Beside a tracer's calls, what the program marked itself is only a marker.
            calls.push((label.tracer == tracer).then(|| label.call(profile)));
        }
        let mut tally = Tally { skipped: Skipped::new("call"), read: 0, has_unended: false };
        let mut threads = Vec::new();
        for (key, mut track) in std::mem::take(&mut self.threads) {
            track.edges.retain(|edge| calls[edge.label].is_some());
            // Of two calls with the same times, the outer one begins first, but returns last.
            if tracer == Tracer::Viztracer || !track.whole.is_sorted_by_key(|span| span.start) {
                track.whole.reverse();
            }
            let mut spans = self.pair(track.edges, &mut tally);
            spans.append(&mut track.whole);
            spans.sort_by_key(|span| (span.start, Reverse(span.end)));
            let samples = self.nest(&spans, &calls, &mut tally, profile)?;
            threads.extend((samples.len() > 0).then_some((key, samples)));
        }
        recording.format = tracer.format().to_owned();
        (recording.metric.unit, recording.metric.counting) =
            (Unit::milliseconds(), Counting::Unknown);
        recording.notes.push(tracer.note());
        if tally.has_unended {
            recording
                .notes
                .push(phrase!("Calls that never end are counted until the end of the trace."));
        }
        recording
            .diagnostics
            .extend(tally.skipped.finish(tally.read)?.map(|it| Diagnostic { share: None, ..it }));
        if tracer == Tracer::PySpy {
            recording.diagnostics.extend(warning_of_ended_threads(&threads));
        }
        Ok(threads)
    }

    /// The spans in the order of their starts. An end need not repeat its start's name.
    fn pair(&self, mut edges: Vec<Edge>, tally: &mut Tally) -> Vec<Span> {
        edges.sort_by_key(|edge| edge.time);
        let (mut spans, mut open) = (Vec::<Span>::new(), Vec::new());
        for Edge { label, time, is_start } in edges {
            if is_start {
                open.push(spans.len());
                spans.push(Span { label, start: time, end: self.end.unwrap_or(time) });
                continue;
            }
            let name = &self.labels[label].name;
            let is_meant =
                |&at: &usize| name.is_empty() || *name == self.labels[spans[at].label].name;
            // Ends at one time can come in any order, so a few of the open calls are looked at.
            match open.iter().rev().take(limits::INLINE_DEPTH).position(is_meant) {
                Some(depth) => spans[open.remove(open.len() - 1 - depth)].end = time,
                None => {
                    tally.skipped.add(|| phrase!("{} ends without having begun", Value::name(name)))
                }
            }
        }
        tally.has_unended |= !open.is_empty();
        spans
    }

    /// `spans` are in order of their starts, and the outer ones first.
    fn nest(
        &self,
        spans: &[Span],
        calls: &[Option<Call>],
        tally: &mut Tally,
        profile: &mut Profile,
    ) -> Result<Samples> {
        let mut sweep =
            Sweep { open: Vec::new(), now: Time(i64::MIN), samples: Samples::default() };
        for span in spans.iter().filter(|span| span.end > span.start) {
            let Some(call) = calls[span.label] else { continue };
            sweep.advance(span.start);
            // A call that seems to begin just before its sibling ends.
            while let Some(&(end, _)) = sweep.open.last()
                && end < span.end
                && end - span.start <= ROUNDING.min(span.end - end)
            {
                sweep.advance(end);
            }
            let (end_of_caller, callers) = sweep.open.last().copied().unwrap_or((span.end, None));
            if span.end - end_of_caller > ROUNDING {
                let name = || Value::name(&self.labels[span.label].name);
                tally.skipped.add(|| phrase!("{} outlasts the call in which it begins", name()));
                continue;
            }
            sweep.open.push((span.end.min(end_of_caller), call.under(callers, profile)));
            limits::check_depth(sweep.open.len())?;
            tally.read += 1;
        }
        sweep.advance(Time(i64::MAX));
        Ok(sweep.samples)
    }
}

struct Sweep {
    /// The end and the stack of each open call, the outermost first.
    open: Vec<(Time, Option<StackId>)>,
    now: Time,
    samples: Samples,
}

impl Sweep {
    /// Counts the time up to a moment, and closes the calls that have ended by then.
    fn advance(&mut self, until: Time) {
        while let Some(&(end, stack)) = self.open.last() {
            let next = end.min(until);
            if next > self.now && stack.is_some() {
                self.samples.push(stack, Some(self.now), (next - self.now).millis());
            }
            self.now = self.now.max(next);
            if end > until {
                return;
            }
            self.open.pop();
        }
        self.now = self.now.max(until);
    }
}

/// py-spy ends a thread's frames only when it stops, however long ago the thread did.
fn warning_of_ended_threads(threads: &[((String, String), Samples)]) -> Option<Diagnostic> {
    const NOTABLE_SHARE: f64 = 0.1;
    let mut last_rows = Vec::from_iter(threads.iter().map(|(_, it)| it.weight(it.len() - 1)));
    last_rows.sort_by(f64::total_cmp);
    let weights = threads.iter().flat_map(|(_, it)| (0..it.len()).map(|row| it.weight(row)));
    // One thread has lasted to the end.
    let share = last_rows.iter().skip(1).sum::<f64>() / weights.sum::<f64>();
    (share > NOTABLE_SHARE).then(|| {
        let problem = phrase!(
            "Up to {} of the time may be of threads that had ended or were waiting: py-spy's trace \
             keeps a thread's last stack until the recording ends.",
            Value::Share(share)
        );
        let warning = Diagnostic::new(DiagnosticKind::Recording, problem).with_share(share);
        warning.with_remedy("For shares that leave this out, record with `-f speedscope`.")
    })
}
