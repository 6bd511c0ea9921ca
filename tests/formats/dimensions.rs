//! Metrics, labels and markers.

use serde_json::{Value, json};

use crate::pprof_file::{nested, numbers};
use crate::support::{Report, Scratch, fixture, report_of};
use crate::{assert_says, demo_folder, refusal};

/// `[name, total]` of each metric.
fn totals(report: &Report) -> Value {
    columns(&report.json["metrics"], &["name", "total"])
}

fn columns(rows: &Value, names: &[&str]) -> Value {
    let row = |row: &Value| Value::from_iter(names.iter().map(|name| row[name].clone()));
    rows.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_heap_profile_has_all_its_sample_types() {
    let report = Scratch::new().report(&[&fixture("formats/heap.pprof"), "--event", "alloc_space"]);
    let expected = json!([
        ["alloc_space", 92904058],
        ["alloc_objects", 1206],
        ["inuse_objects", 1094],
        ["inuse_space", 2761570]
    ]);
    assert_eq!(totals(&report), expected);
    let ratio = &report.json["ratios"][0];
    assert_eq!(ratio["name"], "bytes per allocation");
    assert!((crate::support::number(&ratio["value"]) - 92904058.0 / 1206.0).abs() < 1e-6);
}

const EVENTS: &str =
    "app 7 1.1: 100 cycles:u:\n\t a hot+0x1 (/gone/app)\n\t b main+0x1 (/gone/app)\n
app 7 1.2: 300 instructions:u:\n\t a hot+0x1 (/gone/app)\n\t b main+0x1 (/gone/app)\n
app 7 1.3: 100 cycles:u:\n\t b main+0x1 (/gone/app)\n
app 7 1.4: 9 instructions:k:\n\t b main+0x1 (/gone/app)\n\n";

#[test]
fn events_stand_side_by_side_under_the_same_selection() {
    let report = report_of(EVENTS, &[]);
    assert_eq!(
        report.function("main")["metrics"]["instructions:u"],
        json!({"self": 0, "total": 300})
    );
    let ratios = columns(&report.json["ratios"], &["name", "numerator", "value"]);
    assert_eq!(ratios, json!([["instructions per cycle", "instructions:u", 1.5]]));
    let focused = report_of(EVENTS, &["--focus", "hot"]);
    assert_eq!(totals(&focused), json!([["cycles:u", 100], ["instructions:u", 300]]));
}

#[test]
fn files_merge_in_the_metrics_that_all_of_them_have() {
    let scratch = Scratch::new();
    scratch.write("a", EVENTS).write("b", EVENTS.split("\n\n").nth(1).unwrap().to_owned() + "\n");
    assert_eq!(scratch.report(&["a", "b", "--event", "instructions:u"]).total(), 600.0);
    assert_says(scratch.failure(&["a", "b"]), "b: it is weighed in instructions, but");
    assert_says(
        scratch.failure(&["a", "b", "--event", "cycles"]),
        "b: it is not weighed in cycles:u",
    );
    let twice = totals(&scratch.report(&["a", "a"]));
    assert_eq!(twice, json!([["cycles:u", 400], ["instructions:u", 600], ["instructions:k", 18]]));
}

#[test]
fn lines_and_instructions_have_every_metric() {
    let strings = ["", "objects", "count", "space", "bytes", "/gone/demo"];
    let file = [
        nested(1, &numbers(&[(1, 1), (2, 2)])),
        nested(1, &numbers(&[(1, 3), (2, 4)])),
        nested(2, &numbers(&[(1, 1), (2, 2), (2, 4096)])),
        nested(3, &numbers(&[(1, 1), (2, 0x7000), (3, 0x8000), (4, 0x1000), (5, 5)])),
        nested(4, &numbers(&[(1, 1), (2, 1), (3, 0x6000 + crate::HASH_RANGE)])),
        strings.map(|text| nested(6, text.as_bytes())).concat(),
    ];
    let report = report_of(file.concat(), &["--binaries", &demo_folder()]);
    assert_eq!(report.function("hash_range")["lines"][0]["metrics"]["objects"]["total"], 2);
    let first = &report.json["symbols"][0]["instructions"][0]["metrics"];
    assert_eq!((&first["objects"]["self"], &first["space"]["self"]), (&json!(2), &json!(4096)));
}

#[test]
fn labels_are_broken_down_and_select() {
    let labels = std::fs::read(fixture("formats/labels.pprof")).unwrap();
    assert_eq!(report_of(&labels, &[]).json["labels"]["tenant"]["south"], 330_000_000);
    let south = report_of(&labels, &["--label", "tenant=^s"]);
    assert_eq!(south.total(), 330_000_000.0);
    let counted = report_of(&labels, &["--label", "tenant=^s", "--event", "samples"]);
    assert_eq!(totals(&counted), json!([["samples", 33], ["cpu", 330_000_000]]));
    assert_says(refusal(&labels, &["--label", "tenant=moon"]), "tenant=south");
    assert_says(refusal("a;b 1\n", &["--label", "a=b"]), "which this profile lacks");
    assert_eq!(Scratch::new().write("p", labels).run(&["p", "--label", "tenant"]).status, 2);
}

/// Ten samples of `work`, at 0 to 9 ms. Strings 1 and 2 name markers.
fn gecko(markers: Value) -> String {
    let thread = |tid: u32, markers: Value| {
        json!({
            "name": "Main", "pid": 1, "tid": tid,
            "stringTable": ["work", "Reflow", "Load https://example.com/a?token=secret"],
            "frameTable": { "schema": { "location": 0 }, "data": [[0]] },
            "stackTable": { "schema": { "prefix": 0, "frame": 1 }, "data": [[null, 0]] },
            "samples": {
                "schema": { "stack": 0, "time": 1, "threadCPUDelta": 2 },
                "data": Value::from_iter((0..10).map(|time| json!([0, 100 + time, 250]))),
            },
            "markers": {
                "schema": { "name": 0, "startTime": 1, "endTime": 2, "phase": 3, "data": 4 },
                "data": markers,
            },
        })
    };
    let meta = json!({ "version": 34, "interval": 1, "sampleUnits": { "threadCPUDelta": "us" } });
    json!({ "meta": meta, "threads": [thread(1, markers), thread(2, json!([]))] }).to_string()
}

#[test]
fn a_sample_counts_once_in_the_markers_of_its_own_thread() {
    // 1..4 and 2..5 overlap, 6..7 is a start and an end, and the one from 9 never ends.
    let file = gecko(json!([
        [1, 101, 104, 1],
        [1, 102, 105, 1],
        [1, 106, 0, 2],
        [1, 0, 107, 3],
        [1, 109, 0, 2],
        [2, 100, 0, 0],
    ]));
    let report = report_of(&file, &["--redact-paths"]);
    let rows = columns(&report.json["markers"], &["count", "longest", "weight"]);
    assert_eq!(rows, json!([[4, 3, 6], [1, 0, 0]]));
    assert!(!report.json.to_string().contains("secret") && !report.html.contains("secret"));
    assert_eq!(report_of(&file, &["--during", "^Reflow$"]).total(), 6.0);
    let part = report_of(&file, &["--during", "Reflow", "--range", "3..6"]);
    let rows = columns(&part.json["markers"], &["name", "count", "duration", "weight"]);
    assert_eq!(rows, json!([["Reflow", 2, 3, 2]]));
    assert_says(refusal(&file, &["--during", "Paint"]), "matches no marker");
}

#[test]
fn the_two_markers_of_a_request_are_one() {
    let part = |id: u32, status: &str, start: u32, end: u32| json!([2, start, end, 1, { "type": "Network", "id": id, "status": status }]);
    let file = gecko(json!([
        part(1, "STATUS_START", 101, 102),
        part(2, "STATUS_START", 102, 103),
        part(1, "STATUS_STOP", 102, 104),
        part(2, "STATUS_CANCEL", 103, 106),
    ]));
    let rows = &report_of(file, &[]).json["markers"];
    let rows = columns(rows, &["name", "count", "duration", "longest", "weight"]);
    assert_eq!(rows, json!([["Network", 2, 7, 4, 5]]));
}

#[test]
fn the_text_of_any_marker_may_be_in_the_table_of_strings() {
    let file = gecko(json!([[1, 101, 104, 1, { "type": "FrameMessage", "name": 0 }]]));
    assert_eq!(report_of(file, &["--during", "Reflow: work"]).total(), 3.0);
}

#[test]
fn firefox_has_allocations_and_time_on_and_off_the_cpu() {
    let allocation = |kind: &str, time: u32, size: i32, address: u32| {
        let stack = json!({ "samples": { "schema": { "stack": 0 }, "data": [[0]] } });
        json!([1, time, 0, 0, { "type": kind, "size": size, "memoryAddress": address, "stack": stack }])
    };
    let file = gecko(json!([
        allocation("JS allocation", 101, 8, 0),
        allocation("Native allocation", 102, 100, 1),
        allocation("Native allocation", 103, 50, 2),
        allocation("Native allocation", 104, -100, 1),
    ]));
    let report = report_of(&file, &["--thread", "1:1"]);
    let expected = json!([
        ["samples", 10],
        ["js-allocations", 8],
        ["native-allocations", 150],
        ["native-deallocations", 100],
        ["native-retained", 50],
        ["cpu-time", 2.25],
        ["off-cpu-time", 6.75]
    ]);
    assert_eq!(totals(&report), expected);
    assert!(report.json.get("markers").is_none());
    assert_eq!(report_of(&file, &["--event", "cpu-time"]).total(), 4.5);
}

#[test]
fn the_processed_format_has_allocations_and_markers_from_before_phases() {
    let thread = json!({
        "stringArray": ["work", "Paint", "GCMinor"],
        "funcTable": { "name": [0] },
        "frameTable": { "func": [0] },
        "stackTable": { "frame": [0], "prefix": [null] },
        "samples": { "stack": [0, 0, 0, 0], "time": [0, 1, 2, 3] },
        "jsAllocations": { "stack": [0, 0], "time": [1, 2], "weight": [16, 32], "length": 2 },
        "markers": {
            "name": [1, 1, 2],
            "time": [0, 3, 9],
            "data": [{ "interval": "start" }, { "interval": "end" }, { "startTime": 1, "endTime": 2 }],
        },
    });
    let file = json!({ "meta": { "preprocessedProfileVersion": 28 }, "threads": [thread] });
    let report = report_of(file.to_string(), &[]);
    assert_eq!(totals(&report), json!([["samples", 4], ["js-allocations", 48]]));
    let rows = columns(&report.json["markers"], &["name", "weight"]);
    assert_eq!(rows, json!([["Paint", 3], ["GCMinor", 1]]));
}

#[test]
fn the_events_of_a_trace_are_markers() {
    let nodes = json!([{ "id": 1, "callFrame": { "functionName": "work", "url": "a.js" } }]);
    let chunk = json!({ "cpuProfile": { "nodes": nodes, "samples": vec![1; 8] }, "timeDeltas": vec![1000; 8] });
    let click = json!({ "data": { "type": "click" } });
    let file = json!({ "traceEvents": [
        { "name": "Profile", "ph": "P", "id": 1, "pid": 1, "tid": 2, "ts": 0, "args": { "data": { "startTime": 0 } } },
        { "name": "ProfileChunk", "ph": "P", "id": 1, "pid": 1, "tid": 3, "ts": 9, "args": { "data": chunk } },
        { "name": "EventDispatch", "ph": "X", "pid": 1, "tid": 2, "ts": 1000, "dur": 4000, "args": click },
        { "name": "MinorGC", "ph": "B", "pid": 1, "tid": 2, "ts": 2000 },
        { "ph": "E", "pid": 1, "tid": 2, "ts": 3000 },
        { "name": "measure", "ph": "b", "id2": { "local": "0x1" }, "pid": 1, "tid": 2, "ts": 5000 },
        { "name": "measure", "ph": "e", "id2": { "local": "0x1" }, "pid": 1, "tid": 9, "ts": 7000 },
        { "name": "Raster", "ph": "X", "pid": 1, "tid": 9, "ts": 0, "dur": 9000 },
    ] });
    let rows = columns(&report_of(file.to_string(), &[]).json["markers"], &["name", "weight"]);
    assert_eq!(rows, json!([["EventDispatch", 4], ["measure", 2], ["MinorGC", 1]]));
    assert_eq!(report_of(file.to_string(), &["--during", "Dispatch: click"]).total(), 4.0);
}

/// A profile starts at `start` by V8's clock, and is announced at 2 ms by the trace's.
/// `early` runs for its first 5 ms, and `late` for the next 5.
fn trace_with(start: i64, markers: Value) -> String {
    let node = |id, name| json!({ "id": id, "callFrame": { "functionName": name, "url": "a.js" } });
    let profile = json!({ "nodes": [node(1, "early"), node(2, "late")], "samples": [1, 2] });
    let chunk =
        json!({ "cpuProfile": profile, "timeDeltas": [0, 5000], "endTime": start + 10_000 });
    let mut events = vec![
        json!({ "name": "Profile", "ph": "P", "id": 1, "ts": 2000, "args": { "data": { "startTime": start } } }),
        json!({ "name": "ProfileChunk", "ph": "P", "id": 1, "ts": 20_000, "args": { "data": chunk } }),
    ];
    events.extend(markers.as_array().unwrap().iter().cloned());
    for event in &mut events {
        (event["pid"], event["tid"]) = (json!(1), json!(2));
    }
    json!({ "traceEvents": events }).to_string()
}

#[test]
fn samples_meet_their_markers_when_v8_has_another_clock() {
    let layout = json!([{ "name": "Layout", "ph": "X", "ts": 1000, "dur": 5000 }]);
    // The last is the same clock, in a thread that was held up before it wrote the event.
    for (start, function) in [(-3_600_000_000, "early"), (3_600_000_000, "early"), (0, "late")] {
        let report = report_of(trace_with(start, layout.clone()), &["--during", "Layout"]);
        assert_eq!((report.names(), report.total()), (vec![function], 5.0));
    }
}

#[test]
fn asynchronous_events_pair_within_their_category() {
    let edge = |phase, category, ts| json!({ "name": "job", "ph": phase, "cat": category, "id": 1, "ts": ts });
    let edges =
        [edge("b", "x", 2000), edge("S", "y", 3000), edge("e", "x", 6000), edge("F", "y", 8000)];
    let rows = &report_of(trace_with(2000, json!(edges)), &[]).json["markers"];
    assert_eq!(columns(rows, &["count", "duration", "longest"]), json!([[2, 9, 5]]));
}

/// One sample of 3 in this unit, with a label `tenant` that has no value.
fn pprof_in(unit: &str) -> Vec<u8> {
    let sample = [numbers(&[(1, 1), (2, 3)]), nested(3, &numbers(&[(1, 3)]))].concat();
    let strings = ["", "cost", unit, "tenant"].map(|text| nested(6, text.as_bytes())).concat();
    let location = nested(4, &numbers(&[(1, 1), (3, 0x10)]));
    [nested(1, &numbers(&[(1, 1), (2, 2)])), nested(2, &sample), location, strings].concat()
}

#[test]
fn units_have_the_spellings_that_pprof_knows() {
    let times = [("ns", 3.0), ("μs", 3e3), ("Milliseconds", 3e6), ("s", 3e9), ("hrs", 10800e9)];
    for (unit, total) in times.into_iter().chain([("kB", 3072.0), ("gigabytes", 3221225472.0)]) {
        assert_eq!(report_of(pprof_in(unit), &[]).total(), total, "{unit}");
    }
}

#[test]
fn a_label_without_a_value_is_none() {
    assert_eq!(report_of(pprof_in("count"), &[]).json.get("labels"), None);
}

#[test]
fn a_plain_profile_has_no_dimensions() {
    let report = report_of("a;b 1\n", &[]);
    let keys = ["metrics", "ratios", "labels", "markers"];
    assert!(keys.iter().all(|key| !report.json.to_string().contains(key)));
}
