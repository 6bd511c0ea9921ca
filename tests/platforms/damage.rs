//! Files of another build are refused, and corrupt ones cost only their own library's detail.

use crate::answers::{Answers, bin, bytes, index_text};
use crate::support::fixture;

#[test]
fn a_binary_of_another_build_is_refused() {
    for (name, as_name, other) in [
        ("x86_64", "libwork.so", "got/libwork.so"),
        ("macos-arm64", "work", "macos-stubs/libwork.dylib"),
        ("pdb", "work.dll", "msvc/shape.dll"),
        ("pdb", "work.pdb", "msvc/shape.pdb"),
        ("got", "libwork.so.sym", "breakpad/libwork.so.sym"),
    ] {
        let answers = Answers::of(name);
        let report = answers.scratch().write(as_name, bytes(other)).report(&["p.json"]);
        assert!(report.warns(&format!("{as_name} is another build")), "{}", report.stderr);
        assert!(index_text(&report).contains(answers.id("codeId")));
        assert_eq!(report.functions().len(), answers.instructions.len());
    }
}

#[test]
fn a_companion_of_another_build_gives_no_lines() {
    for (name, binary, companion, other, warning) in [
        (
            "debuglink",
            "debuglink/libwork.so",
            "linked.dbg",
            "debug/work.debug",
            "linked.dbg is another build",
        ),
        (
            "split5",
            "dwo5/libwork.so",
            "work.dwo",
            "dwo4/work.dwo",
            "work.dwo is unusable (it is of another build)",
        ),
        (
            "split5",
            "dwo5/libwork.so",
            "libwork.so.dwp",
            "dwp4/libwork.so.dwp",
            "/build/demo/work.dwo was not found",
        ),
        ("gcc", "dwz/libwork.so", "shared.dwz", "dwz5/libwork.so", "shared.dwz was not found"),
        (
            "macos-arm64",
            "debug-map/work",
            "work.o",
            "rebuilt-object/work.o",
            "changed since the binary was linked",
        ),
    ] {
        let answers = Answers::of(name);
        let scratch = answers.scratch();
        scratch.write(answers.id("name"), bytes(binary)).write(companion, bytes(other));
        let report = scratch.report(&["p.json"]);
        assert!(report.warns(warning), "{name}: {}", report.stderr);
        let run = answers.addresses_in("run").len() as f64;
        assert_eq!(report.lines("run"), [(0, (run, run))].into(), "{name}");
    }
}

#[test]
fn a_broken_breakpad_record_is_reported() {
    let answers = Answers::of("x86_64");
    let text = String::from_utf8(bytes("breakpad/libwork.so.sym")).unwrap();
    let broken = text.replace('\n', "\r\n") + "FUNC ffffffffffffffff 10 0 beyond\r\n";
    let report = answers.scratch().write("libwork.so.sym", broken).report(&["p.json"]);
    answers.check_lines(&report);
    assert!(
        report.warns("libwork.so.sym has broken records, such as `FUNC ffff"),
        "{}",
        report.stderr
    );
}

#[test]
fn corruption_costs_only_the_librarys_own_detail() {
    let rounds =
        std::env::var("STILLFRAME_CORRUPTIONS").map_or(6, |rounds| rounds.parse().unwrap());
    let (sound, sound_binaries) =
        (fixture("c-recursion/samply.json.gz"), fixture("c-recursion/bin"));
    let mut random = fastrand::Rng::with_seed(6);
    for (name, folder, file) in [
        ("x86_64", "", "x86_64/libwork.so"),
        ("x86_64", "", "zstd/libwork.so"),
        ("x86_64", "", "minidebuginfo/libwork.so"),
        ("x86_64", "stripped", "breakpad/libwork.so.sym"),
        ("thumb", "", "thumb/libwork.so"),
        ("split5", "", "dwp5/libwork.so.dwp"),
        ("gcc", "", "dwz/shared.dwz"),
        ("macos-arm64", "", "debug-map/work"),
        ("macos-arm64", "", "debug-map/outside.a"),
        ("pdb", "", "pdb/work.dll"),
        ("pdb", "", "pdb/work.pdb"),
        ("mingw", "", "mingw/work.exe"),
    ] {
        let (answers, original) = (Answers::of(name), bytes(file));
        let scratch = answers.scratch();
        let (own_folder, file_name) = file.split_once('/').unwrap();
        for entry in std::fs::read_dir(bin(if folder.is_empty() { own_folder } else { folder }))
            .unwrap()
            .flatten()
        {
            scratch
                .write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
        }
        let used: Vec<_> = (0..original.len()).filter(|&at| original[at] != 0).collect();
        for round in 0..rounds {
            let mut corrupt = original.clone();
            for _ in 0..1 + round % 6 * 4 {
                let at = used[random.usize(..used.len())];
                let byte = [0, 0xff, random.u8(..)][random.usize(..3)];
                corrupt.iter_mut().skip(at).take(random.usize(1..=8)).for_each(|it| *it = byte);
            }
            corrupt.truncate(if round % 6 == 0 {
                random.usize(..original.len())
            } else {
                usize::MAX
            });
            let report = scratch.write(file_name, corrupt).report(&[
                "p.json",
                &sound,
                "--binaries",
                &sound_binaries,
                "--pages",
                "8",
            ]);
            assert_eq!(
                report.total(),
                2257.0 + answers.instructions.len() as f64,
                "{file} {round}"
            );
            assert_eq!(report.cost("walk"), (0.0, 327.0), "{file} {round}");
            assert!(!report.stderr.contains("panicked"), "{file} {round}: {}", report.stderr);
        }
    }
}

#[test]
fn an_object_file_must_be_as_old_as_the_debug_map_says() {
    let answers = Answers::of("macos-dated");
    let scratch = answers.scratch();
    scratch.write("work.o", bytes("debug-map/work.o"));
    let flags = ["p.json", "--binaries", &bin("dated-map")];
    assert!(scratch.report(&flags).warns("work.o is unusable (it has changed since"));
    let linked = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    let object = std::fs::File::options().write(true).open(scratch.path("work.o")).unwrap();
    object.set_modified(linked).unwrap();
    answers.check(&scratch.report(&flags));
}
