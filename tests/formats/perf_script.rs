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
fn a_stray_line_is_named() {
    assert_says(refusal(format!("app 7 1.1: cycles:\n{CHAIN}what?\n"), &[]), "line 5: `what?`");
}

#[test]
fn the_default_event_is_the_first_of_the_header_or_else_the_commonest() {
    let text = ["a: ", "b: ", "b: "].map(|event| format!("app 7 1.1: 5 {event}\n{CHAIN}")).concat();
    assert_eq!(report_of(&text, &[]).json["unit"], "b");
    let header = "# event : name = a, , id = { 1 }\n# event : name = b, , id = { 2 }\n";
    assert_eq!(report_of(format!("{header}{text}"), &[]).json["unit"], "a");
}
