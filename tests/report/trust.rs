//! A profile may come from a stranger, and the report will be published.

use crate::support::sketch::sketch;
use crate::support::{Run, Scratch, work_in};

const SECRET: &str = "the_secret_word";

/// Whether the report quotes the file that the profile names.
fn quotes(scratch: &Scratch, path: &str, flags: &[&str]) -> bool {
    let profile = sketch("1x work:1")
        .to_string()
        .replace("\"main.c\"", &serde_json::to_string(path).unwrap());
    scratch.write("p", profile).report(&[&["p"], flags].concat()).html.contains(SECRET)
}

#[test]
fn only_source_code_in_trusted_folders_is_quoted() {
    let (scratch, outside) = (Scratch::new(), Scratch::new());
    for name in ["ok.c", ".env", "notes.txt", ".hidden/a.c", ".git/config"] {
        scratch.write(name, work_in(name, SECRET));
    }
    let elsewhere =
        outside.write("far.c", work_in("far.c", SECRET)).path("far.c").display().to_string();
    assert!(quotes(&scratch, "ok.c", &[]));
    for name in [".env", "notes.txt", ".hidden/a.c", &elsewhere] {
        assert!(!quotes(&scratch, name, &[]), "{name}");
    }
    for name in [".env", ".git/config", &elsewhere] {
        assert!(!quotes(&scratch, name, &["--sources", "."]), "{name}");
    }
    assert!(quotes(&scratch, "notes.txt", &["--sources", "."]));
    assert!(quotes(&scratch, &elsewhere, &["--sources", outside.path("").to_str().unwrap()]));
    assert!(!quotes(
        &scratch,
        &format!("/build/../../../../..{elsewhere}"),
        &["--path-map", "/build=."]
    ));
}

#[test]
fn the_home_folder_is_not_trusted_as_a_working_directory() {
    let scratch = Scratch::new();
    scratch.write("main.c", work_in("main.c", SECRET)).write("p", sketch("1x work:1").to_string());
    let run = Run::of(scratch.command(&["p"]).env("HOME", scratch.path("")));
    assert!(run.status == 0 && !scratch.read("p.html").contains(SECRET));
}

#[cfg(unix)]
#[test]
fn links_pipes_and_devices_are_not_read() {
    let (scratch, outside) = (Scratch::new(), Scratch::new());
    std::os::unix::fs::symlink(
        outside.write("far.c", work_in("far.c", SECRET)).path("far.c"),
        scratch.path("link.c"),
    )
    .unwrap();
    std::os::unix::fs::symlink(
        scratch.write(".env", work_in("env.c", SECRET)).path(".env"),
        scratch.path("env.c"),
    )
    .unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(scratch.path("pipe.c"))
            .status()
            .unwrap()
            .success()
    );
    for name in ["link.c", "env.c", "pipe.c", "/dev/zero"] {
        assert!(!quotes(&scratch, name, &["--sources", ".", "--binaries", "."]), "{name}");
    }
}

#[test]
fn a_source_map_cannot_name_a_secret_either() {
    let scratch = Scratch::new();
    let map = r#"{"version": 3, "sources": [".env"], "names": [], "mappings": "AAAA"}"#;
    scratch
        .write(".env", format!("function run() {{ {SECRET} }}"))
        .write("app.js", "function run() {}")
        .write("app.js.map", map)
        .write("p", sketch("1x run@ion:1:16").to_string());
    let report = scratch.report(&["p", "--sources", "."]);
    assert!(report.function("run")["file"] == ".env" && !report.html.contains(SECRET));
}
