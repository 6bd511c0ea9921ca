//! The ways in which perf records callers, and what is said when they are wrong.
//!
//! In both programs, `main` calls `middle`, which calls `leaf`. `tower` has no frame pointers, and
//! in `t` only `leaf` has none.

use crate::perf_file::{KERNEL, PerfFile, record, words};
use crate::support::{Report, Scratch, fixture, report_of};

const DEFERRED: u64 = -640i64 as u64;
/// In `t`: an instruction of `leaf`, and the return addresses in `middle` and `main`.
const LEAF: u64 = 0x40_110e;
const MIDDLE: u64 = 0x40_1132;
const MAIN: u64 = 0x40_1159;

fn t() -> PerfFile {
    PerfFile::default().map(1, 0x40_1000, 0x1000, "/gone/t")
}

fn report(file: PerfFile) -> Report {
    report_of(file.pipe(), &["--binaries", &fixture("perf")])
}

#[test]
fn callers_come_from_branch_records_and_from_deferred_chains() {
    for name in ["perf/lbr.data.gz", "perf/deferred.data.gz"] {
        let report = Scratch::new().report(&[&fixture(name)]);
        let costs = ["main", "middle", "leaf"].map(|name| report.cost(name));
        assert_eq!(costs, [(0.0, 2e5), (0.0, 2e5), (2e5, 2e5)], "{name}");
    }
}

#[test]
fn a_deferred_chain_serves_the_samples_of_its_cookie_and_no_others() {
    let in_kernel = |cookie| [KERNEL, u64::MAX << 16, DEFERRED, cookie];
    let mut file = t().sample(1, 1, &in_kernel(7)).sample(1, 2, &in_kernel(8));
    let (thread, time) = (1 | 1 << 32, 3_500_000);
    file.records.push(record(22, 2, &words(&[8, 2, MIDDLE, MAIN, thread, time])));
    let report = report(file.sample(1, 4, &in_kernel(8)));
    assert_eq!((report.total(), report.cost("main").1), (7.0, 6.0));
    assert!(report.warns("14.3% of the stacks lack the program's frames"), "{}", report.stderr);
}

#[test]
fn a_program_without_frame_pointers_is_told_by_its_unwind_tables() {
    let file = PerfFile::default().map(1, 0x7000, 0x1000, "/gone/tower");
    let report = report(file.sample(1, 9, &[0x7190]).sample(1, 1, &[0x7060]));
    let warning = "90.0% of the stacks are cut short or skip callers, because code in tower has no";
    assert!(report.warns(warning) && report.warns("--call-graph dwarf"), "{}", report.stderr);
    assert!(!report.warns("seem to be") && !report.warns("no call stacks"));
}

#[test]
fn a_leaf_without_a_frame_pointer_hides_its_caller() {
    let hidden = report(t().sample(1, 3, &[LEAF, MAIN]).sample(1, 1, &[MIDDLE, MAIN]));
    assert!(hidden.warns("75.0% of the stacks skip a caller"), "{}", hidden.stderr);
    let whole = report(t().sample(1, 1, &[MIDDLE, MAIN]));
    assert!(!whole.warns("stacks"), "{}", whole.stderr);
}

#[test]
fn a_part_of_a_function_can_lack_the_frame_pointer() {
    // `ping` has it only around its call of `pong`, and `walk` from its first instructions on.
    let warns = |leaf: u64| {
        let file = PerfFile::default().map(1, 0x1000, 0x1000, "/gone/demo");
        let file = file.sample(1, 1, &[leaf, 0x1250]).pipe();
        report_of(file, &["--binaries", &crate::demo_folder()]).warns("skip a caller")
    };
    assert_eq!([0x13f5, 0x12d0, 0x12e0].map(warns), [true, false, false]);
}

#[test]
fn without_the_binary_chains_of_one_frame_are_still_doubted() {
    let report = report_of(t().sample(1, 3, &[LEAF]).pipe(), &[]);
    assert!(report.warns("break off in t: build with frame pointers"), "{}", report.stderr);
}

#[test]
fn only_a_build_that_would_gain_is_told_to_keep_frame_pointers() {
    let without =
        report(PerfFile::default().map(1, 0x7000, 0x1000, "/gone/tower").sample(1, 9, &[0x7190]));
    assert!(without.warns("build with -fno-omit-frame-pointer"), "{}", without.stderr);
    let with = report(t().sample(1, 3, &[LEAF]).sample(1, 1, &[MIDDLE, MAIN]));
    assert!(with.warns("--call-graph dwarf") && !with.warns("build with -fno"), "{}", with.stderr);
    let system = PerfFile::default().map(1, 0x7000, 0x1000, "/usr/lib/libgone.so.1");
    let system = report(system.sample(1, 9, &[0x7190]));
    assert!(system.warns("libgone.so.1, which your build does not change"), "{}", system.stderr);
}
