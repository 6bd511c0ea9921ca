use serde_json::json;

use crate::support::{Report, Scratch, report_of};

const SPELLINGS: [(&str, &str); 19] = [
    ("_ZN4mill4siftEv", "mill::sift()"),
    ("__ZN4mill4siftEv.cold", "mill::sift()"),
    ("_ZN4mill4siftEv@@MILL_1.2", "mill::sift()"),
    ("_ZN4mill4siftEv@plt", "mill::sift()@plt"),
    ("libmill.so`_ZN4mill4siftEv", "libmill.so`mill::sift()"),
    ("mill::sift() [clone .isra.0] [clone .cold]", "mill::sift()"),
    ("?sift@mill@@YAXXZ", "mill::sift()"),
    ("_RNvCs1a2b3c_4mill5grind", "mill::grind"),
    ("mill[3c1c0e5a7d2b9f41]::grind", "mill::grind"),
    ("_ZN4mill5grind17h0123456789abcdefE.llvm.123", "mill::grind"),
    ("mill::grind::h0123456789abcdef", "mill::grind"),
    (
        "_$LT$mill..Stone$u20$as$u20$core..ops..Drop$GT$::drop::h0123456789abcdef",
        "<mill::Stone as core::ops::Drop>::drop",
    ),
    ("mill::run::_$u7b$$u7b$closure$u7d$$u7d$", "mill::run::{{closure}}"),
    ("grind.constprop.0", "grind"),
    ("main.cold", "main.cold"),
    ("main.init.0", "main.init.0"),
    ("_Run", "_Run"),
    ("_ZERO", "_ZERO"),
    ("Mill$C$1.run", "Mill$C$1.run"),
];

#[test]
fn all_spellings_of_a_name_are_one_row() {
    let stacks: String = SPELLINGS.map(|(recorded, _)| format!("{recorded} 1\n")).concat();
    let report = report_of(stacks, &[]);
    for (_, name) in SPELLINGS {
        let count = SPELLINGS.iter().filter(|spelling| spelling.1 == name).count();
        assert_eq!(report.cost(name).0, count as f64, "{name}");
    }
}

#[test]
fn every_format_is_demangled() {
    let formats = [
        "processed.json",
        "gecko.json",
        "app.cpuprofile",
        "trace.json",
        "speedscope.json",
        "stacks.folded",
        "perf-script.txt",
    ];
    for format in formats {
        let path = crate::support::fixture(&format!("small/{format}"));
        let profile = std::fs::read_to_string(path).unwrap();
        let plain = report_of(profile.replace("NAME", "grind"), &[]);
        let mangled = report_of(profile.replace("NAME", "_RNvCs1a2b3c_4mill5grind"), &[]);
        let expected = plain.names().into_iter().map(|name| name.replace("grind", "mill::grind"));
        let (mut expected, mut names) = (Vec::from_iter(expected), mangled.names());
        expected.sort();
        names.sort();
        assert!(names.contains(&"mill::grind"), "{format}: {names:?}");
        assert_eq!(names, expected, "{format}");
    }
}

const APP: &str = r#"class Parser:
    @cached(
        size=3)
    def run(self):
        """Not this one:
def run(): (
"""
        return sum(x for x in
    self.items)  # nor ' this (

class Writer:
    async def run(self):
        def run():
            return '\''
        return max(x for x in run())

def main():
    Parser().run()
"#;

fn python_report(profile: &str) -> Report {
    Scratch::new().write("src/app.py", APP).write("p", profile).report(&["p", "--sources", "src"])
}

/// The line of each function of that name, and its self weight.
fn rows(report: &Report, name: &str) -> Vec<(u64, f64)> {
    let named = report.functions().iter().filter(|function| function["name"] == name);
    named.map(|row| (row["line"].as_u64().unwrap_or(0), row["self"].as_f64().unwrap())).collect()
}

#[test]
fn python_source_tells_namesakes_apart() {
    let report = python_report(
        "main (app.py:18);run (app.py:2) 1\n\
         main (app.py:18);run (app.py:9) 40\n\
         main (app.py:18);run (app.py:8);<genexpr> (app.py:9) 6\n\
         run (app.py:15) 20\n\
         run (app.py:15);run (app.py:14) 7\n\
         run (app.py:15);<genexpr> (app.py:15) 3\n",
    );
    assert_eq!(rows(&report, "Parser.run"), [(4, 41.0)]);
    assert_eq!(rows(&report, "Writer.run"), [(12, 20.0)]);
    assert_eq!(rows(&report, "Writer.run.<locals>.run"), [(13, 7.0)]);
    assert_eq!(rows(&report, "<genexpr>"), [(8, 6.0), (15, 3.0)]);
    assert_eq!(rows(&report, "main"), [(17, 0.0)]);
}

#[test]
fn python_namesakes_are_told_apart_in_speedscope_too() {
    let frames = [8, 15].map(|line| json!({"name": "run", "file": "app.py", "line": line}));
    let thread =
        json!({"type": "sampled", "unit": "none", "samples": [[0], [1]], "weights": [4, 2]});
    let report =
        python_report(&json!({"shared": {"frames": frames}, "profiles": [thread]}).to_string());
    assert_eq!((report.cost("Parser.run").0, report.cost("Writer.run").0), (4.0, 2.0));
}

#[test]
fn a_recorded_class_is_kept_and_source_that_does_not_fit_is_not_believed() {
    assert_eq!(rows(&python_report("Writer.run (app.py:15) 2\n"), "Writer.run"), [(12, 2.0)]);
    let edited = python_report("run (app.py:8) 4\nrun (app.py:18) 2\n");
    assert_eq!(rows(&edited, "run"), [(0, 6.0)]);
}
