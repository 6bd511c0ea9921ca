mod diff;
mod gate;
mod history;
#[cfg(unix)]
mod recipes;

use serde_json::Value;

use crate::support::sketch::sketch;
use crate::support::{Report, Scratch, fixture, text_of};

const BEFORE: &str = "500x main:2 > parse:11\n 400x main:3 > render:21\n 100x main:4 > retire:31";
const AFTER: &str = "300x main:2 > parse:11\n 300x main:2 > parse:12\n 390x main:3 > render:21\n 10x main:4 > arrive:41";

fn runs(before: &str, after: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("before", sketch(before).to_string()).write("after", sketch(after).to_string());
    scratch
}

fn change<'a>(report: &'a Report, name: &str) -> &'a Value {
    report.json["comparison"]["changes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|change| change["name"] == name)
        .unwrap()
}

#[test]
fn changes_are_shown_and_noise_is_marked() {
    let report = runs(BEFORE, AFTER).report(&["after", "--baseline", "before"]);
    let page = text_of(report.section("changes"));
    assert!(
        page.contains("100 ms 0 −100 ms ± 30.4 ms −100 ms ± 31.1 ms 10.0% → 0% retire vanished"),
        "{page}"
    );
    assert!(page.contains("400 ms 390 ms ≈ −10 ms") && page.contains("arrive new"), "{page}");
    // What `retire` did has moved to `parse`, whose rise is just within the noise.
    assert!(page.contains("Unresolved") && page.contains("in only one run a side"), "{page}");
    assert!(report.section("changes").contains("60.0%; per run 500 ms → 600 ms, ≈ +100 ms"));
    assert!(text_of(report.section("index")).contains("Since the baseline"));
}

#[test]
fn the_gate_needs_both_the_points_and_significance() {
    let gate = |scratch: &Scratch, points| {
        scratch.run(&[
            "after",
            "--baseline",
            "before",
            "--fail-on-regression",
            points,
            "-o",
            "r.html",
        ])
    };
    let scratch = runs(BEFORE, AFTER);
    let failed = gate(&scratch, "5");
    assert!(
        failed.status == 3
            && failed.stderr.contains(
                "parse went from 50.0% to 60.0% (+10.0 points); its self weight changed by +20%"
            ),
        "{}",
        failed.stderr
    );
    assert!(scratch.read("r.html").contains("The gate failed"));
    assert_eq!(gate(&scratch, "10.5").status, 0);
    // The same shares, from a tenth of the samples.
    assert_eq!(gate(&runs("50x parse\n 50x render", "60x parse\n 40x render"), "5").status, 0);
    assert_eq!(scratch.run(&["after", "--fail-on-regression", "5"]).status, 2);
}

#[test]
fn functions_are_matched_although_lines_and_folders_moved() {
    let scratch = Scratch::new();
    let callbacks = |first: u32, second: u32, folder: &str| {
        let drawing = format!(
            "define one {first}:1\n define two {second}:1\n 30x one@ion\n 70x two@ion\n 20x native:{first}"
        );
        let profile = sketch(&drawing)
            .to_string()
            .replace("\"one\"", "\"callback\"")
            .replace("\"two\"", "\"callback\"");
        profile
            .replace("app.js", &format!("{folder}/app.js"))
            .replace("main.c", &format!("{folder}/src/main.c"))
    };
    scratch
        .write("before", callbacks(10, 20, "/build/1"))
        .write("after", callbacks(19, 31, "/ci/job-2"));
    let report = scratch.report(&["after", "--baseline", "before"]);
    let changes = report.json["comparison"]["changes"].as_array().unwrap();
    assert!(
        changes.len() == 3 && changes.iter().all(|change| change["self_points"] == 0),
        "{changes:?}"
    );
}

