//! speedscope's own JSON: shared frames, and for each thread either samples or open and close events.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::allowance::Allowance;
use super::calls::{Call, cut_long_rows};
use super::column::Column;
use super::fault::{Fault, Result, bail};
use super::json::{self, Number, Outline, Scalar, Text};
use super::labels::{defined_frame, labelled_frame, placed_frame};
use super::skipped::Skipped;
use super::units::Units;
use super::{Job, limits};
use crate::profile::{
    Counting, Profile, Quantity, Recording, Samples, ScriptPlace, StackId, Thread, Time, Unit,
    phrase,
};

#[derive(Deserialize)]
struct Shared {
    frames: Vec<RawFrame>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawFrame {
    name: Scalar,
    file: Scalar,
    line: Number,
    col: Number,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawThread {
    #[serde(rename = "type")]
    kind: Text,
    #[serde(default)]
    name: Scalar,
    unit: Text,
    #[serde(default)]
    start_value: Number,
    #[serde(default)]
    end_value: Number,
    samples: Option<Vec<Vec<Number>>>,
    weights: Option<Vec<Number>>,
    events: Option<Vec<Event>>,
}

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: EventKind,
    at: f64,
    frame: usize,
}

#[derive(Deserialize)]
enum EventKind {
    #[serde(rename = "O")]
    Open,
    #[serde(rename = "C")]
    Close,
    #[serde(other)]
    Unknown,
}

/// The programs whose files mean something other than the format suggests.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exporter {
    /// Leaves out idle samples and starts every thread at 0. Each weight is the sampling interval.
    PySpy,
    /// Gives the line of a function's definition, and puts its self time in a frame of its own.
    Pyinstrument,
    /// dotnet-trace and PerfView make up frames above and below the methods.
    TraceEvent,
    Other,
}

impl Exporter {
    fn new(name: &str, frames: &[RawFrame]) -> Self {
        let ends_dotnet_stacks =
            |raw: &RawFrame| matches!(raw.name.text(), Some("CPU_TIME" | "UNMANAGED_CODE_TIME"));
        match name.split('@').next() {
            Some("Microsoft.Diagnostics.Tracing.TraceEvent") => Self::TraceEvent,
            _ if frames.iter().any(ends_dotnet_stacks) => Self::TraceEvent,
            Some("py-spy") => Self::PySpy,
            Some("pyinstrument") => Self::Pyinstrument,
            _ => Self::Other,
        }
    }
}

pub fn recognises(outline: &Outline) -> bool {
    outline.has("profiles") && outline.has("shared")
}

pub fn read(job: Job, mut outline: Outline) -> Result<Recording> {
    let Job { input, profile, .. } = job;
    let allowance = Allowance::new(input.size, profile);
    let Some(shared) = outline.take::<Shared>("shared")? else { bail!("`shared` is null") };
    let exporter = outline.take::<Scalar>("exporter")?.unwrap_or_default();
    let exporter = Exporter::new(exporter.text().unwrap_or_default(), &shared.frames);
    let frames = shared.frames.iter().map(|raw| add_frame(raw, exporter, profile));
    let mut reader = Reader {
        frames: frames.collect::<Result<_>>()?,
        first_thread: profile.threads.len(),
        profile,
        exporter,
        allowance,
        recording: Recording { format: "speedscope".to_owned(), ..Recording::default() },
        units: Units::default(),
        index: 0,
        skipped_threads: Skipped::new("thread"),
        skipped_rows: Skipped::new("record"),
        threads_read: 0,
        rows_read: 0,
    };
    let add_thread = |raw| reader.add_thread(raw);
    json::for_each_element(input, &["profiles"], |_, text| json::parse(text), add_thread)?;
    reader.finish()
}

fn add_frame(raw: &RawFrame, exporter: Exporter, profile: &mut Profile) -> Result<Call> {
    let (name, url) = (&raw.name.to_string(), raw.file.text().unwrap_or_default());
    limits::check_name(name.as_bytes())?;
    limits::check_name(url.as_bytes())?;
    if exporter == Exporter::TraceEvent
        && let Some(call) = Call::of_dotnet(name, profile)
    {
        return Ok(call);
    }
    let place = ScriptPlace { name, url, line: raw.line.small(), column: raw.col.small() };
    let frame = match (exporter, &place) {
        (Exporter::Pyinstrument, ScriptPlace { name: "[self]", url: "", .. }) => {
            return Ok(Call::Placeholder);
        }
        (Exporter::Pyinstrument, _) => defined_frame(&place, profile),
        (_, ScriptPlace { url: "", line: None, .. }) => labelled_frame(name, profile),
        _ => placed_frame(&place, profile),
    };
    Ok(Call::Frame(profile.add_frame(frame)))
}

