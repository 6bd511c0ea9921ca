use std::path::PathBuf;

use crate::names;
use crate::support::browser::Browser;
use crate::support::sketch::sketch;
use crate::support::{Scratch, c_recursion, firefox_tiers, with};

/// The index of the single file, and that of the folder.
fn both_forms(scratch: &Scratch, arguments: &[String]) -> [PathBuf; 2] {
    for output in ["report.html", "site"] {
        assert_eq!(scratch.run(&with(arguments, &["-o", output])).status, 0);
    }
    [scratch.path("report.html"), scratch.path("site/index.html")]
}

#[test]
fn the_table_sorts_and_filters_and_keeps_both_in_the_url() {
    let Some(mut browser) = Browser::start(true) else { return };
    let scratch = Scratch::new();
    for index in both_forms(&scratch, &c_recursion()) {
        browser.open(&index, "");
        browser.click("th button", "Self");
        assert_eq!(names(&mut browser)[..3], ["multiply", "mix", "hash_range"]);
        browser.type_into("#filter", "MAIN.C ng");
        assert_eq!(names(&mut browser), ["hash_range", "ping", "pong"]);
        browser.click("th button", "Function");
        browser.click("th button", "Function");
        assert_eq!(names(&mut browser), ["pong", "ping", "hash_range"]);

        let fragment = browser.eval("location.hash");
        browser.open(&index, fragment.as_str().unwrap());
        assert_eq!(names(&mut browser), ["pong", "ping", "hash_range"]);
        browser.click(".functions a", "ping");
        browser.wait_until("shown('h1')[0]?.innerText === 'ping'");
        browser.back();
        browser.wait_until("shown('#filter')[0]?.value === 'MAIN.C ng'");
        assert_eq!(names(&mut browser), ["pong", "ping", "hash_range"]);
    }
    browser.assert_self_contained();
}

#[test]
fn a_reader_gets_to_the_assembly_with_script_and_without() {
    let scratch = Scratch::new();
    let indexes = both_forms(&scratch, &c_recursion());
    for with_script in [true, false] {
        let Some(mut browser) = Browser::start(with_script) else { return };
        for index in &indexes {
            browser.open(index, "");
            assert_eq!(browser.texts("#filter").len(), usize::from(with_script));
            browser.click(".functions th > *", "Self");
            browser.wait_until(
                "shown('.functions tbody tr')[1]?.cells[4].firstChild.textContent === 'mix'",
            );
            browser.click(".functions a", "hash_range");
            browser.wait_until("document.readyState === 'complete' && shown('h1').map((h) => h.innerText).join() === 'hash_range'");

            // The hottest line is open already.
            assert_eq!(
                browser.texts(".source details[open] > summary"),
                ["state = mix(state, i);"]
            );
            assert!(
                !browser.texts(".source .asm tr").iter().any(|row| row.contains("add rsi, r8"))
            );
            browser.click(".source summary", "for (uint64_t i");
            assert!(
                browser
                    .texts(".source .asm tr")
                    .iter()
                    .any(|row| row.starts_with("144 144 1293 add rsi, r8"))
            );

            let shown_level = "shown('.level .scroll > svg').map((svg) => svg.ariaLabel).join()";
            assert!(browser.eval(shown_level).as_str().unwrap().ends_with("buckets of 5 ms"));
            browser.click(".switches label", "each sample");
            assert_eq!(browser.eval(shown_level), "Each sample over time");

            browser.click("nav a", "Top down");
            browser.wait_until("shown('h1')[0]?.innerText === 'Top down' && shown('.tree a').some((a) => a.innerText === 'multiply')");
            browser.settle();
            browser.hover((0.0, 0.0));
            let underlined = "shown('nav a').filter((tab, _, [first]) => getComputedStyle(tab).borderBottomColor !== getComputedStyle(first).borderBottomColor).map((tab) => tab.innerText).join()";
            assert_eq!(browser.eval(underlined), "Top down");
            browser.click(".tree summary, .twist", "");
            assert!(!browser.texts(".tree a").contains(&"multiply".to_owned()));
            browser.click("nav a", "Flame graph");
            browser
                .wait_until("document.readyState === 'complete' && shown('.flame').length === 1");
            browser.settle();
            browser.click(".flame a", "multiply");
            if with_script {
                browser.wait_until("shown('output a')[0]?.innerText === 'multiply'");
                browser.click(".flame a", "multiply");
            }
            browser.wait_until("shown('h1')[0]?.innerText === 'multiply'");
        }
        browser.assert_self_contained();
    }
}

