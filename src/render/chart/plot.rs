//! Draws one level of a chart with plotters.

use plotters::coord::types::RangedCoordi32;
use plotters::prelude::*;

use super::axis::TimeAxis;
use super::backend::{Backend, Drawing};
use crate::analysis::{Buckets, SampleStrip};

/// The height of a bar at the top of the scale, in the drawing's units.
const FULL_HEIGHT: i32 = 1000;
const BUCKET_UNITS: f64 = 8.0;
/// A level with more buckets than fit at this width scrolls sideways.
pub const BUCKET_PIXELS: u32 = 2;
/// The width of a chart that fits a wide page.
pub const PAGE_PIXELS: u32 = 1000;
pub const LABEL_PIXELS: f64 = 95.0;
/// At the finest level a unit is a pixel: a bar of 3 every 5.
pub const SAMPLE_UNITS: f64 = 5.0;
pub const SAMPLE_BAR: u32 = 3;
pub const LANE_HEIGHT: i32 = 12;
/// The shares below 100% that the top of the scale can stand for.
pub const TOPS: [f64; 7] = [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5];

pub struct Plot {
    pub axis: TimeAxis,
    pub height: i32,
    /// Narrower than this, it scrolls.
    pub least_pixels: u32,
    /// The share at the top of the scale.
    pub top: f64,
    /// At the finest level, the width of a bar and of the gap after it.
    pub dashes: Option<(u32, u32)>,
    /// In it, a series has its index for a colour.
    pub drawing: Drawing,
}

type Canvas<'a, 'b> = ChartContext<'a, Backend<'b>, Cartesian2d<TimeAxis, RangedCoordi32>>;

/// One shape for each series and each unbroken run of buckets.
pub fn buckets(buckets: &Buckets, series: usize) -> Plot {
    let Buckets { width, shown, bars, .. } = buckets;
    let time = |bucket: usize| buckets.time(bucket);
    let count = shown.len();
    let least_pixels = count as u32 * BUCKET_PIXELS;
    let label_pixels = if least_pixels > PAGE_PIXELS { LABEL_PIXELS * 2.0 } else { LABEL_PIXELS };
    let label_spacing =
        label_pixels * count as f64 * BUCKET_UNITS / f64::from(least_pixels.max(PAGE_PIXELS));
    let axis =
        TimeAxis::new(&[time(shown.start)..time(shown.end)], (*width, BUCKET_UNITS), label_spacing);
    // Each series is drawn from the axis to its top, and the series below it then cover its foot.
    let mut tops: Vec<Vec<(usize, f64)>> = vec![Vec::new(); series];
    for bucket in bars.chunk_by(|a, b| a.bucket == b.bucket) {
        let mut height = 0.0;
        for bar in bucket {
            height += f64::from(bar.share);
            tops[usize::from(bar.series)].push((bar.bucket.into(), height));
        }
    }
    let highest = tops.iter().flatten().map(|&(_, height)| height).fold(0.0, f64::max);
    let top = TOPS.into_iter().find(|top| highest <= top + 1e-6).unwrap_or(1.0);
    let shapes = tops.iter().enumerate().rev().flat_map(|(series, tops)| {
        tops.chunk_by(|a, b| a.0 + 1 == b.0).map(move |run| {
            let height = |share: f64| {
                ((share / top * f64::from(FULL_HEIGHT)).round() as i32).clamp(1, FULL_HEIGHT)
            };
            let edge = run.iter().flat_map(|&(bucket, share)| {
                [(time(bucket), height(share)), (time(bucket + 1), height(share))]
            });
            let corners = [(time(run[0].0), 0)]
                .into_iter()
                .chain(edge)
                .chain([(time(run[run.len() - 1].0 + 1), 0)]);
            Polygon::new(corners.collect::<Vec<_>>(), RGBColor(0, 0, series as u8))
        })
    });
    let drawing = draw(&axis, FULL_HEIGHT, |canvas| drop(canvas.draw_series(shapes)));
    Plot { axis, height: FULL_HEIGHT, least_pixels, top, dashes: None, drawing }
}

/// One full bar for each sample.
pub fn strip(strip: &SampleStrip) -> Plot {
    // A short recording is spread over the page.
    let intervals = strip
        .windows
        .iter()
        .map(|window| (window.end - window.start).0 as f64 / strip.interval.0 as f64)
        .sum::<f64>();
    let pitch = (f64::from(PAGE_PIXELS) / intervals.max(1.0)).floor().max(SAMPLE_UNITS);
    let bar = (pitch / SAMPLE_UNITS * f64::from(SAMPLE_BAR)) as u32;
    let axis = TimeAxis::new(&strip.windows, (strip.interval, pitch), LABEL_PIXELS * 2.0);
    let height = strip.lanes.max(1) as i32 * (LANE_HEIGHT + 1) - 1;
    let (pitch_units, bar_units) = (pitch as i32, bar as i32);
    // Evenly spaced samples are one dashed line, whose every dash is a sample: series, lane, first and last.
    let mut runs: Vec<(u8, i32, i32, i32)> = Vec::new();
    let mut latest: Vec<Option<usize>> = vec![None; strip.lanes];
    for mark in &strip.marks {
        let (left, lane) =
            (axis.place(mark.time).unwrap_or(0.0).round() as i32, mark.lane as usize);
        match latest[lane].map(|run| &mut runs[run]) {
            Some((series, _, _, last))
                if *series == mark.series
                    && (left - *last - pitch_units).abs() * 2 < pitch_units =>
            {
                *last += pitch_units
            }
            previous => {
                // A sample that follows another too closely moves aside, to stay a bar of its own.
                let left = previous.map_or(left, |run| left.max(run.3 + bar_units + 1));
                latest[lane] = Some(runs.len());
                runs.push((mark.series, lane as i32, left, left));
            }
        }
    }
    runs.sort_unstable();
    let drawing = draw(&axis, height, |canvas| {
        let area = canvas.plotting_area().strip_coord_spec();
        for (series, lane, first, last) in runs {
            let middle = lane * (LANE_HEIGHT + 1) + LANE_HEIGHT / 2;
            let line = [(first, middle), (last + bar_units, middle)];
            let _ = area.draw(&PathElement::new(
                line,
                RGBColor(0, 0, series).stroke_width(LANE_HEIGHT as u32),
            ));
        }
    });
    let least_pixels =
        if pitch > SAMPLE_UNITS { (intervals * SAMPLE_UNITS) as u32 } else { axis.length };
    Plot { least_pixels, axis, height, top: 1.0, dashes: Some((bar, pitch as u32 - bar)), drawing }
}

/// The backend cannot fail, so plotters' results carry no news.
fn draw(axis: &TimeAxis, height: i32, content: impl FnOnce(&mut Canvas)) -> Drawing {
    const LABEL_AREA: u32 = 2;
    let mut drawing = Drawing::default();
    let root =
        Backend { drawing: &mut drawing, size: (axis.length + 1, height as u32 + 1 + LABEL_AREA) }
            .into_drawing_area();
    if let Ok(mut canvas) = ChartBuilder::on(&root)
        .x_label_area_size(LABEL_AREA)
        .build_cartesian_2d(axis.clone(), 0..height)
    {
        let mut mesh = canvas.configure_mesh();
        let _ = mesh.disable_mesh().x_max_light_lines(0).axis_style(TRANSPARENT).draw();
        content(&mut canvas);
    }
    drop(root);
    drawing
}
