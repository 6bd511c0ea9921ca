//! What particular producers mean by a format that others write too.

use serde_json::{Value, json};

use crate::support::{Scratch, fixture, report_of};
use crate::{assert_says, refusal};

fn node(id: u32, name: &str, url: &str, line: i32, children: &[u32]) -> Value {
    let frame =
        json!({"functionName": name, "url": url, "lineNumber": line - 1, "columnNumber": id});
    json!({"id": id, "callFrame": frame, "children": children})
}

fn cpuprofile(nodes: &[Value], samples: &[u32], deltas: &[u32], start: f64) -> String {
    let end = start + f64::from(deltas.iter().sum::<u32>()) + 1000.0;
    json!({"nodes": nodes, "samples": samples, "timeDeltas": deltas, "startTime": start, "endTime": end}).to_string()
}

#[test]
fn buns_pauses_are_idle_but_a_long_sample_of_v8_is_not() {
    let nodes = [node(1, "(root)", "", 0, &[2]), node(2, "serve", "a.ts", 1, &[])];
    let file = |start| cpuprofile(&nodes, &[2; 6], &[0, 1000, 20_000, 20_000, 1000, 50_000], start);
    assert_eq!(report_of(file(1.8e15), &[]).total().round(), 6.0);
    assert_eq!(report_of(file(1.8e15), &["--include-idle"]).cost("(idle)").0.round(), 87.0);
    assert_eq!(report_of(file(0.0), &[]).total(), 93.0);
}

#[test]
fn an_async_function_of_bun_is_one_function() {
    let main = |id, children| node(id, "main", "a.ts", 5, children);
    let mut resumed = main(5, &[]);
    resumed["callFrame"]["columnNumber"] = json!(4);
    let nodes = [
        node(1, "(root)", "", 0, &[2, 5]),
        node(2, "(module)", "a.ts", 1, &[3]),
        main(3, &[4]),
        main(4, &[]),
        resumed,
    ];
    let report = report_of(cpuprofile(&nodes, &[3, 4, 5], &[1000; 3], 0.0), &[]);
    assert_eq!(report.cost("main"), (3.0, 3.0));
    assert_eq!(report.function("main")["callers"].as_array().unwrap().len(), 1);
}

#[test]
fn denos_hits_are_not_on_the_lines_of_typescript() {
    let hottest = |runtime: &str, script: &str, line: u64| {
        let mut grind = node(3, "grind", script, 11, &[]);
        grind["positionTicks"] = json!([{"line": line, "ticks": 1}]);
        let nodes = [node(1, "(root)", "", 0, &[2]), node(2, "start", runtime, 1, &[3]), grind];
        let report = report_of(cpuprofile(&nodes, &[3], &[0], 0.0), &[]);
        (*report.lines("grind").keys().next().unwrap(), report.warns("that was emitted"))
    };
    assert_eq!(hottest("ext:core/01_core.js", "a.ts", 12), (0, true));
    assert_eq!(hottest("b.js", "a.ts", 4), (0, true));
    assert_eq!(hottest("ext:core/01_core.js", "a.js", 12), (12, false));
    assert_eq!(hottest("node:internal/main", "a.ts", 12), (12, false));
}

#[test]
fn one_time_more_than_samples_ends_the_last() {
    let nodes = [
        node(1, "(root)", "", 0, &[2, 3]),
        node(2, "a", "a.js", 1, &[]),
        node(3, "b", "a.js", 2, &[]),
    ];
    for (key, times) in [("timestamps", [1000, 2000, 6000]), ("timeDeltas", [1000, 1000, 4000])] {
        let file =
            json!({"nodes": nodes, "samples": [2, 3], key: times, "startTime": 0, "endTime": 9000});
        let report = report_of(file.to_string(), &[]);
        assert_eq!((report.cost("a").0, report.cost("b").0), (1.0, 4.0), "{key}");
    }
}