#[test]
fn tabs_indent_a_line_alike_whether_or_not_it_opens() {
    let Some(mut browser) = Browser::start(true) else { return };
    let scratch = Scratch::new();
    scratch.report(&with(&c_recursion(), &[]));
    browser.open(&scratch.path("report.html"), "");
    browser.click(".functions a", "hash_range");
    browser.wait_until("shown('h1')[0]?.innerText === 'hash_range'");
    let mut indents = |lines: &str| {
        browser.eval(&format!(
            r"[...new Set(shown('{lines} > code').map((code) => {{
                code.innerHTML = '\t\t<i>x</i>';
                return Math.round(code.lastChild.getBoundingClientRect().left);
            }}))]"
        ))
    };
    let plain = indents(".source > tbody > tr > td");
    assert_eq!(plain.as_array().unwrap().len(), 1);
    assert_eq!(indents(".source summary"), plain);
}

#[test]
fn scopes_switch_and_bailouts_stand_at_their_lines() {
    let scratch = Scratch::new();
    let page = scratch.report(&with(&firefox_tiers(), &[])).function("restless")["page"]
        .as_str()
        .unwrap()
        .to_owned();
    for with_script in [true, false] {
        let Some(mut browser) = Browser::start(with_script) else { return };
        browser.open(&scratch.path("report.html"), &page);
        assert!(browser.texts(".legend li").contains(&"ion 55.6%".to_owned()));
        assert_eq!(browser.texts("svg.invalidation").len(), 6);
        browser.click(".switches label", "self");
        assert!(browser.texts(".legend li").contains(&"ion 74.7%".to_owned()));
        assert_eq!(
            browser.texts(&format!("{page}-L33 .bailout")),
            ["10 bailouts: FirstExecution at JumpTarget"]
        );
        browser.assert_self_contained();
    }
}

#[test]
fn hovering_over_a_bar_gives_its_span_and_shares() {
    let Some(mut browser) = Browser::start(true) else { return };
    let scratch = Scratch::new();
    let report = scratch
        .write("p", sketch("10x other\n 1x run@baseline\n 1x other\n 8x run@ion").to_string())
        .report(&["p"]);
    browser.open(&scratch.path("report.html"), report.function("run")["page"].as_str().unwrap());
    for (level, share, expected) in [
        ("10 ms", 0.75, "10 to 20 ms ion 80.0% baseline 10.0%"),
        ("each sample", 0.52, "A sample at about 10.0 ms baseline"),
    ] {
        browser.click(".switches label", level);
        let [left, top, width, height] = browser.locate(".level .scroll > svg", "");
        browser.hover((left + width * share, top + height / 2.0));
        browser.wait_until("shown('.tooltip').length");
        assert_eq!(browser.texts(".tooltip"), [expected]);
    }
}

#[test]
fn a_compressed_page_opens_with_script_and_says_so_without() {
    let scratch = Scratch::new();
    let drawing: String = (0..60).map(|index| format!("{}x f{index}:7\n", 60 - index)).collect();
    let report =
        scratch.write("p", sketch(&drawing).to_string()).report(&["p", "--max-size", "300KB"]);
    let id = &report.function("f50")["page"].as_str().unwrap()[1..];
    assert!(report.section("compressed").contains(id));
    for with_script in [true, false] {
        let Some(mut browser) = Browser::start(with_script) else { return };
        browser.open(&scratch.path("report.html"), "");
        browser.click(".functions a", "f50");
        browser.wait_until(if with_script {
            "shown('.source tbody tr')[0]?.innerText.startsWith('10')"
        } else {
            "shown('.missing')[0]?.innerText.includes('needs JavaScript')"
        });
        if with_script {
            browser.open(
                &scratch.path("report.html"),
                &format!("{}-L7", report.function("f55")["page"].as_str().unwrap()),
            );
            browser.wait_until(
                "shown('h1').map((h) => h.innerText).join() === 'f55' && shown('tr[data-target]').length",
            );
        }
        browser.assert_self_contained();
    }
}

