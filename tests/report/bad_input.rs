use serde_json::{Value, json};

use crate::support::sketch::sketch;
use crate::support::{Scratch, gzip};

fn good() -> Value {
    sketch("2x main:3 > work:7\n 1x main:4")
}

fn with(pointer: &str, value: Value) -> Vec<u8> {
    let mut profile = good();
    *profile.pointer_mut(&format!("/threads/0/{pointer}")).unwrap() = value;
    profile.to_string().into()
}

#[test]
fn each_fault_is_named_and_the_earlier_report_stays() {
    let whole = good().to_string();
    let cases: Vec<(Vec<u8>, &str)> = vec![
        (Vec::new(), "empty"),
        (whole[..whole.len() / 2].into(), "cut short"),
        (gzip(whole.as_bytes())[..150].into(), "cut short"),
        (format!("{whole}{whole}").into(), "more text follows"),
        (b"\x89PNG\r\n\x1a\n\0\0".into(), "Supported"),
        (br#"{"name": "a package"}"#.into(), "Supported"),
        (format!("{{\"meta\":{}", "[".repeat(5000)).into(), "nesting"),
        (with("samples/stack/1", json!(99)), "samples.stack[1] (99) is out of range"),
        (with("samples/stack/1", json!("0")), "samples.stack[1] (not a number)"),
        (with("stackTable/prefix/0", json!(1)), "cycle"),
        (with("stackTable/prefix", json!([null])), "stackTable.prefix is cut short"),
        (with("frameTable/func", json!([0])), "frameTable.func is cut short"),
        (with("funcTable/name/1", json!(1.5)), "funcTable.name[1] (1.5)"),
        (with("frameTable/category/0", json!(40)), "frameTable.category[0] (40)"),
        (with("samples/time", json!([0, 1])), "samples.time is cut short"),
        (with("samples/length", json!(1e15)), "samples.stack is cut short"),
        (with("samples/time/1", json!(null)), "samples.time[1] (null) is not a possible time"),
        (with("samples/time/1", json!(1e300)), "not a possible time"),
        (with("samples/time/2", json!(1e12)), "limit on the time span"),
        (with("samples/weight/0", json!(1e300)), "not a possible weight"),
    ];
    let scratch = Scratch::new();
    scratch.write("report.html", "earlier").write("summary.json", "earlier");
    for (content, fault) in cases {
        let run = scratch.write("broken.json", content).run(&[
            "broken.json",
            "-o",
            "report.html",
            "--json",
            "summary.json",
        ]);
        assert_eq!(run.status, 1, "{fault}: {}", run.stderr);
        assert!(
            run.stderr.starts_with("error: broken.json: ") && run.stderr.contains(fault),
            "{fault}: {}",
            run.stderr
        );
        assert_eq!(
            [scratch.read("report.html"), scratch.read("summary.json")],
            ["earlier", "earlier"]
        );
    }
}

#[test]
fn what_no_sample_reaches_may_be_anything() {
    let mut profile = good();
    profile["threads"][0]["stackTable"] =
        json!({ "length": 4, "prefix": [null, 0, null, 77], "frame": [0, 1, 2, -5] });
    profile["threads"][0]["frameTable"]["column"] = json!([]);
    assert_eq!(Scratch::new().write("p", profile.to_string()).report(&["p"]).total(), 3.0);
}

#[test]
fn missing_files_and_folders_are_named() {
    let scratch = Scratch::new();
    scratch.write("p", good().to_string());
    assert!(scratch.failure(&["nowhere.json"]).contains("nowhere.json: no such file"));
    assert!(scratch.failure(&["."]).contains("folder"));
    assert!(scratch.failure(&["p", "--sources", "scr"]).contains("scr: no such folder"));
    assert!(scratch.failure(&["p", "--notes", "notes.md"]).contains("notes.md: no such file"));
}

#[test]
fn a_decompression_bomb_is_refused() {
    let mut bomb = gzip(b"{\"padding\":\"");
    let mut megabyte = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    std::io::Write::write_all(&mut megabyte, &vec![b'a'; 1 << 20]).unwrap();
    bomb.extend(megabyte.finish().unwrap().repeat(300));
    assert!(
        Scratch::new()
            .write("bomb.gz", bomb)
            .failure(&["bomb.gz"])
            .contains("limit on decompressed size")
    );
}

#[test]
fn a_summary_in_the_place_of_a_profile_is_sent_to_baseline() {
    let message = Scratch::new().failure(&[&crate::support::fixture("summary-3636332.json")]);
    assert!(
        message.contains("summary-3636332.json") && message.contains("to --baseline"),
        "{message}"
    );
}
