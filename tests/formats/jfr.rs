use serde_json::json;

use crate::jfr_file::{
    chunk, constant, native_samples, numbers, record, samples, setting, text, trace,
};
use crate::support::{Report, Scratch, fixture, report_of, text_of};
use crate::{assert_says, refusal};

fn recorded(name: &str, more: &[&str]) -> Report {
    let (profile, sources) = (fixture(&format!("java/{name}.jfr.gz")), fixture("java/src"));
    Scratch::new().report(&[&[&profile, "--sources", &sources], more].concat())
}

/// The figures of real recordings are counted from `jfr print --json`.
#[test]
fn a_method_has_its_lines_its_source_and_a_verdict() {
    let report = recorded("mill", &[]);
    assert_eq!(
        (report.cost("Mill.grind"), report.cost("Mill.sift")),
        ((123.0, 123.0), (0.0, 54.0))
    );
    assert_eq!(report.function("Mill.grind")["verdict"], "settled");
    assert_says(report.page_text("Mill.grind"), "x = x * 31");
    assert!(report.json.get("metrics").is_none() && !report.warns("No source"));
}

#[test]
fn allocations_and_locks_are_metrics_and_the_environment_stays_out() {
    let report = recorded("busy", &[]);
    let metrics = report.json["metrics"].as_array().unwrap().iter();
    assert_eq!(
        json!(Vec::from_iter(metrics.map(|it| [&it["name"], &it["total"]]))),
        json!([["execution-samples", 15], ["allocated-bytes", 29972784], ["lock-wait", 930487167]])
    );
    assert_eq!(report.function("demo.Busy.spin")["file"], "demo/Busy.java");
    let written = crate::support::unpacked(&report.html) + &report.json.to_string();
    assert!(!written.contains("hunter2") && !written.contains("API_TOKEN"));
    let waits = recorded("busy", &["--event", "lock-wait"]);
    assert_eq!(waits.json["labels"], json!({ "class": { "java.lang.Object": 930487167 } }));
}

#[test]
fn an_inlined_method_has_the_tier_of_its_host() {
    let file = chunk(
        0,
        &[
            trace(1, "a/Mill.main:3 Interpreted > a/Mill.grind:8 Interpreted"),
            trace(2, "a/Mill.main:3 C1 compiled > a/Mill.grind:8 Inlined"),
            trace(
                3,
                "a/Mill.main:3 JIT compiled > a/Mill.grind:9 Inlined > libjvm.so.collect:0 C++",
            ),
            samples(1, 0..1),
            samples(2, 1..3),
            samples(3, 3..7),
        ],
    );
    let report = report_of(file, &[]);
    let tiers = &report.function("a.Mill.grind")["tiers"]["nearest"];
    assert_eq!(*tiers, json!({ "interpreter": 1, "c1": 2, "c2": 4 }));
    assert_eq!(report.lines("a.Mill.grind"), [(8, (3.0, 3.0)), (9, (0.0, 4.0))].into());
    assert_eq!(report.function("collect")["library"], "libjvm.so");
}

#[test]
fn a_method_that_keeps_leaving_compiled_code_oscillates() {
    let mut records =
        vec![trace(1, "Mill.grind:8 JIT compiled"), trace(2, "Mill.grind:8 Interpreted")];
    for start in [0, 10, 20] {
        records.extend([samples(1, start..start + 5), samples(2, start + 5..start + 10)]);
        records.push(record(12, &[numbers(&[start + 5, 1, 10, 8]), text("unstable_if")].concat()));
    }
    let report = report_of(chunk(0, &records), &[]);
    let grind = report.function("Mill.grind");
    assert_eq!(grind["verdict"], "oscillating");
    let bailouts = &grind["bailouts"][0];
    assert_eq!((&bailouts["line"], &bailouts["kinds"]), (&json!(8), &json!({ "unstable_if": 3 })));
}

