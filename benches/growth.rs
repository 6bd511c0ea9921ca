//! Makes one thing about a profile ten times as large, and prints by how much time and memory grow.
//! A factor well above ten shows a hidden product.
//!
//!     cargo bench --bench growth [-- PART_OF_A_NAME]

mod measure;

use std::path::Path;
use std::process::Command;

use serde_json::json;

/// A name, the smaller size, flags, and what draws the profile and writes the files beside it.
type Case = (&'static str, usize, &'static str, fn(&mut Drawing, usize, &Path));

/// The input is each `*.profile` in the folder, the drawing being one of them.
const CASES: [Case; 20] = [
    ("samples", 500_000, "", |drawing, size, _| drawing.wander(2000, 4, size)),
    ("functions", 20_000, "", |drawing, size, _| drawing.wander(size, 4, size * 5)),
    ("functions, each with a page", 1000, "--pages all -o pages", |drawing, size, _| {
        drawing.wander(size, 4, size * 20);
    }),
    ("threads", 2000, "", |drawing, size, _| drawing.wander(2000, size, size * 50)),
    ("depth", 10_000, "", |drawing, size, _| drawing.chain(size, size)),
    ("depth of recursion", 10_000, "", |drawing, size, _| drawing.chain(size, 3)),
    ("depth of a long cycle", 10_000, "", |drawing, size, _| drawing.chain(size, 1000)),
    ("callees of one function", 10_000, "", star),
    ("length of names", 100_000, "", long_names),
    ("instructions of a symbol", 20_000, "", |drawing, size, folder| {
        long_symbol(drawing, size, (10, 7), folder);
    }),
    (
        "instructions of a function, each sampled on a line of its own",
        20_000,
        "",
        |drawing, size, folder| {
            long_symbol(drawing, size, (1, 1), folder);
        },
    ),
    ("lines of a function", 20_000, "", |drawing, size, folder| {
        script(drawing, folder, (1, size), "\n");
    }),
    ("functions of a source file", 10_000, "", |drawing, size, folder| {
        script(drawing, folder, (size, 10), "\n");
    }),
    ("functions of a minified line", 10_000, "", |drawing, size, folder| {
        script(drawing, folder, (size, 10), "");
    }),
    ("lines of a recursive function", 30_000, "", recursive_lines),
    ("bailouts on one minified line", 10_000, "", bailouts),
    ("distinct frames in one stack", 90_000, "", one_stack),
    ("input files whose binary is missing", 100, "", missing_binaries),
    ("tied index.js files under the sources", 100, "", |_, size, folder| {
        namesakes(folder, size, "gone");
    }),
    (
        "sources with one base name, each with a page",
        1000,
        "--pages all -o pages",
        |_, size, folder| {
            namesakes(folder, size, "package");
        },
    ),
];

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|it| it != "--bench"));
    if let [flag, name, size, folder] = &arguments[..]
        && flag == "--draw"
    {
        let (.., draw) = CASES.into_iter().find(|case| case.0 == name).unwrap();
        let (folder, mut drawing) = (Path::new(folder), Drawing::default());
        draw(&mut drawing, size.parse().unwrap(), folder);
        if !drawing.frames.is_empty() {
            std::fs::write(folder.join("drawn.profile"), drawing.json()).unwrap();
        }
        return;
    }
    let filter = arguments.first().map_or("", String::as_str);
    for (name, size, flags, _) in CASES.into_iter().filter(|case| case.0.contains(filter)) {
        let [small, large] = [size, size * 10].map(|size| {
            // A child inherits its parent's peak memory, so this process must stay small.
            let folder = tempfile::tempdir().unwrap();
            let mut drawer = Command::new(std::env::current_exe().unwrap());
            drawer.args(["--draw", name, &size.to_string()]).arg(folder.path());
            assert!(drawer.status().unwrap().success());
            let program = measure::program();
            let script =
                format!(r#""{program}" "$0"/*.profile --binaries "$0" --sources "$0" {flags}"#);
            measure::best(&script, folder.path()).expect("stillframe failed")
        });
        println!(
            "{name}, {size} to {}: {:.2} s to {:.2} s (×{:.1}, processor time ×{:.1}), {:.0} MB to {:.0} MB (×{:.1})",
            size * 10,
            small.seconds,
            large.seconds,
            large.seconds / small.seconds,
            large.processor_seconds / small.processor_seconds,
            small.megabytes,
            large.megabytes,
            large.megabytes / small.megabytes
        );
    }
}

