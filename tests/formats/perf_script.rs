mod fields;

use crate::support::report_of;
use crate::{assert_says, demo_folder, refusal};

const CHAIN: &str =
    "\t  12b2 leaf(int (*)(char))+0x52 (/gone/my app (deleted))\n\t  12ef main (/gone/app)\n\n";

#[test]
fn every_usual_first_line_is_understood() {
    for (header, weight) in [
        ("app 7 821.983554:     250 cycles:u: ", 250.0),
        ("# ========\n# cmdline : perf record app\n#\napp 7/8 [003] 1.5: 250 cycles: ", 250.0),
        ("Web Content 2     7 [000] U  1.000000001: cycles:", 1.0),
        ("app 7 250 cycles:", 250.0),
        ("app 7 [001] 1.5: sched:sched_switch: prev_comm=app prev_pid=7", 1.0),
        ("app 7 ", 1.0),
    ] {
        let report = report_of(format!("{header}\n{CHAIN}"), &[]);
        assert_eq!(report.cost("leaf(int (*)(char))"), (weight, weight), "{header}");
        assert_eq!(report.cost("main"), (0.0, weight), "{header}");
    }
}

#[test]
fn samples_without_call_chains_have_one_frame() {
    let text = "      dd  7  1.1:  10 cpu-clock:  ffffffff81000010 read+0x10 ([kernel.kallsyms])
      dd  7  1.2:  30 cpu-clock:      55d000001234 copy+0x4 (/gone/dd)
      dd  7  1.3:   1 page-faults:    55d000001234 copy+0x4 (/gone/dd)\n";
    let report = report_of(text, &[]);
    assert_eq!((report.cost("read"), report.cost("copy")), ((10.0, 10.0), (30.0, 30.0)));
    assert_eq!(report_of(text, &["--event", "page-faults"]).total(), 1.0);
    assert_says(refusal(text, &["--event", "cycles"]), "cpu-clock and page-faults");
}

#[test]
fn inlined_frames_and_source_lines_are_kept() {
    let text = "app 7 1.1: 5 cycles:\n\t 12 mix+0x2 (inlined)\n  mix.h:11\n\t 12 hash+0x2 (/gone/app)\n  main.c:15\n";
    let report = report_of(text, &[]);
    assert_eq!(report.lines("mix"), [(11, (5.0, 5.0))].into());
    assert_eq!(report.lines("hash"), [(15, (0.0, 5.0))].into());
}

#[test]
fn a_binary_gives_lines_only_where_its_functions_fit() {
    let text =
        |address| format!("demo 7 1.1: 5 cycles:\n\t {address} hash_range+0x52 (/gone/demo)\n");
    let report = report_of(text("12b2"), &["--binaries", &demo_folder()]);
    assert_eq!(report.lines("mix"), [(11, (5.0, 5.0))].into());
    assert_eq!(report_of(text("12b3"), &["--binaries", &demo_folder()]).names(), ["hash_range"]);
}

#[test]
fn a_stray_line_is_skipped_and_named() {
    let sample = format!("app 7 1.1: 5 cycles:\n{CHAIN}");
    let within = sample.replace("\t  12ef", "Error: code 5 failed: x\n\t  12ef");
    for (text, place) in [
        (format!("{sample}what?\n{sample}"), "line 5 (`what?`)"),
        (format!("Error: code 5 failed:\n{sample}{sample}"), "line 1 (`Error"),
        (format!("{sample}{sample}took 3\n"), "line 9 (`took 3`)"),
        (format!("{sample}{within}"), "line 7 (`Error"),
    ] {
        let report = report_of(&text, &[]);
        assert_eq!((report.total(), report.cost("main").1), (10.0, 10.0), "{text}");
        assert!(report.warns(place) && !report.html.contains("also has"), "{}", report.stderr);
    }
    assert_says(refusal(sample + &"what?\n".repeat(9), &[]), "9 of its 12 lines cannot be read");
}

#[test]
fn a_sample_with_a_damaged_first_line_is_skipped_with_its_frames() {
    for (header, why) in [
        ("app 7 1.2: -300 cycles:", "line 5 has the impossible period `-300`"),
        ("app 7 1.2: 99999999999999999999999 cycles:", "line 5 has the impossible period"),
        ("app 7 99999999999999.5: 3 cycles:", "line 5 has the impossible time"),
        ("app 7 nan: 3 cycles:", "line 5 has the impossible time"),
        ("app 7 1.2", "line 5 has no readable first line"),
    ] {
        let report =
            report_of(format!("app 7 1.1: 5 cycles:\n{CHAIN}{header}\n\t1 lost (/a)\n"), &[]);
        assert_eq!((report.total(), report.names().len()), (5.0, 2), "{header}");
        assert!(report.warns(why), "{}", report.stderr);
    }
}

#[test]
fn text_that_is_cut_at_either_end_invents_nothing() {
    let sample = format!("app 7 1.1: 5 cycles:\n{CHAIN}");
    for (end, total) in [
        ("app 7 1.2: 3", 5.0),
        ("app 7 1.2: 3 cycles:\n\t 12 lea", 5.0),
        ("app 7 1.2: 3 cycles:\n\t 12 main (/gone/app)\n\t 34 sta", 8.0),
    ] {
        let report = report_of(format!("{sample}{end}"), &[]);
        assert_eq!((report.total(), report.names().len()), (total, 2), "{end}");
        assert!(report.warns("in the middle of line"), "{end}");
    }
    assert!(!report_of(sample.trim_end(), &[]).warns("middle"));
    let report = report_of(format!("{CHAIN}{sample}"), &[]);
    assert!(report.total() == 5.0 && report.warns("before line 4 has no first line"));
}

#[test]
fn waits_that_perf_added_up_have_no_times() {
    let text = format!(
        "app 7 1.1: 5 cycles:\n{CHAIN}app 7 1.2: 5 cycles:\n{CHAIN}\
         app 7 18446744069.414584: 700 offcpu-time:\n{CHAIN}"
    );
    assert_eq!(report_of(&text, &["--range", "0..50"]).total(), 5.0);
    assert_eq!(report_of(&text, &["--event", "offcpu-time"]).total(), 700.0);
    assert_says(refusal(&text, &["--event", "offcpu-time", "--range", "0..1"]), "short waits");
}

#[test]
fn all_kinds_of_core_count_together() {
    for events in [
        ["cpu_core/cycles/u", "cpu_atom/cycles/u"],
        ["cpu_core/cycles:u/", "cpu_lowpower/cycles:u/"],
        ["armv8_pmuv3_0/cycles/", "armv9_cortex_x2/cycles/"],
        ["apple_icestorm_pmu/cycles/P", "apple_firestorm_pmu/cycles/P"],
    ] {
        let text = events.map(|event| format!("app 7 1.1: 5 {event}:\n{CHAIN}")).concat();
        let report = report_of(&text, &["--event", events[0]]);
        assert_eq!((report.total(), &report.json["unit"]), (10.0, &"cycles".into()), "{text}");
    }
}

#[test]
fn the_default_event_is_the_first_of_the_header_or_else_the_commonest() {
    let text = ["a: ", "b: ", "b: "].map(|event| format!("app 7 1.1: 5 {event}\n{CHAIN}")).concat();
    assert_eq!(report_of(&text, &[]).json["unit"], "b");
    let header = "# event : name = a, , id = { 1 }\n# event : name = b, , id = { 2 }\n";
    assert_eq!(report_of(format!("{header}{text}"), &[]).json["unit"], "a");
}