#[test]
fn a_heap_profile_weighs_bytes() {
    let report = Scratch::new().report(&[&fixture("small/app.heapprofile")]);
    assert_eq!((report.cost("main"), report.cost("grind")), ((1000.0, 6000.0), (5000.0, 5000.0)));
    assert_eq!((&report.json["unit"], &report.json["sample_count"]), (&json!("bytes"), &json!(3)));
    assert_eq!(report.function("grind")["line"], 2);
    assert_says(refusal(r#"{"head": {"title": "A page"}}"#, &[]), "neither the sizes");
}

#[test]
fn folded_names_lose_what_changes_from_run_to_run() {
    for (label, name) in [
        ("Mill$$Lambda$1.0x00007f4a8c000a08.run", "Mill$$Lambda.run"),
        ("Mill$$Lambda/0x00007f4a8c000a08.run_[j]", "Mill$$Lambda.run"),
        ("Mill$$Lambda$12/1831932724.run", "Mill$$Lambda.run"),
        (
            "java/lang/invoke/LambdaForm$MH.0x0000000801.invoke",
            "java/lang/invoke/LambdaForm$MH.invoke",
        ),
        ("grind<0000000000001139>", "grind"),
        ("grind+18", "grind"),
        ("grind+0x12/0x40_[k]", "grind"),
        ("Lcom/acme/Mill;::run", "Lcom/acme/Mill;::run"),
        ("each [c function] - (unknown)", "each [c function]"),
        ("require - unknown:170", "require"),
        ("mill+0x1260", "mill+0x1260"),
        ("libm.so.6+0x12", "libm.so.6+0x12"),
        ("std::array<int, 16>", "std::array<int, 16>"),
        ("libstdc++6", "libstdc++6"),
    ] {
        assert_eq!(report_of(format!("main;{label} 1\n"), &[]).names(), [name, "main"]);
    }
    assert_eq!(
        report_of("main+0x28;run+0x6126 1\nmain+0x28;run+0x40 2\n", &[]).cost("run"),
        (3.0, 3.0)
    );
}

#[test]
fn perf_text_may_have_lost_its_tabs() {
    for header in ["mill 7 cycles:", "mill 7 1.000001: cycles:", "cc1 7/8 [001] cycles:"] {
        for indent in ["", "    ", &" ".repeat(18)] {
            let sample = format!(
                "{header}\n{indent}403140 grind (/gone/mill)\n{indent}402a50 main (/gone/mill)\n\n"
            );
            let report = report_of(sample.repeat(2), &[]);
            assert_eq!(
                (report.cost("grind"), report.cost("main")),
                ((2.0, 2.0), (0.0, 2.0)),
                "{sample}"
            );
        }
    }
}

/// One sample on line 5 of `grind`, in a file of another language that is marked as JavaScript.
fn marked_as_script(product: &str, file: &str) -> Value {
    let threads = json!([{
        "stringArray": ["grind", file],
        "funcTable": {"name": [0], "isJS": [true], "fileName": [1], "lineNumber": [4]},
        "frameTable": {"func": [0], "line": [5], "subcategory": null},
        "stackTable": {"frame": [0], "prefix": [null]},
        "samples": {"stack": [0], "time": [0]},
    }]);
    json!({"meta": {"product": product, "preprocessedProfileVersion": 48}, "threads": threads})
}

#[test]
fn python_and_ruby_are_no_javascript() {
    let scratch = Scratch::new();
    scratch.write("a.py", "import os\ndef grind():\n    a = 1\n    b = 2\n    c = 3\n");
    for (product, file, line) in [("Python", "a.py", 2), ("Ruby/Vernier", "a.rb", 4)] {
        let report = scratch.write("p", marked_as_script(product, file).to_string()).report(&["p"]);
        assert_eq!(report.function("grind")["line"], line);
        assert_eq!(report.lines("grind"), [(5, (1.0, 1.0))].into());
        assert!(report.function("grind")["tiers"]["self"]["interpreter"].is_null());
    }
}

#[test]
fn simpleperfs_sleeps_weigh_their_length_in_a_metric_of_their_own() {
    let table = |schema: Value, data: Value| json!({"schema": schema, "data": data});
    let thread = json!({
        "stringTable": ["grind", "__schedule"],
        "frameTable": table(json!({"location": 0, "category": 1}), json!([[0, 0], [1, 1]])),
        "stackTable": table(json!({"prefix": 0, "frame": 1}), json!([[null, 0], [0, 1]])),
        "samples": table(json!({"stack": 0, "time": 1}), json!([[0, 0], [1, 10], [0, 100]])),
    });
    let meta = json!({"version": 24, "interval": 1, "categories": [{"name": "User"}, {"name": "Off-CPU"}]});
    let file = json!({"meta": meta, "threads": [thread]}).to_string();
    assert!(report_of(&file, &[]).warns("off the CPU for 90.0%"));
    let waits = report_of(&file, &["--event", "off-cpu-time"]);
    assert!(waits.cost("__schedule") == (90.0, 90.0) && !waits.warns("off the CPU"));
}

/// The text of `perf script`: a sample of each name in turn, a millisecond apart.
fn perf_map_samples(names: &[String]) -> String {
    let sample = |(name, at)| {
        format!("app 7 1.{at:03}000: cycles:\n\t 7f01 {name}+0x6 (/tmp/perf-7.map)\n\n")
    };
    names.iter().zip(0..).map(sample).collect()
}

#[test]
fn a_method_of_dotnet_is_one_function_in_several_tiers() {
    let method = "int64 [Mill] Acme.Mill::Grind(int32[])";
    let tiers = [
        ("QuickJitted", 4),
        ("InstrumentedTier", 1),
        ("OptimizedTier1OSR", 5),
        ("OptimizedTier1", 30),
        ("Tier2", 1),
    ];
    let names = tiers.map(|(tier, samples)| vec![format!("{method}[{tier}]"); samples]).concat();
    let report = report_of(perf_map_samples(&names), &[]);
    let row = report.function(method);
    assert_eq!(
        row["tiers"]["self"],
        json!({"tier-0": 5, "tier-1-osr": 5, "tier-1": 30, "Tier2": 1})
    );
    assert_eq!((report.names().len(), &row["verdict"]), (1, &json!("settled")));
    assert_says(report.page_text(method), "the innermost .NET method");
}

#[test]
fn pythons_trampolines_give_functions_and_files() {
    let names = ["py::Sieve.sift:/app/mill.py", "py::<module>:C:/a.py", "py::detail::cast"]
        .map(String::from);
    let report = report_of(perf_map_samples(&names), &[]);
    assert_eq!(report.function("Sieve.sift")["file"], "/app/mill.py");
    assert_eq!(report.function("<module>")["file"], "C:/a.py");
    assert_eq!(report.cost("py::detail::cast"), (1.0, 1.0));
}

#[test]
fn the_frames_of_dotnets_library_and_of_valgrind_are_not_the_programs() {
    let own = "class [System.Runtime]System.String [Mill] Acme.Mill::Sift()";
    let sort = "void [System.Linq] System.Linq.Enumerable::Sort()";
    let report =
        report_of(format!("{own}[QuickJitted];{sort}[OptimizedTier1] 3\n"), &["--my-code"]);
    assert_eq!(report.names(), [own]);
    assert_eq!(
        report_of("events: Ir\nfn=main'(below main)\n1 2\n", &["--my-code"]).names(),
        ["main"]
    );
}