/// A profile in the processed format. Its functions are JavaScript, which costs the most to report.
#[derive(Default)]
struct Drawing {
    /// Name, line and column.
    functions: Vec<(String, usize, usize)>,
    frames: indexmap::IndexSet<Frame>,
    /// Parent and frame.
    stacks: indexmap::IndexSet<(Option<usize>, usize)>,
    /// For each thread, the stack of each sample.
    threads: Vec<Vec<usize>>,
    /// The text of each bailout marker.
    bailouts: Vec<String>,
    /// The library's name and build id, if it is not `long.so`.
    library: Option<(String, String)>,
}

#[derive(Default, PartialEq, Eq, Hash)]
struct Frame {
    function: usize,
    line: Option<usize>,
    column: Option<usize>,
    tier: usize,
    address: Option<usize>,
}

impl Drawing {
    fn add_functions(&mut self, count: usize) {
        self.functions.extend((0..count).map(|index| (format!("f{index}"), index * 10 + 1, 1)));
    }

    fn stack(&mut self, parent: Option<usize>, frame: Frame) -> usize {
        let frame = self.frames.insert_full(frame).0;
        self.stacks.insert_full((parent, frame)).0
    }

    /// A call of the function, on one of two lines and in one of three tiers.
    fn call(&mut self, parent: Option<usize>, function: usize, variant: usize) -> usize {
        let line = Some(self.functions[function].1 + 1 + variant % 2);
        self.stack(parent, Frame { function, line, tier: variant % 3, ..Frame::default() })
    }

    /// Threads that wander through a call graph, 12 frames deep.
    fn wander(&mut self, functions: usize, threads: usize, samples: usize) {
        self.add_functions(functions);
        let (mut random, mut path) = (fastrand::Rng::with_seed(1), Vec::<(usize, usize)>::new());
        let mut sample = |_| {
            path.truncate(if random.u8(..50) == 0 { 0 } else { random.usize(9..=12) });
            while path.len() < 12 {
                let (caller, choice) = (path.last().copied(), random.usize(..3));
                let function = caller.map_or(0, |(_, above)| (above * 31 + 1 + choice) % functions);
                path.push((self.call(caller.map(|(stack, _)| stack), function, choice), function));
            }
            path[11].0
        };
        let all: Vec<usize> = (0..samples).map(&mut sample).collect();
        self.threads = all.chunks(samples / threads).map(<[usize]>::to_vec).collect();
    }

    /// One stack that cycles through the functions, with a sample at each depth.
    fn chain(&mut self, depth: usize, functions: usize) {
        self.add_functions(functions);
        let mut stack = None;
        let deeper = |level| *stack.insert(self.call(stack, level % functions, level / functions));
        self.threads = vec![(0..depth).map(deeper).collect()];
    }

