//! Runs the real binary on small profiles of every format.

#[path = "../support/mod.rs"]
mod support;

mod aggregations;
mod callgrind;
mod calls;
mod chrome;
mod dimensions;
mod files;
mod folded;
mod foreign;
mod habits;
mod jfr;
mod jfr_file;
mod limits;
mod mutation;
mod names;
mod perf_data;
mod perf_file;
mod perf_script;
mod pprof;
mod pprof_file;
mod speedscope;

/// The message with which a profile is refused.
fn refusal(profile: impl AsRef<[u8]>, arguments: &[&str]) -> String {
    support::Scratch::new().write("profile", profile).failure(&[&["profile"], arguments].concat())
}

#[track_caller]
fn assert_says(message: String, words: &str) {
    assert!(message.contains(words), "no `{words}` in: {message}");
}

/// What the index reads as.
fn index_text(report: &support::Report) -> String {
    support::text_of(&report.html.replace("<d", " <d").replace("<span", " <span"))
}

/// The address of `hash_range` in the fixture `demo`, and that binary's folder.
const HASH_RANGE: u64 = 0x1260;

fn demo_folder() -> String {
    support::fixture("c-recursion/bin")
}
