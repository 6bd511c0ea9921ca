//! The results that a suite of benchmarks prints, in Go's format or in libtest's.

use std::io::BufRead;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use super::line::{Additions, Line};
use super::recorders::{go_flag, is_go_test};
use crate::text::pattern;

/// How long a benchmark runs while it is recorded, in milliseconds.
const RECORDED_TIME: f64 = 1500.0;

static GO_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(Benchmark(?:[^\p{Ll}\s]\S*)?)(?:\s|$)"));
/// The time of an operation, and else any time that the benchmark reports in its place.
static GO_TIMES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let kinds = [(r"\d", r"(ns|sec)/op\b"), (r"^\s*\d+", r"(ns|[uµ]s|ms|s|sec)/\S")];
    kinds.map(|(count, unit)| {
        let text = format!(r"{count}\s+(?:\S+\s+\S+\s+)*?([\d.]+(?:e[+-]?\d+)?)\s+{unit}");
        pattern(&text)
    })
});
static LIBTEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^test (.+?)\s+\.\.\. bench:\s+([\d,.]+) ns/iter"));

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    /// Go's import path. `None` for libtest.
    package: Option<String>,
    /// Go ends it in the number of processors, as in `BenchmarkSum-8`.
    printed: String,
}

/// The time of one operation, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    pub millis: f64,
    /// What its last digit is worth.
    pub resolution: f64,
}

impl Cost {
    fn read(number: &str, unit: &str) -> Option<Self> {
        let number = number.replace(',', "");
        let value = number.parse().ok().filter(|it: &f64| it.is_finite())?;
        let unit = match unit {
            "ns" => 1e-6,
            "us" | "µs" => 1e-3,
            "ms" => 1.0,
            _ => 1e3,
        };
        let (digits, exponent) = number.split_once('e').unwrap_or((&number, "0"));
        let decimals = digits.split_once('.').map_or(0, |(_, it)| it.len() as i32);
        let step =
            10f64.powi(exponent.parse().unwrap_or(0i32).saturating_sub(decimals).clamp(-30, 30));
        Some(Self { millis: value * unit, resolution: step * unit })
    }
}

/// A benchmark that is printed several times, as under Go's `-count`, gets its mean.
pub fn results(output: impl BufRead) -> IndexMap<Name, Cost> {
    let (mut package, mut all) = (String::new(), IndexMap::<Name, Vec<Cost>>::new());
    // Whatever a Go benchmark prints itself comes between its name and its result.
    let mut running = None;
    for line in output.split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let mut line = &*console::strip_ansi_codes(&line);
        line.strip_prefix("pkg: ").inspect(|it| package = it.trim().to_owned());
        if let Some(name) = GO_NAME.captures(line).and_then(|it| it.get(1)) {
            running = Some(Name { package: Some(package.clone()), printed: name.as_str().into() });
            line = &line[name.end()..];
        }
        let time = running.as_ref().and_then(|_| GO_TIMES.iter().find_map(|it| it.captures(line)));
        let result = match time {
            Some(time) => running.take().zip(Cost::read(&time[1], &time[2])),
            None => LIBTEST.captures(line).and_then(|it| {
                Some((Name { package: None, printed: it[1].to_owned() }, Cost::read(&it[2], "ns")?))
            }),
        };
        result.into_iter().for_each(|(name, cost)| all.entry(name).or_default().push(cost));
    }
    let mean = |costs: Vec<Cost>| Cost {
        millis: costs.iter().map(|it| it.millis).sum::<f64>() / costs.len() as f64,
        ..costs[0]
    };
    all.into_iter().map(|(name, costs)| (name, mean(costs))).collect()
}

impl Name {
    /// The part that Go adds for the number of processors, if it has that form.
    fn processors(&self) -> Option<&str> {
        let suffix = &self.printed[self.package.as_ref().and(self.printed.rfind('-'))?..];
        suffix[1..].parse::<u32>().is_ok().then_some(suffix)
    }

