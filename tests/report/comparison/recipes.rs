//! Runs the shell steps of `docs/ci.md` in a small repository, with stand-ins for the recorder and
//! for the programs that post a comment.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::support::{Run, Scratch, program};

const MANUAL: &str = include_str!("../../../docs/ci.md");

/// This `perf` may not record, as on a hosted runner.
const STAND_INS: [(&str, &str); 4] = [
    ("make", r#"if [ "$1" = -C ]; then cd "$2"; fi; cp bench.sh bench; chmod +x bench"#),
    ("perf", "echo No permission >&2; exit 255"),
    ("gh", r#"echo "$*" > posted; for last; do :; done; cat "$last" >> posted"#),
    (
        "curl",
        r#"echo "$*" > posted; for word; do case $word in body@*) cat "${word#body@}" >> posted;; esac; done"#,
    ),
];

/// What the three services tell a job about a proposed change.
const VARIABLES: [(&str, &str); 10] = [
    ("BASE", "HEAD~"),
    ("PULL", "7"),
    ("GITHUB_STEP_SUMMARY", "step-summary"),
    ("CI_MERGE_REQUEST_DIFF_BASE_SHA", "HEAD~"),
    ("CI_MERGE_REQUEST_IID", "7"),
    ("CI_API_V4_URL", "api"),
    ("CI_PROJECT_ID", "3"),
    ("COMMENT_TOKEN", "token"),
    ("CHANGE_TARGET", "main"),
    ("CHANGE_ID", "7"),
];

/// The first block of code under a heading.
fn block(heading: &str) -> &'static str {
    let section = MANUAL.split_once(&format!("## {heading}\n")).unwrap().1;
    section.split("```").nth(1).unwrap().split_once('\n').unwrap().1
}

fn shell(scratch: &Scratch, script: &str) -> Run {
    let folders =
        [scratch.path("bin"), Path::new(env!("CARGO_BIN_EXE_stillframe")).with_file_name("")];
    let others = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&others)));
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(scratch.path("")).env_clear().envs(VARIABLES);
    Run::of(command.env("PATH", path.unwrap()).env("HOME", scratch.path(".home")))
}

fn commit(scratch: &Scratch, seconds: f64) {
    scratch.write("bench.sh", format!("#!/bin/sh\nsleep {seconds}\n"));
    let run = shell(
        scratch,
        "git init -q; git update-ref refs/remotes/origin/main HEAD || :; git add bench.sh
         git -c user.name=test -c user.email=test@example.org commit -qm change",
    );
    assert_eq!(run.status, 0, "{}", run.stderr);
}

/// The first step is the gate. `request` is what the step that posts the comment must ask for.
fn assert_works(steps: &[&str], report: &str, request: &str) {
    let (Some(_), scratch) = (program(&["git"]), Scratch::new()) else { return };
    for (name, script) in STAND_INS {
        let name = format!("bin/{name}");
        scratch.write(&name, format!("#!/bin/sh\nset -e\n{script}\n"));
        std::fs::set_permissions(scratch.path(&name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    commit(scratch.write("ci/gate.sh", block("The script")), 0.3);
    for (seconds, status, words) in [(0.01, 0, "**Faster by"), (0.3, 3, "**Slower by")] {
        commit(&scratch, seconds);
        for (index, step) in steps.iter().enumerate() {
            let run = shell(&scratch, step);
            assert_eq!(run.status, if index == 0 { status } else { 0 }, "{step}: {}", run.stderr);
        }
        let posted = scratch.read("posted");
        assert!(posted.contains(request) && posted.contains(words), "{posted}");
    }
    assert!(scratch.read(report).contains("over 2 revisions"));
}

#[test]
fn callgrind() {
    let (Some(_), Some(_), scratch) = (program(&["valgrind"]), program(&["cc"]), Scratch::new())
    else {
        return;
    };
    for (side, count) in [("base", 1_000_000), ("head", 1_030_000)] {
        let source = format!("int main() {{ for (volatile int i = 0; i < {count}; i++); }}");
        shell(
            scratch.write(&format!("{side}/bench.c"), source),
            &format!("cc -g -o {side}/bench {side}/bench.c"),
        );
    }
    let run = shell(&scratch, block("Without noise: callgrind"));
    assert!(
        run.status == 3 && scratch.read("comment.md").contains("**Slower by 2.9%"),
        "{}",
        run.stderr
    );
}

#[test]
fn github() {
    let steps = block("GitHub Actions").lines().filter_map(|it| it.trim().strip_prefix("- run: "));
    assert_works(&Vec::from_iter(steps), "report.html", "pr comment 7");
}

#[test]
fn gitlab() {
    let scripts = block("GitLab").split_once("  script:").unwrap().1;
    let scripts = scripts.split_once("  artifacts:").unwrap().0.split("  after_script:");
    let steps = scripts.map(|list| list.trim().trim_start_matches(['-', ' ', '|']));
    assert_works(&Vec::from_iter(steps), "report.html", "api/projects/3/merge_requests/7/notes");
}

#[test]
fn jenkins() {
    let steps = block("Jenkins")
        .lines()
        .filter_map(|it| it.trim().strip_prefix("sh '")?.strip_suffix('\''));
    assert_works(&Vec::from_iter(steps), "performance/index.html", "pr comment 7");
}
