//! Marker tables, which the processed and Gecko formats treat alike.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::gecko_shapes::Rows;
use crate::profile::{Marker, Strings, Time};
use crate::read::json::{Number, Scalar, Text};
use crate::read::markers::{Edge, Markers};

#[derive(Clone)]
pub enum MarkerCell {
    Number(Number),
    Payload(Box<Payload>),
}

/// What is kept of a marker's `data`.
#[derive(Clone, Default)]
pub struct Payload {
    /// Text, or the index of a string.
    text: Scalar,
    request: Option<Request>,
    /// Before markers had phases, only their payloads told of intervals.
    interval: [Number; 2],
    edge: Option<Phase>,
    pub allocation: Option<Box<AllocationPayload>>,
}

/// A network request has one marker for its start, and another from there to its end.
#[derive(Clone, Copy)]
struct Request {
    id: Number,
    is_start: bool,
}

#[derive(Clone)]
pub struct AllocationPayload {
    pub is_native: bool,
    pub bytes: Number,
    pub address: Number,
    /// A row of the thread's stack table.
    pub stack: Number,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Instant,
    Interval,
    Start,
    End,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RawPayload<'a> {
    #[serde(rename = "type")]
    kind: Scalar,
    name: Scalar,
    event_type: Scalar,
    #[serde(rename = "URI")]
    uri: Scalar,
    url: Scalar,
    filename: Scalar,
    start_time: Number,
    end_time: Number,
    interval: Scalar,
    id: Scalar,
    status: Scalar,
    size: Number,
    memory_address: Number,
    #[serde(borrow)]
    stack: Option<&'a RawValue>,
}

impl Default for MarkerCell {
    fn default() -> Self {
        Self::Number(Number::default())
    }
}

impl<'de> Deserialize<'de> for MarkerCell {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        if !json.starts_with('{') {
            return Ok(Self::Number(json.parse().map(Number).unwrap_or_default()));
        }
        // A payload of any other shape is still a marker's.
        let raw: RawPayload = serde_json::from_str(json).unwrap_or_default();
        Ok(Self::Payload(Box::new(raw.into())))
    }
}

impl From<RawPayload<'_>> for Payload {
    fn from(raw: RawPayload) -> Self {
        #[derive(Deserialize)]
        struct Backtrace {
            samples: Rows<Number>,
        }
        let kind = raw.kind.text().unwrap_or_default();
        let is_native = kind == "Native allocation";
        let allocation = (is_native || kind == "JS allocation").then(|| {
            let trace = raw.stack.and_then(|it| serde_json::from_str::<Backtrace>(it.get()).ok());
            let stack = trace.map(|it| it.samples.column("stack").cell(0)).unwrap_or_default();
            let (bytes, address) = (raw.size, raw.memory_address);
            Box::new(AllocationPayload { is_native, bytes, address, stack })
        });
        let texts = [raw.name, raw.event_type, raw.uri, raw.url, raw.filename];
        // These fields are text by nature, so a number is the index of a string.
        let text = texts.into_iter().find(|it| !matches!(it, Scalar::Absent));
        let is_start = raw.status.text() == Some("STATUS_START");
        let edge = match raw.interval.text() {
            Some("start") => Some(Phase::Start),
            Some("end") => Some(Phase::End),
            _ => None,
        };
        Self {
            text: text.unwrap_or_default(),
            request: (kind == "Network").then(|| Request { id: raw.id.number(), is_start }),
            interval: [raw.start_time, raw.end_time],
            edge,
            allocation,
        }
    }
}

impl MarkerCell {
    pub fn number(&self) -> Number {
        if let Self::Number(number) = self { *number } else { Number::default() }
    }

    pub fn payload(&self) -> Option<&Payload> {
        if let Self::Payload(payload) = self { Some(payload) } else { None }
    }
}

impl Payload {
    pub fn text<'a>(&'a self, table: &'a [Text]) -> Option<&'a str> {
        match &self.text {
            Scalar::Number(index) => table.get(*index as usize).map(|text| &**text),
            other => other.text(),
        }
    }
}

pub struct MarkerRow<'a> {
    pub name: Number,
    /// `time`, in the versions that have no phase.
    pub start: Number,
    pub end: Number,
    pub phase: Number,
    pub data: Option<&'a MarkerCell>,
}

/// Rows without a name, or without the times that their phase needs, are left out.
pub fn markers<'a>(
    rows: impl Iterator<Item = MarkerRow<'a>>,
    table: &[Text],
    offset: Time,
    strings: &mut Strings,
) -> Vec<Marker> {
    let (mut markers, mut names) = (Markers::default(), rustc_hash::FxHashMap::default());
    let time = |millis: Number| Some(Time::from_millis(millis.0)? + offset);
    let mut add = |row: MarkerRow| {
        let payload = row.data.and_then(MarkerCell::payload);
        if payload.is_some_and(|it| it.allocation.is_some()) {
            return None;
        }
        let index = row.name.small()? as usize;
        let name = table.get(index)?;
        let request = payload.and_then(|it| it.request);
        let name = match request.is_some() {
            // Each request has a name of its own, `Load 7: URL`.
            true => strings.intern("Network"),
            false => *names.entry(index).or_insert_with(|| strings.intern(name)),
        };
        let text = payload.and_then(|it| it.text(table)).filter(|text| !text.is_empty());
        let text = text.map(|text| strings.intern(text));
        let (phase, [start, end]) = match (row.phase.small(), payload) {
            (Some(1), _) => (Phase::Interval, [row.start, row.end]),
            (Some(2), _) => (Phase::Start, [row.start; 2]),
            (Some(3), _) => (Phase::End, [row.end; 2]),
            (None, Some(&Payload { edge: Some(edge), .. })) => (edge, [row.start; 2]),
            (None, Some(it)) if it.interval.iter().all(|time| time.get().is_some()) => {
                (Phase::Interval, it.interval)
            }
            _ => (Phase::Instant, [row.start; 2]),
        };
        let (start, end) = (time(start)?, time(end)?);
        match (request, phase) {
            (Some(Request { id, is_start }), _) => {
                let key = Some(strings.intern(&format!("request {}", id.0)));
                let time = if is_start { start } else { end };
                markers.add_edge(Edge { is_start, key, name: Some(name), text, time });
            }
            (None, Phase::Instant | Phase::Interval) => markers.add(name, text, start, end),
            (None, Phase::Start | Phase::End) => {
                let (is_start, name) = (phase == Phase::Start, Some(name));
                markers.add_edge(Edge { is_start, key: name, name, text, time: start });
            }
        }
        Some(())
    };
    rows.for_each(|row| _ = add(row));
    markers.finish()
}
