//! Recordings made with perf's less usual options, and damaged ones.

use super::{app, two_events};
use crate::perf_file::{PerfFile, USER, record, words};
use crate::support::{Scratch, fixture, report_of};
use crate::{assert_says, refusal};

#[test]
fn all_kinds_of_core_count_together() {
    let report = Scratch::new().report(&[&fixture("perf/big-little.data.gz")]);
    assert_eq!((report.cost("leaf").0, report.cost("main").0), (197_000.0, 3000.0));
}

#[test]
fn each_thread_has_its_own_reading_of_an_inherited_counter() {
    let report = Scratch::new().report(&[&fixture("perf/inherited-read.data.gz")]);
    assert_eq!((report.cost("leaf").0, report.cost("middle").0), (100_000.0, 50_000.0));
}

#[test]
fn a_recording_without_call_chains_says_how_to_get_them() {
    let report = report_of(two_events(0x1_0101, 0, &[&[7, 0xb, 500]]), &[]);
    assert!(report.warns("no call stacks") && report.warns("`-g`"), "{}", report.stderr);
}

/// A pipe of the event `offcpu-time`, with one sample of the given fields.
fn off_cpu(fields: u64, sample: &[u8]) -> Vec<u8> {
    let attributes = words(&[1 | 64 << 32, 10, 1, fields, 0, 0, 0, 0]);
    let name = [
        &words(&[12, 1 | 64 << 32]),
        &attributes,
        &words(&[16 << 32]),
        &b"offcpu-time\0\0\0\0\0"[..],
    ];
    let records = [record(64, 0, &attributes), record(80, 0, &name.concat()), record(9, 2, sample)];
    [b"PERFILE2".to_vec(), words(&[16]), records.concat()].concat()
}

#[test]
fn waits_are_read_in_both_forms() {
    let (time_chain_period, time_raw) = (0x124, 0x404);
    let summed = off_cpu(time_chain_period, &words(&[u64::MAX << 32, 700, 2, USER, 0xa]));
    assert_eq!(report_of(&summed, &[]).total(), 700.0);
    assert_says(refusal(&summed, &["--range", "0..1"]), "short waits");
    let wait = words(&[7 | 7 << 32, 900, 2, USER, 0xa, 0]);
    let direct = [words(&[5]), 52u32.to_le_bytes().to_vec(), wait, vec![0; 4]].concat();
    assert_eq!(report_of(off_cpu(time_raw, &direct), &["--range", "0..1"]).total(), 900.0);
}

/// The file form, whose header promises `size` bytes of records and has the given features.
fn finished(file: &PerfFile, size: usize, features: u64) -> Vec<u8> {
    let mut bytes = file.killed();
    bytes[48..56].copy_from_slice(&words(&[size as u64]));
    bytes[72..80].copy_from_slice(&words(&[features]));
    bytes
}

#[test]
fn the_files_of_perfs_threads_are_merged_in_order_of_time() {
    let all =
        app().sample(1, 1, &[0x7010]).map(1, 0x7000, 0, "/gone/plugin").sample(1, 2, &[0x7010]);
    let [map, early, remap, late] = all.records.try_into().unwrap();
    let header = finished(&PerfFile { records: vec![map.clone()] }, map.len(), 1 << 24);
    let scratch = Scratch::new();
    scratch.write("p/data", [header, words(&[0, 0])].concat());
    assert_says(scratch.failure(&["p/data"]), "data.0");
    scratch.write("p/data.0", [early, late].concat()).write("p/data.2", remap);
    assert!(scratch.report(&["p/data"]).warns("lacks data.1"));
    let report = scratch.write("p/data.1", "").report(&["p"]);
    assert_eq!((report.cost("app+0x1010").0, report.cost("plugin+0x10").0), (1.0, 2.0));
    assert!(!report.warns("lacks"));
}

#[test]
fn a_cut_file_says_how_much_is_lost() {
    let file = app().sample(1, 3, &[0x7010]);
    let report = report_of(finished(&file, file.records.concat().len() * 4, 0), &[]);
    assert!(report.total() == 3.0 && report.warns("the last 75.0% of its records are lost"));
}

#[test]
fn a_damaged_sample_is_skipped() {
    for (offset, flaw) in
        [(24, "an impossible time"), (32, "an impossible period"), (40, "is damaged")]
    {
        let mut file = app().sample(1, 3, &[0x7010]).sample(1, 4, &[0x7010]);
        file.records[1][offset..offset + 8].copy_from_slice(&words(&[1 << 63]));
        let report = report_of(file.pipe(), &[]);
        assert_eq!(report.total(), 4.0);
        assert!(report.warns("2 samples: record 3 ") && report.warns(flaw), "{}", report.stderr);
    }
}
