//! How soon a large report's index is usable in Chromium, and how long each interaction takes.
//!
//!     cargo bench --bench page -- PROFILE

#[path = "../tests/support/mod.rs"]
mod support;

use support::Scratch;
use support::browser::Browser;

const RUNS: usize = 5;

/// Each ends when the next frame has been drawn.
const INTERACTIONS: [(&str, &str); 7] = [
    ("sort by self", "button('th button', 'Self').click()"),
    ("sort by name", "button('th button', 'Function').click()"),
    ("filter", "set('#filter', '12', 'input')"),
    ("clear the filter", "set('#filter', '', 'input')"),
    ("range", "set('#range-from', '20000', 'change')"),
    ("thread", "document.querySelector('#thread-list input').click()"),
    ("drop", "button('#function-table tbody tr:nth-child(9) button', 'without').click()"),
];

const HELPERS: &str = "
    var button = (selector, text) => [...document.querySelectorAll(selector)].find((b) => b.textContent === text);
    var set = (selector, value, event) => Object.assign(document.querySelector(selector), { value }).dispatchEvent(new Event(event));
    var drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));";

/// Notes when the table's controls are first drawn; the script shows them once they work.
const WATCH: &str = "(function watch() {
    if (document.getElementById('table-tools')?.hidden === false) setTimeout(() => (window.usable = performance.now()));
    else requestAnimationFrame(watch);
})()";

fn main() {
    let profile = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"))
        .expect("name a profile");
    let scratch = Scratch::new();
    let report = scratch.report(&[std::path::absolute(profile).unwrap().to_str().unwrap()]);
    println!(
        "{} samples, {} functions, {} bytes",
        report.total(),
        report.functions().len(),
        report.html.len()
    );
    let mut browser = Browser::start(true).expect("Chromium is needed");
    browser.call("Page.addScriptToEvaluateOnNewDocument", serde_json::json!({ "source": WATCH }));
    let mut times = vec![Vec::new(); INTERACTIONS.len() + 2];
    for _ in 0..RUNS {
        browser.open(&scratch.path("report.html"), "");
        browser.wait_until("window.usable");
        times[0].push(support::number(&browser.eval("usable")));
        times[1].push(support::number(
            &browser.eval("performance.getEntriesByType('navigation')[0].domComplete"),
        ));
        // A reader looks at the page first, while it unpacks its samples.
        std::thread::sleep(std::time::Duration::from_secs(2));
        for ((_, action), times) in INTERACTIONS.iter().zip(&mut times[2..]) {
            let timed = format!(
                "{HELPERS} (async () => {{ const start = performance.now(); {action}; await drawn(); return performance.now() - start }})()"
            );
            times.push(support::number(&browser.eval(&timed)));
        }
        assert_eq!(
            browser.texts("#selection-parts button").len(),
            3,
            "the selections were not made"
        );
    }
    let names =
        ["index usable", "whole file loaded"].into_iter().chain(INTERACTIONS.map(|(name, _)| name));
    for (name, mut times) in names.zip(times) {
        times.sort_by(f64::total_cmp);
        println!(
            "{name:<18} median {:>5.0} ms, slowest {:>5.0} ms",
            times[RUNS / 2],
            times[RUNS - 1]
        );
    }
}