/// The unit of the report and, for times, the milliseconds in one of the file's units.
fn unit(name: &str) -> (Unit, Option<f64>) {
    let millis = match name {
        "nanoseconds" => 1e-6,
        "microseconds" => 1e-3,
        "milliseconds" => 1.0,
        "seconds" => 1e3,
        "bytes" => return (Unit::bytes(), None),
        "none" => return (Unit::default(), None),
        other => return (Unit::new(other, Quantity::Count), None),
    };
    (Unit::milliseconds(), Some(millis))
}

struct Reader<'a> {
    profile: &'a mut Profile,
    frames: Vec<Call>,
    first_thread: usize,
    exporter: Exporter,
    allowance: Allowance,
    recording: Recording,
    units: Units,
    /// The place in `profiles` of the thread that is being read.
    index: usize,
    skipped_threads: Skipped,
    /// Samples and events.
    skipped_rows: Skipped,
    threads_read: usize,
    rows_read: usize,
}

impl Reader<'_> {
    fn add_thread(&mut self, raw: RawThread) -> Result<()> {
        let (name, unit_name) = (raw.name.to_string(), &*raw.unit);
        limits::check_name(name.as_bytes())?;
        limits::check_name(unit_name.as_bytes())?;
        let (unit, millis) = unit(unit_name);
        let mut track = Track { millis, timeless: None, samples: Samples::default() };
        let counting = match (&*raw.kind, &raw.samples, &raw.weights, &raw.events) {
            ("sampled", Some(samples), Some(weights), _) => {
                track.timeless = self.why_timeless(&raw, weights);
                let start = raw.start_value.get().unwrap_or(0.0);
                self.add_samples(samples, weights, start, &mut track)?;
                Some(Counting::Rows)
            }
            ("evented", _, _, Some(events)) => {
                self.add_events(events, raw.end_value.get(), &mut track)?;
                Some(Counting::Unknown)
            }
            _ => None,
        };
        let index = self.index;
        self.index += 1;
        let Some(counting) = counting else {
            self.skipped_threads
                .add(|| phrase!("profiles[{}] has neither samples with weights nor events", index));
            return Ok(());
        };
        self.threads_read += 1;
        let Track { samples, timeless, .. } = track;
        if samples.len() > 0 && self.units.admits(unit, &name) {
            let recording = &mut self.recording;
            recording.metric.counting = recording.metric.counting.merged(counting);
            recording.metric.timeless =
                recording.metric.timeless.take().or(timeless.map(str::to_owned));
            if self.exporter == Exporter::PySpy && millis.is_some() {
                recording.metric.interval =
                    Time::from_millis(samples.weight(0)).filter(|it| it.0 > 0);
            }
            let tid = index.to_string();
            self.profile.threads.push(Thread { name, tid, samples, ..Thread::default() });
        }
        Ok(())
    }

    /// A sample's time is the sum of the weights before it, which holds only if none is left out.
    fn why_timeless(&self, raw: &RawThread, weights: &[Number]) -> Option<&'static str> {
        /// The share of a thread's time by which its weights may miss it.
        const TOLERANCE: f64 = 0.02;
        if self.exporter == Exporter::PySpy {
            return Some("py-spy records the order of its samples, but not their times");
        }
        let span = raw.end_value.get().unwrap_or(0.0) - raw.start_value.get().unwrap_or(0.0);
        let sum: Option<f64> = weights.iter().map(|weight| weight.get()).sum();
        let has_gaps = sum.is_none_or(|sum| span > 0.0 && (sum - span).abs() > span * TOLERANCE);
        has_gaps.then_some("the samples have no times, and their weights do not fill the recording")
    }

    fn add_samples(
        &mut self,
        samples: &[Vec<Number>],
        weights: &[Number],
        mut at: f64,
        track: &mut Track,
    ) -> Result<()> {
        if samples.len() != weights.len() {
            bail!("it has {} samples but {} weights", samples.len(), weights.len());
        }
        for (row, indexes) in samples.iter().enumerate() {
            // Elsewhere null weighs 1, but here that could be a whole second.
            if weights[row].get().is_none() {
                let index = self.index;
                self.skipped_rows.add(|| phrase!("profiles[{}].weights[{}] is null", index, row));
                continue;
            }
            limits::check_depth(indexes.len())?;
            let mut stack = None;
            for depth in 0..indexes.len() {
                let index = Column::new("frame", &indexes[..]).index(depth, self.frames.len());
                let index = index.map_err(|fault| fault.within(format!("samples[{row}]")))?;
                stack = self.frames[index].under(stack, self.profile);
            }
            self.allowance.spend(indexes.len(), self.profile)?;
            let weight = Column::new("weights", weights).weight(row)?;
            track.push(stack, at, weight)?;
            at += weight;
            self.rows_read += 1;
        }
        Ok(())
    }

    /// Each stretch between two events becomes a row with the frames that were open.
    fn add_events(&mut self, events: &[Event], end: Option<f64>, track: &mut Track) -> Result<()> {
        let (index, mut since) = (self.index, f64::NEG_INFINITY);
        // The open frames, each with the stack that ends in it, and how often each is open.
        let mut open: Vec<(Call, Option<StackId>)> = Vec::new();
        let mut open_counts: FxHashMap<Call, usize> = FxHashMap::default();
        for (row, event) in events.iter().enumerate() {
            let Some(&frame) = self.frames.get(event.frame) else {
                bail!("events[{row}] refers to frame {} of {}", event.frame, self.frames.len());
            };
            let (stack, count) = (open.last().and_then(|top| top.1), open_counts.entry(frame));
            let count = count.or_default();
            let mut skip = |fault: &'static str| {
                self.skipped_rows.add(|| phrase!("profiles[{}].events[{}] {}", index, row, fault));
            };
            match event.kind {
                EventKind::Unknown => {
                    skip("is of an unknown type");
                    continue;
                }
                EventKind::Close if *count == 0 => {
                    skip("closes a frame that is not open");
                    continue;
                }
                EventKind::Close => {
                    if open.pop().is_none_or(|(top, _)| top != frame) {
                        bail!("events[{row}] closes a frame that is not the innermost open one");
                    }
                    *count -= 1;
                }
                EventKind::Open => {
                    open.push((frame, frame.under(stack, self.profile)));
                    *count += 1;
                }
            }
            if event.at < since {
                bail!("events[{row}] is earlier than the event before it");
            }
            if stack.is_some() && event.at > since {
                track.push(stack, since, event.at - since)?;
            }
            since = event.at;
            self.rows_read += 1;
        }
        if let Some(&(_, stack)) = open.last() {
            let until = match end {
                Some(end) if end > since => {
                    track.push(stack, since, end - since)?;
                    "the end of their thread"
                }
                _ => "their thread's last event",
            };
            let note = phrase!("Calls that never end are counted until {}.", until);
            super::merging::add_new(&mut self.recording.notes, vec![note]);
        }
        Ok(())
    }

    fn finish(self) -> Result<Recording> {
        let mut recording = self.recording;
        recording.diagnostics.extend(self.skipped_threads.finish(self.threads_read)?);
        recording.diagnostics.extend(self.skipped_rows.finish(self.rows_read)?);
        self.units.describe(&mut recording);
        if recording.metric.unit.quantity != Quantity::Milliseconds {
            recording.metric.timeless =
                Some("this speedscope profile does not measure time".to_owned());
        } else if recording.metric.counting == Counting::Unknown {
            cut_long_rows(&mut self.profile.threads.values_mut()[self.first_thread..]);
        }
        Ok(recording)
    }
}

/// One thread's rows.
struct Track {
    /// The milliseconds in one of the file's units, if that is a time.
    millis: Option<f64>,
    /// Why the rows have no times, although they are weighed in time.
    timeless: Option<&'static str>,
    samples: Samples,
}

impl Track {
    fn push(&mut self, stack: Option<StackId>, at: f64, length: f64) -> Result<()> {
        let impossible = || Fault(format!("{at:e} is not a possible time"));
        let time = match (self.millis, self.timeless) {
            (Some(millis), None) => Some(Time::from_millis(at * millis).ok_or_else(impossible)?),
            _ => None,
        };
        self.samples.push(
            stack,
            time,
            limits::checked_weight(length * self.millis.unwrap_or(1.0))?,
        );
        Ok(())
    }
}
