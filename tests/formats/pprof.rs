use crate::pprof_file::{nested, numbers, varint};
use crate::support::{Scratch, fixture, report_of};
use crate::{HASH_RANGE, assert_says, demo_folder, refusal};

/// Two objects of 4096 bytes in all, allocated at one location. Location 1 is `inner` inlined into
/// `outer`, and location 2 is only an address in `demo`.
fn heap(location: u64) -> Vec<u8> {
    let strings =
        ["", "objects", "count", "space", "bytes", "outer", "inner", "a.go", "/gone/demo"];
    let line = |function, line| nested(4, &numbers(&[(1, function), (2, line)]));
    [
        nested(1, &numbers(&[(1, 1), (2, 2)])),
        nested(1, &numbers(&[(1, 3), (2, 4)])),
        nested(2, &numbers(&[(1, location), (2, 2), (2, 4096)])),
        nested(3, &numbers(&[(1, 1), (2, 0x7000), (3, 0x8000), (4, 0x1000), (5, 8)])),
        nested(4, &[numbers(&[(1, 1)]), line(2, 21), line(1, 12)].concat()),
        nested(4, &numbers(&[(1, 2), (2, 1), (3, 0x6000 + HASH_RANGE)])),
        nested(5, &numbers(&[(1, 1), (2, 5), (4, 7), (5, 10)])),
        nested(5, &numbers(&[(1, 2), (2, 6), (4, 7), (5, 20)])),
        strings.map(|text| nested(6, text.as_bytes())).concat(),
    ]
    .concat()
}

#[test]
fn the_last_sample_type_counts_unless_another_is_chosen() {
    let report = report_of(heap(1), &[]);
    assert_eq!(report.json["unit"], "space");
    assert_eq!(report.lines("inner"), [(21, (4096.0, 4096.0))].into());
    assert_eq!(report.lines("outer"), [(12, (0.0, 4096.0))].into());
    assert_eq!(report_of(heap(1), &["--event", "objects"]).total(), 2.0);
    assert_says(refusal(heap(1), &["--event", "cpu"]), "objects and space");
}

#[test]
fn bare_addresses_are_resolved_through_their_mapping() {
    assert_eq!(report_of(heap(2), &["--binaries", &demo_folder()]).cost("hash_range").1, 4096.0);
    assert_eq!(report_of(heap(2), &[]).names(), ["demo+0x1260"]);
}

#[test]
fn frames_that_the_profile_drops_are_cut_off() {
    assert_eq!(report_of([heap(1), numbers(&[(7, 6)])].concat(), &[]).names(), ["outer"]);
}

#[test]
fn a_go_profile_has_the_totals_of_go_tool_pprof() {
    let report = Scratch::new().report(&[&fixture("formats/go-cpu.pprof"), "--event", "samples"]);
    assert_eq!((report.total(), report.cost("main.step")), (414.0, (182.0, 184.0)));
    assert_eq!(report.lines("main.churn"), [(14, (59.0, 59.0)), (15, (0.0, 184.0))].into());
}

#[test]
fn damage_is_named() {
    assert_says(refusal(heap(9), &[]), "location 9, which is missing");
    let absurd = [heap(1), varint(6 << 3 | 2), varint(1 << 60)].concat();
    assert_says(refusal(absurd, &[]), "damaged or cut short");
}

#[test]
fn a_sample_type_without_weight_points_to_the_others() {
    let mut freed = heap(1);
    let value = freed.windows(2).position(|bytes| bytes == varint(4096)).unwrap();
    freed[value + 1] = 0;
    assert_says(refusal(freed, &[]), "no weight in space. The choices for --event are objects");
}
