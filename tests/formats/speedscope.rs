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
    let events = json!([{"type": "C", "frame": 0, "at": 1}]);
    let evented = json!([{"type": "evented", "unit": "none", "events": events}]);
    assert_says(refusal(file(evented), &[]), "not the innermost open one");
}
