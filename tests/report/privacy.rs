use serde_json::json;

use crate::support::sketch::sketch;
use crate::support::{Scratch, c_recursion, everything, with};

#[test]
fn source_and_assembly_can_be_withheld_from_every_output() {
    let (scratch, arguments) = (Scratch::new(), c_recursion());
    let (code, instruction) = ("1000000007u", "0x3b9aca07");
    let all = everything(&scratch, &with(&arguments, &[]));
    assert!(all.contains(code) && all.contains(instruction) && all.contains("text_hash"));
    let no_source = everything(&scratch, &with(&arguments, &["--no-source"]));
    assert!(
        !no_source.contains(code)
            && !no_source.contains("text_hash")
            && no_source.contains(instruction)
    );
    assert!(no_source.contains("quoting 0 lines of 0 source files"));
    let no_assembly = everything(&scratch, &with(&arguments, &["--no-assembly"]));
    assert!(no_assembly.contains(code) && !no_assembly.contains(instruction));
}

#[test]
fn redaction_holds_for_every_output() {
    let cold: String = (0..120).map(|index| format!("1x cold{index}:1\n")).collect();
    let mut profile =
        sketch(&format!("5x work:2 > run@ion:2 > LOAD\n {cold}thread THREAD\n 1x WINDOWS"));
    profile["meta"]["product"] =
        json!("/home/alice/bin/server --token=hunter2 on buildbox (perf version 6.1)");
    profile["libs"] = json!([{ "name": "libapp.so", "path": "/srv/alice/libapp.so" }]);
    let profile = (profile.to_string().replace("main.c", "/home/alice/app/main.c"))
        .replace("app.js", "https://bob:hunter2@intranet.example/app.js?session=hunter2")
        .replace("LOAD", "Load 3: https://intranet.example/cart?user=alice")
        .replace("WINDOWS", r"C:\\Users\\Carol Jones\\app.exe")
        .replace("THREAD", "python serve.py --key hunter2");
    let scratch = Scratch::new();
    scratch
        .write("alice.json", &profile)
        .write("old.json", profile.replace("work", "/home/alice/vanished"))
        .write("home/alice/main.c", "int work() {\nint b; }");
    let arguments =
        ["alice.json", "--sources", "home/alice", "--baseline", "old.json", "--max-size", "420KB"];
    let secrets = ["alice", "hunter2", "buildbox", "intranet", "bob:", "Carol", "Jones"];
    let plain = everything(&scratch, &[&arguments[..], &["--verbatim"]].concat());
    secrets.iter().for_each(|secret| assert!(plain.contains(secret), "{secret}"));
    let redacted = everything(&scratch, &[&arguments[..], &["--redact-paths"]].concat());
    assert!(redacted.contains("data-pack=\""));
    for secret in secrets {
        assert_eq!(
            redacted
                .find(secret)
                .map(|at| &redacted[redacted.floor_char_boundary(at - 60)..at + secret.len()]),
            None
        );
    }
    assert!(
        redacted.contains("~/app/main.c")
            && redacted.contains("https://host/app.js")
            && redacted.contains("int b;")
    );
}

/// A `.cpuprofile` with one sampled function for each name and URL.
fn scripts(functions: &[(&str, &str)]) -> String {
    let ids = Vec::from_iter(2..functions.len() + 2);
    let root = json!({ "id": 1, "callFrame": { "functionName": "(root)" }, "children": ids });
    let nodes = functions.iter().zip(&ids).map(|((name, url), id)| {
        json!({ "id": id, "callFrame": { "functionName": name, "url": url, "lineNumber": 3 } })
    });
    let (nodes, deltas) = (Vec::from_iter([root].into_iter().chain(nodes)), vec![1000; ids.len()]);
    json!({ "nodes": nodes, "startTime": 0, "endTime": 99000, "samples": ids, "timeDeltas": deltas }).to_string()
}

#[test]
fn a_warning_is_worded_from_redacted_values() {
    let scratch = Scratch::new();
    scratch
        .write("now", scripts(&[("f", "https://intranet/"), ("g", "/static/a.js?token=hunter2")]));
    scratch.write("then", scripts(&[("f", "https://staging/")]));
    scratch.run(&["then", "--json", "then.json", "--verbatim"]);
    let arguments = ["now", "--baseline", "then.json"];
    let [plain, redacted] = [&["--verbatim"][..], &["--redact-paths"]]
        .map(|flag| everything(&scratch, &[&arguments, flag].concat()));
    assert!(plain.contains("In the baseline: No source for staging (100% of the self weight)"));
    for secret in ["intranet", "hunter2", "staging"] {
        assert!(plain.contains(secret) && !redacted.contains(secret), "{secret}");
    }
}

#[test]
fn a_pattern_matches_a_name_both_as_recorded_and_as_shown() {
    let profile = scripts(&[("load /home/ann/a", ""), ("other", "")]);
    for pattern in ["/home/ann/a$", "~/a$"] {
        let report = crate::support::report_of(&profile, &["--redact-paths", "--focus", pattern]);
        assert_eq!(report.names(), ["load ~/a"]);
        assert!(!report.html.contains("/ann"));
    }
}

#[test]
fn source_text_does_not_travel_in_names_or_urls() {
    let scratch = Scratch::new();
    scratch.write(
        "p",
        scripts(&[
            ("f", "data:text/javascript,hunter2()"),
            ("RegExp: ^hunter2$", ""),
            ("g", "javascript:hunter2()"),
        ]),
    );
    assert!(everything(&scratch, &["p"]).contains("hunter2"));
    assert!(!everything(&scratch, &["p"]).contains("hunter2()"));
    assert!(!everything(&scratch, &["p", "--no-source", "--verbatim"]).contains("hunter2"));
}
