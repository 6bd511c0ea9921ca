use base64::Engine;
use serde_json::{Value, json};

use crate::support::sketch::sketch;
use crate::support::{Report, Scratch};

const GENERATED: &str = "function a(b){return b*2}";
const ORIGINAL: &str = "// Doubles.\nfunction twice(value: number) {\n  return value * 2;\n}\n";

/// Generated columns 0, 9, 10 and 14 come from 2:0, 2:9, 2:14 and 3:2.
fn map(with_name: bool, with_content: bool) -> Value {
    json!({
        "version": 3,
        "sources": ["../src/twice.ts"],
        "sourcesContent": with_content.then_some([ORIGINAL]),
        "names": ["named"],
        "mappings": format!("AACA,SAAS{},CAAK,IACZ", if with_name { "A" } else { "" }),
    })
}

fn report(comment: &str, files: &[(&str, String)]) -> Report {
    let scratch = Scratch::new();
    let profile = sketch("define a 1:11\n 3x a@ion:1:22")
        .to_string()
        .replace("app.js", "https://example.org/out/app.js?v=1");
    scratch.write("p", profile).write("site/out/app.js", format!("{GENERATED}\n{comment}"));
    for (name, content) in files {
        scratch.write(name, content);
    }
    scratch.report(&["p", "--sources", "site"])
}

fn assert_mapped(report: &Report, name: &str) {
    let function = report.function(name);
    assert_eq!(
        (&function["file"], &function["line"]),
        (&json!("https://example.org/src/twice.ts"), &json!(2))
    );
    assert_eq!(report.lines(name), [(3, (3.0, 3.0))].into());
    let page = report.page_text(name);
    assert!(
        page.contains("return value * 2;")
            && page.contains("Generated as a at https://example.org/out/app.js:1:11"),
        "{page}"
    );
}

#[test]
fn maps_are_found_by_comment_inline_and_beside_the_script() {
    let whole = map(true, true).to_string();
    assert_mapped(
        &report(
            "//# sourceMappingURL=../out/elsewhere.js.map",
            &[("site/out/elsewhere.js.map", whole.clone())],
        ),
        "named",
    );
    assert_mapped(&report("", &[("site/out/app.js.map", format!("\u{feff}{whole}"))]), "named");
    let inline = format!(
        "//# sourceMappingURL=data:application/json;charset=utf-8;base64,{}",
        base64::engine::general_purpose::STANDARD.encode(whole)
    );
    assert_mapped(&report(&inline, &[]), "named");
}

#[test]
fn an_indexed_map_is_read() {
    let index = json!({ "version": 3, "sections": [{ "offset": { "line": 0, "column": 0 }, "map": map(true, true) }] });
    assert_mapped(&report("", &[("site/out/app.js.map", index.to_string())]), "named");
}

#[test]
fn name_and_text_come_from_the_original_where_the_map_has_none() {
    let files = [
        ("site/out/app.js.map", map(false, false).to_string()),
        ("site/src/twice.ts", ORIGINAL.to_owned()),
    ];
    assert_mapped(&report("", &files), "twice");
}

#[test]
fn the_profile_can_name_the_map() {
    let profile = json!({
        "meta": { "preprocessedProfileVersion": 70 },
        "shared": {
            "stringArray": ["a", "https://example.org/out/app.js?v=1", "header.js.map"],
            "sources": { "filename": [1], "sourceMapURL": [2] },
            "funcTable": { "name": [0], "isJS": [true], "source": [0], "lineNumber": [1], "columnNumber": [11] },
            "frameTable": { "func": [0], "line": [1], "column": [22] },
            "stackTable": { "frame": [0], "prefixOffset": [0] },
        },
        "threads": [{ "samples": { "stack": [0, 0, 0], "time": [0, 1, 2] } }],
    });
    let scratch = Scratch::new();
    scratch
        .write("p", profile.to_string())
        .write("site/out/header.js.map", map(true, true).to_string());
    assert_mapped(&scratch.report(&["p", "--sources", "site"]), "named");
}

#[test]
fn a_broken_map_gives_a_warning_and_the_generated_source() {
    let bad_mappings =
        json!({ "version": 3, "sources": [], "names": [], "mappings": "AAAA,C" }).to_string();
    for broken in ["{\"version\": 3, \"sour", &bad_mappings] {
        let report = report("", &[("site/out/app.js.map", broken.to_owned())]);
        assert!(report.warns("The source map of") && report.page_text("a").contains(GENERATED));
    }
}

#[test]
fn a_package_without_its_map_is_no_cause_for_a_warning() {
    let report = |folder: &str| {
        let scratch = Scratch::new();
        let script = format!("{folder}/lib/app.js");
        let stack = format!("JS:*run {}:1:13 5", scratch.path(&script).display());
        scratch.write(&script, "function run() {}\n//# sourceMappingURL=app.js.map");
        scratch.write("p", stack).report(&["p"])
    };
    assert!(report("mine").warns("The source map of"));
    let published = report("node_modules");
    assert!(!published.warns("source map") && published.html.contains("package has no source map"));
}

#[test]
fn the_names_of_maps_and_sources_are_urls() {
    let mut map = map(false, false);
    map["sources"] = json!(["../src/hot%20%5Bid%5D%2520.ts"]);
    for (script, original) in [
        ("/gone/out/app.js", "/gone/src/hot [id]%20.ts"),
        ("file:///gone/out/app.js", "file:///gone/src/hot [id]%2520.ts"),
    ] {
        let scratch = Scratch::new();
        scratch
            .write(
                "p",
                sketch("define a 1:11\n 3x a@ion:1:22").to_string().replace("app.js", script),
            )
            .write("site/out/app.js", format!("{GENERATED}\n//# sourceMappingURL=a%20b.map?v=2"))
            .write("site/out/a b.map", map.to_string())
            .write("site/src/hot [id]%20.ts", ORIGINAL);
        let report = scratch.report(&["p", "--sources", "site"]);
        assert_eq!(report.function("twice")["file"], original);
        assert!(report.page_text("twice").contains("return value * 2;"));
    }
}