    fn json(&self) -> String {
        let frames =
            |cell: fn(&Frame) -> Option<usize>| Vec::from_iter(self.frames.iter().map(cell));
        let (count, is_native) = (self.functions.len(), self.frames[0].address.is_some());
        let names = self.functions.iter().map(|function| &*function.0).chain(["app.js"]);
        let names = names.chain(self.bailouts.iter().map(String::as_str));
        let marked = 0..self.bailouts.len();
        let markers = json!({
            "name": Vec::from_iter(marked.clone().map(|index| count + 1 + index)),
            "startTime": Vec::from_iter(marked.map(|index| index + 1)),
        });
        let (name, id) = self.library.clone().unzip();
        let threads = self.threads.iter().enumerate().map(|(id, stacks)| {
            let samples = json!({ "stack": stacks, "timeDeltas": vec![1; stacks.len()] });
            json!({ "tid": id, "samples": samples, "markers": markers })
        });
        let tiers = ["Interpreter", "JIT (baseline)", "JIT (ion)"];
        let profile = json!({
            "meta": {
                "preprocessedProfileVersion": 70, "interval": 1,
                "categories": [{ "name": "JavaScript", "subcategories": tiers }],
            },
            "libs": [{ "name": name.unwrap_or("long.so".into()), "codeId": id }],
            "shared": {
                "stringArray": Vec::from_iter(names),
                "sources": { "filename": [count] },
                "funcTable": {
                    "name": Vec::from_iter(0..count),
                    "isJS": vec![!is_native; count],
                    "source": vec![(!is_native).then_some(0); count],
                    "lineNumber": Vec::from_iter(self.functions.iter().map(|function| function.1)),
                    "columnNumber": Vec::from_iter(self.functions.iter().map(|function| function.2)),
                },
                "frameTable": {
                    "func": frames(|frame| Some(frame.function)),
                    "line": frames(|frame| frame.line),
                    "column": frames(|frame| frame.column),
                    "category": frames(|frame| frame.address.is_none().then_some(0)),
                    "subcategory": frames(|frame| Some(frame.tier)),
                    "address": frames(|frame| frame.address),
                    "lib": frames(|frame| frame.address.map(|_| 0)),
                },
                "stackTable": {
                    "prefixOffset": Vec::from_iter(self.stacks.iter().enumerate().map(|(row, stack)| row - stack.0.unwrap_or(row))),
                    "frame": Vec::from_iter(self.stacks.iter().map(|stack| stack.1)),
                },
            },
            "threads": Vec::from_iter(threads),
        });
        profile.to_string()
    }
}

/// One function calls all others, and they all call one more.
fn star(drawing: &mut Drawing, callees: usize, _: &Path) {
    drawing.add_functions(callees + 2);
    let root = drawing.call(None, 0, 0);
    let through = |function| {
        let callee = drawing.call(Some(root), function, 0);
        drawing.call(Some(callee), 1, 0)
    };
    drawing.threads = vec![(2..callees + 2).map(through).collect()];
}

fn long_names(drawing: &mut Drawing, length: usize, _: &Path) {
    drawing.wander(30, 1, 5000);
    for (name, ..) in &mut drawing.functions {
        *name += &format!("{}T{}", "<Vec".repeat(length / 5), ">".repeat(length / 5));
    }
}

/// One function of so many instructions, `per_line` on each line, with a sample every `step`.
fn long_symbol(
    drawing: &mut Drawing,
    instructions: usize,
    (per_line, step): (usize, usize),
    folder: &Path,
) {
    const TEXT: usize = 0x10000;
    let instruction = |index| {
        let code = if index % 10 == 9 { "jz 1f\n1:" } else { "inc %eax" };
        format!(".loc 1 {}\n{code}\n", index / per_line + 2)
    };
    let body: String = (0..instructions).map(instruction).collect();
    let source =
        format!(".file 1 \"long.c\"\n.globl f\n.type f,@function\nf:\n{body}.size f,.-f\n");
    std::fs::write(folder.join("long.s"), source).unwrap();
    let text = format!("void f() {{\n{}}}\n", "  count += 9;\n".repeat(instructions / per_line));
    std::fs::write(folder.join("long.c"), text).unwrap();
    let flags =
        format!("-g -shared -nostdlib -Wl,--section-start=.text={TEXT:x} -o long.so long.s");
    let compiled = Command::new("cc").args(flags.split(' ')).current_dir(folder).status();
    assert!(compiled.is_ok_and(|status| status.success()), "this case needs cc for x86-64 Linux");
    drawing.functions.push(("0x0".to_owned(), 0, 0));
    let at =
        |index| drawing.stack(None, Frame { address: Some(TEXT + index * 2), ..Frame::default() });
    drawing.threads = vec![(0..instructions).step_by(step).map(at).collect()];
}

