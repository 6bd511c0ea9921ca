//! Opens real reports in a browser, and uses them as a reader does.

#[path = "../support/mod.rs"]
mod support;

#[allow(dead_code)]
#[path = "../formats/perf_file.rs"]
mod perf_file;
#[path = "../formats/pprof_file.rs"]
mod pprof_file;

mod addresses;
mod hosts;
mod markup;
mod pages;
mod selection;
mod trees;

/// The names in the visible function table, from the top.
fn names(browser: &mut support::browser::Browser) -> Vec<String> {
    serde_json::from_value(browser.eval(
        "shown('.functions tbody tr:not(.gap)').map((row) => row.cells[4].firstChild.textContent)",
    ))
    .unwrap()
}
