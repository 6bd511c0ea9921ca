//! A report quotes only the code that ran, and never refuses the file that did.

use serde_json::json;

use crate::support::sketch::sketch;
use crate::support::{Scratch, everything};

const REFUSAL: &str = "does not seem to be the version that ran";

/// All the output of folded stacks beside one file.
fn output(stacks: &str, file: &str, text: &str) -> String {
    let scratch = Scratch::new();
    let stacks =
        String::from_iter(stacks.lines().map(|it| format!("{} 100\n", it.replace("FILE", file))));
    scratch.write("p", stacks).write(&format!("src/{file}"), text);
    everything(&scratch, &["p", "--sources", "src"])
}

/// A file, its hot function's name, and its text. Line 3 is hot, and lines 1 and 6 are not its.
const PROGRAMS: [(&str, &str, &str); 9] = [
    ("a.py", "hot", "KEY = 'hunter2'\ndef hot():\n  ran()\n  near()\n\ndef cold(): hunter2()"),
    (
        "a.c",
        "hot",
        "char *key = \"hunter2\";\nint hot() {\n ran();\n near();\n}\nint cold() { hunter2(); }",
    ),
    (
        "a.cc",
        "m::hot(int) const",
        "auto key = \"hunter2\";\nint m::hot(int) const {\n ran();\n near();\n}\nint cold() { hunter2(); }",
    ),
    (
        "a.rs",
        "a::hot",
        "static KEY: &str = \"hunter2\";\nfn hot() {\n ran();\n near();\n}\nfn cold() { hunter2(); }",
    ),
    (
        "a.go",
        "main.(*T).hot",
        "var key = \"hunter2\"\nfunc (t *T) hot() {\n ran()\n near()\n}\nfunc cold() { hunter2() }",
    ),
    (
        "A.java",
        "A.hot",
        "class A { String key = \"hunter2\";\n void hot() {\n  ran();\n  near();\n }\n void cold() { hunter2(); } }",
    ),
    (
        "a.kt",
        "AKt.hot",
        "val key = \"hunter2\"\nfun hot() {\n ran()\n near()\n}\nfun cold() = hunter2()",
    ),
    (
        "a.js",
        "hot",
        "const key = 'hunter2'\nfunction hot() {\n ran()\n near()\n}\nfunction cold() { hunter2() }",
    ),
    ("a.rb", "A#hot", "KEY = 'hunter2'\ndef hot\n ran\n near\nend\ndef cold; hunter2; end"),
];

#[test]
fn a_function_is_quoted_without_its_neighbours() {
    for (file, name, text) in PROGRAMS {
        let output = output(&format!("{name} (FILE:3)").replace("(int) const", ""), file, text);
        assert!(
            output.contains("near") && !output.contains("hunter2") && !output.contains(REFUSAL),
            "{file}"
        );
    }
}

