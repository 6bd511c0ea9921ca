//! Well-known formats that are not read. Each is refused by its name, with a way to one that is.

use std::path::Path;

use regex::bytes::RegexBuilder;

use super::fault::Fault;
use super::json::Outline;
use super::pprof;

struct Foreign {
    evidence: Evidence,
    /// Completes "this is".
    name: &'static str,
    /// `FILE` stands for the file's path.
    remedy: &'static str,
}

enum Evidence {
    /// A pattern for the start of the text, or of the bytes where there is no byte-order mark.
    Pattern(&'static str),
    /// Keys of a JSON object.
    Keys(&'static [&'static str]),
    Bytes(fn(&[u8]) -> bool),
}

const LEGACY_PPROF: &str = "one of pprof's legacy formats";
const CONVERT_LEGACY_PPROF: &str =
    "Convert it with `go tool pprof -proto -output=profile.pb.gz PROGRAM FILE`";
const RECORD_PYTHON: &str =
    "Record the program with `py-spy record -f speedscope -o out.json -- python app.py`";
const RECORD_HASKELL: &str = "Run the program with `+RTS -p -l-au`, and convert its event log with \
                              `hs-speedscope PROGRAM.eventlog`";
const RECORD_HEAP: &str = "Record the program with heaptrack, and convert that with `heaptrack_print \
                           --flamegraph-cost-type peak -F heap.folded RECORDING`";
const INSTEAD_OF_OTLP: &str =
    "Have the profiler write pprof, JFR or folded stacks; for async-profiler, that is `-o jfr`";
const CONVERT_INSTRUMENTS: &str = "Convert it with `xctrace export --input FILE --xpath \
    '/trace-toc/*/data/table[@schema=\"time-profile\"]' | inferno-collapse-xctrace > out.folded`, \
    or record with `samply record --save-only CMD`";

