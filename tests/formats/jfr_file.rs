//! Builds a chunk of a JFR file, with the types and conventions that async-profiler has.

use crate::pprof_file::varint;

/// Each type's id is its place here plus 2. `*` marks a key in a pool, and `[` a list.
const TYPES: [(&str, &str); 25] = [
    ("long", ""),
    ("java.lang.String", ""),
    ("jdk.types.Symbol", "string:3"),
    ("java.lang.Class", "name:*4"),
    ("jdk.types.Method", "type:*5 name:*4 descriptor:*4"),
    ("jdk.types.FrameType", "description:3"),
    ("jdk.types.StackFrame", "method:*6 lineNumber:2 type:*7"),
    ("jdk.types.StackTrace", "truncated:2 frames:[8"),
    ("java.lang.Thread", "osName:3 osThreadId:2 javaName:3"),
    ("jdk.ExecutionSample", "startTime:2 sampledThread:*10 stackTrace:*9"),
    ("jdk.Deoptimization", "startTime:2 eventThread:*10 method:*6 lineNumber:2 reason:3"),
    ("jdk.GarbageCollection", "startTime:2 duration:2 name:3 cause:3"),
    ("Endless", "inner:14"),
    ("jdk.types.ThreadState", "name:3"),
    ("jdk.ExecutionSample", "startTime:2 sampledThread:*10 stackTrace:*9 state:*15"),
    (
        "profiler.WallClockSample",
        "startTime:2 sampledThread:*10 stackTrace:*9 samples:2 timeSpan:2",
    ),
    ("jdk.ActiveSetting", "id:2 name:3 value:3"),
    ("jdk.ActiveRecording", "id:2"),
    ("jdk.CPUTimeSample", "startTime:2 eventThread:*10 stackTrace:*9 samplingPeriod:2"),
    ("jdk.CPUTimeSamplesLost", "lostSamples:2"),
    ("jdk.ObjectAllocationSample", "startTime:2 eventThread:*10 stackTrace:*9 weight:2"),
    ("jdk.ThreadStart", "thread:*10 parentThread:*10"),
    ("profiler.NativeLock", "startTime:2 eventThread:*10 stackTrace:*9 duration:2"),
    ("jdk.NativeMethodSample", "startTime:2 sampledThread:*10 stackTrace:*9"),
    ("jdk.JavaMonitorEnter", "startTime:2 eventThread:*10 stackTrace:*9 duration:2"),
];
const FRAME_TYPES: [&str; 5] = ["Interpreted", "C1 compiled", "JIT compiled", "Inlined", "C++"];

pub fn numbers(values: &[u64]) -> Vec<u8> {
    values.iter().copied().flat_map(varint).collect()
}

pub fn text(text: &str) -> Vec<u8> {
    [&numbers(&[3, text.len() as u64]), text.as_bytes()].concat()
}

/// The size is padded to four bytes, as real writers do.
pub fn record(kind: u64, body: &[u8]) -> Vec<u8> {
    let size = 5 + body.len();
    let padded = [size | 0x80, size >> 7 | 0x80, size >> 14 | 0x80, size >> 21].map(|it| it as u8);
    [&padded[..], &[kind as u8], body].concat()
}

pub fn constant(kind: u64, key: u64, value: &[u8]) -> Vec<u8> {
    record(1, &[&numbers(&[0, 0, 0, 1, 1, kind, 1, key]), value].concat())
}

/// `Mill.main:3 Interpreted > libjvm.so.collect:0 C++`. Its methods are `10 × key` and so on.
pub fn trace(key: u64, drawing: &str) -> Vec<u8> {
    let (mut records, mut frames) = (Vec::new(), Vec::new());
    for (method, frame) in (key * 10..).zip(drawing.split(" > ")) {
        let (name, rest) = frame.split_once(':').unwrap();
        let ((class, name), (line, kind)) =
            name.rsplit_once('.').zip(rest.split_once(' ')).unwrap();
        let symbols = [0, 1, 2].map(|part| method * 3 + part);
        let signature = if kind == "C++" { "()L;" } else { "()V" };
        for (symbol, string) in symbols.into_iter().zip([class, name, signature]) {
            records.extend(constant(4, symbol, &text(string)));
        }
        records.extend(constant(5, method, &numbers(&symbols[..1])));
        records.extend(constant(6, method, &numbers(&[method, symbols[1], symbols[2]])));
        let kind = FRAME_TYPES.iter().position(|&it| it == kind).unwrap() as u64;
        frames.insert(0, numbers(&[method, line.parse().unwrap(), kind]));
    }
    [records, constant(9, key, &[numbers(&[0, frames.len() as u64]), frames.concat()].concat())]
        .concat()
}

/// One sample of thread 1 in each of these milliseconds.
pub fn samples(trace: u64, times: std::ops::Range<u64>) -> Vec<u8> {
    times.flat_map(|time| record(11, &numbers(&[time, 1, trace]))).collect()
}

/// One sample of thread 1 in native code in each of these milliseconds.
pub fn native_samples(trace: u64, times: std::ops::Range<u64>) -> Vec<u8> {
    times.flat_map(|time| record(25, &numbers(&[time, 1, trace]))).collect()
}

/// `subject` is the id of a type of event.
pub fn setting(subject: u64, name: &str, value: &str) -> Vec<u8> {
    record(18, &[numbers(&[subject]), text(name), text(value)].concat())
}

/// A tick is a millisecond, and the chunk lasts for 50.
pub fn chunk(start_millis: u64, records: &[Vec<u8>]) -> Vec<u8> {
    let kinds = (0..).zip(FRAME_TYPES).flat_map(|(key, name)| constant(7, key, &text(name)));
    let thread = constant(10, 1, &[text("java"), numbers(&[7]), text("main")].concat());
    let body = [metadata(), records.concat(), kinds.collect(), thread].concat();
    let words = [68 + body.len() as u64, 0, 68, start_millis * 1_000_000, 50_000_000, 0, 1000];
    [&b"FLR\0\0\x02\0\0"[..], &words.map(u64::to_be_bytes).concat(), &[0, 0, 0, 1], &body].concat()
}

fn metadata() -> Vec<u8> {
    let mut strings = Vec::new();
    let mut element = |tag: &str, attributes: &[(&str, &str)], children: usize| {
        let mut index = |string: &str| {
            strings.push(text(string));
            strings.len() as u64 - 1
        };
        let mut words = vec![index(tag), attributes.len() as u64];
        words.extend(attributes.iter().flat_map(|(key, value)| [index(key), index(value)]));
        numbers(&[words, vec![children as u64]].concat())
    };
    let mut tree = [element("root", &[], 1), element("metadata", &[], TYPES.len())].concat();
    for (id, (name, fields)) in (2..).zip(TYPES) {
        let fields = Vec::from_iter(fields.split(' ').filter_map(|it| it.split_once(':')));
        tree.extend(element("class", &[("name", name), ("id", &id.to_string())], fields.len()));
        for (name, kind) in fields {
            let mut attributes =
                vec![("name", name), ("class", kind.trim_start_matches(['*', '[']))];
            attributes.extend(kind.starts_with('*').then_some(("constantPool", "true")));
            attributes.extend(kind.starts_with('[').then_some(("dimension", "1")));
            tree.extend(element("field", &attributes, 0));
        }
    }
    record(0, &[numbers(&[0, 0, 0, strings.len() as u64]), strings.concat(), tree].concat())
}
