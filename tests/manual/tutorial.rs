//! Follows `docs/tutorial.md` as a reader would, and checks what it says the reader will see.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::checkout;
use crate::support::{Run, Scratch, program, text_of};

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");

/// The blocks of code in one language under a step's heading.
fn blocks(step: u32, language: &str) -> Vec<&'static str> {
    let section = TUTORIAL.split_once(&format!("\n## {step}. ")).unwrap().1;
    let blocks = section.split("\n## ").next().unwrap().split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// A terminal that starts in a checkout, and remembers its working directory.
struct Terminal {
    scratch: Scratch,
    folder: PathBuf,
}

impl Terminal {
    fn after_copying_the_program() -> Self {
        let scratch = Scratch::new();
        let folder = scratch.path("checkout");
        fs::create_dir(&folder).unwrap();
        std::os::unix::fs::symlink(checkout().join("docs"), folder.join("docs")).unwrap();
        let mut terminal = Self { scratch, folder };
        terminal.expect(blocks(1, "sh")[0], 0);
        terminal
    }

    fn run(&mut self, commands: &str) -> Run {
        let ours = Path::new(env!("CARGO_BIN_EXE_stillframe")).with_file_name("");
        let others = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths([ours].into_iter().chain(std::env::split_paths(&others)));
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("trap 'pwd > ~/folder' EXIT\n{commands}")]);
        shell.current_dir(&self.folder).env_clear().env("HOME", self.scratch.path(""));
        let run = Run::of(shell.env("PATH", path.unwrap()));
        self.folder = self.scratch.read("folder").trim_end().into();
        run
    }

    fn expect(&mut self, commands: &str, status: i32) -> Run {
        let run = self.run(commands);
        assert_eq!(run.status, status, "{commands}{}", run.stderr);
        run
    }

    fn step(&mut self, step: u32, status: i32) -> Run {
        self.expect(&blocks(step, "sh").concat(), status)
    }

    fn page(&self, name: &str) -> String {
        text_of(&fs::read_to_string(self.folder.join(name)).unwrap())
    }
}

fn assert_says(text: &str, words: &str) {
    let words = Vec::from_iter(words.split_whitespace()).join(" ");
    assert!(text.contains(&words), "{words:?} is not in {text:.3000}");
}

/// Makes the report, checks what holds for any recording, and returns its text.
fn find_the_line(terminal: &mut Terminal) -> String {
    terminal.step(3, 0);
    let report = terminal.page("slow.html");
    assert_says(&report, "of the profile is spent in find_block at visits.c:17. See the line");
    assert_says(&report, blocks(4, "c")[0]);
    report
}

/// Compares both ways, checks what holds for any recordings, and returns what was printed.
fn compare(terminal: &mut Terminal) -> [String; 2] {
    let faster = terminal.step(7, 0).stderr;
    assert_says(&faster, "verdict: Faster by");
    assert_says(&terminal.page("fast.html"), "Lines of find_block");
    let slower = terminal.step(8, 3).stderr;
    for words in ["slowdown: Slower by", "cause: find_block costs", "at visits.c:17"] {
        assert_says(&slower, words);
    }
    [faster, slower]
}

#[test]
fn the_bundled_recordings_give_the_quoted_figures() {
    let mut terminal = Terminal::after_copying_the_program();
    terminal.expect(blocks(1, "sh")[1], 0);
    let report = find_the_line(&mut terminal);
    assert_says(&report, "loop of 4 instructions");
    let [faster, slower] = compare(&mut terminal);
    for (step, seen) in [(3, report), (7, faster), (8, slower)] {
        // An indented line continues the one before it.
        let quoted = blocks(step, "text")[0].replace("\n  ", " ");
        quoted.lines().for_each(|line| assert_says(&seen, line));
    }
}

#[test]
fn fresh_recordings_lead_to_the_same_line_and_verdicts() {
    let Some(_) = program(&["perf"]) else { return };
    let mut terminal = Terminal::after_copying_the_program();
    let probe = terminal.run("perf record -g -e cpu-clock:u --buildid-mmap -o probe.data true");
    if probe.status != 0 {
        // Containers often forbid perf_event_open, so this is no failure even in CI. It is written
        // directly, because the test runner hides what a passing test prints.
        let warning = "*** SKIPPED the tutorial's recording steps: perf cannot record here ***";
        writeln!(std::io::stderr(), "\n{warning}\n{}", probe.stderr).unwrap();
        return;
    }
    let answer = terminal.step(2, 0).stdout;
    assert_says(&answer, "sent the most requests");
    find_the_line(&mut terminal);
    assert_eq!(terminal.step(6, 0).stdout, answer.repeat(12));
    compare(&mut terminal);
}

#[test]
fn the_diff_is_all_that_differs_between_the_programs() {
    let side = |left_out: char| -> String {
        let lines = blocks(5, "diff")[0].split_inclusive('\n');
        lines.filter(|line| !line.starts_with(left_out)).map(|line| &line[1..]).collect()
    };
    let slow = include_str!("../../docs/tutorial/slow/visits.c");
    let fast = include_str!("../../docs/tutorial/fast/visits.c");
    assert_ne!(slow, fast);
    assert_eq!(slow.replace(&side('+'), &side('-')), fast);
}
