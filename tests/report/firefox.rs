//! The versions and variations of the Firefox Profiler's formats.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::sketch::sketch;
use crate::support::{Run, Scratch, c_recursion, fixture, gzip, report_of, with};

const DRAWING: &str = "2x main:3 > größe:7\n 1x main:4";

#[test]
fn however_it_was_saved_the_result_is_the_same() {
    let clean = sketch(DRAWING).to_string();
    let expected = report_of(&clean, &[]).html;
    let utf16 = |encode: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(encode).collect::<Vec<u8>>()
    };
    let pretty = serde_json::to_string_pretty(&sketch(DRAWING)).unwrap().replace('\n', "\r\n");
    for saved in [
        gzip(clean.as_bytes()),
        format!("\u{feff}{clean}").into(),
        utf16(u16::to_le_bytes),
        gzip(&utf16(u16::to_be_bytes)),
        pretty.into(),
    ] {
        assert!(report_of(saved, &[]).html == expected);
    }
}

#[test]
fn standard_input_is_read() {
    let scratch = Scratch::new();
    let file = std::fs::File::open(
        scratch.write("in", gzip(sketch(DRAWING).to_string().as_bytes())).path("in"),
    )
    .unwrap();
    let run = Run::of(scratch.command(&["-", "--json", "-"]).stdin(Stdio::from(file)));
    assert_eq!(serde_json::from_str::<Value>(&run.stdout).unwrap()["total"], 3);
    assert!(run.stderr.lines().last().unwrap().starts_with("Wrote profile.html ("));
}

