use serde_json::{Value, json};

use crate::support::{Scratch, report_of, text_of};
use crate::{assert_says, refusal};

/// Node 2 is `work`, defined on line 10 as people count, and node 3 is idle.
fn cpuprofile(samples: &[u32], deltas: &[i32], end: u32) -> Value {
    let engine = |name| json!({"functionName": name, "url": "", "lineNumber": -1});
    let work = json!({"functionName": "work", "url": "app.js", "lineNumber": 9, "columnNumber": 0});
    let ticks = json!([{"line": 11, "ticks": 3}, {"line": 12, "ticks": 1}]);
    json!({
        "nodes": [
            {"id": 1, "callFrame": engine("(root)"), "children": [2, 3]},
            {"id": 2, "callFrame": work, "hitCount": 4, "positionTicks": ticks},
            {"id": 3, "callFrame": engine("(idle)")},
        ],
        "startTime": 0, "endTime": end, "samples": samples, "timeDeltas": deltas,
    })
}

#[test]
fn samples_last_until_the_next_and_position_ticks_share_that() {
    let profile = cpuprofile(&[2, 3, 2], &[0, 5000, 1000], 9000).to_string();
    let report = report_of(&profile, &[]);
    assert_eq!(report.names(), ["work"]);
    assert_eq!(report.function("work")["line"], 10);
    assert_eq!(report.lines("work"), [(11, (6.0, 6.0)), (12, (2.0, 2.0))].into());
    assert_eq!(report_of(&profile, &["--include-idle"]).cost("(idle)"), (1.0, 1.0));
}

#[test]
fn negative_deltas_are_summed_and_then_sorted() {
    // At 0, 5 and 3 ms: the idle sample lasts from 3 to 5.
    let report = report_of(cpuprofile(&[2, 2, 3], &[0, 5000, -2000], 6000).to_string(), &[]);
    assert_eq!(report.cost("work"), (4.0, 4.0));
}

#[test]
fn hit_counts_stand_in_for_missing_samples() {
    let report = report_of(cpuprofile(&[], &[], 0).to_string(), &[]);
    assert_eq!(report.lines("work"), [(11, (3.0, 3.0)), (12, (1.0, 1.0))].into());
}

#[test]
fn a_broken_tree_is_refused() {
    assert_says(refusal(cpuprofile(&[9], &[0], 1).to_string(), &[]), "node 9, which is missing");
    assert_says(refusal(cpuprofile(&[2], &[], 1).to_string(), &[]), "1 samples but 0 timeDeltas");
    let mut cyclic = cpuprofile(&[2], &[0], 1);
    cyclic["nodes"][1]["children"] = json!([1]);
    assert_says(refusal(cyclic.to_string(), &[]), "form a cycle");
}

#[test]
fn a_trace_joins_the_chunks_of_each_thread() {
    let event = |name, tid, id, ts, data| json!({"name": name, "ph": "P", "pid": 1, "tid": tid, "id": id, "ts": ts, "args": {"data": data}});
    let nodes = |name| json!([{"id": 1, "callFrame": {"functionName": name, "url": "app.js", "lineNumber": 0}}]);
    let chunk = |nodes, lines| json!({"cpuProfile": {"nodes": nodes, "samples": [1, 1]}, "timeDeltas": [1000, 1000], "lines": lines});
    let events = json!([
        {"name": "thread_name", "ph": "M", "pid": 1, "tid": 8, "args": {"name": "Worker"}},
        event("Profile", 7, "0x1", 0, json!({"startTime": 0})),
        event("Profile", 8, "0x2", 0, json!({"startTime": 0})),
        // A second profiler on thread 7, whose samples must not count again.
        event("Profile", 7, "0x3", 0, json!({"startTime": 0})),
        event("ProfileChunk", 9, "0x3", 2500, chunk(nodes("draw"), [2, 3])),
        event("ProfileChunk", 9, "0x1", 5000, chunk(json!([]), [3, 3])),
        event("ProfileChunk", 9, "0x1", 2500, chunk(nodes("draw"), [2, 3])),
        event("ProfileChunk", 9, "0x2", 2500, chunk(nodes("crunch"), [5, 5])),
    ]);
    let unclosed = events.to_string().strip_suffix(']').unwrap().to_owned() + ",\n";
    for trace in [json!({"traceEvents": events}).to_string(), unclosed] {
        let lines = report_of(&trace, &[]).lines("draw");
        assert_eq!(lines, [(2, (1.0, 1.0)), (3, (3.0, 3.0))].into());
        assert_eq!(report_of(&trace, &["--thread", "Worker"]).names(), ["crunch"]);
    }
    assert_says(refusal(r#"{"traceEvents": []}"#, &[]), "no CPU samples");
}

#[test]
fn whole_numbers_may_have_a_point() {
    let text = cpuprofile(&[2], &[0], 4000).to_string().replace("\"id\":2", "\"id\":2.0");
    let report = report_of(text.replace("\"ticks\":3", "\"ticks\":3.0"), &[]);
    assert_eq!(report.lines("work"), [(11, (3.0, 3.0)), (12, (1.0, 1.0))].into());
}

#[test]
fn hits_on_the_declaration_and_in_inlined_functions_are_labelled() {
    let mut profile = cpuprofile(&[2], &[0], 10_000);
    profile["nodes"][1]["positionTicks"] =
        json!([{"line": 2, "ticks": 1}, {"line": 10, "ticks": 6}, {"line": 11, "ticks": 3}]);
    let script = "function add(a) {\n  return a + 1;\n}\n\n\n\n\n\n\nfunction work(n) {\n  return add(n);\n}";
    let report =
        Scratch::new().write("p", profile.to_string()).write("app.js", script).report(&["p"]);
    let (page, index) = (report.page_text("work"), text_of(report.section("index")));
    assert!(page.contains("function work(n) { position not recorded"), "{page}");
    assert!(page.contains("return a + 1; inlined from another function"), "{page}");
    assert!(index.contains("return add(n);") && !index.contains("function work"), "{index}");
}

#[test]
fn a_function_without_any_recorded_position_can_be_the_hottest() {
    let mut profile = cpuprofile(&[2], &[0], 10_000);
    profile["nodes"][1]["positionTicks"] = json!([{"line": 10, "ticks": 6}]);
    let report = report_of(profile.to_string(), &[]);
    assert!(text_of(report.section("index")).contains("Function 10 100% work"));
    assert!(report.html.contains("<h1>app.js</h1>"));
}

#[test]
fn a_sample_that_is_shared_among_lines_counts_once() {
    let report = report_of(cpuprofile(&[2, 2], &[0, 5000], 9000).to_string(), &[]);
    assert_eq!((report.lines("work").len(), &report.json["sample_count"]), (2, &json!(2)));
}