#[test]
fn each_chunk_has_its_own_keys_and_clock() {
    let collection = record(13, &[numbers(&[1, 2]), text("G1New"), text("Pause")].concat());
    let first = chunk(1000, &[trace(1, "Mill.grind:8 Interpreted"), samples(1, 0..3)]);
    let second = chunk(1050, &[trace(1, "Mill.sift:9 Interpreted"), samples(1, 0..5), collection]);
    let file = [first, second].concat();
    let report = report_of(&file, &[]);
    assert_eq!((report.cost("Mill.grind").0, report.cost("Mill.sift").0), (3.0, 5.0));
    assert_eq!(report_of(&file, &["--range", "50..54"]).total(), 4.0);
    assert_eq!(report_of(&file, &["--during", "collection: G1New"]).total(), 2.0);
    let cut = report_of(&file[..file.len() - 1], &[]);
    assert!(cut.total() == 3.0 && cut.warns("cut short"));
    assert_says(refusal(&file[..100], &[]), "no whole chunk");
}

const GRIND: &str = "Mill.grind:8 Interpreted";

#[test]
fn pages_speak_of_java_methods_and_never_of_javascript_functions() {
    let file = chunk(
        0,
        &[
            trace(1, "Mill.grind:8 JIT compiled"),
            trace(2, "Mill.grind:8 Interpreted > libjvm.so.collect:0 C++"),
            samples(1, 0..40),
            samples(2, 40..80),
        ],
    );
    let page = report_of(file, &[]).page_text("Mill.grind");
    assert_says(page.clone(), "the innermost Java method");
    assert!(!page.contains("JavaScript"), "{page}");
}

#[test]
fn a_sample_of_cpu_time_weighs_its_own_period() {
    let sample = |time, trace, period| record(20, &numbers(&[time, 1, trace, period]));
    let mut records = vec![trace(1, GRIND), trace(2, "Mill.sift:9 Interpreted")];
    records.extend([sample(0, 1, 10), sample(10, 1, 10), sample(40, 2, 30)]);
    let report = report_of(chunk(0, &records), &["--event", "cpu-time"]);
    assert_eq!((report.cost("Mill.grind").0, report.cost("Mill.sift").0), (20e6, 30e6));
    assert!(!report.warns("lost"));
    records.push(record(21, &numbers(&[1])));
    assert!(report_of(chunk(0, &records), &[]).warns("lost 25.0% of the samples of CPU time"));
}

#[test]
fn bytes_from_before_the_recording_get_a_warning_in_their_own_metric() {
    let allocation = |time, bytes| record(22, &numbers(&[time, 1, 1, bytes]));
    let mut records = vec![trace(1, GRIND), samples(1, 0..3), allocation(2, 10), allocation(1, 90)];
    let warns = |records: &[Vec<u8>], event| {
        report_of(chunk(0, records), &["--event", event]).warns("90.0% of the bytes")
    };
    assert!(warns(&records, "allocated-bytes") && !warns(&records, "execution-samples"));
    // The main thread is announced too, but it has no parent.
    records.push(record(23, &numbers(&[1, 0])));
    assert!(warns(&records, "allocated-bytes"));
    records.push(record(23, &numbers(&[1, 1])));
    assert!(!warns(&records, "allocated-bytes"));
}

#[test]
fn samples_of_the_wall_clock_are_kept_apart_from_those_of_the_cpu() {
    let mut records = vec![trace(1, GRIND)];
    for (state, name) in (0..).zip(["STATE_DEFAULT", "STATE_RUNNABLE", "STATE_SLEEPING"]) {
        records.push(constant(15, state, &text(name)));
        records.push(record(16, &numbers(&[state, 1, 1, state])));
    }
    let file = chunk(0, &records);
    assert_eq!(report_of(&file, &[]).total(), 1.0);
    assert_eq!(report_of(&file, &["--event", "wall-samples"]).total(), 2.0);
}

#[test]
fn async_profiler_2_tells_the_wall_clock_by_a_setting_in_its_first_chunk() {
    let records = [trace(1, GRIND), samples(1, 0..3)].concat();
    let first = chunk(0, &[records.clone(), setting(19, "event", "wall")]);
    let file = [first, chunk(50, &[records])].concat();
    assert_eq!(report_of(&file, &["--event", "wall-samples"]).total(), 6.0);
    assert_says(refusal(&file, &["--event", "execution-samples"]), "wall-samples");
}

