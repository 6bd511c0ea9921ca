//! The time axis of a chart, from which long pauses can be cut.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use crate::profile::Time;
use crate::text::grouped;

/// The room that a cut takes, in the drawing's units.
pub const CUT: f64 = 10.0;
/// Labels of more characters need more room.
pub const USUAL_LABEL: f64 = 7.0;
/// A label's width as a share of the least gap between two. A narrow page hides every other label.
pub const LABEL_WIDTH: f64 = 0.8;
pub const LABEL_WIDTH_ON_NARROW_PAGE: f64 = 1.8;

#[derive(Clone)]
pub struct TimeAxis {
    /// Each stretch of time that is shown, and where it starts.
    pub windows: Vec<(Range<Time>, f64)>,
    pub units_per_nanosecond: f64,
    pub length: u32,
    /// The time between labels.
    step: Time,
    /// The least distance between them, in the drawing's units.
    label_room: f64,
}

impl TimeAxis {
    /// `units` of the drawing stand for `time`, and labels lie at least `label_spacing` units apart.
    pub fn new(stretches: &[Range<Time>], (time, units): (Time, f64), label_spacing: f64) -> Self {
        let units_per_nanosecond = units / time.0 as f64;
        let (mut windows, mut end) = (Vec::new(), -CUT);
        for stretch in stretches {
            let start = (end + CUT).round();
            end = start + (stretch.end - stretch.start).0 as f64 * units_per_nanosecond;
            windows.push((stretch.clone(), start));
        }
        let step = Time((label_spacing / units_per_nanosecond) as i64).round_up();
        let mut axis = Self {
            windows,
            units_per_nanosecond,
            length: end.round().max(1.0) as u32,
            step,
            label_room: label_spacing,
        };
        let longest = axis.format_ext(&axis.range().end).len() as f64;
        axis.label_room *= (longest / USUAL_LABEL).max(1.0);
        axis.step = Time((axis.label_room / units_per_nanosecond) as i64).round_up();
        axis
    }

    /// A time that is not shown goes to the cut or the end that stands for it.
    pub fn nearest_place(&self, time: Time) -> f64 {
        self.place(time).unwrap_or_else(|| {
            let next = self.windows.iter().find(|(window, _)| window.start > time);
            next.map_or(self.length.into(), |(_, start)| (start - CUT / 2.0).max(0.0))
        })
    }

    /// `None` for a time that is not shown.
    pub fn place(&self, time: Time) -> Option<f64> {
        let (window, start) = self.windows
            [..self.windows.partition_point(|(window, _)| window.start <= time)]
            .last()?;
        (time <= window.end)
            .then(|| start + (time - window.start).0 as f64 * self.units_per_nanosecond)
    }

    /// Whether a narrow page would cut off a label that starts here.
    pub fn is_near_end(&self, place: f64) -> bool {
        place + self.label_room * LABEL_WIDTH_ON_NARROW_PAGE > f64::from(self.length)
    }

    /// The middle of each cut.
    pub fn cuts(&self) -> impl Iterator<Item = f64> {
        self.windows.iter().skip(1).map(|(_, start)| start - CUT / 2.0)
    }
}

impl Ranged for TimeAxis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = Time;

    fn map(&self, time: &Time, limits: (i32, i32)) -> i32 {
        limits.0 + self.place(*time).unwrap_or(0.0).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<Time> {
        if hint.max_num_points() == 0 {
            return Vec::new();
        }
        let (step, least_gap) = (self.step.0, self.label_room * 0.99);
        let candidates = self.windows.iter().flat_map(|(window, _)| {
            let round = ((window.start.0 + step - 1) / step..=window.end.0 / step)
                .map(move |index| Time(index * step));
            // A short stretch between two cuts may hold no round time, and still needs a label.
            (self.windows.len() > 1).then_some(window.start).into_iter().chain(round)
        });
        let mut free_from = 0.0;
        let has_room = |time: &Time| {
            let place = self.place(*time).filter(|&place| {
                place >= free_from && place + least_gap * LABEL_WIDTH <= f64::from(self.length)
            });
            place.inspect(|place| free_from = place + least_gap).is_some()
        };
        candidates.filter(has_room).collect()
    }

    fn range(&self) -> Range<Time> {
        self.windows
            .first()
            .zip(self.windows.last())
            .map(|(first, last)| first.0.start..last.0.end)
            .unwrap_or_default()
    }
}

impl ValueFormatter<Time> for TimeAxis {
    fn format_ext(&self, time: &Time) -> String {
        let (unit, nanoseconds, digits) =
            if self.step.0 >= 500_000_000 { ("s", 1e9, 9usize) } else { ("ms", 1e6, 6) };
        let decimals = digits.saturating_sub(self.step.0.ilog10() as usize);
        format!("{} {unit}", grouped(time.0 as f64 / nanoseconds, decimals))
    }
}