#[test]
fn an_earlier_summary_gives_line_changes_although_lines_moved() {
    let script = "function run() {\n  first();\n  second();\n}\n";
    let scratch = runs(
        "900x run@ion:2\n 100x run@ion:3",
        "define run 2:13\n 100x run@baseline:3\n 900x run@baseline:4",
    );
    scratch.write("app.js", script).report(&["before"]);
    std::fs::rename(scratch.path("summary.json"), scratch.path("old.json")).unwrap();
    let moved = scratch
        .write("app.js", format!("// A new first line\n{script}"))
        .report(&["after", "--baseline", "old.json"])
        .page_text("run");
    assert!(moved.contains("second(); 100 ms → 900 ms, +800 ms"), "{moved}");
    assert!(
        moved.contains(
            "Was settled, is now stuck-in-baseline. Tiers were ion 100%; now baseline 100%."
        ),
        "{moved}"
    );
    let edited = scratch
        .write("app.js", format!("\n{}", script.replace("first", "other")))
        .report(&["after", "--baseline", "old.json"]);
    assert!(edited.page_text("run").contains("900 ms 100 ms −800 ms 2 3 ~ other();"));
}

/// Users keep these files, so this one must open in every later release.
#[test]
fn a_stored_summary_of_schema_1_opens() {
    let report =
        runs("", AFTER).report(&["after", "--baseline", &fixture("summary-schema-1.json")]);
    assert_eq!(
        (&change(&report, "parse")["baseline_self"], &change(&report, "parse")["self_is_noise"]),
        (&500.into(), &false.into())
    );
}

#[test]
fn a_summary_written_by_the_first_release_matches_its_recording() {
    let (arguments, summary) = (crate::support::c_recursion(), fixture("summary-3636332.json"));
    let gate = ["--baseline", &summary, "--fail-on-regression", "0"];
    let report = Scratch::new().report(&crate::support::with(&arguments, &gate));
    assert_eq!(report.json["comparison"]["baseline_total"], report.json["total"]);
    for name in ["mix", "hash_range", "pong"] {
        assert_eq!(change(&report, name)["baseline_total"], report.function(name)["total"]);
    }
}

#[test]
fn a_baseline_that_cannot_be_compared_is_refused() {
    let scratch = runs("", AFTER);
    for (baseline, fault) in [
        (r#"{"schema": 2}"#, "schema 2"),
        (
            r#"{"schema": 1, "unit": "samples", "total": 9, "sample_count": 2, "functions": [{"name": "f", "self": 9, "total": 9}]}"#,
            "sample_count of 2",
        ),
        (
            r#"{"schema": 1, "unit": "ms", "total": 9, "sample_count": 0, "functions": [{"name": "f", "self": 9, "total": 9}]}"#,
            "sample_count of 0",
        ),
        (r#"{"schema": 1, "unit": "samples", "total": 9, "functions": []}"#, "damaged"),
        (
            r#"{"schema": 1, "unit": "ms", "total": 1, "functions": [{"name": "f", "self": 1, "total": 1}]}"#,
            "weighed in ms",
        ),
        (
            r#"{"schema": 1, "unit": "samples", "total": 1e308, "functions": [{"name": "f", "self": 1e308, "total": 1e308}]}"#,
            "too large or too small",
        ),
    ] {
        let message =
            scratch.write("old.json", baseline).failure(&["after", "--baseline", "old.json"]);
        assert!(message.contains("old.json: ") && message.contains(fault), "{message}");
    }
    assert!(scratch.failure(&["after", "--baseline", "before"]).contains("no samples"));
}

#[test]
fn one_heavy_sample_is_no_regression() {
    let in_milliseconds = |drawing| {
        sketch(drawing)
            .to_string()
            .replace(r#""samples":{"#, r#""samples":{"weightType":"tracing-ms","#)
    };
    for (after, status) in
        [("990x work\n 9x other\n 1x other weighs 80", 0), ("990x work\n 89x other", 3)]
    {
        let scratch = Scratch::new();
        scratch
            .write("before", in_milliseconds("990x work\n 10x other"))
            .write("after", in_milliseconds(after));
        assert_eq!(
            scratch.run(&["after", "--baseline", "before", "--fail-on-regression", "1"]).status,
            status
        );
    }
}

#[test]
fn what_was_missing_only_for_the_baseline_is_said() {
    let scratch = Scratch::new();
    let profile = fixture("c-recursion/samply.json.gz");
    scratch.write("before.json", scratch.report(&[&profile]).json.to_string());
    let binaries = fixture("c-recursion/bin");
    let flags = [&profile, "--baseline", "before.json", "--binaries", &binaries];
    assert!(scratch.report(&flags).warns("In the baseline: No symbols for libmatrix.so"));
    assert!(!scratch.report(&flags[..3]).warns("In the baseline"));
}
