//! A selection made in the page gives the same numbers as the command that the page shows for it.

use std::collections::BTreeMap;

use crate::support::browser::Browser;
use crate::support::sketch::sketch;
use crate::support::{Scratch, c_recursion, cost, with};

/// Runs the flags that the page shows, compares every row, and returns those flags.
fn check(browser: &mut Browser, arguments: &[String], awaited: &str) -> String {
    browser.wait_until(&format!("shown('#selection-command')[0]?.innerText.includes({awaited:?})"));
    let command = browser.texts("#selection-command").remove(0);
    let first = ["--thread", "--range", "--focus", "--drop"]
        .iter()
        .filter_map(|flag| command.find(flag))
        .min()
        .unwrap();
    // Quoted patterns are the odd parts.
    let flags = command[first..].split('\'').enumerate().flat_map(|(index, part)| {
        if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }
    });
    let report = Scratch::new().report(&with(arguments, &flags.collect::<Vec<_>>()));
    let expected: BTreeMap<_, _> = report
        .functions()
        .iter()
        .map(|row| (row["name"].as_str().unwrap().to_owned(), cost(row)))
        .collect();
    let rows = "shown('#function-table tbody tr').map(({ cells }) => [cells[4].firstChild.textContent, [0, 2].map((column) => Number(cells[column].textContent.replaceAll(',', '')))])";
    let shown: Vec<(String, (f64, f64))> = serde_json::from_value(browser.eval(rows)).unwrap();
    assert_eq!(BTreeMap::from_iter(shown), expected, "{command}");
    command[first..].to_owned()
}

fn row_button(browser: &mut Browser, name: &str, button: &str) {
    let index = crate::names(browser).iter().position(|shown| shown == name).unwrap();
    browser.click(&format!("#function-table tbody tr:nth-child({}) button", index + 1), button);
}

#[test]
fn range_thread_focus_and_drop_agree_with_their_flags() {
    let Some(mut browser) = Browser::start(true) else { return };
    let (scratch, arguments) = (Scratch::new(), c_recursion());
    scratch.report(&with(&arguments, &[]));
    let index = scratch.path("report.html");

    browser.open(&index, "");
    assert!(browser.texts(".unselected").is_empty());
    let [left, top, width, height] = browser.locate(".timeline .level .scroll > svg", "");
    browser
        .drag((left + width * 0.1, top + height / 2.0), (left + width * 0.5, top + height / 2.0));
    let range = check(&mut browser, &arguments, "--range");
    assert!(range.starts_with("--range 4") && range.contains("..20"), "{range}");
    assert!(browser.texts("h2").contains(&"Threads whole report, not the selection".to_owned()));

    browser.open(&index, "");
    browser.click("#thread-menu summary", "");
    browser.click("#thread-list input", "");
    assert_eq!(check(&mut browser, &arguments, "--thread"), r"--thread '^(21409\.1:21409\.1)$'");

    browser.open(&index, "");
    row_button(&mut browser, "mix", "without");
    assert_eq!(check(&mut browser, &arguments, "--drop"), "--drop '^mix$'");

    browser.open(&index, "");
    row_button(&mut browser, "pong", "only");
    assert_eq!(check(&mut browser, &arguments, "--focus"), "--focus '^pong$'");

    // They combine, and the URL alone brings them back.
    row_button(&mut browser, "mix", "without");
    browser.type_into("#range-to", "300");
    browser.click("#filter", "");
    let combined = check(&mut browser, &arguments, "--range 0..300");
    let fragment = browser.eval("location.hash");
    browser.open(&index, fragment.as_str().unwrap());
    assert_eq!(check(&mut browser, &arguments, "--drop"), combined);
    browser.click("#selection button", "Clear");
    browser.wait_until(
        "!shown('#selection').length && shown('#function-table td')[0].innerText === '1,203'",
    );
    browser.assert_self_contained();
}

#[test]
fn fractions_sleeps_and_namesakes_agree_too() {
    let Some(mut browser) = Browser::start(true) else { return };
    let scratch = Scratch::new();
    let drawing =
        "3x a > b > a weighs 0.25\n pause 9\n 1x a > sleep weighs 10 cpu 0\n 2x a@ion > c(1)";
    scratch.write("p", sketch(drawing).to_string()).report(&["p"]);
    let arguments = [scratch.path("p").display().to_string()];
    browser.open(&scratch.path("report.html"), "#range=1..7");
    check(&mut browser, &arguments, "--range 1..7");
    browser.open(&scratch.path("report.html"), "");
    row_button(&mut browser, "a", "without");
    assert_eq!(check(&mut browser, &arguments, "--drop"), r"--drop '^a \(main\.c\)$'");
}