const FORMATS: &[Foreign] = &[
    Foreign {
        evidence: Evidence::Pattern(r"\Av [[:xdigit:]]+( \d+)?\r?\nx "),
        name: "a raw recording of heaptrack",
        remedy: "Decompress it and pipe it through `heaptrack_interpret`. Convert the result with \
                 `heaptrack_print --flamegraph-cost-type peak -F heap.folded RESULT`",
    },
    Foreign {
        evidence: Evidence::Pattern(r"\Av [[:xdigit:]]+( \d+)?\r?\n[XImst] "),
        name: "a recording of heaptrack",
        remedy: "Convert it with `heaptrack_print --flamegraph-cost-type peak -F heap.folded FILE`",
    },
    Foreign {
        evidence: Evidence::Pattern(r"\Adesc: .*\ncmd: .*\ntime_unit: "),
        name: "a recording of Massif",
        remedy: RECORD_HEAP,
    },
    Foreign {
        evidence: Evidence::Keys(&["dhatFileVersion"]),
        name: "a recording of DHAT",
        remedy: RECORD_HEAP,
    },
    // jemalloc's heap profiles derive from gperftools', but only its own copy of pprof reads them.
    Foreign {
        evidence: Evidence::Pattern(r"\Aheap_v2/"),
        name: "a heap profile of jemalloc",
        remedy: "Convert it with `jeprof --collapsed PROGRAM FILE > heap.folded`",
    },
    Foreign {
        evidence: Evidence::Pattern(concat!(
            r"\A(\s|#.*\n)*(heap profile: *\d+: *\d+ *\[|\S+ profile: total \d+\s*$",
            r"|--- (contention|mutex):|--- (contentionz|heapz|threadz) \d+ ---",
            r"|--- Thread [[:xdigit:]]+ \(name: )"
        )),
        name: LEGACY_PPROF,
        remedy: CONVERT_LEGACY_PPROF,
    },
    Foreign {
        evidence: Evidence::Pattern(r"\Ago 1\.\d+ trace\x00"),
        name: "an execution trace of Go",
        remedy: "Extract a profile of its waits with `go tool trace -pprof=sync FILE > sync.pprof`, \
                 or record the CPU with `go test -cpuprofile cpu.pprof`",
    },
    Foreign {
        evidence: Evidence::Pattern(r"\A\s*.*Time and Allocation Profiling Report"),
        name: "a time and allocation report of GHC",
        remedy: RECORD_HASKELL,
    },
    Foreign {
        evidence: Evidence::Keys(&["cost_centres", "profile"]),
        name: "a time and allocation report of GHC",
        remedy: RECORD_HASKELL,
    },
    Foreign {
        evidence: Evidence::Pattern(r"\Ahdrbhetb"),
        name: "an event log of GHC",
        remedy: "If the program ran with `+RTS -p -l-au`, convert it with `hs-speedscope FILE`",
    },
    Foreign {
        evidence: Evidence::Pattern(r"^Analysis of sampling .* every |^Call graph:\s+\d+ Thread_"),
        name: "a report of macOS's `sample`",
        remedy: "Convert it with `inferno-collapse-sample FILE > out.folded`, or record with \
                 `samply record --save-only CMD`",
    },
    Foreign {
        evidence: Evidence::Pattern(r"\A(<\?xml[^>]*>)?\s*<trace-query-result"),
        name: "a table that xctrace exported from Instruments",
        remedy: "Convert it with `inferno-collapse-xctrace FILE > out.folded`",
    },
    Foreign {
        evidence: Evidence::Pattern(r"\A(Weight|Running Time|Bytes Used)\t.*Symbol Names?\s*$"),
        name: "a call tree that was copied from Instruments",
        remedy: "Record with `samply record --save-only CMD`",
    },
    // Python's marshal of a dictionary whose keys are a file, a line and a name.
    Foreign {
        evidence: Evidence::Pattern(r"\A[{\xfb]([)\xa9]\x03|[(\xa8]\x03\x00\x00\x00)"),
        name: "a file of cProfile, which records callers but no stacks",
        remedy: RECORD_PYTHON,
    },
    Foreign {
        evidence: Evidence::Pattern(r"^ +ncalls +tottime +percall +cumtime +percall "),
        name: "a table of cProfile, which has no stacks",
        remedy: RECORD_PYTHON,
    },
    // memray compresses with LZ4, which leaves the first bytes as they are.
    Foreign {
        evidence: Evidence::Pattern(r"\A(\x04\x22\x4d\x18(?s:.){7,40})?memray\x00"),
        name: "a recording of memray",
        remedy: "Convert it with `memray transform speedscope -o out.json FILE`",
    },
    Foreign {
        evidence: Evidence::Pattern(r"\A\x04\x08\{.:\x0cversion"),
        name: "a dump of stackprof",
        remedy: "If it was recorded with `raw: true`, convert it with \
                 `stackprof --stackcollapse FILE > out.folded`",
    },
    Foreign {
        evidence: Evidence::Pattern(r"\ANettrace[\x00\x14]"),
        name: "a .nettrace file of .NET",
        remedy: "Convert it with `dotnet-trace convert --format Speedscope FILE`",
    },
    Foreign {
        evidence: Evidence::Bytes(pprof::otlp::recognises),
        name: "a message of OpenTelemetry (OTLP)",
        remedy: INSTEAD_OF_OTLP,
    },
    Foreign {
        evidence: Evidence::Keys(&["resourceProfiles"]),
        name: "a message of OpenTelemetry (OTLP)",
        remedy: INSTEAD_OF_OTLP,
    },
    Foreign {
        evidence: Evidence::Keys(&["snapshot", "nodes", "edges"]),
        name: "a heap snapshot of V8, which holds objects and no samples",
        remedy: "Record where they are allocated with `node --heap-prof app.js`",
    },
    Foreign {
        evidence: Evidence::Pattern(r"^Statistical profiling result from "),
        name: "the output of `node --prof-process`",
        remedy: "Give the log that it was made from",
    },
    Foreign {
        evidence: Evidence::Pattern(r"^# +(Overhead|Children +Self) +\w"),
        name: "the output of `perf report`",
        remedy: "Give the perf.data that it was made from, or the output of `perf script`",
    },
    Foreign {
        evidence: Evidence::Pattern(r"\A# tracer: "),
        name: "a trace of ftrace",
        remedy: "Record the same events with `perf record -g -e EVENT`",
    },
    Foreign {
        evidence: Evidence::Pattern(r"\Agmon(\x01\x00\x00\x00|\x00\x00\x00\x01)|\AFlat profile:"),
        name: "a profile of gprof, which records callers but no stacks",
        remedy: "Record the program with `perf record --call-graph dwarf CMD`",
    },
];

/// `outline` is there if the file is a JSON object.
pub fn refusal(text: &[u8], outline: Option<&Outline>, path: &Path) -> Option<Fault> {
    let fits = |format: &&Foreign| match (&format.evidence, outline) {
        (Evidence::Pattern(pattern), None) => {
            let regex = RegexBuilder::new(pattern).unicode(false).multi_line(true).build();
            regex.expect("the pattern is valid").is_match(text)
        }
        (Evidence::Bytes(recognises), None) => recognises(text),
        (Evidence::Keys(keys), Some(outline)) => keys.iter().all(|key| outline.has(key)),
        _ => false,
    };
    FORMATS.iter().find(fits).map(|format| worded(format.name, format.remedy, path))
}

/// For those that only their reader tells from a format that is read.
pub fn refusal_of_legacy_pprof(path: &Path) -> Fault {
    worded(LEGACY_PPROF, CONVERT_LEGACY_PPROF, path)
}

/// Instruments saves a folder.
pub fn refusal_of_folder(path: &Path) -> Option<Fault> {
    let parts = ["form.template", "corespace"];
    let is_recording = parts.iter().any(|part| path.join(part).exists());
    is_recording.then(|| worded("a recording of Instruments", CONVERT_INSTRUMENTS, path))
}

fn worded(name: &str, remedy: &str, path: &Path) -> Fault {
    let path = path.to_string_lossy();
    // The remedy is pasted into a shell.
    let is_plain = path.chars().all(|it| it.is_alphanumeric() || "/._-+:=@".contains(it));
    let word =
        if is_plain { path.to_string() } else { format!("'{}'", path.replace('\'', r"'\''")) };
    Fault(format!("this is {name}. {}", remedy.replace("FILE", &word)))
}
