//! Markup stays text, in whichever field of whichever file it comes.

use serde_json::{Value, json};

use crate::perf_file::{PerfFile, record, words};
use crate::pprof_file::{nested, numbers};
use crate::support::browser::Browser;
use crate::support::sketch::sketch;
use crate::support::{Scratch, fixture};

/// It ends in a working tag even where only the last part of a path is shown.
const MARKUP: &str = r#"</title></script></style></svg>"'><u>"#;

/// Each `§` becomes markup. The word after it tells in the page which field it was.
fn marked(text: &str) -> String {
    text.replace('§', MARKUP)
}

fn marked_json(json: &Value) -> String {
    json.to_string().replace('§', &MARKUP.replace('"', "\\\""))
}

fn small(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("small/{name}"))).unwrap()
}

/// A small profile in which every string has markup, except the values of `keywords` and addresses.
fn small_json(name: &str, keywords: &[&str]) -> Value {
    fn mark(value: &mut Value, key: &str, keywords: &[&str]) {
        match value {
            Value::String(text) if keywords.contains(&&**text) || text.starts_with("0x") => {}
            Value::String(text) => *text += &format!("§{key}"),
            Value::Array(items) => items.iter_mut().for_each(|item| mark(item, key, keywords)),
            Value::Object(members) => {
                members.iter_mut().for_each(|(key, it)| mark(it, key, keywords))
            }
            _ => {}
        }
    }
    let mut profile = serde_json::from_str(&small(name)).unwrap();
    mark(&mut profile, "", keywords);
    profile
}

/// The report of `p`, with its selection running, must show each of the fields as text.
#[track_caller]
fn assert_shown_as_text(browser: &mut Browser, scratch: &Scratch, flags: &[&str], fields: &str) {
    scratch.report(&[&["p"], flags].concat());
    browser.open(&scratch.path("report.html"), "#hide-matching=^$");
    browser.wait_until("shown('#selection.active').length");
    assert_eq!(browser.eval("document.querySelectorAll('u').length"), 0);
    assert_eq!(browser.texts("footer").len(), 1);
    let text = browser.eval(
        "[...document.querySelectorAll('.page, [title]')].map((it) => it.title + it.textContent).join()",
    );
    let is_missing = |field: &&str| !text.as_str().unwrap().contains(&format!("\"'><u>{field}"));
    let missing: Vec<_> = fields.split(' ').filter(is_missing).collect();
    assert!(missing.is_empty(), "{missing:?} of {fields} are not in the page");
    browser.assert_self_contained();
}

#[track_caller]
fn check(browser: &mut Browser, profile: impl AsRef<[u8]>, fields: &str) {
    assert_shown_as_text(browser, Scratch::new().write("p", profile), &[], fields);
}

#[test]
fn in_json_formats_and_json_slabs() {
    let Some(browser) = &mut Browser::start(true) else { return };
    let mut processed = small_json("processed.json", &["ms", "ns"]);
    for key in ["product", "oscpu", "CPUName", "importedFrom"] {
        processed["meta"][key] = json!(format!("§{key}"));
    }
    processed["meta"]["misc"] = json!("rv:§misc");
    for key in ["path", "debugName", "debugPath", "breakpadId", "arch"] {
        processed["libs"][0][key] = json!(format!("§{key}"));
    }
    processed["threads"][0]["processName"] = json!("§processName");
    // Only the function itself is quoted, and only if it has no other name than the recorded one.
    processed["shared"]["sources"]["content"][0] =
        json!("function    (a) {\n  return a[0] + 1000; // §content\n}");
    let processed = marked_json(&processed);
    let fields = "stringArray content name product misc oscpu CPUName";
    // A product with markup reads as a command, whose arguments a default report leaves out.
    let mut check_verbatim = |profile: &[u8]| {
        assert_shown_as_text(browser, Scratch::new().write("p", profile), &["--verbatim"], fields)
    };
    check_verbatim(processed.as_bytes());
    let slab_table = [1, 1, 0, 10, 32, processed.len() as u32].map(u32::to_le_bytes).concat();
    check_verbatim(&[&json_slabs::MAGIC[..], &slab_table, processed.as_bytes()].concat());

    let trace = ["thread_name", "Profile", "ProfileChunk", "M", "P", "(root)"];
    for (name, keywords, fields) in [
        ("gecko.json", &["ms", "ns", "Text", "Bailout"][..], "stringTable name product"),
        ("app.cpuprofile", &["(root)"], "functionName url"),
        ("trace.json", &trace, "functionName url name"),
        ("speedscope.json", &["sampled", "evented", "O", "C"], "name file unit"),
    ] {
        check(browser, marked_json(&small_json(name, keywords)), fields);
    }
}

