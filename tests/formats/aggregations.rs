use crate::support::{Scratch, fixture, report_of};
use crate::{assert_says, index_text, refusal};

#[test]
fn each_map_of_bpftrace_is_a_metric() {
    let report = |arguments: &[&str]| {
        Scratch::new().report(&[&[&*fixture("small/bpftrace.txt")], arguments].concat())
    };
    let all = report(&[]);
    assert_eq!(
        (all.total(), all.cost("main"), all.cost("vfs_read")),
        (60.0, (0.0, 60.0), (15.0, 15.0))
    );
    assert_eq!(all.lines("grind"), [(5, (45.0, 45.0)), (7, (0.0, 15.0))].into());
    assert_eq!(report(&["--include-idle"]).total(), 69.0);
    assert_eq!(report(&["--label", "key=oven"]).total(), 15.0);
    assert!(all.names().contains(&"load") && !report(&["--no-inline"]).names().contains(&"load"));
    let bytes = report(&["--event", "@bytes"]);
    assert_eq!((bytes.cost("sift").0, &bytes.json["unit"]), (4096.0, &"bytes".into()));
    assert_eq!(bytes.function("sift")["library"], "mill");
}

#[test]
fn the_kernels_stack_is_the_inner_one_in_either_order() {
    let (kernel, user) = ("    vfs_read+9\n    entry_SYSCALL_64+1\n", "    read+5\n    main+40\n");
    for (first, second) in [(kernel, user), (user, kernel)] {
        let report = report_of(format!("@[\n{first}, \n{second}]: 3\n"), &[]);
        assert_eq!((report.cost("vfs_read"), report.cost("read")), ((3.0, 3.0), (0.0, 3.0)));
    }
}

#[test]
fn an_entry_without_a_count_is_not_counted() {
    let entry = "@[\n    grind+1\n    main+2\n]: 5\n";
    let report = report_of(format!("{entry}{entry}@[\n    sift+1\n"), &[]);
    assert!(report.total() == 10.0 && report.warns("the one at line 9 has no count"));
    assert_says(refusal("@[\n    grind+1\n]:\n[1]   5 |@@@@|\n", &[]), "has no count");
    assert!(report_of("@[\n    0x401142\n]: 5\n", &[]).warns("only addresses"));
}

#[test]
fn dtrace_gives_libraries_and_keys() {
    let report = Scratch::new().report(&[&fixture("small/dtrace.txt")]);
    assert_eq!((report.cost("grind"), report.cost("read")), ((45.0, 60.0), (15.0, 15.0)));
    assert_eq!(report.function("read")["library"], "genunix");
    assert_eq!(report.cost("libc.so.1+0xfee01234"), (0.0, 15.0));
    assert_eq!(report.json["labels"]["key"]["mill"], 60);
    let frames = "              a`f+0x1\n              a`main+0x2\n";
    for keyed in [
        format!("\n     4100\n{frames}               7\n"),
        format!("\n{frames}  mill          7\n\n{frames}  7\n"),
    ] {
        assert_eq!(
            report_of(&keyed, &["--label", "key=4100|mill"]).cost("f"),
            (7.0, 7.0),
            "{keyed}"
        );
    }
}

#[test]
fn bcc_gives_threads_and_says_what_it_counts() {
    let stacks = |leaf| {
        format!(
            "    {leaf}\n    --\n    main\n    -                mill (4100)\n        30\n\n    {leaf}\n    -                oven (7)\n        10\n\n"
        )
    };
    let sampled = format!(
        "Sampling at 50 Hertz of all threads by user + kernel stack for 5 secs.\n^C\n{}",
        stacks("read")
    );
    let report = report_of(&sampled, &["--thread", "mill"]);
    assert_eq!((report.cost("read"), report.names().len()), ((30.0, 30.0), 2));
    assert_says(index_text(&report), "Interval 20 ms");
    for waits in [
        format!("Tracing off-CPU time (us) of all threads\n\n{}", stacks("read")),
        stacks("schedule"),
    ] {
        let report = report_of(waits, &[]);
        assert_eq!((report.total(), &report.json["unit"]), (40e3, &"off-cpu-time".into()));
    }
    let counted = "Tracing 1 functions for \"read\"... Hit Ctrl-C to end.\n\n  read\n  main\n    mill [7]\n    4\n\nDetaching...\n";
    let report = report_of(counted, &[]);
    assert_eq!((report.cost("main"), &report.json["unit"]), ((0.0, 4.0), &"calls".into()));
}
