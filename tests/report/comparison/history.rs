//! `--history` and `--revision`.

use serde_json::{Value, json};

use crate::support::{Scratch, text_of};

/// `parse` steps up at the 12th revision, `emit` creeps, and `check` only jitters.
fn costs(revision: usize) -> [(&'static str, usize); 3] {
    let jitter = [0, 30, 10, 40, 20][revision % 5];
    let parse = if revision < 12 { 10_000 } else { 13_000 };
    [("parse", parse + jitter), ("emit", 5000 + 50 * revision), ("check", 8000 + jitter)]
}

fn summary(revision: usize) -> Value {
    let functions =
        costs(revision).map(|(name, own)| json!({ "name": name, "self": own, "total": own }));
    let total: usize = costs(revision).iter().map(|it| it.1).sum();
    json!({ "schema": 1, "unit": "samples", "total": total, "revision": format!("r{revision}"), "functions": functions })
}

/// Thirty summaries, and the profile `now` of the next revision.
fn project(write: impl Fn(usize, Value) -> (String, Value)) -> Scratch {
    let scratch = Scratch::new();
    for (name, summary) in (0..30).map(|revision| write(revision, summary(revision))) {
        scratch.write(&format!("history/{name}.json"), summary.to_string());
    }
    scratch.write("now", String::from_iter(costs(30).map(|(name, own)| format!("{name} {own}\n"))));
    scratch
}

const FLAGS: [&str; 7] =
    ["now", "--history", "history", "--revision", "r30", "--markdown", "comment.md"];

fn revisions() -> Value {
    Value::from_iter((0..=30).map(|revision| format!("r{revision}")))
}

#[test]
fn steps_and_creeps_are_named_with_function_and_revision() {
    let scratch = project(|revision, summary| (revision.to_string(), summary));
    let report = scratch.report(&FLAGS);
    assert_eq!(report.json["history"]["revisions"], revisions());
    let (index, comment) = (text_of(report.section("index")), scratch.read("comment.md"));
    assert!(
        index.contains("r12 parse")
            && index.contains("+30.0% 5,000 6,500 crept from r0 to r30 emit"),
        "{index}"
    );
    assert!(
        comment.contains("| `r12` | `parse` |")
            && comment.contains("crept from `r0` to `r30` | `emit` |"),
        "{comment}"
    );
    assert!(report.page_text("parse").contains("r12 its own code"));
    assert!(report.page_text("check").contains("No step or creep"));
    assert!(
        report.section("index").contains("cost-total")
            && report.page("check").contains("cost-total")
    );
}

#[test]
fn recorded_times_come_before_names() {
    let scratch = project(|revision, mut summary| {
        summary["recorded"] = (1.7e12 + revision as f64 * 1e6).into();
        ((100 - revision).to_string(), summary)
    });
    assert_eq!(scratch.report(&FLAGS).json["history"]["revisions"], revisions());
}

#[test]
fn summaries_without_times_that_are_named_by_commit_go_by_their_files_and_say_so() {
    let name = |revision: usize| format!("{:08x}", crc32fast::hash(&revision.to_le_bytes()));
    let scratch = project(|revision, summary| (name(revision), summary));
    for revision in 0..30 {
        let file = std::fs::File::options()
            .write(true)
            .open(scratch.path(&format!("history/{}.json", name(revision))));
        file.unwrap()
            .set_modified(
                std::time::UNIX_EPOCH + std::time::Duration::from_secs(revision as u64 + 1),
            )
            .unwrap();
    }
    let report = scratch.report(&FLAGS);
    assert!(
        report.json["history"]["revisions"] == revisions() && report.warns("were last written")
    );
}

#[test]
fn repetitions_that_are_added_up_make_no_step() {
    let scratch = Scratch::new();
    scratch.write("a", "main 1000").write("b", "main 1010").write("c", "main 990");
    (1..9).for_each(|it| {
        drop(scratch.run(&["a", "b", "c", "--runs", "--json", &format!("history/{it}.json")]))
    });
    let report = scratch.report(&["a", "b", "c", "--history", "history"]);
    assert!(report.json["history"]["steps"] == json!([]) && report.warns("give --runs"));
}

#[test]
fn what_does_not_belong_is_skipped_by_name_and_a_job_can_be_repeated() {
    let scratch = project(|revision, summary| (revision.to_string(), summary));
    let mut focused = summary(3);
    focused["selection"] = json!({ "focus": ["parse"] });
    scratch
        .write("history/cut.json", &summary(3).to_string()[..60])
        .write("history/focused.json", focused.to_string());
    for _ in 0..2 {
        let run = scratch.run(&[&FLAGS[..], &["--json", "history/30.json"]].concat());
        assert!(
            run.status == 0 && run.stderr.contains("skips cut.json: this summary is damaged"),
            "{}",
            run.stderr
        );
        assert!(run.stderr.contains("skips focused.json: it was made with --focus parse"));
        let json: Value = serde_json::from_str(&scratch.read("history/30.json")).unwrap();
        assert_eq!(
            (&json["history"]["revisions"], &json["revision"]),
            (&revisions(), &json!("r30"))
        );
    }
    assert_eq!(
        scratch.report(&["now", "--history", "absent"]).json["history"]["revisions"],
        json!(["this report"])
    );
    let run = scratch.run(&["now", "--history", "history", "--markdown", "history/3.json"]);
    assert!(run.status == 1 && scratch.read("history/3.json").starts_with('{'));
}

#[test]
fn revisions_stay_text_and_are_redacted() {
    let scratch = project(|revision, mut summary| {
        summary["revision"] = format!("<u>/home/alice/{revision}").into();
        (revision.to_string(), summary)
    });
    let everything = |more: &[&str]| {
        let report = scratch.report(&[&FLAGS[..], more].concat());
        assert!(!report.html.contains("<u>"));
        [report.html, report.json.to_string(), scratch.read("comment.md")]
    };
    assert!(everything(&[]).iter().all(|text| text.contains("alice")));
    assert!(!everything(&["--redact-paths"]).concat().contains("alice"));
}
