//! `--hide`, `--no-inline`, `--my-code` and `--merge-generics`.

use crate::support::{
    Scratch, c_recursion, drawn, firefox_tiers, number, report_of, text_of, with,
};

#[test]
fn hidden_frames_give_their_self_weight_to_the_nearest_caller_shown() {
    let drawing =
        "6x main:1 > glue:5 > parse:10 > alloc:30\n 3x main:2 > glue:6\n 1x glue:7 > alloc:30";
    let report = drawn(drawing, &["--hide", "glue", "--hide", "^alloc$"]);
    assert_eq!(report.total(), 10.0);
    // The last stack has no frame left, and keeps its outermost one.
    let costs = ["main", "parse", "glue"].map(|name| report.cost(name));
    assert_eq!(costs, [(3.0, 9.0), (6.0, 6.0), (1.0, 1.0)]);
    assert_eq!(report.lines("main"), [(1, (0.0, 6.0)), (2, (3.0, 3.0))].into());
    assert_eq!(drawn(drawing, &["--hide", "alloc", "--focus", "alloc"]).cost("parse"), (6.0, 6.0));
}

#[test]
fn files_and_libraries_can_be_hidden_and_a_typing_error_is_told() {
    let (scratch, arguments) = (Scratch::new(), c_recursion());
    let whole = scratch.report(&with(&arguments, &[]));
    let multiply = whole.function("multiply");
    for place in ["file", "library"] {
        let name = multiply[place].as_str().unwrap();
        let report = scratch.report(&with(&arguments, &["--hide", name]));
        assert!(!report.names().contains(&"multiply") && report.total() == whole.total());
    }
    let message = scratch.failure(&with(&arguments, &["--hide", "nowhere"]));
    assert!(message.contains("--hide 'nowhere' matches no function, file or library"), "{message}");
}

#[test]
fn an_inlined_function_folds_into_the_line_of_its_host() {
    let report = Scratch::new().report(&with(&c_recursion(), &["--no-inline"]));
    assert!(!report.names().contains(&"mix"));
    assert_eq!(report.cost("hash_range"), (1041.0, 1041.0));
    assert_eq!(report.lines("hash_range")[&15], (853.0, 853.0));
}

#[test]
fn my_code_leaves_out_runtimes_and_is_the_nearest_scope_for_scripts() {
    let report =
        report_of("_start;main;std::sort;less 2\n_start;main;std::sort 5\n", &["--my-code"]);
    assert_eq!(report.names(), ["main", "less"]);
    assert_eq!(report.cost("main"), (5.0, 7.0));

    let (scratch, arguments) = (Scratch::new(), firefox_tiers());
    let whole = scratch.report(&with(&arguments, &[]));
    let nearest = whole.function("scopedSum")["tiers"]["nearest"].as_object().unwrap();
    let folded = scratch.report(&with(&arguments, &["--my-code"]));
    assert_eq!(folded.cost("scopedSum").0, nearest.values().map(number).sum::<f64>());
}

#[test]
fn the_instances_of_a_generic_merge() {
    let profile = "main;sort<int>(int*) 3\nmain;sort<Item>(Item*);sort<int>(int*) 2\n\
        main;main.Sum[go.shape.int] 1\nmain;main.Sum[go.shape.float64] 1\nmain;operator<(A, B) 1\n";
    let report = report_of(profile, &["--merge-generics"]);
    assert_eq!(report.names(), ["main", "sort<…>(…)", "main.Sum[…]", "operator<(A, B)"]);
    assert_eq!(report.cost("sort<…>(…)"), (5.0, 5.0));
    let library = "main;std::sort<int>(int*) 3\nmain;std::sort<Item>(Item*) 2\n";
    assert_eq!(report_of(library, &["--merge-generics", "--my-code"]).names(), ["main"]);
}

#[test]
fn instances_whose_names_are_shortened_can_be_told_apart() {
    let name = |item| {
        format!(
            "sort<std::vector<app::model::records::{item}, std::allocator<void>>, std::less<void>, some::Policy>"
        )
    };
    let report = report_of(format!("{} 2\n{} 1\n", name("Order"), name("Customer")), &[]);
    let index = text_of(report.section("index"));
    assert!(index.contains("> [Order]") && index.contains("> [Customer]"), "{index}");
}
