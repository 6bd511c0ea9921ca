//! speedscope's own JSON: shared frames, and for each thread either samples or open and close events.

use serde::Deserialize;

use super::allowance::Allowance;
use super::column::Column;
use super::fault::{Fault, Result, bail};
use super::json::{self, Number, Outline, Scalar, Text};
use super::labels::{labelled_frame, placed_frame};
use super::units::Units;
use super::{Job, limits};
use crate::profile::{
    FrameId, Profile, Quantity, Recording, Samples, ScriptPlace, StackId, Thread, Time, Unit,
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
}

pub fn recognises(outline: &Outline) -> bool {
    outline.has("profiles") && outline.has("shared")
}

pub fn read(job: Job, mut outline: Outline) -> Result<Recording> {
    let Job { input, profile, .. } = job;
    let allowance = Allowance::new(input.size, profile);
    let Some(shared) = outline.take::<Shared>("shared")? else { bail!("`shared` is null") };
    let frames: Vec<_> =
        shared.frames.iter().map(|raw| add_frame(raw, profile)).collect::<Result<_>>()?;
    let (mut units, mut tids) = (Units::default(), 0u64..);
    let add_thread = |raw: RawThread| {
        limits::check_name(raw.unit.as_bytes())?;
        let (unit, millis) = unit(&raw.unit);
        let mut track = Track { frames: &frames, millis, samples: Samples::default(), allowance };
        match (&*raw.kind, &raw.samples, &raw.weights, &raw.events) {
            ("sampled", Some(samples), Some(weights), _) => track.add_samples(
                samples,
                weights,
                raw.start_value.get().unwrap_or(0.0),
                profile,
            )?,
            ("evented", _, _, Some(events)) => track.add_events(events, profile)?,
            _ => {
                bail!("it is neither `sampled` with samples and weights, nor `evented` with events")
            }
        }
        let (name, tid) = (raw.name.to_string(), tids.next().unwrap_or(0).to_string());
        limits::check_name(name.as_bytes())?;
        if track.samples.len() > 0 && units.admits(unit, &name) {
            profile.threads.push(Thread { name, tid, samples: track.samples, ..Thread::default() });
        }
        Ok(())
    };
    json::for_each_element(input, &["profiles"], |_, text| json::parse(text), add_thread)?;
    let mut recording = Recording { format: "speedscope".to_owned(), ..Recording::default() };
    units.describe(&mut recording);
    if recording.unit.quantity != Quantity::Milliseconds {
        recording.timeless = Some("this speedscope profile does not measure time".to_owned());
    }
    Ok(recording)
}

fn add_frame(raw: &RawFrame, profile: &mut Profile) -> Result<FrameId> {
    let (name, url) = (&raw.name.to_string(), raw.file.text().unwrap_or_default());
    limits::check_name(name.as_bytes())?;
    limits::check_name(url.as_bytes())?;
    let place = ScriptPlace { name, url, line: raw.line.small(), column: raw.col.small() };
    let frame = match place {
        ScriptPlace { url: "", line: None, .. } => labelled_frame(name, profile),
        _ => placed_frame(&place, profile),
    };
    Ok(profile.add_frame(frame))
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

struct Track<'a> {
    frames: &'a [FrameId],
    millis: Option<f64>,
    samples: Samples,
    allowance: Allowance,
}

impl Track<'_> {
    fn add_samples(
        &mut self,
        samples: &[Vec<Number>],
        weights: &[Number],
        mut at: f64,
        profile: &mut Profile,
    ) -> Result<()> {
        if samples.len() != weights.len() {
            bail!("it has {} samples but {} weights", samples.len(), weights.len());
        }
        for (row, indexes) in samples.iter().enumerate() {
            limits::check_depth(indexes.len())?;
            let mut stack = None;
            for depth in 0..indexes.len() {
                let index = Column::new("frame", indexes).index(depth, self.frames.len());
                let index = index.map_err(|fault| fault.within(format!("samples[{row}]")))?;
                stack = Some(profile.stacks.child(stack, self.frames[index]));
            }
            self.allowance.spend(indexes.len(), profile)?;
            // Elsewhere null weighs 1, but here that could be a whole second.
            if weights[row].get().is_none() {
                bail!("weights[{row}] is null");
            }
            let weight = Column::new("weights", weights).weight(row)?;
            self.push(stack, at, weight)?;
            at += weight;
        }
        Ok(())
    }

    /// Each stretch between two events becomes a sample of the frames that were open.
    fn add_events(&mut self, events: &[Event], profile: &mut Profile) -> Result<()> {
        let (mut stack, mut since) = (None, f64::NEG_INFINITY);
        for (row, event) in events.iter().enumerate() {
            let Some(&frame) = self.frames.get(event.frame) else {
                bail!("events[{row}] refers to frame {} of {}", event.frame, self.frames.len());
            };
            if event.at < since {
                bail!("events[{row}] is earlier than the event before it");
            }
            if stack.is_some() && event.at > since {
                self.push(stack, since, event.at - since)?;
            }
            since = event.at;
            stack = match (&event.kind, stack) {
                (EventKind::Open, _) => Some(profile.stacks.child(stack, frame)),
                (_, Some(top)) if profile.stacks.key(top) == frame => profile.stacks.parent(top),
                _ => bail!("events[{row}] closes a frame that is not the innermost open one"),
            };
        }
        Ok(())
    }

    fn push(&mut self, stack: Option<StackId>, at: f64, length: f64) -> Result<()> {
        let impossible = || Fault(format!("{at:e} is not a possible time"));
        let time = self.millis.map(|millis| Time::from_millis(at * millis).ok_or_else(impossible));
        let weight = limits::checked_weight(length * self.millis.unwrap_or(1.0))?;
        self.samples.push(stack, time.transpose()?, weight);
        Ok(())
    }
}