#[test]
fn an_edited_file_and_a_namesake_are_not_quoted() {
    for (file, name, text) in PROGRAMS {
        let stacks = format!("{name} (FILE:3)").replace("(int) const", "");
        let (first, rest) = text.split_once('\n').unwrap();
        let moved = format!("{first}\n\n{}\n{rest}", first.trim_start_matches("class A {"));
        for text in [moved, text.replace("hot", "other"), first.to_owned()] {
            let output = output(&stacks, file, &text);
            assert!(output.contains(REFUSAL) && output.contains("quoting 0 lines"), "{text}");
            assert!(!output.contains("hunter2") && output.contains(r#""line":3,"#), "{text}");
        }
    }
}

#[test]
fn closures_methods_and_macros_do_not_excuse_an_edit() {
    let closures = [
        ("a.go", "main.hot.func1"),
        ("a.rs", "a::hot::{{closure}}"),
        ("A.java", "A.lambda$hot$0"),
        ("a.rb", "block in hot"),
    ];
    for (file, name) in closures {
        let (.., text) = PROGRAMS.iter().find(|it| it.0 == file).unwrap();
        let stacks = format!("{name} (FILE:3)");
        let unchanged = output(&stacks, file, text);
        assert!(!unchanged.contains(REFUSAL) && !unchanged.contains("quoting 0 lines"), "{file}");
        let moved = match text.strip_prefix("class A {") {
            Some(members) => format!("class A {{\n\n{members}"),
            None => format!("\n\n{text}"),
        };
        let edited = output(&stacks, file, &moved);
        assert!(edited.contains(REFUSAL) && !edited.contains("hunter2"), "{file}");
    }
    for (stacks, file, text) in [
        ("hot (FILE:1)", "a.c", "#define KEY \"hunter2\"\nint hot() {\n}"),
        ("A.run (FILE:3)", "a.py", "class B:\n def run():\n  hunter2\nclass A:\n def run(): 1"),
    ] {
        let output = output(stacks, file, text);
        assert!(output.contains(REFUSAL) && !output.contains("hunter2"), "{text}");
    }
}

#[test]
fn a_function_ends_where_it_does_and_lacks_the_nested_ones_that_did_not_run() {
    for (stacks, file, text) in [
        ("hot (FILE:4)", "a.py", "def hot():\n def cold():\n  hunter2\n near()"),
        ("hot (FILE:3)", "a.py", "def hot():\n near = f\"{d[\"(\"]}\"\n ran()\nK = 'hunter2'"),
        ("hot (FILE:5)", "a.rb", "def hot\n near = <<SQL\nselect\nSQL\n ran\nend\nK = 'hunter2'"),
        ("hot (FILE:5)", "a.rb", "def hot\n=begin\nnear\n=end\n ran\nend\nK = 'hunter2'"),
    ] {
        let output = output(stacks, file, text);
        assert!(
            output.contains("near") && !output.contains("hunter2") && !output.contains(REFUSAL),
            "{text}"
        );
    }
    let wrapped =
        "\n(function () {\nconst K = 'hunter2'\nfunction cold() {\n hunter2()\n}\nran()\n})()";
    let output = cpuprofile(wrapped, &[("", 2, 11, 7)]);
    assert!(output.contains(">ran") && !output.contains("hunter2"));
}

#[test]
fn of_the_top_level_only_the_sampled_statements_are_quoted() {
    let python =
        "import json\nKEY = 'hunter2'\nclass A:\n  key = 'hunter2'\n  a = ran()\nran(1,\n  near)";
    let stacks = "<module> (FILE:1)\n<module> (FILE:3);A (FILE:5)\n<module> (FILE:6)";
    let output = output(stacks, "a.py", python);
    assert!(
        output.contains("near")
            && output.contains("quoting 5 lines")
            && !output.contains("hunter2")
    );
}

#[test]
fn a_namesake_in_another_folder_needs_more_than_a_top_level() {
    let text = "KEY = 'hunter2'\ndef hot():\n  ran()";
    assert!(!output("<module> (/srv/db/a.py:1)", "tests/a.py", text).contains("hunter2"));
    assert!(output("<module> (/srv/db/a.py:1)", "a.py", text).contains("hunter2"));
    assert!(
        !output("<module> (/srv/db/a.py:2);hot (/srv/db/a.py:3)", "tests/a.py", text)
            .contains(REFUSAL)
    );
}

#[test]
fn a_line_of_a_script_is_cut_to_the_function_or_statement_that_ran() {
    let script = "var k='hunter2';function run(){ran()}var j='hunter2';near(run());var i='hunter2'";
    let profile = sketch("define run 1:29\n define top 1:1\n 5x top@ion:1:59 > run@ion:1:32");
    let scratch = Scratch::new();
    scratch
        .write("p", profile.to_string().replace("\"top\"", "\"(top level)\""))
        .write("app.js", script);
    let output = everything(&scratch, &["p"]);
    assert!(output.contains("function run(){ran()}") && output.contains("near(run());"));
    assert!(!output.contains("hunter2"));
}

#[test]
fn macros_and_generated_names_are_no_contradiction() {
    for (stacks, file, text) in [
        ("sort_int (FILE:3)", "a.c", "#define SORT(t) \\\n void sort_##t() {}\nSORT(ran)"),
        ("Suite_Name_Test::TestBody (FILE:2)", "a.cc", "TEST(Suite, Name) {\n ran();\n}"),
        ("malloc (FILE:2)", "a.c", "void *__libc_malloc(int n) {\n ran();\n}"),
        ("a::clone (FILE:3)", "a.rs", "#[derive(Clone)]\nstruct A {\n ran: u8,\n}"),
        ("a::add (FILE:2)", "a.rs", "macro_rules! make {\n ($n:ident) => { fn $n() { ran() } }\n}"),
        ("main.run.func1 (FILE:3)", "a.go", "func run() {\n go func() {\n  ran()\n }()\n}"),
        (
            "time.Sleep (FILE:3)",
            "a.go",
            "//go:linkname timeSleep time.Sleep\nfunc timeSleep() {\n ran()\n}",
        ),
        (
            "A$1.run (FILE:2)",
            "A.java",
            "class A {\n Task ran = new Task() {\n  void run() {}\n };\n}",
        ),
        ("A.hashCode (FILE:1)", "A.java", "record A(int ran) {}"),
        ("AKt.run (FILE:2)\nAKt.run (FILE:19)", "a.kt", "fun run() {\n ran.map { it }\n}"),
        ("A.getRan (FILE:2)", "a.kt", "class A {\n val ran = 1\n}"),
        ("size (FILE:2)", "a.rb", "define_method(:size) do\n ran\nend"),
        ("run (FILE:2)\nrun (FILE:2250966166)", "a.py", "def run():\n ran()"),
        ("run (FILE:2)", "a.go", "func run() { _ = `\r`\n ran()\n}"),
    ] {
        let output = output(stacks, file, text);
        assert!(!output.contains(REFUSAL) && !output.contains("quoting 0 lines"), "{text}");
    }
}

fn cpuprofile(script: &str, nodes: &[(&str, u32, u32, u32)]) -> String {
    let ids = Vec::from_iter(2..nodes.len() + 2);
    let root = json!({ "id": 1, "callFrame": { "functionName": "(root)" }, "children": ids });
    let nodes = nodes.iter().zip(&ids).map(|(&(name, line, column, sampled), id)| {
        let frame = json!({ "functionName": name, "url": "a.js", "lineNumber": line - 1, "columnNumber": column - 1 });
        json!({ "id": id, "callFrame": frame, "positionTicks": [{ "line": sampled, "ticks": 1 }] })
    });
    let (nodes, deltas) = (Vec::from_iter([root].into_iter().chain(nodes)), vec![1000; ids.len()]);
    let profile = json!({ "nodes": nodes, "startTime": 0, "endTime": 1000 * (ids.len() + 1), "samples": ids, "timeDeltas": deltas });
    everything(Scratch::new().write("p", profile.to_string()).write("a.js", script), &["p"])
}

#[test]
fn an_unchanged_script_is_quoted_wherever_its_engine_places_functions() {
    for (script, node) in [
        ("s = 'a\u{2028}b'\nfunction run() {\n ran()\n}", ("run", 3, 13, 4)),
        ("async function run() {\n ran()\n}", ("run", 1, 22, 2)),
        ("class Mill {\n ran;\n}", ("Mill", 2, 2, 2)),
    ] {
        let output = cpuprofile(script, &[node]);
        assert!(!output.contains(REFUSAL) && !output.contains("quoting 0 lines"), "{script}");
    }
}

#[test]
fn a_line_that_may_be_inlined_from_another_script_is_not_quoted() {
    let script = "key = 'hunter2'\nfunction run() {\n add()\n}\nfunction add() {\n ran()\n}\nfunction cold() {\n hunter2()\n}";
    let output = cpuprofile(script, &[("run", 2, 13, 1), ("run", 2, 13, 6), ("run", 2, 13, 9)]);
    assert!(output.contains(">ran") && !output.contains("hunter2") && !output.contains(REFUSAL));
}