#[test]
fn work_in_native_code_is_named_and_waiting_there_is_idle() {
    let with = |working| {
        let traces = [
            trace(1, GRIND),
            trace(2, "Mill.pack:5 Interpreted > java/util/zip/Deflater.deflateBytes:0 Interpreted"),
            trace(3, "Mill.serve:7 Interpreted > sun/nio/ch/Net.accept:0 Interpreted"),
        ];
        let native = [native_samples(2, 0..working), native_samples(3, 20..50)];
        chunk(0, &[traces.concat(), samples(1, 0..40), native.concat()])
    };
    let report = report_of(with(20), &[]);
    assert!(report.warns("working there 20 times, most often in java.util.zip.Deflater.deflate"));
    assert_eq!(report.total(), 40.0);
    assert!(!report_of(with(0), &[]).warns("native"));
    let native = report_of(with(20), &["--event", "native-samples"]);
    assert!(native.total() == 20.0 && !native.warns("leaves out"));
    assert_eq!(report_of(with(20), &["--event", "native-samples", "--include-idle"]).total(), 50.0);
    let off = chunk(0, &[setting(25, "enabled", "false"), trace(1, GRIND), samples(1, 0..3)]);
    assert_says(text_of(&report_of(off, &[]).html), "jdk.NativeMethodSample was switched off");
}

#[test]
fn the_threshold_of_waits_is_named() {
    let warns = |name, value, event, words| {
        let wait = record(26, &numbers(&[0, 1, 1, 30]));
        let file = chunk(0, &[setting(26, name, value), trace(1, GRIND), samples(1, 0..3), wait]);
        report_of(file, &["--event", event]).warns(words)
    };
    assert!(warns("threshold", "20 ms", "lock-wait", "waits of less than 20 ms"));
    assert!(warns("lock", "10000", "lock-wait", "waits of less than 10 µs"));
    assert!(!warns("threshold", "0 ms", "lock-wait", "waits of less"));
    assert!(!warns("threshold", "20 ms", "execution-samples", "waits of less"));
}

#[test]
fn only_async_profilers_samples_stand_for_a_time() {
    let run = |settings: &[Vec<u8>]| {
        let file = chunk(0, &[settings.concat(), trace(1, GRIND), samples(1, 0..3)]);
        let run = &report_of(file, &[]).json["runs"][0];
        [&run["interval"], &run["ms_per_weight"]].map(serde_json::Value::as_f64)
    };
    assert_eq!(run(&[setting(11, "period", "20 ms")]), [Some(20.0), None]);
    assert_eq!(run(&[setting(19, "event", "cpu"), setting(11, "interval", "0")]), [Some(10.0); 2]);
}

#[test]
fn the_formats_before_jdk_11_are_refused_by_name() {
    for (version, name) in [([0, 0, 0, 9], "Oracle JDK 7 and 8"), ([0, 1, 0, 0], "JDK 9 and 10")] {
        let mut file = chunk(0, &[]);
        file[4..8].copy_from_slice(&version);
        assert_says(refusal(file, &[]), name);
    }
}

#[test]
fn kotlins_inlined_lines_are_no_lines_of_the_file() {
    let scratch = Scratch::new();
    scratch.write("Mill.kt", "fun grind(items: List<Int>) =\n    items.map { it * 31 }\n");
    let traces = [trace(1, "MillKt.grind:2 Interpreted"), trace(2, "MillKt.grind:5 Interpreted")];
    scratch.write("p", chunk(0, &[traces.concat(), samples(1, 0..10), samples(2, 10..200)]));
    let report = scratch.report(&["p"]);
    let lines = report.function("MillKt.grind")["lines"].as_array().unwrap().iter();
    let lines = Vec::from_iter(lines.map(|it| [&it["line"], &it["self"]]));
    assert_eq!(json!(lines), json!([[null, 190], [2, 10]]));
    assert!(!report.warns("version") && !report.json["findings"].to_string().contains("Mill.kt:5"));
}

