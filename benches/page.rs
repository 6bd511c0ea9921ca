//! How soon a large report's index is usable in Chromium, and how long each interaction takes.
//!
//!     cargo bench --bench page

#[path = "../tests/support/mod.rs"]
mod support;

use serde_json::{Value, json};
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

/// A million samples on eight threads, which wander through 20,000 functions some 20 frames deep.
fn profile() -> Value {
    const FUNCTIONS: usize = 20_000;
    const SAMPLES: usize = 125_000;
    let names = (0..FUNCTIONS)
        .map(|index| format!("crate{}::module{}::function{index}", index % 97, index % 1013));
    let (mut random, mut stacks) =
        (fastrand::Rng::with_seed(1), indexmap::IndexSet::<(Option<usize>, usize)>::new());
    let thread = |id: usize| {
        let mut path: Vec<usize> = Vec::new();
        let sample = |_| {
            path.truncate(if random.u8(..50) == 0 {
                0
            } else {
                path.len().saturating_sub(random.usize(..4))
            });
            while path.len() < 15 || random.u8(..3) > 0 && path.len() < 30 {
                let callee = path.last().map_or(0, |&stack| {
                    (stacks[stack].1 * 31 + 1 + random.usize(..13) / 3) % FUNCTIONS
                });
                path.push(stacks.insert_full((path.last().copied(), callee)).0);
            }
            path[path.len() - 1]
        };
        let sampled: Vec<usize> = (0..SAMPLES).map(sample).collect();
        json!({ "name": format!("worker {id}"), "pid": 1, "tid": id, "samples": { "stack": sampled, "timeDeltas": vec![1; SAMPLES] } })
    };
    let threads: Vec<Value> = (0..8).map(thread).collect();
    let (prefixes, frames): (Vec<_>, Vec<_>) = stacks.into_iter().unzip();
    let each: Vec<usize> = (0..FUNCTIONS).collect();
    json!({
        "meta": { "preprocessedProfileVersion": 60, "interval": 1 },
        "shared": {
            "stringArray": names.collect::<Vec<_>>(),
            "funcTable": { "name": each },
            "frameTable": { "func": each },
            "stackTable": { "prefix": prefixes, "frame": frames },
        },
        "threads": threads,
    })
}

fn main() {
    let scratch = Scratch::new();
    let report = scratch.write("profile.json", profile().to_string()).report(&["profile.json"]);
    println!(
        "{} samples, {} functions, {} bytes",
        report.total(),
        report.functions().len(),
        report.html.len()
    );
    let mut browser = Browser::start(true).expect("Chromium is needed");
    browser.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": WATCH }));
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