#[test]
fn a_long_table_shows_its_other_rows_on_request() {
    let scratch = Scratch::new();
    let drawing: String =
        (0..200).map(|index| format!("1x f{index:03} weighs {}\n", index * 37 % 200 + 1)).collect();
    let report = scratch.write("p", sketch(&drawing).to_string()).report(&["p", "--pages", "0"]);
    for with_script in [true, false] {
        let Some(mut browser) = Browser::start(with_script) else { return };
        browser.open(&scratch.path("report.html"), "");
        assert_eq!(names(&mut browser), report.names()[..60]);
        if with_script {
            browser.click("th button", "Function");
            assert_eq!(
                names(&mut browser),
                (0..60).map(|index| format!("f{index:03}")).collect::<Vec<_>>()
            );
            browser.click("th button", "Total");
        }
        browser.click(".table-end button, .unfold summary", "Show");
        assert_eq!(names(&mut browser), report.names());
    }
}

#[test]
fn wrappers_unfold_and_the_table_starts_on_the_first_screen() {
    let scratch = Scratch::new();
    let drawing: String =
        (0..30).map(|leaf| format!("9x _start > main > run > f{leaf}:2\n")).collect();
    scratch
        .write("p", sketch(&drawing).to_string())
        .write("main.c", "{\n  work();\n}")
        .report(&["p"]);
    for with_script in [true, false] {
        let Some(mut browser) = Browser::start(with_script) else { return };
        browser.resize(1366, 650);
        browser.open(&scratch.path("report.html"), "");
        assert_eq!(names(&mut browser)[..2], ["run", "f0"]);
        let bottom = browser.eval("shown('.functions tbody tr')[2].getBoundingClientRect().bottom");
        assert!(bottom.as_f64().unwrap() < 650.0, "{bottom}");
        browser.click("#wrappers", "");
        assert_eq!(names(&mut browser)[..3], ["_start", "main", "run"]);
        if with_script {
            browser.click("#wrappers", "");
            browser.type_into("#filter", "_start");
            assert_eq!(names(&mut browser), ["_start"]);
        }
    }
}

#[test]
fn a_chart_moves_along_the_recording_and_its_labels_never_overlap() {
    let Some(mut browser) = Browser::start(true) else { return };
    let scratch = Scratch::new();
    let drawing = "1x work\n 699x other\n 250x work\n 50x other";
    let report = scratch.write("p", sketch(drawing).to_string()).report(&["p"]);
    browser.open(&scratch.path("report.html"), report.function("work")["page"].as_str().unwrap());
    browser.wait_until("shown('.overview + input').length");
    let overlaps = "shown('.times text').map((it) => it.getBoundingClientRect()).filter((it, at, all) => at && it.left < all[at - 1].right).length";
    for width in [375, 1300] {
        browser.resize(width, 700);
        assert!(browser.eval("shown('.times text').length").as_u64() > Some(1));
        assert_eq!(browser.eval(overlaps), 0);
    }
    browser.eval("Object.assign(shown('.overview + input')[0], { value: 0 }).dispatchEvent(new Event('input'))");
    browser.wait_until("shown('figcaption')[0].innerText.trim().startsWith('0 to 2')");
    // One of the first bucket's two samples is in `work`, and no later one is.
    let bars = browser.eval("shown('.plot .counted')[0].getAttribute('d')");
    assert_eq!(
        (bars.as_str().unwrap().matches('M').count(), &browser.texts(".scale span")[0]),
        (1, &"50%".to_owned())
    );
    assert!(browser.eval("location.hash").as_str().unwrap().contains("start=0"));
}