#[test]
fn key_order_is_free() {
    let profile = sketch(DRAWING);
    let threads_first =
        format!(r#"{{"threads":{},"libs":[],"meta":{}}}"#, profile["threads"], profile["meta"]);
    assert_eq!(report_of(threads_first, &[]).json, report_of(profile.to_string(), &[]).json);
}

#[test]
fn shared_tables_can_follow_the_threads() {
    let profile: serde_json::Value = serde_json::from_str(&shared_tables(70)).unwrap();
    let members =
        ["meta", "libs", "threads", "shared"].map(|key| format!(r#""{key}":{}"#, profile[key]));
    let shared_last = format!("{{{}}}", members.join(","));
    assert_eq!(report_of(shared_last, &[]).json, report_of(profile.to_string(), &[]).json);
}

/// Shared tables, parent offsets, time deltas, embedded text and positions that are already mapped.
fn shared_tables(version: u32) -> String {
    let profile = json!({
        "meta": { "preprocessedProfileVersion": version, "interval": 1 },
        "libs": [],
        "shared": {
            "stringArray": ["main", "a", "app.min.js", "app.ts", "work"],
            "sources": { "filename": [2, 3], "content": [null, "function work() {\n  return spin();\n}"] },
            "sourceLocationTable": { "source": [1, 1], "line": [1, 2], "column": [14, 10] },
            "funcTable": { "name": [0, 4], "isJS": [false, true], "source": [null, 0], "lineNumber": [null, 1], "originalLocation": [null, 0] },
            "frameTable": { "func": [0, 1], "line": [null, 1], "column": [null, 90], "originalLocation": [null, 1] },
            "stackTable": { "frame": [0, 1], "prefixOffset": [0, 1] },
        },
        "threads": [{ "samples": { "length": 3, "stack": [0, 1, 1], "timeDeltas": [100, 5, -3] } }],
    });
    profile.to_string()
}

#[test]
fn shared_tables_are_read() {
    let report = report_of(shared_tables(70), &[]);
    assert_eq!(
        (report.cost("main"), report.function("work")["file"].as_str()),
        ((1.0, 3.0), Some("app.ts"))
    );
    assert_eq!(report.lines("work"), [(2, (2.0, 2.0))].into());
    assert!(report.page_text("work").contains("return spin();"));
    assert!(!report.warns("newest known"));
    // The samples lie at 0, 5 and 2 ms.
    assert_eq!(report_of(shared_tables(70), &["--range", "1..3"]).cost("work"), (1.0, 1.0));
}

/// `main` (line 7) calls `parse` three times, and the script's `render` (line 4) twice. Absent cells
/// hold 0, which would mean the category Idle, line 0 of `demo.c` and the place `wrong.ts:9`.
fn flagged_tables(version: u32) -> Value {
    let mut funcs =
        json!({ "name": [0, 1, 2], "lineNumber": [0, 0, 3], "columnNumber": [0, 0, 16] });
    let columns = match version {
        ..75 => {
            json!({ "isJS": [false, false, true], "resource": [-1, -1, -1], "source": [0, null, 1], "originalLocation": [null, null, null] })
        }
        _ => {
            json!({ "flags": [8, 0, 57], "resource": [0, 0, 0], "source": [0, 0, 1], "originalLocation": [0, 0, 0] })
        }
    };
    funcs.as_object_mut().unwrap().extend(columns.as_object().unwrap().clone());
    json!({
        "meta": { "preprocessedProfileVersion": version, "interval": 1, "categories": [
            { "name": "Idle" }, { "name": "Other" }, { "name": "JavaScript", "subcategories": ["Other", "JIT (ion)"] },
        ] },
        "libs": [{ "name": "libdemo.so" }],
        "shared": {
            "stringArray": ["main", "parse", "render", "demo.c", "app.js", "wrong.ts"],
            "sources": { "filename": [3, 4, 5] },
            "sourceLocationTable": { "source": [2], "line": [9], "column": [1] },
            "nativeSymbols": { "address": [4096, 4608], "name": [0, 1], "functionSize": [64, -1] },
            "funcTable": funcs,
            "frameTable": {
                "flags": [30, 10, 52], "func": [0, 1, 2], "address": [4100, 4620, 0], "lib": [0, 0, 0],
                "nativeSymbol": [0, 1, 0], "category": [1, 0, 2], "subcategory": [0, 0, 1],
                "line": [7, 0, 4], "column": [0, 0, 3], "originalLocation": [0, 0, 0],
            },
            "stackTable": { "frame": [0, 1, 2], "prefixOffset": [0, 1, 2] },
        },
        "threads": [{ "samples": { "length": 5, "stack": [1, 1, 1, 2, 2], "time": [0, 1, 2, 3, 4] } }],
    })
}

/// Moves every list and object into a slab of its own, and lists of numbers into binary ones.
fn as_slabs(profile: &Value) -> Vec<u8> {
    fn store(value: &Value, slabs: &mut Vec<(u32, Vec<u8>)>) -> Value {
        let slab = match value {
            Value::Array(cells) if !cells.is_empty() && cells.iter().all(Value::is_i64) => (
                4,
                cells
                    .iter()
                    .flat_map(|cell| (cell.as_i64().unwrap() as i32).to_le_bytes())
                    .collect(),
            ),
            Value::Array(_) => (10, value.to_string().into()),
            Value::Object(members) => {
                let members = members.iter().map(|(key, value)| (key.clone(), store(value, slabs)));
                (10, Value::Object(members.collect()).to_string().into())
            }
            _ => return value.clone(),
        };
        slabs.push(slab);
        json!({ "$s": slabs.len() - 1 })
    }
    let mut slabs = Vec::new();
    store(profile, &mut slabs);
    let count = slabs.len() as u32;
    let (mut header, mut data) = (vec![1, count, count - 1], Vec::new());
    for (kind, bytes) in slabs {
        data.resize(data.len().next_multiple_of(4), 0);
        header.extend([kind, 20 + 12 * count + data.len() as u32, bytes.len() as u32]);
        data.extend(bytes);
    }
    json_slabs::MAGIC
        .into_iter()
        .chain(header.into_iter().flat_map(u32::to_le_bytes))
        .chain(data)
        .collect()
}

#[test]
fn flags_say_which_cells_exist() {
    for version in [71, 74, 75, 76] {
        let profile = flagged_tables(version);
        for saved in [profile.to_string().into(), as_slabs(&profile)] {
            let report = report_of(saved, &[]);
            assert_eq!(report.lines("main"), [(7, (0.0, 5.0))].into());
            assert_eq!(report.lines("render"), [(4, (2.0, 2.0))].into());
            let (parse, render) = (report.function("parse"), report.function("render"));
            assert_eq!(
                (&parse["self"], &parse["file"], &parse["library"]),
                (&json!(3), &Value::Null, &json!("libdemo.so"))
            );
            assert_eq!(
                (&render["file"], &render["tiers"]["self"]),
                (&json!("app.js"), &json!({ "ion": 2 }))
            );
            assert_eq!(report.warns("newest known"), version > 75);
        }
    }
}

#[test]
fn a_newer_format_in_an_earlier_form_is_read_with_a_warning() {
    let report = report_of(shared_tables(76), &[]);
    assert!(report.total() == 3.0 && report.warns("version 76") && !report.warns("consistent"));
}

#[test]
fn a_newer_format_without_a_known_column_is_refused() {
    for (table, column) in [
        ("frameTable", "flags"),
        ("frameTable", "category"),
        ("frameTable", "line"),
        ("frameTable", "func"),
        ("funcTable", "flags"),
        ("funcTable", "source"),
        ("stackTable", "prefixOffset"),
    ] {
        let mut profile = flagged_tables(80);
        profile["shared"][table].as_object_mut().unwrap().remove(column);
        for saved in [profile.to_string().into(), as_slabs(&profile)] {
            let message = Scratch::new().write("p", saved).failure(&["p"]);
            assert!(
                ["version 80", "version 75", table].iter().all(|it| message.contains(it)),
                "{message}"
            );
        }
    }
}

#[test]
fn old_formats_keep_places_in_names_and_tiers_in_a_column() {
    let profile = json!({
        "meta": { "version": 3 },
        "threads": [{
            "libs": [{ "name": "/opt/app", "pdbName": "app" }],
            "stringArray": ["0x1010", "run (http://h/a.js:12)", "ion"],
            "resourceTable": { "lib": [0] },
            "funcTable": { "name": [0, 1], "isJS": [false, true], "resource": [0, -1] },
            "frameTable": { "func": [0, 1, 1], "address": [16, -1, -1], "implementation": [null, 2] },
            "stackTable": { "prefix": [null, 0, 0], "frame": [0, 1, 2] },
            "samples": { "stack": [0, 1, 1, 2], "time": [0, 1, 2, 3] },
        }],
    });
    let report = report_of(profile.to_string(), &[]);
    assert_eq!(
        (&report.function("run")["line"], &report.function("run")["tiers"]["self"]),
        (&json!(12), &json!({ "ion": 2, "interpreter": 1 }))
    );
    // A return address is stepped back into its call, but never a leaf.
    assert_eq!((report.cost("app+0xf"), report.cost("app+0x10")), ((0.0, 3.0), (1.0, 1.0)));
}

fn gecko_process(start_time: u32, library_start: u64, children: Value) -> Value {
    json!({
        "meta": { "version": 34, "startTime": start_time, "interval": 1, "categories": [{ "name": "Other", "subcategories": ["Other"] }] },
        "libs": [{ "name": "libxul.so", "breakpadId": "AB12", "start": library_start + 0x100, "end": library_start + 0x900, "offset": 0x100 }],
        "threads": [{
            "name": "GeckoMain",
            "stringTable": [format!("{:#x}", library_start + 0x200), "run (http://h/a.js:3:9)", "Bailout_Overflow after add on line 5 of http://h/a.js:3", "Invalidate http://h/a.js:3"],
            "frameTable": { "data": [[0], [1, null, 5]], "schema": { "location": 0, "implementation": 1, "line": 2 } },
            "stackTable": { "schema": { "frame": 0, "prefix": 1 }, "data": [[0], [1, 0]] },
            "samples": { "schema": { "time": 0, "stack": 1 }, "data": [[0, 0], [1, 1]] },
            "markers": { "schema": { "name": 0, "time": 1 }, "data": [[2, 1], [3, 1]] },
        }],
        "processes": children,
    })
}

#[test]
fn gecko_processes_have_their_own_clocks_and_addresses() {
    let profile =
        gecko_process(1000, 0xffff_8000_0000_0000, json!([gecko_process(1050, 0x7000, json!([]))]));
    for saved in [profile.clone(), json!({ "profile": profile })] {
        let report = report_of(saved.to_string(), &[]);
        assert_eq!(
            (report.cost("libxul.so+0x200"), report.cost("libxul.so+0x1ff")),
            ((2.0, 2.0), (0.0, 2.0))
        );
        let run = report.function("run");
        assert_eq!(
            (&run["bailouts"][0]["line"], &run["bailouts"][0]["count"], &run["invalidations"]),
            (&json!(5), &json!(2), &json!(2))
        );
    }
    assert_eq!(report_of(profile.to_string(), &["--range", "50..51"]).names(), ["libxul.so+0x200"]);
}

#[test]
fn inlined_frames_get_their_depth_from_their_callers() {
    let report = |name: &str| {
        let mut arguments = c_recursion();
        arguments[0] = fixture(name);
        Scratch::new().report(&with(&arguments, &[])).json
    };
    let (flagged, earlier) =
        (report("c-recursion/version-75.json.gz"), report("c-recursion/symbolicated.json.gz"));
    assert_eq!(
        (&flagged["functions"], &flagged["symbols"]),
        (&earlier["functions"], &earlier["symbols"])
    );
}
