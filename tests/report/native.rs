//! The recording of the C program. Its expected values agree with `perf report` and GNU objdump.

use std::process::Command;

use crate::support::{Scratch, assert_links_hold, c_recursion, fixture, with};

#[test]
fn addresses_become_functions_lines_and_instructions() {
    let report = Scratch::new().report(&with(&c_recursion(), &[]));
    assert_eq!(report.total(), 2257.0);
    assert_eq!((report.cost("hash_range"), report.cost("walk")), ((188.0, 1041.0), (0.0, 327.0)));
    assert_eq!(
        report.lines("walk"),
        [(23, (0.0, 327.0)), (24, (0.0, 327.0)), (25, (0.0, 2.0))].into()
    );
    assert_eq!(report.function("hash_range")["line"], 12);
    let page = report.page_text("hash_range");
    assert!(page.contains("853 81.9% 37.8% 15 state = mix(state, i);"), "{page}");
    assert!(page.contains("318 318 12b2 sub rax, rdx"), "{page}");
    assert!(page.contains("inlined from rotate, mix.h:4"), "{page}");
    assert!(report.page_text("walk").contains("call 0x1260 hash_range"));
    assert_links_hold(&report.html);
}

#[test]
fn a_function_that_exists_only_inlined_is_listed_in_each_host() {
    let report = Scratch::new().report(&with(&c_recursion(), &[]));
    assert_eq!(report.cost("mix"), (863.0, 864.0));
    let page = report.page_text("mix");
    let hosts: Vec<_> =
        page.split("Inlined into ").skip(1).map(|rest| rest.split(' ').next().unwrap()).collect();
    assert_eq!(hosts, ["hash_range", "multiply", "walk"]);
}

#[test]
fn the_file_is_small_and_always_the_same() {
    // This machine's C library may be the recorded one, whose code would be listed too.
    let packed = std::fs::File::open(fixture("c-recursion/samply.json.gz")).unwrap();
    let mut profile: serde_json::Value =
        serde_json::from_reader(flate2::read::GzDecoder::new(packed)).unwrap();
    for library in profile["libs"].as_array_mut().unwrap() {
        if library["path"].as_str().unwrap().contains("/lib/x86_64-linux-gnu/") {
            *library =
                serde_json::json!({ "name": library["name"], "path": "/gone", "codeId": "01" });
        }
    }
    // Pages name the files that they quote, so the checkout's path would count too.
    let report = |_| {
        let scratch = Scratch::new();
        let copy = Command::new("cp")
            .arg("-Rp")
            .arg(fixture("c-recursion"))
            .arg(scratch.path("c"))
            .status();
        assert!(copy.unwrap().success());
        scratch.write("p", profile.to_string()).report(&[
            "p",
            "--binaries",
            "c/bin",
            "--sources",
            "c/src",
        ])
    };
    let [first, second] = [0, 1].map(report);
    assert!(first.html.len() < 400_000, "{} bytes", first.html.len());
    assert!(first.html == second.html && first.json == second.json);
}

#[test]
fn what_is_missing_is_said_with_the_flag_that_supplies_it() {
    let [symbolicated, binaries, sources] =
        ["symbolicated.json.gz", "bin", "src"].map(|name| fixture(&format!("c-recursion/{name}")));
    let no_source = Scratch::new().report(&[&symbolicated, "--binaries", &binaries]);
    let page = no_source.page_text("hash_range");
    assert!(
        page.contains("--sources DIR")
            && page.contains("sub rax, rdx")
            && no_source.warns("--sources DIR"),
        "{page}"
    );
    let no_binary = Scratch::new().report(&[&symbolicated, "--sources", &sources]);
    let page = no_binary.page_text("hash_range");
    assert!(page.contains("--binaries DIR") && page.contains("state = mix(state, i);"), "{page}");
}

#[test]
fn binaries_are_matched_by_id_whatever_their_name() {
    let scratch = Scratch::new();
    let read = |name: &str| std::fs::read(fixture(&format!("c-recursion/{name}"))).unwrap();
    // The two have swapped names, and one lies beside the profile.
    scratch
        .write("run/p.gz", read("samply.json.gz"))
        .write("run/demo", read("bin/libmatrix.so"))
        .write("out/deep/libmatrix.so", read("bin/demo"));
    let report = scratch.report(&["run/p.gz", "--binaries", "out"]);
    assert_eq!((report.cost("multiply").1, report.cost("hash_range").1), (1212.0, 1041.0));
    let report = scratch.report(&["run/p.gz"]);
    assert!(report.warns("is another build") && !report.names().contains(&"hash_range"));
    assert_eq!(report.cost("demo+0x12b2"), (318.0, 318.0));
}
