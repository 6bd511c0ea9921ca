//! Each kind of debug information gives the names, lines and instructions that LLVM's tools give.

use serde_json::json;

use crate::answers::{Answers, bin, bytes, index_text, listed};
use crate::support::Scratch;

macro_rules! agrees_with_llvm {
    ($($test:ident: $answers:literal in $folders:expr;)*) => {$(
        #[test]
        fn $test() {
            let answers = Answers::of($answers);
            answers.check(&answers.report(&$folders, &[]));
        }
    )*};
}

agrees_with_llvm! {
    position_independent_lld_layout: "x86_64" in ["x86_64"];
    fixed_address_executable: "fixed" in ["fixed"];
    zlib_sections: "x86_64" in ["zlib"];
    zstd_sections: "x86_64" in ["zstd"];
    debug_file_of_another_name: "x86_64" in ["stripped", "debug"];
    debuglink_without_a_build_id: "debuglink" in ["debuglink"];
    dwz_supplement: "gcc" in ["dwz"];
    dwarf_5_supplement: "gcc" in ["dwz5"];
    dwo_version_4: "split4" in ["dwo4"];
    dwo_version_5: "split5" in ["dwo5"];
    dwp_version_4: "split4" in ["dwp4"];
    dwp_version_5: "split5" in ["dwp5"];
    breakpad_with_inline_records: "x86_64" in ["stripped", "breakpad"];
    universal_dsym_arm64: "macos-arm64" in ["universal"];
    universal_dsym_x86_64: "macos-x86_64" in ["universal"];
    debug_map_to_object_and_archive: "macos-arm64" in ["debug-map"];
    pdb_with_inlined_frames: "pdb" in ["pdb"];
    mingw_dwarf: "mingw" in ["mingw"];
    i386: "i386" in ["i386"];
    aarch64: "aarch64" in ["aarch64"];
    arm: "arm" in ["arm"];
    thumb: "thumb" in ["thumb"];
    riscv64: "riscv64" in ["riscv64"];
    the_right_build_among_all_others: "thumb" in [""];
}

#[test]
fn companions_are_found_from_the_recorded_path() {
    for (name, binary) in [
        ("debuglink", "debuglink/libwork.so"),
        ("macos-arm64", "universal/work"),
        ("pdb", "pdb/work.dll"),
        ("split5", "dwp5/libwork.so"),
        ("gcc", "dwz/libwork.so"),
    ] {
        let mut answers = Answers::of(name);
        answers.library["path"] = json!(bin(binary));
        answers.check(&answers.report(&[], &[]));
    }
}

#[test]
fn build_id_folders_are_searched() {
    let answers = Answers::of("x86_64");
    let (folder, rest) = answers.id("codeId").split_at(2);
    let scratch = answers.scratch();
    scratch.write(
        &format!(".home/.debug/.build-id/{folder}/{rest}/elf"),
        bytes("stripped/libwork.so"),
    );
    scratch.write(&format!("root/.build-id/{folder}/{rest}.debug"), bytes("debug/work.debug"));
    answers.check(&scratch.report(&["p.json", "--binaries", "root"]));
}

#[test]
fn a_pdb_is_found_through_its_binary_when_the_profile_has_only_a_code_id() {
    let mut answers = Answers::of("pdb");
    answers.library["breakpadId"] = json!(null);
    answers.check(&answers.report(&["pdb"], &[]));
}

#[test]
fn symbols_alone_give_lines_and_ask_for_the_binary() {
    let answers = Answers::of("x86_64");
    let report = answers.report(&["breakpad"], &[]);
    answers.check_lines(&report);
    assert!(index_text(&report).contains("libwork.so.sym, which has no machine code"));
}

#[test]
fn mini_debug_info_names_local_functions() {
    let answers = Answers::of("x86_64");
    let report = answers.report(&["minidebuginfo"], &[]);
    for name in ["fold", "hash_range", "run"] {
        assert_eq!(report.cost(name).0, answers.addresses_in(name).len() as f64);
    }
}

#[test]
fn stripped_functions_get_one_row_and_assembly_but_no_neighbours_name() {
    for (name, file) in
        [("x86_64", "stripped/libwork.so"), ("macos-stubs", "macos-stubs/libwork.dylib")]
    {
        let answers = Answers::of(name);
        let report = answers.scratch().write("renamed", bytes(file)).report(&["p.json"]);
        let fold = answers.addresses_in("fold");
        let unnamed = format!("{}+{:#x}", answers.id("name"), fold[0]);
        assert_eq!(report.cost(&unnamed).0, fold.len() as f64);
        assert_eq!(report.cost("run").0, answers.addresses_in("run").len() as f64);
        answers.check_instructions(&report);
    }
}

#[test]
fn a_dll_without_its_pdb_is_cut_up_by_its_unwind_records() {
    let answers = Answers::of("pdb");
    let report = answers.scratch().write("work.dll", bytes("pdb/work.dll")).report(&["p.json"]);
    let hash_range = answers.addresses_in("hash_range");
    assert_eq!(report.cost(&format!("work.dll+{:#x}", hash_range[0])).0, hash_range.len() as f64);
    assert_eq!(report.cost("run").0, answers.addresses_in("run").len() as f64);
}

#[test]
fn msvc_names_read_alike_from_the_pdb_and_from_exports() {
    let answers = Answers::of("msvc");
    let all = answers.instructions.len() as f64;
    let report = answers.report(&["msvc"], &[]);
    assert_eq!(report.cost("shape::Circle::area(int)").1, all);
    assert_eq!(report.lines("shape::Circle::squared()").into_keys().collect::<Vec<_>>(), [4]);
    let report = answers.scratch().write("shape.dll", bytes("msvc/shape.dll")).report(&["p.json"]);
    assert_eq!(report.cost("shape::Circle::area(int)"), (all, all));
}

#[test]
fn the_profiles_own_symbols_give_assembly_for_stripped_code() {
    let answers = Answers::of("x86_64");
    let fold = answers.addresses_in("fold");
    let mut profile = answers.profile_of(&[vec![*fold.last().unwrap()]]);
    let thread = &mut profile["threads"][0];
    let name = thread["funcTable"]["name"][0].as_u64().unwrap() as usize;
    thread["stringArray"][name] = json!("fold");
    thread["frameTable"]["nativeSymbol"] = json!([0]);
    thread["nativeSymbols"] =
        json!({ "length": 1, "libIndex": [0], "address": [fold[0]], "name": [name] });
    let with_unwind_records = bytes("stripped/libwork.so");
    let mut without = with_unwind_records.clone();
    let at = without.windows(10).position(|name| name == b".eh_frame\0").unwrap();
    without[at + 1] = b'x';
    for binary in [with_unwind_records, without] {
        let scratch = Scratch::new();
        let report = scratch
            .write("p.json", profile.to_string())
            .write("libwork.so", binary)
            .report(&["p.json"]);
        assert_eq!(report.names(), ["fold"]);
        assert_eq!(report.json["symbols"][0]["name"], "fold");
        assert_eq!(listed(&report).into_keys().collect::<Vec<_>>(), fold);
    }
}
