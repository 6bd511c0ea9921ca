//! A small file that would grow past a limit is refused by the limit's name.

use crate::perf_file::{PerfFile, record};
use crate::pprof_file::{nested, numbers, varint};
use crate::support::{fixture, gzip, report_of};
use crate::{assert_says, refusal};

const MIB: usize = 1 << 20;

fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 1).unwrap()
}

/// `start`, then `unit` over and over for about so many mebibytes, then `end`.
fn bomb(start: impl AsRef<[u8]>, unit: &[u8], mebibytes: usize, end: &str) -> Vec<u8> {
    [zstd(start), zstd(unit.repeat(MIB / unit.len())).repeat(mebibytes), zstd(end)].concat()
}

fn small(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("small/{name}"))).unwrap()
}

fn pprof() -> Vec<u8> {
    [nested(1, &numbers(&[(1, 1)])), nested(6, b""), nested(6, b"a")].concat()
}

#[test]
fn decompressed_size() {
    let records =
        |compressed: Vec<u8>| compressed.chunks(60_000).map(|it| record(81, 0, it)).collect();
    let perf_z = |mebibytes| PerfFile {
        records: records(bomb("", &record(70, 0, &[0; 4088]), mebibytes, "")),
    };
    // What the outer layer gives must not raise the limit on the inner one.
    let padding = zstd(record(70, 0, &[0; 60_000]).repeat(20));
    for profile in [
        bomb("", b"main 1\n", 300, ""),
        gzip(&bomb(small("v8.log"), b"\n", 300, "")),
        bomb(pprof(), b"\x32\0", 300, ""),
        perf_z(300).pipe(),
        [zstd(perf_z(300).pipe()), padding].concat(),
    ] {
        assert_says(refusal(profile, &[]), "limit on decompressed size");
    }
    assert_says(refusal(gzip(&zstd(gzip(&zstd("main 1\n")))), &[]), "more than 3 times over");
}

#[test]
fn table_length() {
    let location = [pprof(), varint(4 << 3 | 2), varint(20 * MIB as u64)].concat();
    let frames = r#"{"profiles":[],"shared":{"frames":["#;
    for profile in [bomb(location, b"\x22\0", 20, ""), bomb(frames, b"{},", 30, "{}]}}")] {
        assert_says(refusal(profile, &[]), "limit on table length");
    }
    assert_says(refusal(bomb(pprof(), b"\x0a\0", 1, ""), &[]), "limit on events");
}

#[test]
fn stack_depth() {
    let speedscope = r#"{"shared":{"frames":[{}]},
        "profiles":[{"type":"sampled","unit":"none","weights":[1],"samples":[["#;
    let sample = [pprof(), varint(2 << 3 | 2), varint(16 * MIB as u64)].concat();
    for profile in [
        bomb(speedscope, b"0,", 2, "0]]}]}"),
        bomb(small("v8.log") + "tick", b",", 1, "\n"),
        bomb(sample, b"\x08\x01", 16, ""),
    ] {
        assert_says(refusal(profile, &[]), "limit on depth");
    }
}

#[test]
fn string_length() {
    let long = "a".repeat(MIB + 1);
    for (name, field) in [
        ("v8.log", "NAME"),
        ("v8.log", "/bin/node"),
        ("perf-script.txt", "hash_range"),
        ("speedscope.json", "seconds"),
        ("speedscope.json", "main.c"),
    ] {
        // The format is told by the start of the file.
        let profile = if name == "perf-script.txt" { small(name) } else { String::new() };
        let profile = profile + &small(name).replacen(field, &long, 1);
        assert_says(refusal(profile, &[]), "limit on string length");
    }
    let script = format!("{}script-source,2,/b.js,{long}\n", small("v8.log"));
    assert_eq!(report_of(script, &[]).total(), 3.0);
}

#[test]
fn times_and_weights() {
    for (name, sound, absurd, fault) in [
        ("perf-script.txt", "1.501000", "4000000000.5", "limit on the time span"),
        ("v8.log", ",4000,", ",99000000000000,", "limit on the time span"),
        ("speedscope.json", "0.5", "1e8", "limit on the time span"),
        ("speedscope.json", ":0,", ":1e300,", "not a possible time"),
        ("app.cpuprofile", "5000", "1e14", "limit on the time span"),
        ("trace.json", "1000", "1e14", "limit on the time span"),
        ("gecko.json", "2.5", "1e12", "limit on the time span"),
        ("stacks.folded", " 12", " 1e999", "not a possible weight"),
    ] {
        assert_says(refusal(small(name).replacen(sound, absurd, 1), &[]), fault);
    }
}

#[test]
fn messages_of_perf() {
    let report = report_of(small("perf-script.txt") + &"Warning: lost\n".repeat(500), &[]);
    assert!((1..=20).contains(&report.stderr.matches("perf said").count()), "{}", report.stderr);
}

#[test]
fn a_firefox_table_and_a_json_string() {
    let start = r#"{"meta":{"preprocessedProfileVersion":49},"threads":[{"samples":{"stack":["#;
    assert_says(refusal(bomb(start, b"0,", 24, "0]}}]}"), &[]), "limit on table length");
    // Stored, not compressed, so that it is no bomb.
    let mut file = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    std::io::Write::write_all(&mut file, format!("{{\"a\":\"{}", "x".repeat(1 << 20)).as_bytes())
        .unwrap();
    let string = [file.finish().unwrap(), gzip(&[b'x'; 1 << 20]).repeat(256)].concat();
    assert_says(refusal(string, &[]), "limit on string length");
}
