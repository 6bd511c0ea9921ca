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

#[test]
fn a_missing_node_costs_only_its_own_samples() {
    let mut profile = cpuprofile(&[2, 9, 2], &[0, 1000, 5000], 9000);
    profile["nodes"][0]["children"] = json!([2, 3, 99]);
    let report = report_of(profile.to_string(), &[]);
    // The five milliseconds of node 9 go to no neighbour.
    assert_eq!(report.cost("work"), (4.0, 4.0));
    assert!(report.warns("1 of the profile's 3 samples: sample 2 is in node 9, which is missing"));
    assert!(report.warns("node 99 (a child of node 1) is missing"));
}

/// A chunk of samples in `grind`, which starts at 1:14. They are a millisecond apart.
fn chunk(id: &str, ts: u32, has_nodes: bool, columns: &[u32]) -> Value {
    let frame =
        json!({"functionName": "grind", "url": "app.js", "lineNumber": 0, "columnNumber": 13});
    let nodes = Vec::from_iter(has_nodes.then(|| json!({"id": 1, "callFrame": frame})));
    let each = |value| vec![value; columns.len()];
    let data = json!({"cpuProfile": {"nodes": nodes, "samples": each(1)}, "timeDeltas": each(1000), "lines": each(1), "columns": columns});
    json!({"name": "ProfileChunk", "ph": "P", "pid": 1, "tid": 2, "id": id, "ts": ts, "args": {"data": data}})
}

fn start(id: &str, ts: u32) -> Value {
    json!({"name": "Profile", "ph": "P", "pid": 1, "tid": 2, "id": id, "ts": ts, "args": {"data": {"startTime": ts}}})
}

#[test]
fn leftover_chunks_are_skipped() {
    for id in ["0x0", "0x1"] {
        let leftover = chunk(id, 900, false, &[0; 5]);
        let trace = json!([leftover, start("0x1", 1000), chunk("0x1", 4000, true, &[0; 3])]);
        let report = report_of(trace.to_string(), &[]);
        assert!(
            report.total() == 3.0 && report.warns(&format!("5 samples in chunks of profile {id}"))
        );
        assert_says(refusal(json!([leftover]).to_string(), &[]), "lost its beginning");
    }
}

#[test]
fn a_trace_is_read_up_to_where_it_is_cut() {
    let odd = json!({"name": "ProfileChunk", "ph": "P", "args": 7});
    let events = json!([
        start("0x1", 0),
        odd,
        chunk("0x1", 3000, true, &[0; 3]),
        chunk("0x1", 5000, false, &[0; 2])
    ]);
    for whole in [events.to_string(), json!({"traceEvents": events}).to_string()] {
        let report = report_of(&whole, &[]);
        assert!(report.total() == 5.0 && report.warns("event 2") && !report.warns("cut short"));
        let report = report_of(&whole[..whole.len() - 20], &[]);
        assert!(report.total() == 3.0 && report.warns("after 3 whole events"));
        assert_says(refusal(&whole[..150], &[]), "cut short");
    }
}

#[test]
fn columns_lead_through_the_source_map_of_a_minified_script() {
    let trace = json!([start("0x1", 0), chunk("0x1", 4000, true, &[21, 21, 21, 31])]);
    // Generated columns 14, 21 and 31 come from lines 1, 2 and 3.
    let map =
        json!({"version": 3, "sources": ["app.ts"], "names": [], "mappings": "aAAA,OACA,UACA"});
    let scratch = Scratch::new();
    scratch.write("p", trace.to_string()).write("app.js.map", map.to_string());
    assert_eq!(scratch.report(&["p"]).lines("grind"), [(2, (3.0, 3.0)), (3, (1.0, 1.0))].into());
}

