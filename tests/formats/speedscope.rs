use serde_json::{Value, json};

use crate::support::report_of;
use crate::{assert_says, refusal};

fn file(profiles: Value) -> String {
    let frames = json!([
        {"name": "main", "file": "app.py", "line": 3},
        {"name": "work", "file": "app.py", "line": 8},
        {"name": "work", "file": "app.py", "line": 9},
    ]);
    json!({"shared": {"frames": frames}, "profiles": profiles}).to_string()
}

#[test]
fn sampled_and_evented_threads_add_up_in_milliseconds() {
    let event = |kind, frame, at| json!({"type": kind, "frame": frame, "at": at});
    let profiles = json!([
        {"type": "sampled", "unit": "seconds", "samples": [[0, 1], [0, 2]], "weights": [0.5, 0.25]},
        {"type": "evented", "unit": "milliseconds",
         "events": [event("O", 0, 0), event("O", 1, 2), event("C", 1, 7), event("C", 0, 10)]},
        {"type": "sampled", "name": "heap", "unit": "bytes", "samples": [[0]], "weights": [64]},
    ]);
    let report = report_of(file(profiles), &[]);
    assert_eq!(report.cost("main"), (5.0, 760.0));
    assert_eq!(report.lines("work"), [(8, (505.0, 505.0)), (9, (250.0, 250.0))].into());
    assert!(report.warns("heap (bytes)"));
}

#[test]
fn broken_references_are_named() {
    let sampled = json!([{"type": "sampled", "unit": "none", "samples": [[7]], "weights": [1]}]);
    assert_says(refusal(file(sampled), &[]), "samples[0]: frame[0] (7) is out of range");
    let null = json!([{"type": "sampled", "unit": "seconds", "samples": [[0]], "weights": [null]}]);
    assert_says(refusal(file(null), &[]), "weights[0] is null");
    let crossed = evented(&[("O", 0, 0), ("O", 1, 1), ("C", 0, 2), ("C", 1, 3)]);
    assert_says(refusal(file(json!([crossed])), &[]), "not the innermost open one");
}

/// A thread of 100 ms.
fn evented(events: &[(&str, u32, u32)]) -> Value {
    let events =
        events.iter().map(|(kind, frame, at)| json!({"type": kind, "frame": frame, "at": at}));
    json!({"type": "evented", "unit": "milliseconds", "endValue": 100, "events": Vec::from_iter(events)})
}

#[test]
fn frames_that_stay_open_last_until_the_end() {
    let report = report_of(file(json!([evented(&[("O", 0, 0), ("O", 1, 2)])])), &[]);
    assert_eq!((report.cost("main"), report.cost("work")), ((2.0, 100.0), (98.0, 98.0)));
    assert!(!report.warns("With only"), "stretches between events are no samples");
}

#[test]
fn odd_parts_are_skipped_and_named() {
    let events = evented(&[("C", 1, 0), ("O", 0, 0), ("X", 0, 3), ("C", 0, 10)]);
    let samples = json!({"type": "sampled", "unit": "milliseconds", "samples": [[1], [1]], "weights": [null, 4]});
    let report = report_of(file(json!([events, {"type": "traced", "unit": "none"}, samples])), &[]);
    assert_eq!((report.cost("main").0, report.cost("work").0), (10.0, 4.0));
    for words in [
        "profiles[0].events[0] closes a frame that is not open",
        "profiles[0].events[2] is of an unknown type",
        "profiles[1] has neither",
        "profiles[2].weights[0] is null",
    ] {
        assert!(report.warns(words), "{words}");
    }
}

#[test]
fn samples_have_times_only_if_none_are_left_out() {
    let sampled = |exporter: &str, end: f64| {
        let thread = json!({"type": "sampled", "unit": "seconds", "endValue": end,
                            "samples": [[0], [1], [2]], "weights": [0.01, 0.01, 0.01]});
        file(json!([thread])).replacen('{', &format!(r#"{{"exporter":"{exporter}","#), 1)
    };
    let range = ["--range", "0..15"];
    assert_eq!(report_of(sampled("other", 0.03), &range).total(), 20.0);
    assert_says(refusal(sampled("other", 5.0), &range), "do not fill the recording");
    assert_says(refusal(sampled("py-spy@0.4.1", 0.03), &range), "but not their times");
    let report = report_of(sampled("py-spy@0.4.1", 0.03), &[]);
    assert_eq!((report.total(), report.json["sample_count"].as_f64()), (30.0, Some(3.0)));
    assert!(!crate::index_text(&report).contains("Duration"));
}

#[test]
fn pyinstrument_gives_definitions_and_marks_self_time() {
    let frames = json!([
        {"name": "run", "file": "app.py", "line": 2},
        {"name": "run", "file": "app.py", "line": 9},
        {"name": "[self]", "file": null, "line": null},
    ]);
    let thread = evented(&[
        ("O", 0, 0),
        ("O", 2, 0),
        ("C", 2, 30),
        ("O", 1, 30),
        ("C", 1, 50),
        ("C", 0, 50),
    ]);
    let file =
        json!({"exporter": "pyinstrument", "shared": {"frames": frames}, "profiles": [thread]});
    let report = report_of(file.to_string(), &[]);
    let rows = report.functions().iter().map(|row| json!([row["name"], row["line"], row["self"]]));
    assert_eq!(Value::from_iter(rows), json!([["run", 2, 30], ["run", 9, 20]]));
    assert!(report.functions()[0]["lines"][0]["line"].is_null());
}
