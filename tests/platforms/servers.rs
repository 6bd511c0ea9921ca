//! Symbol servers, debuginfod and source hosts, all on loopback.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::answers::{Answers, bin, bytes, index_text, source};
use crate::loopback::{Loopback, Reply};
use crate::pprof_file::{nested, numbers};
use crate::sources::profile_in;
use crate::support::{Report, Run, Scratch, gzip, program};

fn cached(scratch: &Scratch) -> Vec<String> {
    let root = scratch.path("cache");
    let files = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().flatten();
    let files = files.filter(|entry| entry.file_type().is_file());
    files
        .map(|file| file.path().strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/"))
        .collect()
}

fn ask(scratch: &Scratch, flags: &[&str]) -> Report {
    scratch.report(&[&["p.json", "--cache", "cache"], flags].concat())
}

#[test]
fn a_breakpad_server_is_asked_once_and_the_cache_only_with_the_flag() {
    let answers = Answers::of("x86_64");
    let path = format!("/libwork.so/{}/libwork.so.sym", answers.id("breakpadId"));
    let server =
        Loopback::with_files(vec![(path.clone(), gzip(&bytes("breakpad/libwork.so.sym")))]);
    let scratch = answers.scratch();
    let flags = ["--symbol-server", &server.url, "--binaries", &bin("stripped")];
    let first = ask(&scratch, &flags);
    answers.check(&first);
    assert_eq!(cached(&scratch), [format!("v1/symbols{path}")]);
    assert_eq!(ask(&scratch, &flags).html, first.html);
    assert_eq!(server.paths(), [&path[..]]);
    assert!(ask(&scratch, &[]).warns("No symbols for libwork.so"));

    scratch.write(&format!("cache/v1/symbols{path}"), "spoilt");
    answers.check(&ask(&scratch, &flags));
    assert_eq!(server.paths().len(), 2);
}

#[test]
fn a_microsoft_server_supplies_a_cabinet_and_the_binary() {
    let answers = Answers::of("pdb");
    let server = Loopback::with_files(vec![
        (format!("/s/work.pdb/{}/work.pd_", answers.id("breakpadId")), bytes("cabinet/work.pd_")),
        (format!("/s/work.dll/{}/work.dll", answers.id("codeId")), bytes("pdb/work.dll")),
    ]);
    let url = server.url.replace("//", "//ann:secret@") + "/s/";
    let report = ask(&answers.scratch(), &["--symbol-server", &url]);
    answers.check(&report);
    assert!(server.heads()[0].contains("Basic YW5uOnNlY3JldA=="), "{:?}", server.heads());
    assert!(!report.html.contains("secret") && !report.stderr.contains("secret"));
}

#[test]
fn a_failing_server_is_a_warning_and_leaves_nothing_in_the_cache() {
    let (answers, good) = (Answers::of("x86_64"), bytes("breakpad/libwork.so.sym"));
    let other_build =
        String::from_utf8(good.clone()).unwrap().replace(answers.id("breakpadId"), &"1".repeat(33));
    let packed = gzip(&good);
    for (reply, requests, warning) in [
        (Reply::Status(500), 3, "failed (status 500)"),
        (Reply::Status(403), 1, "failed (status 403)"),
        (Reply::Cut(good.clone()), 3, "failed (the answer was cut short)"),
        (Reply::Stall(good.clone()), 1, "failed (it timed out"),
        (Reply::Silence, 1, "failed (it timed out"),
        (Reply::Huge, 1, "passes the limit"),
        (Reply::File(other_build.into()), 1, "libwork.so.sym is another build"),
        (Reply::File(b"<html>Sign in</html>".into()), 1, "libwork.so.sym is unusable"),
        (Reply::File(packed[..packed.len() / 2].into()), 1, "does not unpack"),
    ] {
        let patience = if warning.contains("timed out") { "1" } else { "60" };
        let (server, scratch) = (Loopback::new(move |_, _| reply.clone()), answers.scratch());
        let report = ask(&scratch, &["--symbol-server", &server.url, "--server-timeout", patience]);
        assert!(report.warns(warning), "{warning}: {}", report.stderr);
        assert_eq!((server.paths().len(), cached(&scratch)), (requests, vec![]), "{warning}");
        assert_eq!(report.functions().len(), answers.instructions.len());
    }
}

#[test]
fn a_missing_file_is_no_failure_and_a_passing_fault_is_retried() {
    let answers = Answers::of("x86_64");
    let empty = Loopback::with_files(vec![]);
    let report = ask(&answers.scratch(), &["--symbol-server", &empty.url]);
    assert!(index_text(&report).contains(&format!("Asked in vain: {}.", empty.url)));
    let good = bytes("breakpad/libwork.so.sym");
    let flaky = Loopback::new(move |_, count| match count {
        0 => Reply::Status(503),
        1 => Reply::Cut(good.repeat(4)),
        _ => Reply::File(good.clone()),
    });
    let report =
        ask(&answers.scratch(), &["--symbol-server", &empty.url, "--symbol-server", &flaky.url]);
    answers.check_lines(&report);
    assert!(!report.warns("download") && !report.warns("lacks detail"), "{}", report.stderr);
}

#[test]
fn names_and_ids_from_the_profile_stay_inside_the_cache() {
    let server = Loopback::new(|_, _| Reply::File(bytes("breakpad/libwork.so.sym")));
    let mut answers = Answers::of("x86_64");
    let id = answers.id("breakpadId").to_owned();
    answers.library["codeId"] = json!("../../out");
    for (name, expected) in
        [("..", vec![]), ("../..\\x#y", vec![format!("v1/symbols/x#y/{id}/x#y.sym")])]
    {
        answers.library["debugName"] = json!(name);
        let scratch = answers.scratch();
        ask(&scratch, &["--symbol-server", &server.url, "--debuginfod", &server.url]);
        assert_eq!(cached(&scratch), expected);
    }
    assert_eq!(server.paths(), [format!("/x%23y/{id}/x%23y.sym")]);
}

#[test]
fn debuginfod_urls_count_only_with_the_flag() {
    let (answers, server) = (Answers::of("x86_64"), Loopback::with_files(vec![]));
    let scratch = answers.scratch();
    let run = |flags: &[&str]| {
        let mut command = scratch.command(&[&["p.json", "--cache", "cache"], flags].concat());
        Run::of(command.env("DEBUGINFOD_URLS", format!("ima:ignore {}/", server.url))).status
    };
    assert_eq!((run(&[]), server.paths()), (0, vec![]));
    let paths =
        ["debuginfo", "executable"].map(|file| format!("/buildid/{}/{file}", answers.id("codeId")));
    assert_eq!((run(&["--debuginfod"]), server.paths()), (0, paths.into()));
    let unset = scratch.run(&["p.json", "--debuginfod"]);
    assert!(unset.status == 2 && unset.stderr.contains("set DEBUGINFOD_URLS"), "{}", unset.stderr);
}

#[test]
fn a_fetched_source_must_have_the_recorded_checksum() {
    let answers = Answers::of("x86_64");
    let path = |name| format!("/buildid/{}/source/build/demo/{name}", answers.id("codeId"));
    let server = Loopback::with_files(vec![
        (path("work.c"), source("work.c").into()),
        (path("mix.h"), b"other".into()),
    ]);
    let scratch = answers.scratch();
    scratch.write("src/work.c", "edited");
    let report = ask(
        &scratch,
        &["--debuginfod", &server.url, "--binaries", &bin("x86_64"), "--sources", "src"],
    );
    let page = report.page_text("hash_range");
    assert!(
        page.contains(" verified, fetched from a server") && page.contains("the hot line"),
        "{page}"
    );
    assert!(report.warns("mix.h is not the file that was compiled"), "{}", report.stderr);
    assert_eq!(cached(&scratch).len(), 1);
}

struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn debians_debuginfod_supplies_debug_information_executables_and_sources() {
    let Some(debuginfod) = program(&["debuginfod"]) else { return };
    let Some(compiler) = program(&["cc", "gcc", "clang"]) else { return };
    let served = Scratch::new();
    served
        .write("libwork.so", bytes("dwz/libwork.so"))
        .write("shared.dwz", bytes("dwz/shared.dwz"));
    // The server offers only sources that lie where the debug information says.
    served.write("work.c", source("work.c")).write("mix.h", source("mix.h"));
    let own_id = "ab".repeat(20);
    let build =
        ["-g", "-shared", "-fPIC", "work.c", "-o", "own.so", &format!("-Wl,--build-id=0x{own_id}")];
    assert!(
        Command::new(compiler).args(build).current_dir(served.path("")).status().unwrap().success()
    );

    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = Command::new(debuginfod);
    command.args(["-F", "-d", ":memory:", "-p", &address.port().to_string()]).arg(served.path(""));
    command
        .env_remove("DEBUGINFOD_URLS")
        .env("HOME", served.path("home"))
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut daemon = Daemon(command.spawn().unwrap());
    let url = format!("http://{address}");
    let answers = Answers::of("gcc");
    let has_scanned = || {
        let metrics = ureq::get(format!("{url}/metrics"))
            .call()
            .unwrap()
            .body_mut()
            .read_to_string()
            .unwrap();
        [
            "thread_work_total{role=\"traverse\"} 1",
            "thread_work_pending{role=\"scan\"} 0",
            "thread_busy{role=\"scan\"} 0",
        ]
        .iter()
        .all(|line| metrics.contains(line))
    };
    for waited in 0.. {
        assert!(
            waited < 1200 && daemon.0.try_wait().unwrap().is_none(),
            "debuginfod did not start"
        );
        if TcpStream::connect(address).is_ok() && has_scanned() {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    let scratch = answers.scratch();
    answers.check(&ask(&scratch, &["--debuginfod", &url]));
    assert_eq!(cached(&scratch).len(), 2, "the library and its dwz supplement");

    let mut own = Answers::of("gcc");
    own.library["codeId"] = json!(own_id);
    let built = std::fs::read(served.path("own.so")).unwrap();
    let built = object::File::parse(&built[..]).unwrap();
    let start = object::ObjectSymbol::address(
        &object::Object::symbol_by_name(&built, "hash_range").unwrap(),
    );
    let report = ask(
        Scratch::new().write("p.json", own.profile_of(&[vec![start]]).to_string()),
        &["--debuginfod", &url],
    );
    let page = report.page_text("hash_range");
    assert!(page.contains("fetched from a server") && page.contains("the hot line"), "{page}");
}

#[test]
fn debuginfod_supplies_the_executable_that_a_debug_file_lacks() {
    let answers = Answers::of("x86_64");
    let path = |file| format!("/buildid/{}/{file}", answers.id("codeId"));
    let files = vec![
        (path("debuginfo"), bytes("debug/work.debug")),
        (path("executable"), bytes("stripped/libwork.so")),
    ];
    answers.check(&ask(&answers.scratch(), &["--debuginfod", &Loopback::with_files(files).url]));
}

#[test]
fn sources_are_fetched_from_hosts_that_the_user_added() {
    let text = b"/* In C and in Rust. */\nfn work() { fetched_line; }\n";
    let mut package = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(text.len() as u64);
    package.append_data(&mut header, "a-b-1.0.0/src/lib.rs", &text[..]).unwrap();
    let server = Loopback::with_files(vec![
        ("/repo/raw-file/12ab/js/a.cpp".into(), text.into()),
        ("/o/p/raw/12ab/a.c".into(), text.into()),
        ("/99/P.cpp".into(), text.into()),
        ("/rust-lang/rust/12ab/library/core/src/a.rs".into(), text.into()),
        ("/api/v1/crates/a-b/1.0.0/download".into(), gzip(&package.into_inner().unwrap())),
    ]);
    for (recorded, host) in [
        ("hg:hg.example.test/repo:js/a.cpp:12ab", "hg.example.test"),
        ("git:git.example.test/o/p:a.c:12ab", "git.example.test"),
        ("s3:bucket:99/P.cpp:", "bucket.s3.amazonaws.com"),
        ("/rustc/12ab/library/core/src/a.rs", "github.com"),
        ("cargo:github.com-1ecc:a-b-1.0.0:src/lib.rs", "crates.io"),
    ] {
        let (scratch, before) = (profile_in(recorded), server.paths().len());
        assert!(ask(&scratch, &[]).page_text("work").contains("--fetch-sources"), "{recorded}");
        for _ in 0..2 {
            let report = ask(
                &scratch,
                &["--fetch-sources", "--source-host", &format!("{host}={}", server.url)],
            );
            assert!(
                report.page_text("work").contains("fetched_line"),
                "{recorded}: {}",
                report.stderr
            );
        }
        assert_eq!(server.paths().len(), before + 1);
    }
}

#[test]
fn a_downloaded_binary_tells_where_its_code_was_mapped() {
    let answers = Answers::of("x86_64");
    let id = answers.id("codeId");
    let files = vec![(format!("/buildid/{id}/debuginfo"), bytes("x86_64/libwork.so"))];
    // lld loads the code at offset 0x410 of the file to address 0x1410.
    let profile = [
        nested(1, &numbers(&[(1, 1), (2, 1)])),
        nested(2, &numbers(&[(1, 1), (2, 7)])),
        nested(3, &numbers(&[(1, 1), (2, 0x7000), (3, 0x8000), (4, 0), (5, 2), (6, 3)])),
        nested(4, &numbers(&[(1, 1), (2, 1), (3, 0x7411)])),
        ["", "count", "/gone/libwork.so", id].map(|text| nested(6, text.as_bytes())).concat(),
    ];
    let scratch = Scratch::new();
    scratch.write("p.json", profile.concat());
    let report = ask(&scratch, &["--debuginfod", &Loopback::with_files(files).url]);
    assert_eq!(report.names(), ["hash_range"]);

    // Reading the layout and resolving the address share one search.
    let empty = Loopback::with_files(vec![]);
    scratch.report(&["p.json", "--cache", "other", "--debuginfod", &empty.url]);
    assert_eq!(empty.paths(), ["debuginfo", "executable"].map(|it| format!("/buildid/{id}/{it}")));
}