#[test]
fn a_batch_of_samples_is_spread_over_the_time_that_the_thread_slept() {
    let total = |samples, span, range| {
        let batch = record(17, &numbers(&[0, 1, 1, samples, span]));
        let file = chunk(0, &[setting(11, "wall", "5000000"), trace(1, GRIND), batch]);
        report_of(file, &["--range", range]).total()
    };
    assert_eq!(total(10, 90, "15..45"), 3.0);
    // Without a span, they are an interval apart.
    assert_eq!(total(10, 0, "12..43"), 6.0);
    assert_eq!((total(1000, 999, "0..500"), total(1000, 999, "0..1000")), (500.0, 1000.0));
}

#[test]
fn the_interval_is_that_of_the_recorder_that_took_the_samples() {
    let sampled = |event, interval| {
        let settings = [setting(19, "event", event), setting(11, "interval", interval)];
        chunk(0, &[settings.concat(), trace(1, GRIND), samples(1, 0..3)])
    };
    let interval = |file: Vec<u8>| report_of(file, &[]).json["runs"][0]["interval"].as_f64();
    let unsampled = chunk(0, &[setting(11, "period", "20 ms")]);
    assert_eq!(
        interval([&unsampled[..], &sampled("cpu", "2000000"), &unsampled].concat()),
        Some(2.0)
    );
    assert_eq!(interval(sampled("itimer", "0")), Some(10.0));
    assert_eq!(interval(sampled("wall", "0")), Some(50.0));
    assert_eq!(interval([sampled("cpu", "0"), sampled("cpu", "2000000")].concat()), None);
    let misses = report_of(sampled("cache-misses", "2000000"), &[]);
    assert_eq!(misses.json["runs"][0]["interval"], json!(null));
    assert_says(text_of(&misses.html), "of the event cache-misses, not of time");
}

#[test]
fn native_locks_are_a_metric_and_an_event_of_no_known_type_is_passed_over() {
    let file = chunk(0, &[trace(1, GRIND), record(99, &[0]), record(24, &numbers(&[0, 1, 1, 3]))]);
    assert_eq!(report_of(file, &["--event", "native-lock-wait"]).cost("Mill.grind").0, 3e6);
}

#[test]
fn names_may_be_in_either_utf_8() {
    let surrogates = constant(4, 31, b"\x03\x06\xed\xa0\xb5\xed\xb2\xb3");
    let traces = [trace(1, GRIND), trace(2, "Mill.𝒴:9 Interpreted"), surrogates];
    let report = report_of(chunk(0, &[traces.concat(), samples(1, 0..2), samples(2, 2..3)]), &[]);
    assert_eq!(report.names(), ["Mill.𝒳", "Mill.𝒴"]);
}

#[test]
fn a_small_file_cannot_take_long_or_grow_large() {
    assert_says(refusal(chunk(0, &[constant(14, 1, &[0])]), &[]), "limit on nesting");
    let huge_list = constant(9, 1, &numbers(&[0, 1 << 40]));
    assert_says(refusal(chunk(0, &[huge_list]), &[]), "ends in the middle of a value");
    let long_name = trace(1, &format!("Mill.{}:1 Interpreted", "a".repeat(2 << 20)));
    assert_says(refusal(chunk(0, &[long_name, samples(1, 0..1)]), &[]), "limit on string length");
    assert_says(refusal(chunk(0, &[]), &[]), "no samples");
}

#[test]
fn folded_stacks_find_the_file_of_a_class() {
    let stacks = "Mill.main:13;Mill.grind:3_[j] 5\nother/Busy.spin 2\ndemo/Busy$Worker.run_[0] 1\n";
    let report = report_of(stacks, &["--sources", &fixture("java")]);
    assert_says(report.page_text("Mill.grind"), "x = x * 31");
    assert_eq!(report.lines("Mill.main"), [(13, (0.0, 5.0))].into());
    assert_eq!(report.function("Mill.grind")["tiers"]["self"], json!({ "compiled": 5 }));
    assert_eq!(report.function("demo/Busy$Worker.run")["file"], "demo/Busy.java");
    assert_eq!(report.function("other/Busy.spin")["file"], json!(null));
}
