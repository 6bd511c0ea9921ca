use serde_json::json;

use crate::support::sketch::sketch;
use crate::support::{drawn, report_of, text_of};

#[test]
fn recursion_counts_a_sample_once() {
    let drawing = "
        3x main:5 > walk:10 > walk:10 > walk:12
        2x main:5 > walk:10 > emit:20 > walk:11
        1x main:6 > emit:21
    ";
    let report = drawn(drawing, &[]);
    assert_eq!(report.total(), 6.0);
    assert_eq!(report.names(), ["main", "walk", "emit"]);
    assert_eq!(report.cost("walk"), (5.0, 5.0));
    assert_eq!(report.cost("emit"), (1.0, 3.0));
    assert_eq!(report.lines("walk"), [(10, (0.0, 5.0)), (11, (2.0, 2.0)), (12, (3.0, 3.0))].into());
}

#[test]
fn threads_and_tiers_do_not_split_a_function() {
    let report = drawn("2x run@baseline:3\n thread worker\n 3x run@ion:3", &[]);
    assert_eq!(report.cost("run"), (5.0, 5.0));
}

#[test]
fn an_unknown_line_is_not_the_declaration() {
    let report = drawn("2x run@ion:0\n 1x run@ion\n 4x run@ion:3", &[]);
    assert_eq!(report.lines("run"), [(0, (3.0, 3.0)), (3, (4.0, 4.0))].into());
    assert!(report.page_text("run").contains("no line"));
}

#[test]
fn idle_and_stackless_samples_count_only_on_request() {
    let drawing = "2x main\n 3x main > idle > poll\n 1x -";
    assert_eq!(drawn(drawing, &[]).total(), 2.0);
    let all = drawn(drawing, &["--include-idle"]);
    assert_eq!(
        (all.total(), all.cost("poll"), all.cost("(no stack)")),
        (6.0, (3.0, 3.0), (1.0, 1.0))
    );
}

#[test]
fn weights_and_their_type_are_honoured() {
    let mut profile = sketch("2x main > a weighs 2.5\n 1x main > b weighs 0\n 1x main weighs 10");
    profile["threads"][0]["samples"]["weightType"] = json!("tracing-ms");
    let report = report_of(profile.to_string(), &[]);
    assert_eq!((report.json["unit"].as_str(), report.total()), (Some("ms"), 15.0));
    assert_eq!(report.names(), ["main", "a"]);
}

#[test]
fn negative_weights_never_give_a_share_above_all() {
    let report = drawn("1x grow weighs 6\n 1x shrink weighs -4", &[]);
    assert_eq!(report.total(), 2.0);
    assert!(report.warns("negative"));
    assert!(text_of(report.section("index")).contains("6 60.0% 6 60.0% grow"));
}

#[test]
fn a_profile_without_samples_says_so() {
    let report = drawn("", &[]);
    assert_eq!((report.total(), report.functions().len()), (0.0, 0));
    assert!(report.section("index").contains("This profile has no samples."));
}

#[test]
fn pages_go_to_the_highest_by_self_and_by_total() {
    let report = drawn("5x main > a > leaf\n 2x main > a\n 1x main > b", &["--pages", "2"]);
    let paged: Vec<_> = report
        .functions()
        .iter()
        .filter(|function| function["page"].is_string())
        .map(|function| &function["name"])
        .collect();
    assert_eq!(paged, ["main", "leaf"]);
    assert!(report.function("a").get("lines").is_none());
    assert!(report.section("index").contains("2 functions got no page"));
}

#[test]
fn doubtful_stacks_are_pointed_out() {
    assert!(
        drawn("5x main > a > b\n 5x a > b", &[]).warns("50.0% of the stacks seem to be cut short")
    );
    assert!(!drawn("5x main > a > main", &[]).warns("cut short"));
}

#[test]
fn a_stack_of_100_000_frames_is_counted() {
    let depth = 100_000;
    let mut profile = sketch("1x even:1 > odd:2");
    let prefixes: Vec<_> = (0..depth).map(|row: usize| row.checked_sub(1)).collect();
    profile["threads"][0]["stackTable"] = json!({ "length": depth, "prefix": prefixes, "frame": (0..depth).map(|row| row % 2).collect::<Vec<_>>() });
    profile["threads"][0]["samples"]["stack"] = json!([depth - 1]);
    let report = report_of(profile.to_string(), &[]);
    assert_eq!((report.cost("even"), report.cost("odd")), ((0.0, 1.0), (1.0, 1.0)));
}
