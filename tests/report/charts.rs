//! Reads the bars back out of the SVG.

use std::collections::BTreeMap;

use crate::support::{attributes, drawn, text_of};

const BASELINE: &str = "#2c62d6";
const ION: &str = "#2fb489";

/// The markup of the level with that description, in the first scope.
fn level<'a>(page: &'a str, label: &str) -> &'a str {
    let start =
        page.find(&format!("{label}\" width=")).unwrap_or_else(|| panic!("no level {label}"));
    page[start..].split("</figure>").next().unwrap()
}

/// Each horizontal edge of a path of relative steps, as its two ends and its height.
fn edges(data: &str) -> Vec<(i32, i32, i32)> {
    let spaced =
        data.replace('-', " -").replace('m', ";m ").replace('h', ";h ").replace('v', ";v ");
    let (mut x, mut y, mut edges) = (0, 0, Vec::new());
    for step in spaced.split(';').skip(1) {
        let numbers: Vec<i32> =
            step[1..].split_whitespace().map(|number| number.parse().unwrap()).collect();
        match &step[..1] {
            "m" => (x, y) = (x + numbers[0], y + numbers[1]),
            "v" => y += numbers[0],
            _ => {
                edges.push((x, x + numbers[0], y));
                x += numbers[0];
            }
        }
    }
    edges
}

fn path<'a>(level: &'a str, colour: &str) -> &'a str {
    attributes(level.split(colour).nth(1).unwrap(), "d")[0]
}

/// For each bucket that has the colour, the share that its top reaches, in thousandths.
fn tops(level: &str, colour: &str) -> BTreeMap<i32, i32> {
    let scale: f64 = attributes(level, "data-top")[0].parse().unwrap();
    let bars = edges(path(level, colour))
        .into_iter()
        .flat_map(|(from, to, y)| (from / 8..to / 8).map(move |bucket| (bucket, y)));
    bars.map(|(bucket, y)| (bucket, (f64::from(1000 - y) * scale).round() as i32)).collect()
}

const DRAWING: &str = "
    3x main > run@baseline
    1x main > run@ion > helper
    2x main > idle
    4x main > run@ion
    5x main > other@ion
    5x main > run@ion > other@ion
    1x main > run@ion
    4x main
    thread elsewhere
    25x spin
";

#[test]
fn bar_heights_are_shares_of_the_functions_threads() {
    let report = drawn(DRAWING, &[]);
    let page = report.page("run");
    // 0–5 ms: 3 baseline, 1 Ion, 1 idle. 5–10: 1 idle, 4 Ion. 10–20: never nearest. 20–25: 1 Ion of 5.
    let narrow = level(page, "buckets of 5 ms");
    assert_eq!(tops(narrow, BASELINE), [(0, 600)].into());
    assert_eq!(tops(narrow, ION), [(0, 800), (1, 800), (4, 200)].into());
    // 0–10 ms: 3 baseline and 5 Ion of 10. The last bucket has only 5 samples.
    let wide = level(page, "buckets of 10 ms");
    assert_eq!(tops(wide, BASELINE), [(0, 300)].into());
    assert_eq!(tops(wide, ION), [(0, 800), (2, 200)].into());
    // In the total scope, the five samples under `other` count too.
    let total = level(page.split("class=\"scope s2\"").nth(1).unwrap(), "buckets of 10 ms");
    assert_eq!(tops(total, ION), [(0, 800), (1, 500), (2, 200)].into());
}

#[test]
fn the_finest_level_has_a_full_bar_for_each_sample() {
    let report = drawn(DRAWING, &[]);
    let finest = level(report.page("run"), "Each sample over time");
    let pitch: i32 = attributes(finest, "stroke-dasharray")[0]
        .split(' ')
        .map(|part| part.parse::<i32>().unwrap())
        .sum();
    let milliseconds = |colour| {
        edges(path(finest, colour))
            .into_iter()
            .flat_map(|(from, to, _)| from / pitch..=to / pitch)
            .collect::<Vec<_>>()
    };
    assert_eq!(milliseconds(BASELINE), [0, 1, 2]);
    assert_eq!(milliseconds(ION), [3, 6, 7, 8, 9, 20]);
}

#[test]
fn a_long_recording_starts_at_a_hundred_buckets_and_cuts_its_pauses() {
    let report = drawn("3x work\n pause 59994\n 3x work", &[]);
    let text = report.page_text("work");
    assert!(text.contains("Bucket500 ms100 ms20 mseach sample"), "{text}");
    let windows =
        attributes(level(report.page("work"), "Each sample over time"), "data-windows")[0];
    let starts: Vec<_> =
        windows.split(' ').map(|window| window.split(':').next().unwrap()).collect();
    assert_eq!(starts, ["0", "59996"]);
}

#[test]
fn a_collection_under_a_baseline_frame_is_not_baseline() {
    let index =
        text_of(drawn("3x run@baseline\n 1x run@baseline > gc > mark", &[]).section("index"));
    assert!(index.contains("baseline 75.0% Garbage collection 25.0%"), "{index}");
}

#[test]
fn a_sleep_is_spread_over_the_time_that_it_stands_for() {
    let report =
        drawn("5x main > work\n pause 19\n 1x main > sleep weighs 20 cpu 0\n 5x main > work", &[]);
    assert_eq!(
        tops(level(report.page("sleep"), "buckets of 10 ms"), "#66789c"),
        [(0, 500), (1, 1000), (2, 500)].into()
    );
}

#[test]
fn a_chart_opens_on_the_span_in_which_the_function_runs() {
    let report = drawn("1x work\n 699x other\n 250x work\n 50x other", &[]);
    let start = |label| attributes(level(report.page("work"), label), "data-windows")[0];
    assert!(report.page("work").contains("value=\"w2\" checked>2 ms"));
    assert_eq!([start("buckets of 10 ms"), start("buckets of 5 ms")], ["0:0", "695:0"]);
    assert!(report.page_text("work").contains("Its active span, 695 ms to 955 ms"));
    assert!(!report.page_text("other").contains("active span"));
}

#[test]
fn markers_in_a_pause_that_is_cut_out_are_kept() {
    let drawing = "30x run@ion\n pause 2000\n Invalidate app.js:1:13\n pause 2000\n 30x run@ion";
    let report = drawn(drawing, &[]);
    assert!(
        level(report.page("run"), "Each sample over time").contains("1 invalidation at 2.03 s")
    );
}

#[test]
fn a_native_function_opens_in_the_scope_that_has_its_weight() {
    let report = drawn("1x run\n 30x run > step\n 5x run > step > leaf", &[]);
    assert!(report.page_text("run").contains("Scopetotalself"));
    assert!(report.page_text("step").contains("Scopeselftotal"));
    assert!(!report.page_text("leaf").contains("Scope"));
}

#[test]
fn a_function_with_three_samples_has_one_chart() {
    let report = drawn("3x rare@ion\n 300x run@ion", &[]);
    let charts = |name| report.page(name).matches("<figure").count();
    assert_eq!((charts("rare"), charts("run")), (1, 4));
}
