use serde_json::json;

use crate::support::sketch::sketch;
use crate::support::{Scratch, c_recursion, text_of, unpacked, with};

/// All that a run writes, with the compressed pages unpacked.
fn everything(scratch: &Scratch, arguments: &[&str]) -> String {
    let report = scratch.report(&[arguments, &["--markdown", "summary.md"]].concat());
    let pages = report.html.clone() + &unpacked(&report.html);
    [text_of(&pages), pages, report.json.to_string(), scratch.read("summary.md"), report.stderr]
        .join("\n")
}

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
    let cold: String = (0..60).map(|index| format!("1x cold{index}:1\n")).collect();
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
        .write("home/alice/main.c", "int a;\nint b;");
    let arguments =
        ["alice.json", "--sources", "home/alice", "--baseline", "old.json", "--max-size", "420KB"];
    let secrets = ["alice", "hunter2", "buildbox", "intranet", "bob:", "Carol", "Jones"];
    let plain = everything(&scratch, &arguments);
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
