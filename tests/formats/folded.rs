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
    assert_eq!(report_of(b"main;caf\xe9 2\n", &[]).cost("café"), (2.0, 2.0));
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
fn a_bad_line_is_named() {
    assert_says(refusal("a 1\nb 2\nc;d\n", &[]), "line 3: `c;d` does not end in");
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
