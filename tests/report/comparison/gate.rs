//! `--runs`, `--work` and `--fail-on-slowdown`.

use serde_json::{Value, json};

use crate::support::sketch::sketch;
use crate::support::{Run, Scratch, text_of};

const USUAL: [(&str, f64); 3] =
    [("main;parse", 1000.0), ("main;emit", 600.0), ("main;check", 400.0)];
/// How the machine's speed differs between six runs, before and after.
const LOADS: [[f64; 6]; 2] =
    [[1.0, 1.02, 0.98, 1.01, 0.99, 1.0], [1.01, 0.99, 1.0, 0.98, 1.02, 1.0]];
const AFTER: [&str; 7] = ["new/0", "new/1", "new/2", "new/3", "new/4", "new/5", "--runs"];
const BEFORE: [&str; 7] = ["old/0", "old/1", "old/2", "old/3", "old/4", "old/5", "--runs"];

fn under_loads(sides: [&[(&str, f64)]; 2], loads: [[f64; 6]; 2]) -> Scratch {
    let scratch = Scratch::new();
    for ((folder, stacks), loads) in ["old", "new"].into_iter().zip(sides).zip(loads) {
        for (run, load) in loads.into_iter().enumerate() {
            let rows =
                stacks.iter().map(|(stack, count)| format!("{stack} {}\n", (count * load).round()));
            scratch.write(&format!("{folder}/{run}"), String::from_iter(rows));
        }
    }
    scratch
}

fn usual_and(after: &[(&str, f64)]) -> Scratch {
    under_loads([&USUAL, after], LOADS)
}

/// The run, and its comparison if it wrote one.
fn gate(scratch: &Scratch, more: &[&str]) -> (Run, Value) {
    let outputs = ["--fail-on-slowdown", "5", "-o", "r.html", "--json", "-", "--markdown", "r.md"];
    let run = scratch.run(&[&AFTER[..], more, &outputs].concat());
    let json: Value = serde_json::from_str(&run.stdout).unwrap_or_default();
    (run, json["comparison"].clone())
}

#[test]
fn the_headline_says_that_its_figures_are_sums_over_runs() {
    let scratch = super::runs("11x main", "21x main");
    let headline = |flags: &[&str]| {
        scratch.run(&[&["before", "after", "--markdown", "-"], flags].concat()).stdout
    };
    assert!(
        headline(&["--runs"])
            .contains("\nRuns: 2 · Longest run: 20 ms · Samples in all runs: 32 ·")
    );
    assert!(headline(&[]).contains("\nDuration: 20 ms · Samples: 32 ·"));
}

#[test]
fn only_a_slowdown_fails() {
    let [parse, emit, check] = USUAL;
    for (after, status, verdict) in [
        ([parse, emit, check], 0, "unchanged"),
        ([("main;parse", 500.0), emit, check], 0, "faster"),
        ([("main;read", 1000.0), emit, check], 0, "unchanged"),
        ([("main;parse", 500.0), ("main;emit", 1100.0), check], 0, "unchanged"),
        ([parse, emit, ("main;check", 480.0)], 0, "slower"),
        ([parse, emit, ("main;check", 600.0)], 3, "slower"),
        (USUAL.map(|(stack, count)| (stack, count * 2.0)), 3, "slower"),
    ] {
        let (run, comparison) = gate(&usual_and(&after), &["--baseline", "old"]);
        assert_eq!(
            (run.status, &comparison["verdict"]),
            (status, &json!(verdict)),
            "{after:?}: {}",
            run.stderr
        );
        assert_eq!(comparison["gate_failed"], status == 3);
    }
}

#[test]
fn the_verdict_has_its_interval_and_a_dot_for_each_run() {
    let scratch = usual_and(&[USUAL[0], USUAL[1], ("main;check", 600.0)]);
    let (run, comparison) = gate(&scratch, &["--baseline", "old", "--quiet"]);
    assert_eq!(comparison["baseline_runs"], json!([2000, 2040, 1960, 2020, 1980, 2000]));
    assert_eq!(comparison["method"], "permutation");
    let page = scratch.read("r.html");
    for text in [&run.stderr, &scratch.read("r.md"), &text_of(&page)] {
        assert!(
            text.contains("Slower by 10.0%") && text.contains("99% interval +7.2% to +12.8%"),
            "{text}"
        );
    }
    assert!(
        run.stderr.contains("check costs 200 samples more (+10.0% of the total) in its own code")
    );
    let dots = page.split("class=\"cost-dots\" d=\"").nth(1).unwrap().split('"').next().unwrap();
    assert_eq!(dots.matches('m').count(), 6);
}

