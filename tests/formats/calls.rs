//! Traces that say when calls begin and end.

use serde_json::{Value, json};

use crate::support::{Scratch, fixture, report_of};
use crate::{assert_says, index_text, refusal};

fn event(category: &str, phase: &str, name: &str, millis: f64) -> Value {
    json!({"cat": category, "ph": phase, "name": name, "pid": 1, "tid": 1, "ts": millis * 1e3})
}

fn whole(category: &str, name: &str, start: f64, length: f64) -> Value {
    let mut event = event(category, "X", name, start);
    event["dur"] = json!(length * 1e3);
    event
}

#[test]
fn events_nest_by_their_times_on_each_thread() {
    let report = |arguments: &[&str]| {
        Scratch::new().report(&[&[&*fixture("small/calls.json")], arguments].concat())
    };
    let all = report(&[]);
    assert_eq!(
        ["main", "grind", "mix", "sift"].map(|it| all.cost(it)),
        [(2.0, 10.0), (5.0, 6.0), (1.0, 1.0), (7.0, 7.0)]
    );
    assert_eq!(report(&["--thread", "worker"]).total(), 10.0);
    // A range can cut a call.
    assert_eq!(report(&["--thread", "worker", "--range", "4..6"]).cost("grind"), (2.0, 2.0));
}

#[test]
fn py_spy_gives_executing_lines_and_keeps_threads_that_have_ended() {
    let at = |phase, name, line: u32, millis, thread: u64| {
        let mut event = event("py-spy", phase, name, millis);
        (event["args"], event["tid"]) = (json!({"filename": "a.py", "line": line}), json!(thread));
        event
    };
    let main = 139_836_228_610_944;
    let mut trace = vec![
        at("B", "f", 2, 0.0, main),
        at("E", "f", 2, 30.0, main),
        at("B", "f", 3, 30.0, main),
        at("E", "f", 3, 40.0, main),
    ];
    let report = report_of(json!(trace).to_string(), &[]);
    assert_eq!(report.lines("f"), [(2, (30.0, 30.0)), (3, (10.0, 10.0))].into());
    assert!(!report.warns("had ended"));
    trace.extend([at("B", "g", 9, 20.0, 5), at("E", "g", 9, 40.0, 5)]);
    assert!(report_of(json!(trace).to_string(), &[]).warns("Up to 33.3% of the time"));
}

#[test]
fn viztracer_writes_callees_first_and_gives_definitions() {
    let events = [
        whole("fee", "len", 0.0, 4.0),
        whole("fee", "Mill.run (a.py:3)", 0.0, 4.0),
        whole("duration", "loading", 0.0, 2.0),
        whole("fee", "<module> (a.py:1)", 0.0, 5.0),
    ];
    let trace = |overflow: bool| {
        json!({"traceEvents": events, "viztracer_metadata": {"overflow": overflow}}).to_string()
    };
    let report = report_of(trace(false), &[]);
    assert_eq!(
        ["len", "Mill.run", "<module>"].map(|it| report.cost(it)),
        [(4.0, 4.0), (0.0, 4.0), (1.0, 5.0)]
    );
    assert_eq!((&report.function("Mill.run")["line"], report.names().len()), (&json!(3), 3));
    assert_eq!(report_of(trace(false), &["--during", "loading"]).total(), 2.0);
    assert!(report_of(trace(true), &[]).warns("overflowed") && !report.warns("overflowed"));
}

#[test]
fn the_frames_that_dotnet_trace_makes_up_are_no_functions() {
    let names = [
        "Process64 mill (7) Args: secret",
        "Threads",
        "Thread (1)",
        "Main()",
        "CPU_TIME",
        "UNMANAGED_CODE_TIME",
    ];
    let steps = [
        (0, 0),
        (1, 0),
        (2, 0),
        (3, 0),
        (4, 0),
        (4, 6),
        (5, 6),
        (5, 10),
        (3, 10),
        (2, 10),
        (1, 10),
        (0, 10),
    ];
    let opens = [true, true, true, true, true, false, true].into_iter().chain([false; 5]);
    let (chromium, speedscope): (Vec<_>, Vec<_>) = (steps.into_iter().zip(opens))
        .map(|((frame, at), opens)| {
            let [phase, kind] = if opens { ["B", "O"] } else { ["E", "C"] };
            (
                event("sampleEvent", phase, names[frame], at.into()),
                json!({"type": kind, "frame": frame, "at": at}),
            )
        })
        .unzip();
    let thread = json!({"type": "evented", "unit": "milliseconds", "events": speedscope});
    let speedscope = json!({"shared": {"frames": names.map(|name| json!({"name": name}))}, "profiles": [thread]});
    for file in [json!({"traceEvents": chromium, "stackFrames": {}}), speedscope] {
        let report = report_of(file.to_string(), &[]);
        assert_eq!((report.names(), report.cost("Main()")), (vec!["Main()"], (10.0, 10.0)));
        assert_says(index_text(&report), "Native code or waiting");
        assert!(!report.html.contains("secret"));
    }
}

#[test]
fn events_that_do_not_nest_make_no_stacks() {
    // `b` ends a microsecond after its caller, and `d` begins as much before its sibling ends.
    let mut trace = vec![
        whole("", "a", 0.0, 4.0),
        whole("", "b", 3.0, 1.001),
        whole("", "c", 4.0, 2.0),
        whole("", "d", 5.999, 2.001),
    ];
    let report = report_of(json!(trace).to_string(), &[]);
    assert_eq!(
        (report.total().round(), report.cost("a"), report.cost("c")),
        (8.0, (3.0, 4.0), (2.0, 2.0))
    );
    assert!(!report.warns("Skipped"));
    trace.extend([
        whole("", "late", 7.0, 5.0),
        event("", "E", "lost", 1.0),
        event("", "B", "open", 10.0),
    ]);
    let report = report_of(json!(trace).to_string(), &[]);
    assert!(
        report.warns("late outlasts the call") && report.warns("lost ends without having begun")
    );
    assert_eq!(report.cost("open"), (2.0, 2.0));
}

#[test]
fn a_browsers_tasks_are_no_calls() {
    let trace = json!([
        whole("loading", "Parse", 0.0, 1.0),
        whole("devtools.timeline", "Layout", 1.0, 4.0)
    ]);
    assert_says(refusal(trace.to_string(), &[]), "no CPU samples");
}