/// A script of so many functions of so many statements, with a sample on every fifth.
fn script(
    drawing: &mut Drawing,
    folder: &Path,
    (functions, statements): (usize, usize),
    end: &str,
) {
    let (mut text, mut line, mut samples) = (String::new(), 1, Vec::new());
    let mut write = |code: &str| {
        let place = if end.is_empty() { (1, text.len() + 1) } else { (line, 1) };
        text.extend([code, end]);
        line += 1;
        place
    };
    for function in 0..functions {
        let (line, column) = write(&format!("function f{function}(a) {{"));
        drawing.functions.push((format!("f{function}"), line, column + 8));
        for statement in 0..statements {
            let (line, column) = write("  a = step(a, 'text') + 1;");
            let (line, column) = (Some(line), Some(column + 6));
            if statement % 5 == 0 {
                samples.push(
                    drawing.stack(None, Frame { function, line, column, ..Frame::default() }),
                );
            }
        }
        write("}");
    }
    drawing.threads = vec![samples];
    std::fs::write(folder.join("app.js"), text).unwrap();
}

/// One function calls itself from each of its lines.
fn recursive_lines(drawing: &mut Drawing, lines: usize, folder: &Path) {
    let text = format!("function f0(a) {{\n{}}}\n", "  a = f0(a) + 1;\n".repeat(lines));
    std::fs::write(folder.join("app.js"), text).unwrap();
    drawing.functions.push(("f0".to_owned(), 1, 12));
    let mut stack = None;
    let deeper = |index| {
        let frame = Frame { line: Some(index + 2), column: Some(7), ..Frame::default() };
        *stack.insert(drawing.stack(stack, frame))
    };
    drawing.threads = vec![(0..lines).map(deeper).collect()];
}

/// Each of so many functions on one line bails out once.
fn bailouts(drawing: &mut Drawing, count: usize, folder: &Path) {
    script(drawing, folder, (count, 1), "");
    let marker = |(_, line, column): &(String, usize, usize)| {
        format!("Bailout_Overflow at Add on line {line} of app.js:{line}:{column}")
    };
    drawing.bailouts = drawing.functions.iter().map(marker).collect();
}

fn one_stack(_: &mut Drawing, frames: usize, folder: &Path) {
    let names = Vec::from_iter((0..frames).map(|index| format!("f{index}")));
    std::fs::write(folder.join("deep.profile"), names.join(";") + " 1\n").unwrap();
}

/// Each file has one sample, in a library of its own.
fn missing_binaries(_: &mut Drawing, files: usize, folder: &Path) {
    for index in 0..files {
        let library = Some((format!("lib{index}.so"), format!("{:040x}", index + 1)));
        let mut drawing = Drawing { library, ..Drawing::default() };
        drawing.functions.push(("0x10".to_owned(), 0, 0));
        let stack = drawing.stack(None, Frame { address: Some(16), ..Frame::default() });
        drawing.threads = vec![vec![stack]];
        std::fs::write(folder.join(format!("{index}.profile")), drawing.json()).unwrap();
    }
}

/// So many `package1/index.js`, which the profile has as `/build/RECORDED1/index.js`.
fn namesakes(folder: &Path, files: usize, recorded: &str) {
    let mut stacks = String::new();
    for index in 0..files {
        let package = folder.join(format!("package{index}"));
        std::fs::create_dir(&package).unwrap();
        std::fs::write(package.join("index.js"), "function run() {\n  work();\n}\n").unwrap();
        stacks += &format!("main;run (/build/{recorded}{index}/index.js:2) 1\n");
    }
    std::fs::write(folder.join("stacks.profile"), stacks).unwrap();
}
