//! Files that are no profile, or one that is not read.

use crate::pprof_file::{nested, numbers};
use crate::support::{Scratch, report_of};
use crate::{assert_says, refusal};

#[test]
fn well_known_formats_are_refused_by_name_with_a_remedy() {
    let otlp = nested(1, &nested(2, &nested(2, &nested(1, &numbers(&[(1, 1)])))));
    let files: [(&[u8], &str, &str); 23] = [
        (
            b"v 10400 3\nX ./mill\nI 1000 5e26b9\nt 1 0\n+ 0\n+ 1\n",
            "heaptrack",
            "-F heap.folded profile`",
        ),
        (b"v 10400 3\nx 6 ./mill\nt 1 0\n", "raw recording of heaptrack", "heaptrack_interpret"),
        (b"desc: (none)\ncmd: ./mill\ntime_unit: i\nsnapshot=0\n", "Massif", "heaptrack_print"),
        (br#"{"dhatFileVersion": 2}"#, "DHAT", "heaptrack_print"),
        (b"go 1.23 trace\0\0\0\x01", "execution trace of Go", "go tool trace"),
        (
            b"\tMon Jan  5 09:00 2026 Time and Allocation Profiling Report  (Final)\n\nmain 1.0\n",
            "GHC",
            "hs-speedscope",
        ),
        (br#"{"cost_centres": [], "profile": {}}"#, "GHC", "hs-speedscope"),
        (b"hdrbhetbetb\0", "event log of GHC", "hs-speedscope profile"),
        (
            b"Analysis of sampling mill (pid 7) every 1 millisecond\r\n",
            "`sample`",
            "inferno-collapse-sample profile",
        ),
        (
            b"Call graph:\n    300 Thread_101\n      300 main  (in mill) + 4  [0x1]\n",
            "`sample`",
            "samply",
        ),
        (
            b"<?xml version=\"1.0\"?>\n<trace-query-result>",
            "Instruments",
            "inferno-collapse-xctrace profile",
        ),
        (
            b"Weight\tSelf Weight\t\tSymbol Name\n1.0 s  100%\t0 s\t \tmill 7\n",
            "Instruments",
            "samply",
        ),
        (b"\xfb\x29\x03\xfa\x04a.py", "cProfile", "py-spy"),
        (
            b"   4 function calls\n\n   ncalls  tottime  percall  cumtime  percall filename\n",
            "cProfile",
            "py-spy",
        ),
        (
            b"\x04\x22\x4d\x18\x40\x40\xc0\x69\x88\0\0\xf9\x05memray\0\x0d",
            "memray",
            "transform speedscope",
        ),
        (b"\x04\x08{\x0e:\x0cversionf", "stackprof", "--stackcollapse"),
        (b"Nettrace\x14\0\0\0!FastSerialization.1", ".nettrace", "dotnet-trace convert"),
        (&otlp, "OTLP", "pprof"),
        (br#"{"resourceProfiles": []}"#, "OTLP", "pprof"),
        (
            br#"{"snapshot": {}, "nodes": [], "edges": [], "samples": []}"#,
            "heap snapshot",
            "--heap-prof",
        ),
        (
            b"# ========\n#\n# Overhead  Command  Symbol\n  99.0%  mill  grind\n",
            "`perf report`",
            "perf.data",
        ),
        (
            b"# tracer: nop\n mill-7 [000] 1.000001: sched_switch: prev_pid=7\n",
            "ftrace",
            "perf record",
        ),
        (b"gmon\x01\0\0\0", "gprof", "perf record"),
    ];
    for (file, name, remedy) in files {
        let message = refusal(file, &[]);
        assert!(message.contains(name) && message.contains(remedy), "{name}: {message}");
    }
    let scratch = Scratch::new();
    scratch.write("my run.trace/form.template", "");
    assert_says(scratch.failure(&["my run.trace"]), "xctrace export --input 'my run.trace' ");
}

#[test]
fn text_without_a_signature_must_fit_as_a_whole() {
    for text in [
        "2026-01-05 09:00:01 INFO served 15\n2026-01-05 09:00:02 INFO served 12\n",
        "name     calls   ms\ngrind       10   60\nsift         5   40\n",
        "  [ 1] .interp  PROGBITS  0000000000000318  00000318\n       000000000000001c  0000000000000000   A  0\n",
        "1 2\n3 4\n5 6\n",
        "The mill was built in 1890\nand it was closed in 1950\n",
        "threads: 4\nrounds: 10\n",
        "Results\ngrind 60\nsift 40\n",
        "[\n  1,\n  2\n]\n",
        "def rounds():\n    pass\n\nlimits = (\n    first,\n    10\n)\n",
        &("Threads by state\n".repeat(9) + "                    300 sift\n"),
    ] {
        assert_says(refusal(text, &[]), "not a profile in a known format");
    }
    assert_says(refusal("a 1\n".repeat(30) + "the end\n", &[]), "no line has a stack");
    assert_eq!(report_of("grind 60\nWorker 1 5\nblock in each - a.rb:4 35\n", &[]).total(), 100.0);
}

#[test]
fn another_protocol_buffer_is_no_damaged_pprof() {
    let packet = nested(1, &nested(6, &numbers(&[(1, 1)])));
    assert_says(refusal(packet.repeat(3), &[]), "not a profile in a known format");
}
