//! `--hide`, `--no-inline`, `--my-code`, `--mine` and `--merge-generics`.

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

/// The functions that keep self weight under `--my-code`, for stacks of `name file` frames.
fn own_code(stacks: &[&str], more: &[&str]) -> String {
    let folded = stacks.iter().map(|stack| {
        let frames = stack.split(" > ").map(|frame| match frame.split_once(' ') {
            Some((name, file)) => format!("{name} ({file}:1)"),
            None => frame.to_owned(),
        });
        Vec::from_iter(frames).join(";") + " 10\n"
    });
    let report = report_of(String::from_iter(folded), &[&["--my-code"], more].concat());
    let mut names = Vec::from_iter(report.names().into_iter().filter(|it| report.cost(it).0 > 0.0));
    names.sort_unstable();
    names.join(" ")
}

#[test]
fn a_runtimes_files_are_those_that_lie_where_the_runtime_does() {
    for (root, program) in [
        ("/usr/local/go/src/", "/go/src/app/"),
        ("/opt/sdk/1.26/src/", "/home/ann/src/"),
        ("C:/Program Files/Go/src/", "D:/go/src/app/"),
        ("", "app/"),
        ("GOROOT/src/", ""),
    ] {
        let stack = format!(
            "runtime.main {root}runtime/proc.go > app/internal/db.Load {program}internal/db/db.go > \
             sort.Ints {root}sort/sort.go > cmpbody {root}internal/bytealg/compare_amd64.s"
        );
        assert_eq!(own_code(&[&stack], &[]), "app/internal/db.Load", "{root}");
    }
    for stack in [
        "main app.py > mine /srv/lib/python3.12/mill.py > loads /usr/lib/python3.12/json/__init__.py",
        r"main app.py > mine C:\app\Lib\mill.py > loads C:\Python312\Lib\json\__init__.py",
        "main app.py > mine mill/core.py > loads json/__init__.py",
        "main src/main.rs > mine /home/ann/library/core/src/a.rs > core::a /rustc/12ab/library/core/src/a.rs",
        "main app.rb > mine lib/mill.rb > parse /usr/lib/ruby/3.3.0/json.rb > get /a/gems/rack-3.0.1/lib/rack.rb",
        "Main > mine > System.Linq!System.Linq.Enumerable.Sum()",
        "runtime.main > mine > encoding/json.Marshal > strconv.Itoa",
    ] {
        assert_eq!(own_code(&[stack], &[]), "mine", "{stack}");
    }
    // Without any sign of Go, this is not Go's `image`.
    assert_eq!(own_code(&["main > image.load"], &[]), "image.load");
}

#[test]
fn the_program_is_what_was_run_wherever_it_is_installed() {
    let tool = "load node:internal/modules/cjs/loader > check /a/node_modules/tsc/lib/tsc.js > \
                parse /a/node_modules/json5/index.js";
    assert_eq!(own_code(&[tool], &[]), "check");
    // A test runner or a server is no program beside the code that it runs.
    assert_eq!(own_code(&[tool, &format!("{tool} > test /a/test.js")], &[]), "load test");
    let benchmark = "testing.(*B).runN /go/src/testing/benchmark.go > \
                     sort_test.BenchmarkInts /go/src/sort/sort_test.go > \
                     sort.Ints /go/src/sort/sort.go > runtime.memmove /go/src/runtime/memmove.s";
    assert_eq!(own_code(&[benchmark], &[]), "sort.Ints");
    let launched = "<module> /v/bin/black > main /v/lib/python3.12/site-packages/black/cli.py > \
                    echo /v/lib/python3.12/site-packages/click/utils.py";
    assert_eq!(own_code(&[launched], &[]), "main");
    assert_eq!(own_code(&[&launched.replace("/v/bin", "/home/ann/bin")], &[]), "<module>");
    let module = "_run_code /usr/lib/python3.12/runpy.py > <module> /usr/lib/python3.12/json/tool.py > \
                  decode /usr/lib/python3.12/json/decoder.py > match /usr/lib/python3.12/re/__init__.py";
    assert_eq!(own_code(&[module], &[]), "decode");
    let installed = "main > std::rt::lang_start > rg::main /c/registry/src/r/ripgrep-14.1.0/main.rs > \
                     memchr::find /c/registry/src/r/memchr-2.7.1/lib.rs";
    assert_eq!(own_code(&[installed], &[]), "rg::main");
}

#[test]
fn mine_replaces_the_guess() {
    let stack = "main app.py > run /a/site-packages/mill/core.py > helper vendored.py";
    assert_eq!(own_code(&[stack], &[]), "helper");
    assert_eq!(own_code(&[stack], &["--mine", "/mill/"]), "run");
    assert_eq!(own_code(&[stack], &["--mine", "^main$"]), "main");
    let profile = "main (app.c:1);org.lib.Parser.run (lib.c:2) 200";
    let report = report_of(profile, &["--mine", "^main$"]);
    assert_eq!((report.cost("main").0, &report.json["findings"][0]["line"]), (0.0, &1.into()));
    let scratch = Scratch::new();
    let message = scratch.write("p", profile).failure(&["p", "--mine", "nowhere"]);
    assert!(message.contains("--mine 'nowhere' matches no function, file or library"), "{message}");
}

#[test]
fn an_interpreter_is_the_program_only_where_it_runs_no_script() {
    let leaf = |script: &str| {
        let sample = format!(
            "python 1 1.0: 1 cpu-clock:\n\t10 long_add+0x1 (/opt/bin/python3.13)\n{script}\
             \t20 main+0x1 (/opt/bin/python3.13)\n\n"
        );
        let report = report_of(sample, &["--my-code"]);
        report.names().into_iter().find(|name| report.cost(name).0 > 0.0).unwrap().to_owned()
    };
    assert_eq!(leaf(""), "long_add");
    assert_eq!(leaf("\t30 py::grind:/app/mill.py+0x1 (/tmp/perf-1.map)\n"), "grind");
}
