//! A library for x86-64 Linux with one very long function, `interpret`, and a profile of it.

use indexmap::IndexSet;
use serde_json::json;

use super::Scratch;

const START: usize = 0x10000;
const INSTRUCTION_BYTES: usize = 5;
const INSTRUCTIONS_PER_LINE: usize = 3;
const HELPERS: usize = 40;
const CALLERS: usize = 12;

/// Writes `vm.c`, `vm.so` and `vm.json`, which has two threads of so many samples, a millisecond apart.
/// Every fourth line calls a helper. The earlier a line, the more samples it has.
pub fn write(scratch: &Scratch, lines: usize, samples: usize) {
    let short = (0..HELPERS).map(|it| (format!("helper{it}"), 1));
    let short = short.chain((0..CALLERS).map(|it| (format!("caller{it}"), 1)));
    let (mut code, mut source, mut line) = (".file 1 \"vm.c\"\n".to_owned(), String::new(), 0);
    for (name, length) in [("interpret".to_owned(), lines)].into_iter().chain(short) {
        code += &format!(".type {name},@function\n{name}:\n");
        for _ in 0..length {
            let callee = match line {
                _ if line < lines && line % 4 == 0 => Some(format!("helper{}", line / 4 % HELPERS)),
                _ if line >= lines + HELPERS => Some("interpret".to_owned()),
                _ => None,
            };
            line += 1;
            let add = format!("add ${}, %eax\n", 0x1000 + line);
            let last = callee.as_ref().map_or(add.clone(), |callee| format!("call {callee}\n"));
            code += &format!(".loc 1 {line}\n{add}{add}{last}");
            source += &format!("  sum += {}({line}, \"step\");\n", callee.unwrap_or_default());
        }
        code += &format!(".size {name},.-{name}\n");
    }
    scratch.write("vm.s", code).write("vm.c", source);
    let flags = format!("-g -shared -nostdlib -Wl,--section-start=.text={START:x} -o vm.so vm.s");
    let mut compiler = std::process::Command::new("cc");
    let status = compiler.args(flags.split(' ')).current_dir(scratch.path("")).status();
    assert!(status.is_ok_and(|it| it.success()), "this needs cc for x86-64 Linux");

    let (mut random, mut stacks) = (fastrand::Rng::with_seed(1), IndexSet::new());
    let mut sample = |_| {
        let mut stack = None;
        let mut push = |line: usize, instruction: usize| {
            let frame = line * INSTRUCTIONS_PER_LINE + instruction;
            stack = Some(stacks.insert_full((stack, frame)).0);
        };
        push(lines + HELPERS + random.usize(..CALLERS), 2);
        let line = (random.f64().powi(3) * lines as f64) as usize;
        let instruction = random.usize(..INSTRUCTIONS_PER_LINE);
        push(line, instruction);
        if line.is_multiple_of(4) && instruction == 2 {
            push(lines + line / 4 % HELPERS, 0);
        }
        stack
    };
    let threads = [1, 2].map(|id| {
        let stacks = Vec::from_iter((0..samples).map(&mut sample));
        json!({ "name": "vm", "pid": 1, "tid": id, "samples": { "stack": stacks, "timeDeltas": vec![1; samples] } })
    });
    let (prefixes, frames): (Vec<_>, Vec<_>) = stacks.into_iter().unzip();
    let addresses =
        Vec::from_iter((0..line * INSTRUCTIONS_PER_LINE).map(|it| START + it * INSTRUCTION_BYTES));
    let profile = json!({
        "meta": { "preprocessedProfileVersion": 60, "interval": 1 },
        "libs": [{ "name": "vm.so" }],
        "shared": {
            "stringArray": ["0x0"],
            "resourceTable": { "lib": [0] },
            "funcTable": { "name": [0], "resource": [0] },
            "frameTable": { "func": vec![0; addresses.len()], "address": addresses },
            "stackTable": { "prefix": prefixes, "frame": frames },
        },
        "threads": threads,
    });
    scratch.write("vm.json", profile.to_string());
}

/// The arguments for a report of what [`write`] wrote.
pub const ARGUMENTS: &[&str] = &["vm.json", "--binaries", ".", "--sources", "."];
