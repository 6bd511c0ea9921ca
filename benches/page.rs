//! How soon a large report's index is usable in Chromium, and how long each interaction takes,
//! by the clock and in processor time of the page's main thread.
//!
//!     cargo bench --bench page

#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Duration;

use serde_json::{Value, json};
use support::browser::Browser;
use support::{Scratch, interpreter};

const RUNS: usize = 5;
const LISTING_LINES: usize = 2000;
const PAUSE: Duration = Duration::from_millis(300);

/// The page, the name and the action. Each builds on those before it on its page, and ends when
/// the next frame has been drawn. `function` is the page with most self weight, and what follows
/// a `/` is scrolled to.
type Interaction = (&'static str, &'static str, &'static str);

const OF_MANY_FUNCTIONS: &[Interaction] = &[
    ("index", "sort by self", "button('th button', 'Self').click()"),
    ("index", "sort by name", "button('th button', 'Function').click()"),
    ("index", "filter", "set('#filter', '12', 'input')"),
    ("index", "clear the filter", "set('#filter', '', 'input')"),
    ("index", "range", RANGE),
    ("index", "thread", THREAD),
    ("index", "drop", "button('.functions tbody tr:nth-child(9) button', 'without').click()"),
    ("index", "fold", "button('.functions tbody tr:nth-child(9) button', 'fold').click()"),
    (
        "index&sort=self",
        "only",
        "button('.functions tbody tr:nth-child(9) button', 'only').click()",
    ),
    (
        "index&sort=total",
        "only",
        "button('.functions tbody tr:nth-child(9) button', 'only').click()",
    ),
    ("index&sort=total", "clear only", CLEAR),
    ("index&sort=total", "narrow range", NARROW),
    ("index&sort=total", "clear", CLEAR),
    ("index&sort=total", "fold most", FOLD_MOST),
    ("index&sort=total", "range, most folded", RANGE),
    ("index&group=file", "range", RANGE),
    ("index&group=file", "narrow range", NARROW),
    ("top-down", "range", RANGE),
    ("top-down", "thread", THREAD),
    ("top-down", "without", "button('#top-down li:nth-child(4) button', 'without').click()"),
    ("top-down", "only", "button('#top-down li:nth-child(2) button', 'only').click()"),
    ("top-down", "narrow range", NARROW),
    ("top-down", "fold most", FOLD_MOST),
    ("top-down&search=function123", "range", RANGE),
    ("bottom-up", "range", RANGE),
    ("bottom-up", "thread", THREAD),
    ("bottom-up", "without", "button('#bottom-up li + li button', 'without').click()"),
    ("bottom-up", "only", "button('#bottom-up li + li button', 'only').click()"),
    ("bottom-up", "zoom", "button('#bottom-up li button', 'zoom').click()"),
    ("bottom-up", "range, zoomed", "set('#range-from', '30000', 'change')"),
    ("bottom-up&search=function123", "range", RANGE),
    ("flame-graph", "range", RANGE),
    ("flame-graph", "thread", THREAD),
    ("flame-graph", "narrow range", NARROW),
    ("flame-graph", "fold most", FOLD_MOST),
    ("flame-graph&search=function123", "range", RANGE),
    ("function", "range", RANGE),
    ("function", "thread", THREAD),
    ("function", "only", ONLY),
    ("function", "narrow range", NARROW),
    ("function", "clear", CLEAR),
    ("function", "without", WITHOUT),
];
const OF_A_LONG_LISTING: &[Interaction] = &[
    ("function", "range", RANGE),
    ("function", "thread", THREAD),
    ("function", "only", ONLY),
    ("function", "clear", CLEAR),
    ("function/.source", "range", RANGE),
    ("function/.source", "narrow range", NARROW),
    ("function/.source", "clear", CLEAR),
    ("function/.scroll > .asm", "range", RANGE),
    ("function/.scroll > .asm", "narrow range", NARROW),
    ("function/.callers", "range", RANGE),
    ("function/.callers", "thread", THREAD),
    ("function/.callers", "clear", CLEAR),
];
const RANGE: &str = "set('#range-from', '20000', 'change')";
const NARROW: &str =
    "document.querySelector('#range-from').value = 60000; set('#range-to', '60500', 'change')";
const THREAD: &str = "document.querySelector('#thread-list input').click()";
const ONLY: &str = "button('.selectors button', 'only').click()";
const WITHOUT: &str = "button('.selectors button', 'without').click()";
const FOLD_MOST: &str = "set('#hide-pattern', '^crate[1-7]', 'change')";
const CLEAR: &str = "button('#selection button', 'Clear').click()";

const HELPERS: &str = "
    const button = (selector, text) => [...document.querySelectorAll(selector)].find((b) => b.textContent === text);
    const set = (selector, value, event) => Object.assign(document.querySelector(selector), { value }).dispatchEvent(new Event(event));
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const drawn = async () => { do await frame(); while (document.querySelector('main').ariaBusy) };";

/// Lists what is changed in sight from now on, which would mean that the clock stopped too soon.
/// `main` itself only loses the clip that hid what was out of sight.
const WATCH_LATE: &str = "
    window.late = [];
    window.watcher = new MutationObserver((changes) => changes.forEach(({ target }) => {
        const element = target.closest ? target : target.parentElement;
        const { top, bottom } = element.getBoundingClientRect();
        const isInSight = element.checkVisibility() && bottom > 0 && top < innerHeight;
        if (isInSight && !element.matches('main')) late.push(element.outerHTML.slice(0, 80));
    }));
    watcher.observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });";

