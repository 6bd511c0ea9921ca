//! A binary, a download or a script that would take all memory costs only its own detail.

use serde_json::json;

use crate::answers::{Answers, bytes};
use crate::loopback::{Loopback, Reply};
use crate::support::sketch::sketch;
use crate::support::{Scratch, report_of};

#[test]
fn a_compressed_section_is_not_taken_at_its_word() {
    use object::{Object, ObjectSection};
    let mut library = bytes("zlib/libwork.so");
    let file = object::File::parse(&library[..]).unwrap();
    let header = file.section_by_name(".debug_info").unwrap().file_range().unwrap().0 as usize;
    library[header + 8..header + 16].copy_from_slice(&(1u64 << 30).to_le_bytes());
    let report = Answers::of("x86_64").scratch().write("libwork.so", library).report(&["p.json"]);
    assert!(report.warns(".debug_info passes the limit on decompressed size"), "{}", report.stderr);
    assert!(report.names().contains(&"hash_range"));
}

#[test]
fn a_download_stops_growing_at_the_limit() {
    let bomb = zstd::encode_all(&vec![0; 1 << 20][..], 1).unwrap().repeat(257);
    let server = Loopback::new(move |_, _| Reply::File(bomb.clone()));
    let scratch = Answers::of("x86_64").scratch();
    let report = scratch.report(&["p.json", "--cache", "cache", "--symbol-server", &server.url]);
    assert!(report.warns("limit on decompressed size"), "{}", report.stderr);
    assert_eq!(scratch.path("cache/v1/partial").read_dir().unwrap().count(), 0);
}

#[test]
fn breakpad_inlining_has_a_limit() {
    let text = String::from_utf8(bytes("breakpad/libwork.so.sym")).unwrap();
    let scratch = Answers::of("x86_64").scratch();
    scratch.write("libwork.so.sym", text.replacen("INLINE 1 ", "INLINE 65000 ", 1));
    assert!(scratch.report(&["p.json"]).warns("broken records, such as `INLINE 65000"));
}

#[test]
fn a_source_map_has_a_limit_on_segments() {
    let scratch = Scratch::new();
    let map = format!(r#"{{"version":3,"sources":[],"mappings":"{}"}}"#, ",".repeat(30_000_000));
    scratch.write("p", sketch("1x run@ion:1:16").to_string());
    scratch.write("app.js", "function run() {}").write("app.js.map", map);
    assert!(scratch.report(&["p"]).warns("limit on segments"));
}

#[test]
fn scripts_cannot_all_start_millions_of_columns_in() {
    let all: Vec<_> = (0..17).collect();
    let names: Vec<_> = all.iter().map(|index| format!("s{index}.js")).collect();
    let profile = json!({
        "meta": { "preprocessedProfileVersion": 70, "interval": 1 },
        "libs": [],
        "shared": {
            "stringArray": names,
            "sources": { "filename": all, "startColumn": vec![1 << 24; 17], "content": vec!["\nf()"; 17] },
            "funcTable": { "name": all, "isJS": vec![true; 17], "source": all },
            "frameTable": { "func": all, "line": vec![2; 17] },
            "stackTable": { "frame": all, "prefixOffset": vec![0; 17] },
        },
        "threads": [{ "samples": { "stack": all, "time": all } }],
    });
    let report = report_of(profile.to_string(), &[]);
    assert!(report.html.contains("start columns pass their limit"), "{}", report.stderr);
}