#[test]
fn one_slow_function_is_found_in_a_noisy_total_where_a_rename_is_not_blamed() {
    let loads = [[1.0, 1.1, 0.9, 1.05, 0.95, 1.0], [1.06, 1.16, 0.96, 1.11, 1.01, 1.06]];
    let slow = [USUAL[0], USUAL[1], USUAL[2], ("main;log", 120.0)];
    let (run, comparison) = gate(&under_loads([&USUAL, &slow], loads), &["--baseline", "old"]);
    assert_eq!((run.status, &comparison["cost"]["verdict"]), (3, &json!("unresolved")));
    assert!(run.stderr.contains("beyond noise add up to +6.4%"), "{}", run.stderr);

    let renamed = under_loads([&[("main;old", 2000.0)], &[("main;new", 2000.0)]], loads);
    let (run, comparison) = gate(&renamed, &["--baseline", "old"]);
    assert_eq!((run.status, &comparison["verdict"]), (0, &json!("unresolved")));
    assert!(
        run.stderr.contains("The smallest change of the total that would have shown is 13.6%"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_baseline_is_the_same_as_a_folder_as_files_and_as_summaries() {
    let scratch = usual_and(&[USUAL[0], USUAL[2], ("main;emit", 900.0), ("main;emit;grow", 50.0)]);
    scratch.write("old/2", "main;parse 980\nmain;emit 588\nmain;check 352\nmain;rare 40\n");
    let summarise = |runs: &[&str], json| {
        scratch.run(&[runs, &["--runs", "-o", "r.html", "--json", json]].concat())
    };
    summarise(&BEFORE[..6], "all.json");
    summarise(&BEFORE[..2], "parts/1.json");
    summarise(&BEFORE[2..3], "parts/2.json");
    summarise(&BEFORE[3..6], "parts/10.json");
    let seen = |flags: &[&str]| {
        let comparison = gate(&scratch, flags).1;
        let page = scratch.read("r.html");
        assert!(page.contains("per run 600 → 950, +350"), "the flame graph of {flags:?}");
        comparison
    };
    let expected = seen(&["--baseline", "old"]);
    assert_eq!(expected["verdict"], "slower");
    assert_eq!(
        seen(&Vec::from_iter(BEFORE[..6].iter().flat_map(|it| ["--baseline", it]))),
        expected
    );
    assert_eq!(seen(&["--baseline", "all.json"]), expected);
    assert_eq!(seen(&["--baseline", "parts"]), expected);
}

#[test]
fn a_summary_tells_its_runs_apart_and_counts_recursion_once() {
    let scratch = Scratch::new();
    scratch.write("a", sketch("3x main:1 > walk:5 > walk:5\n thread pool\n 2x walk:6").to_string());
    scratch.write("b", sketch("7x main:1 > walk:5 > leaf:9").to_string());
    let report = scratch.report(&["a", "b", "--runs"]);
    assert_eq!(report.cost("walk"), (5.0, 12.0));
    assert_eq!(report.function("walk")["runs"], json!({ "self": [5, 0], "total": [5, 7] }));
    assert_eq!(
        report.function("walk")["lines"][0]["runs"],
        json!({ "self": [3, 0], "total": [3, 7] })
    );
    assert_eq!(scratch.report(&["a", "b"]).json["runs"].as_array().unwrap().len(), 1);

    let mut damaged = report.json;
    damaged["functions"][0]["runs"]["self"] = json!([5]);
    let message = scratch.write("old", damaged.to_string()).failure(&["a", "--baseline", "old"]);
    assert!(message.contains("old: this summary is damaged: the runs of walk"), "{message}");
}

#[test]
fn work_divides_the_cost() {
    let scratch = usual_and(&USUAL);
    scratch.run(&[&BEFORE[..], &["--work", "100", "-o", "r.html", "--json", "old.json"]].concat());
    let (run, comparison) = gate(&scratch, &["--baseline", "old.json", "--work", "80"]);
    assert!(run.status == 3 && run.stderr.contains("Slower by 25.0%"), "{}", run.stderr);
    assert_eq!(comparison["cost_unit"], "samples per operation");
    let each = "8,8,8,8,8,8,10,10,10,10,10,10";
    assert!(
        gate(&scratch, &["--baseline", "old", "--work", each]).0.stderr.contains("Slower by 25.0%")
    );
    for (flags, status, words) in [
        (&["--baseline", "old", "--work", "8,8,8,8,8,8"][..], 2, "6 runs and then 6 profiles"),
        (&["--baseline", "old", "--work", "0"], 2, "above 0"),
        (&["--baseline", "old.json"], 1, "old.json: the baseline was made with --work"),
        (&[], 2, "needs --baseline"),
    ] {
        let run = gate(&scratch, flags).0;
        assert!(run.status == status && run.stderr.contains(words), "{}", run.stderr);
    }
}

#[test]
fn costs_are_times_where_the_interval_is_known() {
    let (scratch, mut finer) = (Scratch::new(), sketch("2000x main"));
    finer["meta"]["interval"] = 0.5.into();
    scratch.write("old", sketch("1000x main").to_string()).write("new", finer.to_string());
    let report = scratch.report(&["new", "--baseline", "old", "--fail-on-slowdown", "2"]);
    let comparison = &report.json["comparison"];
    assert_eq!([&comparison["cost"]["before"], &comparison["cost"]["after"]], [1000, 1000]);
    assert_eq!(comparison["method"], "sampling");
}

#[test]
fn a_few_runs_get_a_t_test_and_forgotten_runs_a_warning() {
    let scratch = usual_and(&USUAL.map(|(stack, count)| (stack, count * 1.5)));
    let flags = ["new/0", "new/1", "--baseline", "old/0", "--baseline", "old/1", "--runs"];
    let report = scratch.report(&flags);
    assert!(report.stderr.contains("Slower by 48.5%") && report.stderr.contains("by a t-test"));
    assert!(!report.warns("give --runs") && scratch.report(&flags[..6]).warns("give --runs"));
}

#[test]
fn a_slowdown_of_many_helpers_is_laid_at_their_caller_and_only_costs_are_coloured() {
    let helpers = Vec::from_iter((0..20).map(|number| format!("main;layout;helper_{number}")));
    let side = |each| Vec::from_iter(helpers.iter().map(|it| (it.as_str(), each)).chain(USUAL));
    let scratch = under_loads([&side(50.0), &side(80.0)], LOADS);
    let comparison = gate(&scratch, &["--baseline", "old"]).1;
    let first = &comparison["causes"][0];
    assert_eq!([&first["name"], &first["kind"]], ["layout", "spread"]);
    assert!(comparison["causes"].as_array().unwrap().iter().all(|it| it["name"] != "main"));

    // The share of `parse` fell from 33% to 28%.
    let page = scratch.read("r.html");
    let changes = page.split("id=\"changes-flame\"").nth(1).unwrap();
    let fill = |name| {
        &changes
            .split(&format!("<title>{name}&#10;"))
            .nth(1)
            .unwrap()
            .split("fill=\"")
            .nth(1)
            .unwrap()[..7]
    };
    assert_eq!([fill("layout"), fill("parse")], ["#ee8a6a", "#dcdee2"]);
    let row = changes
        .split("<tr>")
        .find(|row| row.contains("33.3% → 27.8%") && row.contains(">parse<"))
        .unwrap();
    assert!(!row.contains("better") && !row.contains("worse"), "{row}");
}

#[test]
fn another_selection_gets_a_warning_and_the_gate_refuses_it() {
    let scratch = Scratch::new();
    scratch.write("p", sketch("50x main > parse\n 50x main > collect").to_string());
    scratch.run(&["p", "--drop", "collect", "--thread", "main", "--json", "old.json"]);
    let flags = ["p", "--baseline", "old.json", "--fail-on-slowdown", "2"];
    let words = "was made with --drop collect, but this report with no selection";
    assert!(scratch.report(&flags[..3]).warns(words));
    assert!(scratch.failure(&flags).contains(words));
    let same = scratch.report(&[&flags[..], &["--drop", "collect", "--range", "0..60"]].concat());
    assert!(!same.warns("was made with"));
}

#[test]
fn new_deoptimisations_are_named_with_the_cause() {
    let bailout = "Bailout Overflow at Add on line 2 of app.js:1";
    let after =
        format!("300x run@ion:2\n {bailout}\n Invalidate app.js:1:13\n 600x run@baseline:2");
    let scratch = super::runs("300x run@ion:2", &after);
    let said = scratch.report(&["after", "--baseline", "before"]).stderr;
    let cause = said.lines().find(|line| line.contains("run costs 600 ms more")).unwrap();
    assert!(
        cause.contains("Tiers were ion 100%") && cause.contains("New deoptimisations: Overflow"),
        "{cause}"
    );
    assert!(cause.contains("Invalidations in a run went from 0 to 1."), "{cause}");
}

#[test]
fn a_new_name_or_a_new_wrapper_is_no_cause() {
    let after = [("main;read", 1000.0), ("main;wrapper;emit", 600.0), ("main;check", 600.0)];
    let causes = gate(&usual_and(&after), &["--baseline", "old"]).1["causes"].clone();
    assert_eq!(Vec::from_iter(causes.as_array().unwrap().iter().map(|it| &it["name"])), ["check"]);
}

#[test]
fn the_library_takes_one_baseline_or_several() {
    let scratch = usual_and(&[USUAL[0], USUAL[1], ("main;check", 1400.0)]);
    let mut options = stillframe::Options::new(scratch.path("new/0"));
    options.output = Some(scratch.path("r.html"));
    options.baseline = Some(scratch.path("old/0"));
    options.baselines = vec![scratch.path("old/1"), scratch.path("old/2"), scratch.path("old/3")];
    options.fail_on_slowdown = Some(5.0);
    let outcome = stillframe::generate(&options).unwrap();
    assert!(outcome.gate_failed() && outcome.regressions.is_empty());
    assert!(outcome.verdict.unwrap().contains("4 runs before and 1 after"));
}

#[test]
fn a_baseline_whose_weights_cancel_is_measured_by_their_sizes() {
    let scratch = Scratch::new();
    scratch.write("old", "parse 500\nemit -500\n").write("new", "parse 900\nemit -500\n");
    assert!(scratch.report(&["new", "--baseline", "old"]).stderr.contains("Slower by 40.0%"));
}
