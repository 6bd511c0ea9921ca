//! Markers by name, with the weight of the samples that were taken during them.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::profile::{Marker, MarkerTrack, Profile, StringId, Table, ThreadId, Time};
use crate::query::{SelectedMarkers, ThreadSamples, covered};

#[derive(Default)]
pub struct MarkerRow<'a> {
    pub name: &'a str,
    pub count: usize,
    /// The sum of their lengths, in which overlaps count twice.
    pub duration: Time,
    pub longest: Time,
    /// A sample counts once, however many of them contain it.
    pub weight: f64,
}

/// By falling weight, then duration. Names that were redacted into the same text count as one.
pub fn marker_rows<'a>(
    profile: &'a Profile,
    markers: &SelectedMarkers,
    threads: &Table<ThreadId, ThreadSamples>,
) -> Vec<MarkerRow<'a>> {
    let of_track = |track: &&MarkerTrack| {
        let weights = RunningWeight::new(track, threads);
        let rows = by_name(profile, markers.of(track)).into_iter().map(|(name, markers)| {
            let lengths = markers.iter().map(|marker| marker.end - marker.start);
            MarkerRow {
                name,
                count: markers.len(),
                duration: lengths.clone().fold(Time::ZERO, |sum, length| sum + length),
                longest: lengths.max().unwrap_or_default(),
                weight: covered(&markers).iter().fold(0.0, |sum, it| sum + weights.within(it)),
            }
        });
        Vec::from_iter(rows)
    };
    let mut rows: BTreeMap<&str, MarkerRow> = BTreeMap::new();
    for part in markers.tracks.par_iter().flat_map_iter(of_track).collect::<Vec<_>>() {
        let row = rows.entry(part.name).or_default();
        *row = MarkerRow {
            name: part.name,
            count: row.count + part.count,
            duration: row.duration + part.duration,
            longest: row.longest.max(part.longest),
            weight: row.weight + part.weight,
        };
    }
    let mut rows = Vec::from_iter(rows.into_values());
    rows.sort_by(|a, b| {
        b.weight.abs().total_cmp(&a.weight.abs()).then(b.duration.cmp(&a.duration))
    });
    rows
}

/// Each list keeps the markers' order.
pub(super) fn by_name(
    profile: &Profile,
    markers: impl Iterator<Item = Marker>,
) -> indexmap::IndexMap<&str, Vec<Marker>> {
    let mut named = indexmap::IndexMap::<&str, Vec<Marker>>::new();
    let mut places = FxHashMap::<StringId, usize>::default();
    for marker in markers {
        let place = *places.entry(marker.name).or_insert_with(|| {
            let entry = named.entry(&profile.strings[marker.name]);
            let place = entry.index();
            entry.or_default();
            place
        });
        named[place].push(marker);
    }
    named
}

/// The time of each sample that counts on a track's threads, and the weight up to and with it.
struct RunningWeight(Vec<(Time, f64)>);

impl RunningWeight {
    fn new(track: &MarkerTrack, threads: &Table<ThreadId, ThreadSamples>) -> Self {
        let mut rows = Vec::new();
        for samples in track.threads.iter().map(|&thread| &threads[thread]) {
            let counted = (0..samples.times.len()).filter(|&row| samples.stacks[row].is_some());
            rows.extend(counted.map(|row| (samples.times.at(row), samples.weight(row))));
        }
        rows.sort_by_key(|&(time, _)| time);
        (1..rows.len()).for_each(|row| rows[row].1 += rows[row - 1].1);
        Self(rows)
    }

    fn within(&self, span: &Range<Time>) -> f64 {
        let before = |bound| {
            let rows = self.0.partition_point(|&(time, _)| time < bound);
            self.0[..rows].last().map_or(0.0, |&(_, weight)| weight)
        };
        before(span.end) - before(span.start)
    }
}
