//! What holds for every format: compression, encodings, merging, and Firefox's companions.

use serde_json::json;

use crate::support::{Scratch, fixture, gzip, report_of};
use crate::{assert_says, refusal};

const STACKS: &str = "main;café 3\nmain 1\n";

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let zstd = zstd::encode_all(STACKS.as_bytes(), 3).unwrap();
    let utf16 = format!("\u{feff}{STACKS}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", STACKS.replace('\n', "\r\n")).into_bytes();
    for saved in [gzip(&zstd), zstd, utf16, windows, STACKS.replace('\n', "\r").into_bytes()] {
        let report = report_of(saved, &[]);
        assert_eq!((report.cost("main"), report.cost("café")), ((1.0, 4.0), (3.0, 3.0)));
    }
}

#[test]
fn every_format_of_text_reads_the_same_as_windows_saves_it() {
    let head = r#"{"head": {"id": 1, "functionName": "café", "hitCount": 1},
        "startTime": 0}"#;
    let trace = r#"{"stackFrames": {"1": {"name": "café"}},
        "samples": [{"sf": 1, "ts": 1}], "traceEvents": []}"#;
    let speedscope = r#"{"shared": {"frames": [{"name": "café"}]},
        "profiles": [{"type": "sampled", "unit": "none", "samples": [[0]], "weights": [1]}]}"#;
    let perf = "app 7 1.0: 1 cycles:\n\t10 café+0x1 (/gone/app)\n\n";
    let log = "v8-version,14,6,0,0,0\ncode-creation,JS,10,1,0x100,8,café a.js:1:1,0x9,~\n\
               tick,0x104,1000,0,0x0,0\n";
    for text in [head, trace, speedscope, perf, log] {
        let plain = report_of(text, &[]);
        assert_eq!(plain.cost("café"), (1.0, 1.0));
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
        for saved in [gzip(&utf16), utf16, windows.into_bytes()] {
            assert_eq!(report_of(saved, &[]).json, plain.json, "{text}");
        }
    }
}

#[test]
fn an_unknown_file_gets_the_list_of_formats() {
    assert_says(refusal("Dear reader,\n", &[]), "perf.data, Firefox Profiler");
    assert_says(refusal(r#"{"a": 1}"#, &[]), "folded stacks");
    assert_says(refusal(STACKS, &["--event", "cycles"]), "named `cycles`. The choices are samples");
}

#[test]
fn profiles_merge_unless_their_units_differ() {
    let scratch = Scratch::new();
    scratch.write("a", STACKS).write("b", "main;other 2\n");
    assert_eq!(scratch.report(&["a", "b"]).cost("main"), (1.0, 6.0));
    let message = scratch.failure(&["a", &fixture("formats/go-cpu.pprof")]);
    assert_says(message, "weighed in cpu (nanoseconds), but the profile before it in samples");
}

#[test]
fn json_slabs_give_what_plain_json_gives() {
    let scratch = Scratch::new();
    let slabs = scratch.report(&[&fixture("formats/recursion.jslb.gz")]);
    let plain = scratch.report(&[&fixture("c-recursion/symbolicated.json.gz")]);
    assert_eq!(slabs.cost("hash_range"), (188.0, 1041.0));
    assert_eq!(slabs.json["functions"], plain.json["functions"]);
}

#[test]
fn json_slabs_are_not_trusted() {
    let file = |count: u32, length: u32| {
        let fields = [1, count, 0, 10, 32, length].map(u32::to_le_bytes).concat();
        [&json_slabs::MAGIC[..], &fields, br#"{"$s":0}"#].concat()
    };
    assert_says(refusal(file(1, 8), &[]), "limit on nesting");
    assert_says(refusal(file(u32::MAX, 8), &[]), "damaged or cut short");
    assert_says(refusal(file(1, u32::MAX), &[]), "damaged or cut short");
}

#[test]
fn a_sidecar_gives_names_but_no_lines() {
    let profile = json!({
        "meta": {"preprocessedProfileVersion": 49, "interval": 1},
        "libs": [{"name": "app", "breakpadId": "0123456789ABCDEF0123456789ABCDEF0"}],
        "threads": [{
            "stringArray": ["0x110", "0x120"],
            "resourceTable": {"lib": [0], "name": [0]},
            "funcTable": {"name": [0, 1], "resource": [0, 0]},
            "frameTable": {"func": [0, 1], "address": [0x110, 0x120]},
            "stackTable": {"frame": [0, 1], "prefix": [null, null]},
            "samples": {"stack": [0, 1, 1], "time": [0, 1, 2]},
        }],
    });
    let sidecar = json!({
        "string_table": ["work", "work.c"],
        "data": [{
            "debug_id": "01234567-89ab-cdef-0123-456789abcdef",
            "symbol_table": [{"rva": 0x100, "symbol": 0, "frames": [{"file": 1, "line": 5}]}],
            "known_addresses": [[0x110, 0], [0x120, 0]],
        }],
    });
    let scratch = Scratch::new();
    scratch.write("p.json.gz", gzip(profile.to_string().as_bytes()));
    let report = scratch.write("p.json.syms.json", sidecar.to_string()).report(&["p.json.gz"]);
    assert_eq!(report.cost("work"), (3.0, 3.0));
    assert!(!report.lines("work").contains_key(&5));
    assert_says(scratch.failure(&["p.json.syms.json"]), "the profile that lies beside it");
    assert!(scratch.write("p.json.syms.json", "{").report(&["p.json.gz"]).warns("were not used"));
}