    /// Without what `all` the suite's names share, and with the package if they have several.
    pub fn shown(&self, all: &[&Name]) -> String {
        let is_shared = all.iter().all(|it| it.processors() == self.processors());
        let suffix = self.processors().filter(|_| is_shared).unwrap_or_default();
        let name = &self.printed[..self.printed.len() - suffix.len()];
        match &self.package {
            Some(package) if all.iter().any(|it| it.package != self.package) => {
                format!("{package}.{name}")
            }
            _ => name.to_owned(),
        }
    }

    /// Makes the command run only this benchmark, of about this cost. Returns the number of
    /// operations, if it can be fixed.
    pub fn alone(&self, line: &Line, millis: f64, additions: &mut Additions) -> Option<f64> {
        let Some(package) = &self.package else {
            let is_criterion = line.arguments().any(|it| it.starts_with("--output-format"));
            let is_cargo = line.program_name() == "cargo" && !line.arguments().any(|it| it == "--");
            additions.arguments.extend(is_cargo.then(|| "--".to_owned()));
            // criterion's analysis of its samples would otherwise be recorded too.
            additions
                .arguments
                .extend(is_criterion.then(|| format!("--profile-time={}", RECORDED_TIME / 1e3)));
            additions.arguments.extend(["--exact".to_owned(), self.printed.clone()]);
            return None;
        };
        // A fixed count has no rounds of calibration, whose time the profile holds and the count lacks.
        let count = (RECORDED_TIME / millis).clamp(1.0, 1e9).round();
        let bare = &self.printed[..self.printed.len() - self.processors().map_or(0, str::len)];
        // With one processor there is no such suffix, and the number is part of the name.
        let suffix = self.processors().map(|it| format!("({it})?")).unwrap_or_default();
        let levels = Vec::from_iter(bare.split('/').map(regex::escape)).join("$/^");
        let flags = [
            ("bench", &*format!("^{levels}{suffix}$")),
            ("benchtime", &format!("{count}x")),
            ("count", "1"),
            ("run", "^$"),
        ];
        additions.arguments.extend(flags.map(|(name, value)| go_flag(line, name, value)));
        // `-cpuprofile` takes one package.
        additions.package = Some(package.clone()).filter(|it| !it.is_empty());
        Some(count)
    }

    pub fn has_fixed_count(&self) -> bool {
        self.package.is_some()
    }

    /// Whether `alone` knows how to tell this command.
    pub fn can_run_alone(&self, line: &Line) -> bool {
        match self.package {
            Some(_) => is_go_test(line),
            None => {
                line.shebang().is_none() && !["sh", "bash", "make"].contains(&line.program_name())
            }
        }
    }
}

#[test]
fn both_formats_are_read() {
    let output = "pkg: a.test/m\nBenchmarkSum/small-8 \t 100\t 12.5 ns/op\t 3 B/op\nBenchmarkSum/small-8 100 9 MB/s 13.5 ns/op\n\
        Benchmarking is slow 1 2 ns/op\nBenchmarkSkipped-8\n\
        BenchmarkChatty-8 \tloading 2\nloaded\n 100\t 7 ns/op\nBenchmarkFrame-8 100 0.5 µs/frame\n\
        test fib 20   ... bench:      19,234 ns/iter (+/- 12)\ntest other ... ignored";
    let results = results(output.as_bytes());
    let nanos = |millis: f64| (millis * 1e7).round() / 10.0;
    let rows = results
        .iter()
        .map(|(name, it)| (name.shown(&[name]), nanos(it.millis), nanos(it.resolution)));
    assert_eq!(
        Vec::from_iter(rows),
        [
            ("BenchmarkSum/small".into(), 13.0, 0.1),
            ("BenchmarkChatty".into(), 7.0, 1.0),
            ("BenchmarkFrame".into(), 500.0, 100.0),
            ("fib 20".into(), 19234.0, 1.0)
        ]
    );
}
