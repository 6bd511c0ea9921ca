//! Text from any list of fields, padded as perf pads it.

use crate::support::report_of;

const TID: u32 = 1;
const CPU: u32 = 2;
const TIME: u32 = 4;
const PERIOD: u32 = 8;
const EVENT: u32 = 16;
const COMMAND: u32 = 32;

/// Two samples of `leaf`, which `main` called, of the periods 1000 and 9000.
fn text(command: &str, fields: u32, has_chains: bool) -> String {
    let sample = |period: u32| {
        let header = [
            (COMMAND, if has_chains { format!("{command} ") } else { format!("{command:>16} ") }),
            (TID, format!("{:>7} ", 411)),
            (CPU, "[001] ".to_owned()),
            (TIME, format!("{:>5}.{period:06}: ", 10)),
            (PERIOD, format!("{period:>10} ")),
            (EVENT, "cycles:u: ".to_owned()),
        ];
        let header = header.into_iter().filter(|(field, _)| fields & field != 0);
        let header: String = header.map(|(_, text)| text).collect();
        match has_chains {
            true => format!("{header}\n\t{:>16} leaf\n\t{:>16} main\n\n", 1100, 1200),
            false => format!("{header} {:>16} leaf\n", 1100),
        }
    };
    sample(1000) + &sample(9000)
}

#[track_caller]
fn assert_is_read(command: &str, fields: u32, has_chains: bool) {
    let text = text(command, fields, has_chains);
    let thread = format!("^{}$", regex::escape(command));
    let selection: &[&str] = if fields & COMMAND == 0 { &[] } else { &["--thread", &thread] };
    let report = report_of(&text, selection);
    let weight = if fields & PERIOD == 0 { 2.0 } else { 10_000.0 };
    assert_eq!(report.cost("leaf"), (weight, weight), "{text}");
    assert_eq!(report.names().len(), 1 + usize::from(has_chains), "{text}");
    assert!(!report.warns("Skipped"), "{text}{}", report.stderr);
}

#[test]
fn any_fields_may_be_left_out() {
    for fields in 0..64 {
        assert_is_read("mill", fields, true);
        assert_is_read("mill", fields, false);
    }
}

#[test]
fn a_thread_may_have_any_name() {
    for command in
        ["Worker 2", "dd", "app: io", "v 1.5: x", "# 3", "|3", "a 1 b: c", "Warning: x", "a;b"]
    {
        for fields in [63, COMMAND | TID | EVENT, COMMAND | TID | PERIOD] {
            assert_is_read(command, fields, true);
            assert_is_read(command, fields, false);
        }
    }
}

#[test]
fn a_short_tid_does_not_turn_the_period_into_an_address() {
    let text = format!(
        "PERF_RECORD_FINISHED_ROUND\n{:>7}/{:<7} {:>10} \n\t{:>16} leaf\n\n",
        7, 7, 250, 12
    );
    assert_eq!(report_of(text, &[]).cost("leaf"), (250.0, 250.0));
}

#[test]
fn a_library_may_have_any_name() {
    for (frame, name, library) in [
        ("sieve+0x10 (bpf_prog_00ff_sieve)", "sieve", Some("bpf_prog_00ff_sieve")),
        ("grind (./build/mill)", "grind", Some("mill")),
        ("f(int (*)(char)) (mill (2))", "f(int (*)(char))", Some("mill (2)")),
        ("grind+0x1 (/opt/a (b/mill)", "grind", Some("mill")),
        ("f(int (*)(char))", "f(int (*)(char))", None),
    ] {
        let report = report_of(format!("app 7 1.1: 5 cycles:\n\t 12 {frame}\n"), &[]);
        assert_eq!(report.function(name)["library"].as_str(), library, "{frame}");
    }
}

#[test]
fn source_code_and_the_machines_state_are_no_frames() {
    for sample in [
        "app 7 1.1: 5 cycles:\n\t 12 grind+0x2 (/gone/app)\n\n|3        x = y ? 1.500000: 2;\n",
        "app 7 1.1: 5 cycles:\n\t 12 grind+0x2 (/gone/app)\n ilen: 3 insn: 48 85 c0\n",
        "app 7 1.1: 5 cycles:\n\t 12 grind+0x2 (/gone/app)\n ABI:2    AX:0x1    BX:0x0\n",
        "app 7 1.1: 5 cycles:                12 grind (/gone/app) ilen: 3 insn: 48 85 c0\n",
        "app 7 1.1: 5 cycles:                12 grind 0x11/0x12/P/-/-/0  0x13/0x14/P/-/-/0\n",
        "app 7 1.1: 5 faults:             7ffe stack ([stack])               12 grind (/gone/app)\n",
        "app 7 2020-07-22 10:00:00.123456 1.100000: 5 cycles:\n\t 12 grind (/gone/app)\n\n",
        "app 7 1.1: PERF_RECORD_COMM: app:7/7\napp 7 1.1: 5 cycles:\n        12 grind (/gone/app)\n\n",
    ] {
        let report = report_of(sample.repeat(2), &["--thread", "^app$"]);
        assert_eq!((report.names(), report.total()), (vec!["grind"], 10.0), "{sample}");
        assert!(!report.warns("Skipped"), "{sample}{}", report.stderr);
    }
}