#[test]
fn a_head_tree_counts_lines_from_one_and_may_be_deep() {
    let ticks = r#""lineTicks":[{"line":6,"hitCount":2},{"line":7,"hitCount":1}]"#;
    let mut tree = format!(
        r#"{{"functionName":"grind","url":"a.js","lineNumber":5,"id":3,"hitCount":3,{ticks},"children":[]}}"#
    );
    for id in (4..255).chain([2]) {
        let hits = u32::from(id == 2);
        tree = format!(
            r#"{{"children":[{tree}],"functionName":"walk","url":"a.js","lineNumber":2,"id":{id},"hitCount":{hits}}}"#
        );
    }
    let head = format!(
        r#""head":{{"functionName":"(root)","url":"","lineNumber":0,"id":1,"children":[{tree}]}}"#
    );
    let samples = r#""samples":[2,3,3,3],"timestamps":[1000000,1001000,1002000,1003000]"#;
    for (rest, unit) in [
        (format!(r#""endTime":1.004,{samples}"#), "ms"),
        // `v8-profiler-next` rounds down to whole seconds.
        (format!(r#""endTime":1,{samples}"#), "ms"),
        (r#""samples":[],"timestamps":[]"#.to_owned(), "samples"),
    ] {
        let report = report_of(format!(r#"{{{head},"startTime":1,{rest}}}"#), &[]);
        assert_eq!((report.cost("walk"), &report.json["unit"]), ((1.0, 4.0), &json!(unit)));
        assert_eq!(report.function("grind")["line"], 5);
        assert_eq!(report.lines("grind"), [(6, (2.0, 2.0)), (7, (1.0, 1.0))].into());
    }
}

fn hermes(frames: Value, sampled: &[u32]) -> String {
    let samples = sampled.iter().zip(0..).map(|(frame, row)| {
        json!({"cpu": "-1", "name": "", "ts": (row * 10_000).to_string(), "pid": 1, "tid": "2", "weight": "1", "sf": frame})
    });
    let name = json!({"name": "thread_name", "ph": "M", "pid": 1, "tid": "2", "ts": "0", "args": {"name": "mqt_js"}});
    json!({"traceEvents": [name], "samples": Vec::from_iter(samples), "stackFrames": frames})
        .to_string()
}

#[test]
fn hermes_gives_functions_files_and_lines() {
    let url = "http://localhost:8081/index.bundle?dev=true";
    let at = |name, line: u32, start: u32, parent: u32| {
        json!({
            "name": format!("{name}({url}:{line}:5)"), "category": "JavaScript", "parent": parent,
            "line": line.to_string(), "column": "5", "funcLine": start.to_string(), "funcColumn": "1",
        })
    };
    let frames = json!({
        "1": {"name": "[root]", "category": "root"},
        "2": at("main", 3, 2, 1),
        "3": at("grind", 11, 10, 2),
        "4": at("grind", 12, 10, 2),
        "5": {"name": "[GC Young Gen]", "category": "Metadata", "parent": 4},
    });
    let trace = hermes(frames, &[1, 3, 3, 4, 5, 77]);
    let report = report_of(&trace, &["--thread", "mqt_js", "--verbatim"]);
    assert_eq!(report.lines("main"), [(3, (0.0, 4.0))].into());
    assert_eq!(report.lines("grind"), [(11, (2.0, 2.0)), (12, (1.0, 2.0))].into());
    assert_eq!(
        (&report.function("grind")["file"], &report.function("grind")["line"]),
        (&json!(url), &json!(10))
    );
    assert!(report.total() == 4.0 && report.warns("sample 6 is in node 77"));
    assert_eq!(report_of(&trace, &["--range", "0..25"]).total(), 2.0);

    let mut start = at("grind", 10, 10, 1);
    start["funcColumn"] = json!("5");
    let scratch = Scratch::new();
    scratch.write("p", hermes(json!({"1": {"name": "[root]"}, "2": start}), &[2]));
    scratch.write("index.bundle", "\n".repeat(9) + "    function grind() {}\n");
    assert!(scratch.report(&["p"]).page_text("grind").contains("position not recorded"));
}

#[test]
fn hermes_bytecode_keeps_namesakes_apart() {
    let at = |start, offset| json!({"name": "render", "category": "JavaScript", "funcVirtAddr": start, "offset": offset});
    let frames = json!({"1": at("100", "4"), "2": at("100", "9"), "3": at("700", "4")});
    let report = report_of(hermes(frames, &[1, 2, 3]), &[]);
    assert_eq!(Vec::from_iter(report.functions().iter().map(|row| &row["self"])), [2, 1]);
    assert!(report.section("index").contains("metro-symbolicate"));
}

#[test]
fn the_list_of_nodes_of_v8_profiler_next_counts_lines_from_one() {
    let frame = |name: &str, url: &str, line: u32| json!({"functionName": name, "url": url, "lineNumber": line, "columnNumber": line, "bailoutReason": ""});
    let mut work = frame("work", "a.js", 3);
    work["lineTicks"] = json!([{"line": 4, "hitCount": 2}]);
    let nodes = json!([
        {"id": 1, "callFrame": frame("(root)", "", 0), "children": [2, 3]},
        {"id": 2, "callFrame": work, "hitCount": 2},
        {"id": 3, "callFrame": frame("(idle)", "", 0), "hitCount": 1},
    ]);
    let file = json!({"nodes": nodes, "startTime": 0, "endTime": 3000, "samples": [2, 2, 3], "timeDeltas": [0, 1000, 1000]});
    let report = report_of(file.to_string(), &[]);
    assert_eq!((report.total(), &report.function("work")["line"]), (2.0, &json!(3)));
    assert_eq!(report.lines("work"), [(4, (2.0, 2.0))].into());
}

#[test]
fn both_idle_states_of_v8_are_left_out() {
    let ticks = [0, 8, 10].map(|state| format!("tick,0x104,{state}000,0,0x0,{state}\n")).concat();
    let log = format!("v8-version,14,6,0,0,0\ncode-creation,Builtin,2,1,0x100,8,Add\n{ticks}");
    assert_eq!(report_of(&log, &[]).total(), 1.0);
    assert_eq!(report_of(&log, &["--include-idle"]).total(), 3.0);
}
