//! What the index says first.

use crate::support::{Report, Scratch, drawn, report_of, text_of};

fn wrappers(report: &Report) -> Vec<String> {
    let rows = report.section("index").split("<tr class=\"wrapper\">").skip(1);
    rows.map(|row| text_of(row.split("<td>").nth(1).unwrap())).collect()
}

#[test]
fn functions_that_only_pass_time_on_are_folded() {
    let leaves: String = (0..30).map(|leaf| format!("_start;main;run;leaf{leaf} 10\n")).collect();
    let report = report_of(leaves + "_start;sort;std::sort;std::swap 100", &[]);
    // `run` is where the time divides, and `sort` is the last function before the runtime.
    assert_eq!(wrappers(&report), ["_start", "main", "std::sort"]);
    let background: String = (0..30).map(|leaf| format!("leaf{leaf} 1\n")).collect();
    let sides = "start;setup 20\nstart;mostly;work 80\nstart;mostly;side 20\n";
    assert_eq!(wrappers(&report_of(background + sides, &[])), ["start", "mostly"]);
    assert!(wrappers(&drawn("9x _start > main > run", &[])).is_empty());
}

#[test]
fn files_get_as_many_folders_as_tell_them_apart() {
    let files = ["/a/fmt/mod.rs", "/a/iter/map.rs", "/a/hash/map.rs", "/a/b/c/only.rs"];
    let stacks: String = files.map(|file| format!("work ({file}:7) 1\n")).concat();
    let index = text_of(report_of(stacks, &[]).section("index"));
    for name in [" fmt/mod.rs:7", " iter/map.rs:7", " hash/map.rs:7", " only.rs:7"] {
        assert!(index.contains(name), "{name} in {index}");
    }
}

#[test]
fn a_root_that_calls_from_several_lines_is_not_cut() {
    assert!(!drawn("5x main:1 > a\n 5x main:2 > b", &[]).warns("cut short"));
}

#[test]
fn stacks_at_the_depth_limit_are_told_from_those_without_frame_pointers() {
    let deep = vec!["walk"; 127].join(" > ");
    assert!(drawn(&format!("5x main > walk\n 5x {deep}"), &[]).warns("perf_event_max_stack"));
    assert!(drawn("5x main > walk\n 5x walk", &[]).warns("frame pointers"));
}

#[test]
fn the_word_beyond_a_threads_start_is_no_caller() {
    let report = drawn("5x (root) > 0x7ffd659a > main\n 2x (root) > main > 0x1234 > run", &[]);
    assert_eq!((report.cost("(unknown code)"), report.cost("main")), ((0.0, 2.0), (5.0, 7.0)));
}

#[test]
fn a_line_without_source_stands_under_the_programs_own_code() {
    let scratch = Scratch::new();
    let [own, library] = ["app.py", "site-packages/lib.py"].map(|name| scratch.path(name));
    let stack = format!("run ({}:1);helper ({}:1);native 5", own.display(), library.display());
    scratch
        .write("app.py", "def run(): mine()")
        .write("site-packages/lib.py", "def helper(): theirs()")
        .write("p", stack);
    let index = text_of(scratch.report(&["p"]).section("index"));
    assert!(index.contains("under app.py:1: def run(): mine() native"), "{index}");
}

#[test]
fn the_function_of_a_hot_line_gets_a_page_whatever_its_rank() {
    // `run` has no self weight, and its total is below that of 120 callers.
    let callers: Vec<_> = (0..120).map(|depth| format!("c{depth}")).collect();
    let report = drawn(
        &format!("1x {0}\n 9x {0} > run@ion:2 > native", callers.join(" > ")),
        &["--pages", "100"],
    );
    assert!(report.function("run")["page"].is_string());
    assert_eq!(report.functions().iter().filter(|row| row["page"].is_string()).count(), 100);
}

#[test]
fn a_warning_leads_only_if_it_puts_the_figures_in_doubt() {
    let report = drawn("9x main:3", &[]);
    let index = text_of(report.section("index"));
    let place = |words| index.find(words).unwrap();
    assert!(place("With only 9 samples") < place("Hottest lines"));
    assert!(place("Hottest lines") < place("No source for main.c"));
}

#[test]
fn no_source_is_asked_for_code_that_has_no_file() {
    assert!(!report_of("<module> (<frozen site>:3) 500", &[]).warns("No source"));
}

#[test]
fn a_line_does_not_say_that_it_calls_only_unknown_code() {
    let page = drawn("5x main:2 > 0x1234\n 5x main:3 > work", &[]).page_text("main");
    assert!(page.contains("calls work") && !page.contains("calls (unknown"), "{page}");
}

#[test]
fn a_hot_line_without_source_names_the_calling_line_that_leads_there_most() {
    // Line 2 has the heaviest single stack, but line 3 has more in all.
    let profile = "main (app.c:2);fault 40\nmain (app.c:3);a;fault 30\nmain (app.c:3);b;fault 30\n";
    let scratch = crate::support::Scratch::new();
    scratch.write("stacks.txt", profile).write("app.c", "int main() {\n  read();\n  grow();\n}\n");
    let index = crate::support::text_of(scratch.report(&["stacks.txt"]).section("index"));
    assert!(index.contains("60 of them under app.c:3"), "{index}");
}
