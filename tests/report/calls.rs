use crate::support::{Scratch, c_recursion, drawn, firefox_tiers, report_of, text_of, with};

const DRAWING: &str = "
    6x main:1 > parse:10 > alloc:30
    3x main:2 > render:20 > alloc:31
    1x main:2 > render:21
";

#[test]
fn whole_profile_trees_add_up() {
    let report = drawn(DRAWING, &[]);
    let top_down = text_of(report.section("top-down"));
    assert!(
        top_down.contains(
            "10 100% main 6 60.0% parse 6 60.0% 6 alloc 4 40.0% 1 render 3 30.0% 3 alloc"
        ),
        "{top_down}"
    );
    let bottom_up = text_of(report.section("bottom-up"));
    assert!(
        bottom_up.contains(
            "9 90.0% alloc 6 60.0% parse 6 60.0% main 3 30.0% render 3 30.0% main 1 10.0% render"
        ),
        "{bottom_up}"
    );
    assert!(report.section("flame-graph").contains(r#"<svg x="60%" y="19" width="40%""#));
}

#[test]
fn small_nodes_fold_into_a_remainder() {
    let report = drawn("1x main > big weighs 99997\n 1x main > a\n 2x main > b", &[]);
    assert!(text_of(report.section("top-down")).ends_with("big 3 <0.1% 2 smaller functions"));
    assert!(report.section("flame-graph").contains("2 smaller functions&#10;3 samples"));
}

#[test]
fn the_trees_of_a_flat_profile_name_its_heaviest_functions() {
    let cold = String::from_iter((0..4000).map(|number| format!("1x cold{number} weighs 4\n")));
    let report = drawn(&format!("1x first weighs 7\n 1x tiny\n {cold}"), &[]);
    for (page, first) in [("top-down", "7 <0.1% 7 first 4"), ("bottom-up", "7 <0.1% first 4")] {
        let tree = text_of(report.section(page));
        assert!(tree.contains(first) && !tree.contains("tiny"), "{tree}");
    }
}

#[test]
fn a_page_names_callers_callees_and_paths() {
    let report = drawn(DRAWING, &[]);
    let alloc = report.page_text("alloc");
    assert!(
        alloc.contains("6 66.7% parse main.c:10 6 66.7% main main.c:1 3 33.3% render main.c:20"),
        "{alloc}"
    );
    assert!(
        alloc.contains("Heaviest stack 6 samples, 66.7% of this function’s total main parse alloc"),
        "{alloc}"
    );
    // Each path has its own lines.
    let second_path = alloc.split("from render ← main").nth(1).unwrap();
    assert!(
        second_path.contains("3 3 100% main.c:31") && !second_path.contains("main.c:30"),
        "{second_path}"
    );
    assert!(report.page("alloc").contains(&format!(
        "href=\"{}-L10\">parse<",
        report.function("parse")["page"].as_str().unwrap()
    )));
    assert!(report.page_text("main").contains("calls render (4)"));
}

#[test]
fn a_recursive_function_is_not_followed_in_circles() {
    let page = drawn("4x main > walk > walk > walk > leaf", &[]).page_text("walk");
    assert!(page.contains("4 100% main 4 100% walk recursion"), "{page}");
    assert!(page.contains("walk × 3"), "{page}");
}

#[test]
fn totals_by_thread_and_category() {
    let index = text_of(drawn("3x main\n thread collector\n 1x main > gc", &[]).section("index"));
    assert!(index.contains("3 75.0% main 1:1 1 25.0% collector 1:2"), "{index}");
    assert!(index.contains("1 25.0% Garbage collection"), "{index}");
}

#[test]
fn an_interpreters_stacks_may_start_anywhere() {
    for import in [
        "_find_and_load (<frozen importlib._bootstrap>:1176)",
        "_find_and_load (<frozen importlib._bootstrap>)",
        "work (app.py:3)",
    ] {
        let report =
            report_of(format!("{import};a (a.py:1) 100\n<module> (app.py:1);{import} 5\n"), &[]);
        assert!(!report.warns("stacks"), "{}", report.stderr);
    }
}

#[test]
fn stacks_of_go_are_cut_only_by_its_limits_on_depth() {
    let warnings = |depth| {
        let deep = vec!["main.walk (walk.go:3)"; depth].join(";");
        report_of(format!("runtime.main;main.walk (walk.go:3) 5\n{deep} 5\n"), &[]).stderr
    };
    assert!(warnings(64).contains("Go's CPU profiler keeps only the innermost 64 frames"));
    for depth in [32, 128] {
        assert!(warnings(depth).contains(&format!("{depth} frames. Since Go 1.23, GODEBUG")));
    }
    // `go walk()` starts a stack in a function that is also called.
    assert!(!warnings(3).contains("stacks"));
}

#[test]
fn stacks_that_were_not_recorded_are_not_called_cut() {
    let line = |name| format!("mill 411 10.000001: 10 cycles: 1100 {name}+0x4 (/gone/mill)\n");
    let report = report_of(line("_dl_start") + &line("grind"), &[]);
    assert!(report.warns("no call stacks") && report.warns("`-g`") && !report.warns("cut short"));
}

#[test]
fn a_recursion_that_fills_perfs_limit_is_cut_even_if_no_stack_is_whole() {
    let text = format!("app 7 1.1: 5 cycles:\n{}", "\t12 walk (/gone/app)\n".repeat(127));
    assert!(report_of(text, &[]).warns("perf_event_max_stack"));
}

#[test]
fn a_stack_that_reaches_main_is_whole_whatever_the_runtime_is_called() {
    let sample = |outer: &str| format!("app 7 1.1: 5 cycles:\n\t1 work (/gone/app)\n{outer}\n\n");
    let text = sample("\t2 start_thread (/gone/libc.so.6)")
        + &sample("\t3 main (/gone/app)\n\t4 fun_271d0 (/gone/libc.so.6)");
    assert!(!report_of(text, &[]).warns("stacks"));
}

#[test]
fn a_stack_too_deep_for_the_tree_still_shows_where_it_ends() {
    let deep = Vec::from_iter((0..400).map(|depth| format!("f{depth}"))).join(";");
    let report = crate::support::report_of(format!("{deep};spin 90\nf0 10\n"), &["--pages", "0"]);
    let top_down = text_of(report.section("top-down"));
    assert!(top_down.ends_with("90 90.0% further frames 90 90.0% 90 spin"), "{top_down}");
    assert!(report.section("flame-graph").contains("spin&#10;90 samples"));
    assert!(!report.html.contains("smaller function"));
}

#[test]
fn a_cut_tree_reaches_the_hot_functions_through_unnamed_frames() {
    let arguments = firefox_tiers();
    let report = Scratch::new().report(&with(&arguments, &["--max-size", "1MB"]));
    let top_down = text_of(report.section("top-down"));
    assert!(top_down.contains("unnamed frames in libxul.so") && top_down.contains(" checksum"));
}

#[test]
fn a_hot_line_says_how_much_of_it_lies_under_the_caller_that_is_quoted() {
    let scratch = Scratch::new();
    let profile =
        "<module> (main.py:1);sort (missing.py:5) 7\n<module> (main.py:2);sort (missing.py:5) 3\n";
    let report = scratch.write("p", profile).write("main.py", "first()\nsecond()\n").report(&["p"]);
    let index = text_of(report.section("index"));
    assert!(index.contains("10 100% 7 of them under main.py:1: first()"), "{index}");
}

#[test]
fn a_call_through_a_stub_leads_to_the_function() {
    let report = Scratch::new().report(&with(&c_recursion(), &[]));
    let page = report.function("multiply")["page"].as_str().unwrap();
    assert!(report.html.contains(&format!("<a href=\"{page}\">multiply@plt</a>")));
}

#[test]
fn a_very_deep_stack_is_shown_near_the_function_and_near_its_leaf() {
    let names = Vec::from_iter((0..20_000).map(|depth| format!("f{depth}")));
    let profile = format!("{} 9\n{} 1\n", names.join(";"), names[..10_000].join(";"));
    let report = crate::support::report_of(profile, &["--pages", "4"]);
    let page = report.page_text("f9999");
    let stack = page.split("Heaviest stack").nth(1).unwrap().split_whitespace();
    let stack = Vec::from_iter(stack).join(" ");
    assert!(stack.contains("total further frames f9986 f9987"), "{stack}");
    assert!(stack.contains("f9998 f9999 further frames f19990 f19991"), "{stack}");
}

#[test]
fn a_heavy_direct_caller_has_a_row_however_deep_the_others_go() {
    let deep = |root: usize| Vec::from_iter((0..8).map(|it| format!("a{root}_{it}"))).join(";");
    let profile = String::from_iter((0..4).map(|root| format!("{};work 215\n", deep(root))));
    let page = crate::support::report_of(profile + "late;work 140\n", &[]).page_text("work");
    assert!(page.contains("140 14.0% late"), "{page}");
}
