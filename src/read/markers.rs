//! Makes intervals of the starts and ends that formats write one by one.

use rustc_hash::FxHashMap;

use crate::profile::{Marker, MarkerTrack, StringId, Time};

/// Stand for the ends of the recording, until those are known.
const EARLIEST: Time = Time(i64::MIN);
const LATEST: Time = Time(i64::MAX);

/// The start or the end of an interval.
pub struct Edge {
    pub is_start: bool,
    /// An end closes the latest start that has the same key.
    pub key: Option<StringId>,
    pub name: Option<StringId>,
    pub text: Option<StringId>,
    pub time: Time,
}

/// One thread's markers.
#[derive(Default)]
pub struct Markers {
    whole: Vec<Marker>,
    edges: Vec<Edge>,
}

impl Markers {
    pub fn add(&mut self, name: StringId, text: Option<StringId>, start: Time, end: Time) {
        self.whole.push(Marker { name, text, start, end: end.max(start) });
    }

    pub fn add_edge(&mut self, edge: Edge) {
        self.edges.push(edge);
    }

    /// An interval that lacks an edge began before the recording, or outlasted it.
    pub fn finish(mut self) -> Vec<Marker> {
        let mut open = FxHashMap::<_, Vec<Marker>>::default();
        self.edges.sort_by_key(|edge| edge.time);
        for Edge { is_start, key, name, text, time } in self.edges {
            let open = open.entry(key).or_default();
            let alone = |start, end| name.map(|name| Marker { name, text, start, end });
            if is_start {
                open.extend(alone(time, LATEST));
            } else {
                let closed =
                    open.pop().map(|it| Marker { end: time, text: it.text.or(text), ..it });
                self.whole.extend(closed.or(alone(EARLIEST, time)));
            }
        }
        self.whole.extend(open.into_values().flatten());
        self.whole
    }
}

/// Sorts a track, and makes its times count from `first`. `last` is the time of the last sample.
pub fn start_at_zero(track: &mut MarkerTrack, first: Time, last: Time) {
    for Marker { start, end, .. } in &mut track.markers {
        if *start == EARLIEST {
            *start = first.min(*end);
        }
        if *end == LATEST {
            *end = (last + Time(1)).max(*start);
        }
        (*start, *end) = (*start - first, *end - first);
    }
    track.markers.sort_unstable_by_key(|it| (it.start, it.end, it.name, it.text));
}
