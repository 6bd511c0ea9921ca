use crate::support::sketch::sketch;
use crate::support::{Scratch, drawn, text_of};

const DRAWING: &str = "
    4x main > parse
    4x main > render > paint
    2x main > render
    thread worker
    6x loop > paint
";

#[test]
fn flags_combine_and_the_report_states_them() {
    assert_eq!(drawn(DRAWING, &["--thread", "work"]).total(), 6.0);
    assert_eq!(drawn(DRAWING, &["--range", "2..5"]).total(), 6.0);
    assert_eq!(drawn(DRAWING, &["--range", "8.."]).names(), ["render", "main"]);
    assert_eq!(drawn(DRAWING, &["--focus", "paint", "--focus", "main"]).total(), 4.0);
    let report = drawn(
        DRAWING,
        &["--thread", "main", "--range", "..9", "--focus", "ren", "--drop", "paint"],
    );
    assert_eq!(report.total(), 1.0);
    assert!(
        text_of(report.section("index"))
            .contains("Selected with --focus ren --drop paint --thread main --range 0..9.")
    );
}

#[test]
fn selecting_nothing_shows_what_there_is() {
    let scratch = Scratch::new();
    scratch.write("p.json", sketch(DRAWING).to_string());
    assert!(scratch.failure(&["p.json", "--thread", "gpu"]).contains("worker, id 1:2, 6 samples"));
    assert!(scratch.failure(&["p.json", "--focus", "pars$"]).contains("\n  |  parse"));
    assert!(scratch.failure(&["p.json", "--range", "50..60"]).contains("0..10"));
    assert!(
        scratch.failure(&["p.json", "--drop", "main|loop"]).contains("no sample is left by --drop")
    );
    for wrong in [["--focus", "("], ["--range", "5..2"], ["--pages", "some"]] {
        assert_eq!(scratch.run(&["p.json", wrong[0], wrong[1]]).status, 2);
    }
}

const SLEEPY: &str = "3x main > work cpu 500\n pause 9\n 1x main > sleep weighs 10 cpu 0";

#[test]
fn sleep_is_pointed_out_and_cut_by_a_range() {
    assert!(drawn(SLEEPY, &[]).warns("--weight cpu-time"));
    // The sleep stands for 3 ms to 12 ms.
    assert_eq!(drawn(SLEEPY, &["--range", "2..7"]).cost("sleep"), (4.0, 4.0));
}

#[test]
fn cpu_time_ignores_the_first_delta_and_the_sleep() {
    let report = drawn(SLEEPY, &["--weight", "cpu-time"]);
    assert_eq!(
        (report.json["unit"].as_str(), report.total(), report.names()),
        (Some("ms"), 1.0, vec!["work", "main"])
    );
    let mut profile = sketch(SLEEPY);
    profile["threads"][0]["samples"]["threadCPUDelta"].take();
    assert!(
        Scratch::new()
            .write("p", profile.to_string())
            .failure(&["p", "--weight", "cpu-time"])
            .contains("lacks")
    );
}

#[test]
fn a_namesake_is_chosen_by_the_end_of_its_path() {
    let profile = "init (/app/src/db.c:1) 3\ninit (/app/src/mydb.c:1) 4";
    for pattern in [r"^init \(db\.c\)$", r"^init \(src/db\.c\)$", r"^init \(/app/src/db\.c\)$"] {
        assert_eq!(
            crate::support::report_of(profile, &["--focus", pattern]).total(),
            3.0,
            "{pattern}"
        );
    }
}