#[test]
fn in_line_formats() {
    let Some(browser) = &mut Browser::start(true) else { return };
    let folded = "§name (§file.py:3);JS:*§script /§url.js:4:18;§kernel_[k] 2\n";
    check(browser, marked(folded), "name file script url kernel");
    let script = "# cmdline : perf record §program\nWarning: §message\n\
        §command 7/8 1.5: 250 e§event:\n\t12 §symbol+0x2 (/§library)\n  /§file.c:3\n\n\
        §command 7/9 1.6: 250 e§event:\n\t12 main (/app)\n\n\
        other 7/9 1.7: 250 e§unchosen:\n\t12 main (/app)\n";
    check(browser, marked(script), "program message command event symbol library file unchosen");
    let log = small("v8.log")
        .replace("-node.49,0", "§version,0\nv8-platform,§platform")
        .replace("/bin/node", "/§library")
        .replace("NAME", "§name")
        .replace("/app/a.js", "/§url")
        .replace("a + 1", "§text")
        .replace("not a Smi", "§reason")
        .replace("profiler,end", "code-creation,§kind,2,1,0x800,8,§stub\ntick,0x801,5000,0,0x0,0");
    check(
        browser,
        marked(&(log + "\n")),
        "version platform library name url text reason kind stub",
    );
}

#[test]
fn in_pprof() {
    let Some(browser) = &mut Browser::start(true) else { return };
    let strings = ["", "§unchosen", "§type", "§unit", "§name", "§system", "§file", "/§library"];
    let line = |function| nested(4, &numbers(&[(1, function), (2, 3)]));
    let profile = [
        nested(1, &numbers(&[(1, 1), (2, 3)])),
        nested(1, &numbers(&[(1, 2), (2, 3)])),
        nested(2, &numbers(&[(1, 1), (1, 2), (2, 1), (2, 1)])),
        nested(3, &numbers(&[(1, 1), (3, 0x8000), (5, 7), (6, 7)])),
        nested(4, &[numbers(&[(1, 1)]), line(1), line(2)].concat()),
        nested(4, &numbers(&[(1, 2), (2, 1), (3, 0x10)])),
        nested(5, &numbers(&[(1, 1), (2, 4), (4, 6)])),
        nested(5, &numbers(&[(1, 2), (3, 5), (4, 6)])),
        strings.map(|text| nested(6, marked(text).as_bytes())).concat(),
    ];
    check(browser, profile.concat(), "unchosen type unit name system file library");
}

#[test]
fn in_perf_data_and_the_files_that_name_its_code() {
    let Some(browser) = &mut Browser::start(true) else { return };
    let counted = |text: &str| {
        let text = marked(text);
        [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
    };
    let feature =
        |number, parts: &[Vec<u8>]| record(80, 0, &[words(&[number]), parts.concat()].concat());
    let mut file = PerfFile::default()
        .exec(1, &marked("§command"))
        .map(1, 0x3000, 0, "/gone/jit-1.dump")
        .map(1, 0x4000, 0, &marked("/§library"))
        .map(1, 0x5000, 0, "/gone/app")
        .map(1, 0x7000, 0, "//anon")
        .sample(1, 1, &[0x7001, 0x7101, 0x4001])
        .sample(1, 1, &[0x5001])
        .sample(2, 1, &[0x10]);
    file.records.extend([
        feature(4, &[counted("§release")]),
        feature(6, &[counted("§architecture")]),
        feature(8, &[counted("§processor")]),
        feature(11, &[vec![2, 0, 0, 0], counted("record"), counted("§program")]),
        feature(12, &[words(&[1]), vec![0; 4], counted("§event")]),
    ]);
    let jit_record = |kind: u64, fields: &[u64], text: &str| {
        let body = [words(fields), marked(text).into_bytes()].concat();
        [words(&[kind | (body.len() as u64 + 16) << 32, 0]), body].concat()
    };
    let jitdump = [
        words(&[0x4a69_5444 | 1 << 32, 40 | 62 << 32, 1 << 32, 0, 0]),
        jit_record(2, &[0x7000, 1, 0x7000, 3], "§jitfile\0"),
        jit_record(0, &[0, 0x7000, 0x7000, 4, 1], "§jitname\0PPPP"),
    ];
    let breakpad = "MODULE Linux x86_64 §id app\nFILE 0 /§symfile\nINLINE_ORIGIN 0 §inlined\n\
        FUNC 0 10 0 §function\nINLINE 0 3 0 0 0 8\n0 10 5 0\nFUNC §broken\n";
    let scratch = Scratch::new();
    scratch.write("p", file.pipe()).write("jit-1.dump", jitdump.concat());
    scratch.write("perf-1.map", marked("7100 20 §mapped\n")).write("app", marked(breakpad));
    let fields = "command library release architecture processor program event \
        jitfile jitname mapped symfile inlined function";
    assert_shown_as_text(browser, &scratch, &[], fields);
}

#[test]
fn in_a_baseline_summary() {
    let Some(browser) = &mut Browser::start(true) else { return };
    let function = |name: &str, own: u32| {
        json!({
            "name": name, "file": "§file.js", "library": "§library", "self": own, "total": own,
            "verdict": "§verdict", "tiers": { "nearest": { "§tier": own } },
            "lines": [{ "file": "§file.js", "line": 2, "total": own, "text_hash": "§hash" }],
        })
    };
    let functions = [function("§gone", 900), function("run", 100)];
    let summary = json!({ "schema": 1, "unit": "samples", "total": 1000, "functions": functions });
    let scratch = Scratch::new();
    let profile = sketch("300x run@ion:2:3").to_string().replace("app.js", "§file.js");
    let profile = marked_json(&serde_json::from_str(&profile).unwrap());
    scratch.write("p", profile).write("old", marked_json(&summary));
    let flags = ["--baseline", "old", "--fail-on-regression", "100"];
    assert_shown_as_text(browser, &scratch, &flags, "gone file verdict tier");
}