/// Notes when the table's controls are first drawn; the script makes them once they work.
const WATCH: &str = "(function watch() {
    if (document.getElementById('filter')) setTimeout(() => (window.usable = performance.now()));
    else requestAnimationFrame(watch);
})()";

/// A million samples on eight threads, which wander through 20,000 functions some 20 frames deep.
fn profile() -> Value {
    const FUNCTIONS: usize = 20_000;
    const FILES: usize = 1013;
    const SAMPLES: usize = 125_000;
    let names = (0..FUNCTIONS)
        .map(|index| format!("crate{}::module{}::function{index}", index % 97, index % FILES));
    let files = (0..FILES).map(|index| format!("src/folder{}/module{index}.rs", index % 31));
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
    let file_names: Vec<usize> = each.iter().map(|index| FUNCTIONS + index % FILES).collect();
    json!({
        "meta": { "preprocessedProfileVersion": 60, "interval": 1 },
        "shared": {
            "stringArray": names.chain(files).collect::<Vec<_>>(),
            "funcTable": { "name": each, "fileName": file_names },
            "frameTable": { "func": each },
            "stackTable": { "prefix": prefixes, "frame": frames },
        },
        "threads": threads,
    })
}

fn main() {
    let scratch = Scratch::new();
    scratch.write("profile.json", profile().to_string());
    measure(&scratch, &["profile.json"], OF_MANY_FUNCTIONS);
    println!("\nOne function of {LISTING_LINES} lines:");
    interpreter::write(&scratch, LISTING_LINES, 500_000);
    measure(&scratch, interpreter::ARGUMENTS, OF_A_LONG_LISTING);
}

fn measure(scratch: &Scratch, arguments: &[&str], interactions: &[Interaction]) {
    let report = scratch.report(arguments);
    println!(
        "{} samples, {} functions, {} bytes",
        report.total(),
        report.functions().len(),
        report.html.len()
    );
    assert!(!report.html.contains("exact selections"), "the samples were thinned");
    let mut browser = Browser::start(true).expect("Chromium is needed");
    browser.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": WATCH }));
    browser.call("Performance.enable", json!({}));
    let by_self = |a: &&Value, b: &&Value| support::cost(a).0.total_cmp(&support::cost(b).0);
    let function =
        &report.functions().iter().max_by(by_self).unwrap()["page"].as_str().unwrap()[1..];
    let mut times = vec![[Vec::new(), Vec::new()]; interactions.len() + 2];
    for _ in 0..RUNS {
        browser.open(&scratch.path("report.html"), "");
        browser.wait_until("window.usable");
        let loaded = "performance.getEntriesByType('navigation')[0].domComplete";
        times[0][0].push(support::number(&browser.eval("usable")));
        times[1][0].push(support::number(&browser.eval(loaded)));
        // A reader looks at the page first, while it unpacks its samples.
        std::thread::sleep(Duration::from_secs(2));
        let mut current = "index";
        for (&(page, _, action), [clock, processor]) in interactions.iter().zip(&mut times[2..]) {
            if std::mem::replace(&mut current, page) != page {
                let (anchor, part) = page.split_once('/').unwrap_or((page, ""));
                browser.go(if anchor == "function" { function } else { anchor });
                if !part.is_empty() {
                    browser.eval(&format!("shown('{part}')[0].scrollIntoView()"));
                }
                std::thread::sleep(PAUSE);
            }
            let timed = format!(
                "(async () => {{ {HELPERS} const start = performance.now(); {action}; await drawn(); const time = performance.now() - start; {WATCH_LATE} return time }})()"
            );
            let (address, before) = (browser.eval("location.hash"), processor_time(&mut browser));
            clock.push(support::number(&browser.eval(&timed)));
            processor.push(processor_time(&mut browser) - before);
            std::thread::sleep(PAUSE);
            browser.settle();
            assert_eq!(browser.eval("watcher.disconnect(), late"), json!([]), "{page}: {action}");
            assert_ne!(browser.eval("location.hash"), address, "{page}: {action} did nothing");
        }
    }
    browser.assert_self_contained();
    let names = interactions.iter().map(|(page, name, _)| format!("{page}: {name}"));
    let names =
        ["index usable".to_owned(), "whole file loaded".to_owned()].into_iter().chain(names);
    for (name, mut times) in names.zip(times) {
        times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
        let [clock, processor] = times;
        let processor = processor.get(RUNS / 2).map(|it| format!(", processor {it:>4.0} ms"));
        let (median, slowest) = (clock[RUNS / 2], clock[RUNS - 1]);
        let processor = processor.unwrap_or_default();
        println!("{name:<40} median {median:>5.0} ms, slowest {slowest:>5.0} ms{processor}");
    }
}

/// In milliseconds.
fn processor_time(browser: &mut Browser) -> f64 {
    let answer = browser.call("Performance.getMetrics", json!({}));
    let mut metrics = answer["metrics"].as_array().unwrap().iter();
    support::number(&metrics.find(|it| it["name"] == "ThreadTime").unwrap()["value"]) * 1000.0
}
