//! Where a profile or a binary leads to a pipe, a device or a secret, the run ends and shows none of it.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::answers::{Answers, bytes};
use crate::perf_file::PerfFile;
use crate::support::sketch::sketch;
use crate::support::{Report, Scratch};

const SECRET: &str = "the_secret_word";

/// The reports with each kind of file under all of the names.
fn reports(scratch: &Scratch, names: &[&str]) -> [Report; 3] {
    // As JSON and as a perf map, it would be quoted in a complaint or as a name.
    scratch.write(".env", format!("\"{SECRET}\"\n7000 100 {SECRET}\n"));
    [None, Some("/dev/zero".into()), Some(scratch.path(".env"))].map(|target| {
        for name in names {
            std::fs::remove_file(scratch.write(name, "").path(name)).unwrap();
            let mut mkfifo = std::process::Command::new("mkfifo");
            match &target {
                Some(target) => symlink(target, scratch.path(name)).unwrap(),
                None => assert!(mkfifo.arg(scratch.path(name)).status().unwrap().success()),
            }
        }
        let report = scratch.report(&["p.json", "--binaries", ".", "--sources", "."]);
        for text in [&report.html, &report.json.to_string(), &report.stderr] {
            assert!(!text.contains(SECRET), "{names:?} as {target:?}: {}", report.stderr);
        }
        names.iter().for_each(|name| std::fs::remove_file(scratch.path(name)).unwrap());
        report
    })
}

#[test]
fn as_a_binary_or_its_symbols() {
    let mut answers = Answers::of("x86_64");
    answers.library["path"] = json!("deep/recorded");
    answers.library["debugPath"] = json!("deep/debug");
    let id = answers.id("codeId");
    let by_id = format!(".home/.debug/.build-id/{}/{}/elf", &id[..2], &id[2..]);
    let names =
        ["libwork.so", "libwork.so.sym", "deep/recorded", "deep/debug", &by_id, "p.syms.json"];
    for report in reports(&answers.scratch(), &names) {
        assert!(report.names().iter().all(|name| name.starts_with("libwork.so+0x")));
    }
}

#[test]
fn as_a_file_that_a_binary_names() {
    for (name, binary, companions) in [
        ("debuglink", "debuglink/libwork.so", &["linked.dbg", ".debug/linked.dbg"][..]),
        ("split5", "dwo5/libwork.so", &["work.dwo", "libwork.so.dwp"]),
        ("gcc", "dwz/libwork.so", &["shared.dwz"]),
        ("macos-arm64", "debug-map/work", &["work.o", "work.dSYM/Contents/Resources/DWARF/work"]),
        ("pdb", "pdb/work.dll", &["work.pdb"]),
        ("x86_64", "x86_64/libwork.so", &["work.c", "mix.h"]),
    ] {
        let answers = Answers::of(name);
        let scratch = answers.scratch();
        scratch.write(answers.id("name"), bytes(binary));
        for report in reports(&scratch, companions) {
            assert!(report.stderr.contains("quoting 0 lines"), "{name}: {}", report.stderr);
        }
    }
}

#[test]
fn as_a_jitdump_or_a_perf_map() {
    let pid = i32::MAX as u64;
    let file = PerfFile::default().map(pid, 0x3000, 0, "jit-1.dump").map(pid, 0x7000, 0, "//anon");
    let scratch = Scratch::new();
    scratch.write("p.json", file.sample(pid, 1, &[0x7010]).pipe());
    for report in reports(&scratch, &["jit-1.dump", &format!("perf-{pid}.map")]) {
        assert!(report.warns("jit-1.dump, which was not found"));
    }
}

#[test]
fn as_a_source_map_or_its_source() {
    let scratch = Scratch::new();
    scratch.write("p.json", sketch("1x run@ion:1:16").to_string());
    scratch.write("app.js", "function run() {}\n//# sourceMappingURL=named.js.map");
    for report in reports(&scratch, &["named.js.map"]) {
        assert!(report.warns("named.js.map was not found"), "{}", report.stderr);
    }
    scratch.write("named.js.map", r#"{"version":3,"sources":["a.ts"],"mappings":"AAAA"}"#);
    for report in reports(&scratch, &["a.ts"]) {
        assert_eq!(report.function("run")["file"], "a.ts");
    }
}
