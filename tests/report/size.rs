use serde_json::Value;

use crate::support::{Scratch, assert_links_hold, firefox_tiers, text_of, unpacked, with};

#[test]
fn the_coldest_content_goes_first_and_no_link_dangles() {
    let (scratch, arguments) = (Scratch::new(), firefox_tiers());
    let without_pages = |mut json: Value| {
        json["functions"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|function| drop(function["page"].take()));
        json
    };
    let whole = scratch.report(&with(&arguments, &[]));
    assert!(!whole.html.contains("To stay under"));
    for (limit, bytes, loses, keeps) in [
        ("800KB", 800_000, "compressed", "id=\"samples\""),
        ("500KB", 500_000, "two finest levels", "Tiers over time"),
        ("300KB", 300_000, "cold rows of the table", "colder functions"),
    ] {
        let report = scratch.report(&with(&arguments, &["--max-size", limit]));
        assert!(
            (bytes * 3 / 4..=bytes).contains(&report.html.len()),
            "{} bytes for {limit}",
            report.html.len()
        );
        let index = text_of(report.section("index"));
        assert!(
            index.contains(loses)
                && index.contains("of the self weight")
                && report.html.contains(keeps),
            "{limit}: {}",
            &index[..1500]
        );
        assert!(report.page_text("checksum").contains("b = (b + a) % 65521;"));
        assert_links_hold(&report.html);
        assert_eq!(
            report
                .html
                .split("data-pack=")
                .skip(1)
                .map(|pack| pack.split("</span>").next().unwrap().matches("<i ").count())
                .sum::<usize>(),
            unpacked(&report.html).matches('\0').count()
        );
        assert!(without_pages(report.json) == without_pages(whole.json.clone()));
    }
}

#[test]
fn too_small_a_budget_names_one_that_would_do() {
    let (scratch, arguments) = (Scratch::new(), firefox_tiers());
    let message = scratch.failure(&with(&arguments, &["--max-size", "10KB"]));
    let smallest = message.trim().rsplit(' ').next().unwrap();
    let kilobytes: usize = smallest.strip_suffix("KB").unwrap().parse().unwrap();
    assert!(
        scratch.report(&with(&arguments, &["--max-size", smallest])).html.len() <= kilobytes * 1000
    );
    scratch.failure(&with(&arguments, &["--max-size", &format!("{}KB", kilobytes - 3)]));
}

#[test]
fn a_function_at_which_the_time_forks_keeps_its_page() {
    // `fork` has no self weight and 2% of the total; each of 400 others has 0.25% of the self weight.
    let others = (0..400).map(|index| format!("main;other{index} 50\n"));
    let below = (0..20).map(|index| format!("main;through;fork;small{index} 21\n"));
    let profile = String::from_iter(others.chain(below));
    let report = crate::support::report_of(profile, &["--max-size", "200KB"]);
    let has_page = |name| !report.function(name)["page"].is_null();
    assert_eq!(["fork", "through", "other99"].map(has_page), [true, false, false]);
}

#[test]
fn a_large_report_is_compact_unless_it_is_plain() {
    let (scratch, arguments) = (Scratch::new(), firefox_tiers());
    let compact = scratch.report(&with(&arguments, &[]));
    let plain = scratch.report(&with(&arguments, &["--plain"]));
    assert!(compact.html.len() * 2 < plain.html.len() && unpacked(&plain.html).is_empty());
    assert!(compact.json == plain.json && !compact.stderr.contains("To stay under"));
    // These hold most of the time of the page's own scripts.
    for name in ["checksum", "restless"] {
        assert_eq!(compact.page_text(name), plain.page_text(name));
    }
    assert_links_hold(&compact.html);
}

#[test]
fn a_huge_page_is_trimmed_and_leaves_room_for_the_others() {
    // Each of 4,000 lines has a sample, and line 3,000 has 500 more.
    let lines = (2..4002).map(|line| format!("main (app.py:1);huge (huge.py:{line}) 1\n"));
    let others = (0..30).map(|index| format!("main (app.py:1);other{index} (app.py:2) 5\n"));
    let hot = "main (app.py:1);huge (huge.py:3000) 500\n".to_owned();
    let code = (2..4002).map(|line| format!("    step_{line}()\n"));
    let scratch = Scratch::new();
    scratch
        .write("stacks.txt", String::from_iter(lines.chain(others).chain([hot])))
        .write("huge.py", format!("def huge():\n{}", String::from_iter(code)));
    let report = scratch.report(&["stacks.txt", "--max-size", "400KB"]);
    assert!(report.functions().iter().all(|function| !function["page"].is_null()));
    let page = report.page_text("huge");
    assert!(page.contains("only its hottest lines") && page.contains("def huge"), "{page}");
    let shown = [2997, 2998, 3000, 3002, 3003].map(|line| page.contains(&format!("step_{line}(")));
    assert_eq!(shown, [false, true, true, true, false]);
    assert!(text_of(report.section("index")).contains("instructions of 1 huge page"));
    assert_links_hold(&report.html);
    assert_eq!(report.lines("huge").len(), 4000);
    assert!(scratch.report(&["stacks.txt"]).page_text("huge").contains("step_2997("));
}

