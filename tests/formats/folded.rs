use crate::support::report_of;
use crate::{assert_says, refusal};

#[test]
fn counts_add_up_over_lines() {
    let report = report_of("# made by a script\nmain;a b 3\n\nmain;a b;c 1.5\n{closure};c 2", &[]);
    assert_eq!(report.total(), 6.5);
    assert_eq!(report.cost("a b"), (3.0, 4.5));
    assert_eq!(report.cost("c"), (3.5, 3.5));
}

#[test]
fn a_semicolon_in_closed_brackets_does_not_split() {
    let report = report_of("main;hash<[[u8; 2]; 3]>;leaf 2\nrun([I)V;read_[k] 1\n", &[]);
    assert_eq!(report.cost("hash<[[u8; 2]; 3]>"), (0.0, 2.0));
    assert_eq!(report.cost("run([I)V"), (0.0, 1.0));
    assert_eq!(report.cost("read"), (1.0, 1.0));
}

#[test]
fn labels_give_files_and_lines() {
    let stacks = "work (app.py:7) 3\nwork (app.py:9) 1\nblock in each - lib/a.rb:4 2\n\
                  java/App.run:12_[j] 5\nthread (0x7f);f (java.lang.String) 1\n";
    let report = report_of(stacks, &[]);
    assert_eq!(report.lines("work"), [(7, (3.0, 3.0)), (9, (1.0, 1.0))].into());
    assert_eq!(report.function("block in each")["file"], "lib/a.rb");
    assert_eq!(report.lines("java/App.run"), [(12, (5.0, 5.0))].into());
    assert_eq!(report.cost("f (java.lang.String)"), (1.0, 1.0));
}

#[test]
fn a_new_tier_mark_stays_a_tier_of_its_own() {
    let report = report_of("JS:*run /app.js:3:14 2\nJS:%run /app.js:3:14 1\n", &[]);
    let tiers = report.function("run")["tiers"]["self"].as_object().unwrap();
    assert_eq!((tiers.len(), tiers["turbofan"].as_f64()), (2, Some(2.0)));
}

#[test]
fn names_need_not_be_utf8() {
    assert_eq!(report_of(b"main;caf\xe9 2\n", &[]).cost("caf\u{fffd}"), (2.0, 2.0));
}

#[test]
fn a_very_deep_stack_is_read() {
    let report = report_of("a;b;".repeat(50_000) + "leaf 3\n", &[]);
    assert_eq!((report.cost("a"), report.cost("leaf")), ((0.0, 3.0), (3.0, 3.0)));
}

#[test]
fn differential_stacks_count_their_second_column() {
    let report = report_of("a;b 1 5\na;c 2 7\n", &[]);
    assert_eq!(report.cost("a"), (0.0, 12.0));
    assert!(report.warns("two counts"));
}

#[test]
fn stray_lines_are_skipped_and_named() {
    let report = report_of("// a banner\nmain;a 4\nmain;b 6\nmain;c", &[]);
    assert_eq!(report.total(), 10.0);
    assert!(report.warns("Skipped 2 of the profile's 4 lines: line 1 (`// a banner`)"));
    assert!(report.warns("line 4 (`main;c`) does not end in a space and a count"));
    assert_eq!(report_of("starting\n".repeat(30) + &"a;b 1\n".repeat(40), &[]).total(), 40.0);
    let differential = report_of("done\na;b 1 5\na;c 2 7\n", &[]);
    assert_eq!((differential.cost("b").0, differential.total()), (5.0, 12.0));
}

#[test]
fn austin_gives_files_and_its_unit() {
    let stacks = "P1;T1;<frozen a._b>:fetch:10 400\nP1;T1;<string>:<module>:1 200\n";
    let report = report_of(format!("# austin: 3.7.0\n# mode: wall\n\n{stacks}"), &[]);
    assert_eq!(report.function("fetch")["file"], "<frozen a._b>");
    assert_eq!(report.lines("<module>"), [(1, (200.0, 200.0))].into());
    assert_eq!(report.json["unit"], "microseconds");
    assert_eq!(report.json["sample_count"], 2);

    let first_release = r#"{"schema":1,"unit":"samples","total":600,"sample_count":600,"functions":[{"name":"fetch","self":600,"total":600}]}"#;
    let scratch = crate::support::Scratch::new();
    scratch
        .write("old.json", first_release)
        .write("p", format!("# austin: 3.7.0\n# mode: wall\n\n{stacks}"));
    assert_eq!(
        scratch.report(&["p", "--baseline", "old.json"]).json["comparison"]["baseline_total"],
        600
    );
}

#[test]
fn a_bad_file_is_refused() {
    let mostly_prose = "a 1\n".repeat(20) + &"prose\n".repeat(21);
    assert_says(refusal(mostly_prose, &[]), "21 of its 41 lines cannot be read: line 21");
    assert_says(refusal("a 1\nb 1e400\n", &[]), "not a possible weight");
    assert_says(refusal("a;".repeat(1_000_001) + "b 1\n", &[]), "limit on depth");
}

#[test]
fn weights_that_cancel_in_one_function_leave_its_callers_theirs() {
    let report = crate::support::report_of("grown;leaf 7\nshrunk;leaf -7\n", &[]);
    assert_eq!((report.total(), report.cost("leaf")), (0.0, (0.0, 0.0)));
    assert_eq!((report.cost("grown").1, report.cost("shrunk").1), (7.0, -7.0));
    assert!(report.warns("Some weights are negative"));
}
