//! Instructions, their jumps and the names of their targets, for each architecture.

use crate::answers::{Answers, bin, listed};
use crate::support::{Report, Scratch};

const ARCHITECTURES: [&str; 6] = ["x86_64", "i386", "aarch64", "arm", "thumb", "riscv64"];

fn report_of(answers: &Answers, folder: &str, stacks: &[Vec<u64>]) -> Report {
    let profile = answers.profile_of(stacks).to_string();
    Scratch::new().write("p.json", profile).report(&["p.json", "--binaries", &bin(folder)])
}

#[test]
fn operations_are_those_of_llvm_objdump() {
    // Capstone spells out RISC-V's compressed forms, and has its own aliases for them.
    for name in ["x86_64", "i386", "aarch64", "arm", "thumb"] {
        let answers = Answers::of(name);
        let listed = listed(&answers.report(&[name], &["--asm-syntax", "att"]));
        let operation = |text: &str| text.split(' ').next().unwrap().to_owned();
        for instruction in &answers.instructions {
            assert_eq!(
                operation(&listed[&instruction.address].0),
                operation(&instruction.text),
                "{name}"
            );
        }
    }
}

#[test]
fn x86_has_two_syntaxes() {
    let answers = Answers::of("x86_64");
    let load = answers.instructions.iter().find(|it| it.text == "movl 4(%rax), %eax").unwrap();
    let text = |flags| listed(&answers.report(&["x86_64"], flags))[&load.address].0.clone();
    assert_eq!(text(&[]), "mov eax, dword ptr [rax + 4]");
    assert_eq!(text(&["--asm-syntax", "att"]), load.text);
}

#[test]
fn jumps_link_to_the_targets_that_llvm_objdump_gives() {
    for name in ARCHITECTURES {
        let answers = Answers::of(name);
        let report = answers.report(&[name], &[]);
        let jumps =
            answers.instructions.iter().filter(|it| it.frames[0].0 == "hash_range").filter_map(
                |it| {
                    let target = it.text.split_once(" <hash_range+")?.0.rsplit_once("0x")?.1;
                    (!it.text.starts_with("call")).then_some((it.address, target))
                },
            );
        let (jumps, listed): (Vec<_>, _) = (jumps.collect(), listed(&report));
        assert!(!jumps.is_empty(), "{name}");
        for (address, target) in jumps {
            assert!(listed[&address].0.ends_with(target), "{name}: {:?}", listed[&address]);
            let link = format!("-0x{target}\">");
            let mut rows = report
                .page("hash_range")
                .lines()
                .filter(|row| row.contains(&format!("<td>{address:x}<")));
            assert!(
                rows.any(|row| row
                    .split_once("<a href=\"#")
                    .is_some_and(|(_, rest)| rest.contains(&link))),
                "{name} {address:x}"
            );
        }
    }
}

#[test]
fn calls_are_named_through_stubs_and_the_got() {
    let plain = ARCHITECTURES.map(|name| (name, name, "outside@plt"));
    let others = [
        ("gcc", "dwz", "outside@plt"),
        ("macos-stubs", "macos-stubs", "outside@plt"),
        ("got", "got", "] outside"),
    ];
    for (name, folder, target) in plain.into_iter().chain(others) {
        let text = Answers::of(name).report(&[folder], &[]).page_text("run");
        assert!(text.contains(target), "{name}: {text}");
    }
}

#[test]
fn samples_in_the_plt_are_named_from_the_relocations() {
    for name in ["x86_64", "aarch64"] {
        let answers = Answers::of(name);
        let call =
            answers.instructions.iter().find_map(|it| it.text.strip_suffix(" <outside@plt>"));
        let stub = u64::from_str_radix(call.unwrap().rsplit_once("0x").unwrap().1, 16).unwrap();
        assert_eq!(
            report_of(&answers, name, &[vec![stub], vec![stub + 8]]).cost("outside@plt"),
            (2.0, 2.0)
        );
    }
}

#[test]
fn a_return_address_counts_for_its_call_once() {
    for name in ARCHITECTURES {
        let answers = Answers::of(name);
        let run = answers.addresses_in("run");
        // Each instruction is sampled as a leaf, and by its last byte as that leaf's caller.
        let stacks: Vec<_> = run.windows(2).map(|pair| vec![pair[1] - 1, pair[0]]).collect();
        let report = report_of(&answers, name, &stacks);
        let rows = report.json["symbols"][0]["instructions"].as_array().unwrap();
        let totals: Vec<_> = rows
            .iter()
            .map(|row| (row["address"].as_u64().unwrap(), row["total"].as_f64().unwrap()))
            .collect();
        let expected: Vec<_> =
            run.iter().map(|at| (*at, f64::from(Some(at) != run.last()))).collect();
        assert_eq!(totals, expected, "{name}");
    }
}

#[test]
fn an_unknown_instruction_is_shown_as_bytes_and_decoding_resumes() {
    let answers = Answers::of("unknown");
    let starts = answers.addresses_in("novel");
    // Only the last byte of the second unknown instruction is known, as that of a caller.
    let listed = listed(&report_of(&answers, "unknown", &[vec![starts[3] - 1, starts[4]]]));
    assert_eq!(listed.keys().copied().collect::<Vec<_>>(), starts, "{listed:?}");
    let texts: Vec<_> = listed.values().map(|(text, _)| &text[..text.len().min(10)]).collect();
    assert_eq!(texts, [".byte 0x62", "inc eax", ".byte 0xf3", "dec eax", "ret"]);
}

#[test]
fn a_jump_through_the_import_table_is_named() {
    let answers = Answers::of("pdb");
    let call = answers.instructions.iter().rfind(|it| it.text.starts_with("callq")).unwrap();
    let target = call.text.split(' ').nth(1).unwrap().strip_prefix("0x18000").unwrap();
    let report = report_of(&answers, "pdb", &[vec![u64::from_str_radix(target, 16).unwrap()]]);
    assert!(report.page_text("outside").contains("] outside"), "{}", report.page_text("outside"));
}