/// Assembles `long.s`, whose instructions take five bytes each, and writes `p.json` with a sample on each of these.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn sample_instructions(scratch: &Scratch, samples: &[usize]) {
    const START: usize = 0x10000;
    let flags = format!("-shared -nostdlib -Wl,--section-start=.text={START:x} -o long.so long.s");
    let mut compiler = std::process::Command::new("cc");
    assert!(
        compiler.args(flags.split(' ')).current_dir(scratch.path("")).status().unwrap().success()
    );
    let rows = Vec::from_iter(0..=*samples.iter().max().unwrap());
    let thread = serde_json::json!({
        "stringArray": ["0x0"],
        "resourceTable": { "lib": [0] },
        "funcTable": { "name": [0], "resource": [0] },
        "frameTable": { "func": vec![0; rows.len()], "address": Vec::from_iter(rows.iter().map(|row| START + row * 5)) },
        "stackTable": { "frame": rows, "prefix": vec![Value::Null; rows.len()] },
        "samples": { "stack": samples, "timeDeltas": vec![1; samples.len()] },
    });
    let profile = serde_json::json!({
        "meta": { "preprocessedProfileVersion": 49 }, "libs": [{ "name": "long.so" }], "threads": [thread],
    });
    scratch.write("p.json", profile.to_string());
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_pages_after_the_first_hundred_list_instructions_only_near_their_samples() {
    // 120 functions of 40 lines, with one instruction on each line.
    let (scratch, mut code, mut samples) =
        (Scratch::new(), ".file 1 \"long.c\"\n".to_owned(), vec![]);
    let source = (0..4800).map(|index| match index % 40 {
        0 => format!("int f{}() {{\n", index / 40),
        39 => "}\n".to_owned(),
        _ => format!("return {index};\n"),
    });
    scratch.write("long.c", String::from_iter(source));
    for function in 0..120 {
        let (name, first) = (format!("f{function}"), function * 40);
        let line = |index| format!(".loc 1 {}\nadd ${}, %eax\n", index + 1, 0x1000 + index);
        let body = String::from_iter((first..first + 40).map(line));
        code += &format!(
            ".globl {name}\n.type {name},@function\n{name}:\n{body}.size {name},.-{name}\n"
        );
        // The later a function, the fewer samples its 6th and 36th instructions have.
        samples.extend([first + 5, first + 35].repeat(120 - function));
    }
    scratch.write("long.s", code);
    sample_instructions(&scratch, &samples);
    let compact = scratch.report(&["p.json", "--binaries", "."]);
    let plain = scratch.report(&["p.json", "--binaries", ".", "--plain"]);
    let pages = unpacked(&compact.html);
    let listed = |html: &str, function: usize| {
        let has =
            |index: &usize| html.contains(&format!("eax, {:#x}", 0x1000 + function * 40 + index));
        Vec::from_iter((0..40).filter(has))
    };
    assert_eq!(listed(&pages, 100), Vec::from_iter((1..=9).chain(31..=39)));
    assert_eq!([listed(&pages, 99).len(), listed(&plain.html, 100).len()], [40, 40]);
    // Its source is all there, and only the folded lines lack colours.
    let is_coloured = |index: usize| pages.contains(&format!("<span class=\"n\">{index}</span>"));
    assert_eq!([3980, 4005, 4020, 4035].map(is_coloured), [true, true, false, true]);
    assert!(pages.contains("return 4020;"));
    assert!(compact.json == plain.json);
    assert_links_hold(&compact.html);
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_huge_symbol_keeps_its_hottest_instructions() {
    let scratch = Scratch::new();
    let body = String::from_iter((0..3000).map(|index| format!("add ${}, %eax\n", 0x1000 + index)));
    scratch.write("long.s", format!(".globl f\n.type f,@function\nf:\n{body}.size f,.-f\n"));
    // Each instruction has a sample. The 2,000th has 100 more.
    sample_instructions(&scratch, &[Vec::from_iter(0..3000), vec![2000; 100]].concat());
    let report = scratch.report(&["p.json", "--binaries", ".", "--max-size", "300KB"]);
    let page = report.page_text("f");
    let lists = |index: usize| page.contains(&format!("eax, {:#x}", 0x1000 + index));
    assert_eq!([1995, 1996, 2000, 2004, 2005].map(lists), [false, true, true, true, false]);
    assert!(page.contains("995 instructions with few samples or none left out"), "{page}");
    assert_eq!(report.json["symbols"][0]["instructions"].as_array().unwrap().len(), 3000);
}
