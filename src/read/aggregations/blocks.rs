//! The stacks of DTrace and of bcc's tools: indented frames, and below them a count on its own.
//!
//! ```text
//!               mill`grind+0x12          |     grind
//!               mill`main+0x28           |     main
//!                45                      |     -                mill (4100)
//!                                        |         45
//! ```

use super::frames::enters_kernel;
use super::{Entries, Entry};
use crate::profile::{Counting, Metric, Quantity, Recording, Time, Unit};
use crate::read::fault::{Result, bail};
use crate::read::lines::{Line, for_each_line, head_lines};
use crate::read::{Job, limits};
use crate::text::decode_name;

/// DTrace indents a key by two columns, and a frame by fourteen.
const KEY_INDENT: usize = 2;

/// One line of the text.
enum Row<'a> {
    /// Not indented, so no part of a stack: a heading, or what the program printed.
    Message,
    Number(f64),
    /// bcc's `--`, which ends the kernel's frames.
    Divider,
    Thread {
        name: &'a str,
        id: &'a str,
    },
    /// A frame or a key, with its indentation.
    Text(usize),
}

fn row(line: &str) -> Row<'_> {
    let text = line.trim_start();
    let in_brackets = |text, open, close| {
        let (name, id) = str::strip_suffix(text, close)?.rsplit_once(open)?;
        id.parse::<u32>().ok().map(|_| Row::Thread { name: name.trim(), id })
    };
    let thread = match text.strip_prefix("- ") {
        Some(rest) => in_brackets(rest, " (", ')'),
        None => in_brackets(text, " [", ']'),
    };
    match (line.len() - text.len(), text.parse::<i64>()) {
        (0, _) => Row::Message,
        (_, Ok(number)) => Row::Number(number as f64),
        _ if text == "--" => Row::Divider,
        // DTrace names the probe that fired as it prints: `0  64091  :tick-60s`.
        _ if text.split_whitespace().take(2).all(|word| word.parse::<u32>().is_ok()) => {
            Row::Message
        }
        (indent, _) => thread.unwrap_or(Row::Text(indent)),
    }
}

/// There is no signature, so all but a few headings must be stacks of symbols with counts.
pub fn recognises(head: &[u8]) -> bool {
    const HEADINGS: usize = 6;
    let (mut counted, mut others, mut pending) = (0, 0, 0);
    for line in head_lines(head).map(decode_name) {
        let is_symbol = || {
            // `perf script` has a tab before each frame, and pads its address.
            !line.starts_with("\t ")
                && line.contains(char::is_alphabetic)
                && !line.contains('"')
                && !line.ends_with([',', ':', '{'])
        };
        match row(&line) {
            Row::Number(_) => counted += std::mem::take(&mut pending),
            Row::Text(_) if is_symbol() => pending += 1,
            Row::Divider | Row::Thread { .. } => pending += 1,
            Row::Text(_) | Row::Message => others += 1 + std::mem::take(&mut pending),
        }
    }
    !head.contains(&0) && counted > 0 && counted >= others / 2 && others <= HEADINGS + counted / 10
}

pub fn read(job: Job) -> Result<Recording> {
    let head = job.input.text_head()?;
    let (metric, factor) = metric(&decode_name(&head));
    let is_dtrace = head.contains(&b'`') || head.windows(13).any(|it| it == b"FUNCTION:NAME");
    let entries = Entries::new(job.input.size, job.profile);
    let mut reader = Reader { entries, factor, block: Block::default(), number: None };
    for_each_line(job.input.text()?, |line| reader.add(line))?;
    reader.settle_number(false)?;
    reader.abandon_block();
    reader.entries.finish(if is_dtrace { "DTrace" } else { "bcc" }, vec![metric])
}

/// bcc's tools say in their heading what they count. The factor turns a count into the unit.
fn metric(head: &str) -> (Metric, f64) {
    let after = |start: &str| head.lines().take(10).find_map(|line| line.strip_prefix(start));
    let summed = |name: &str, quantity| Metric {
        counting: Counting::Unknown,
        ..Metric::new(name, Unit::new(name, quantity))
    };
    let off_cpu = (summed("off-cpu-time", Quantity::Nanoseconds), 1e3);
    match after("Tracing ") {
        Some(what) if what.starts_with("off-CPU time (us)") => off_cpu,
        None if after("Sampling at ").is_none() && are_all_asleep(head) => off_cpu,
        Some(what) if what.contains(" functions for ") => (summed("calls", Quantity::Count), 1.0),
        _ => {
            let rate =
                after("Sampling at ").and_then(|rest| rest.split_once(" Hertz")?.0.parse().ok());
            let interval = rate.and_then(|rate: u32| Time::from_millis(1e3 / f64::from(rate)));
            (Metric { interval, ..Metric::default() }, 1.0)
        }
    }
}

/// libbpf's `offcputime` prints no heading, but each of its stacks passes through the scheduler.
fn are_all_asleep(head: &str) -> bool {
    let is_thread = |line: &str| line.trim_start().starts_with("- ");
    let is_scheduler = |line: &str| matches!(line.trim(), "__schedule" | "schedule");
    let blocks = head.lines().map(str::trim_end).collect::<Vec<_>>();
    let mut blocks = blocks
        .split(|line| line.is_empty())
        .filter(|it| it.iter().any(|line| is_thread(line)))
        .peekable();
    blocks.peek().is_some() && blocks.all(|block| block.iter().any(|line| is_scheduler(line)))
}

struct Reader<'a> {
    entries: Entries<'a>,
    factor: f64,
    block: Block,
    /// A number before any frame. The next line tells whether it is a key, or the count of no stack.
    number: Option<f64>,
}

#[derive(Default)]
struct Block {
    first_line: u64,
    /// Frames and keys, each with its indentation.
    lines: Vec<(usize, String)>,
    /// How many of the lines are the kernel's, where a divider says so.
    kernel_lines: Option<usize>,
    entry: Entry,
}

impl Reader<'_> {
    fn add(&mut self, Line { text, number, .. }: Line) -> Result<()> {
        let line = decode_name(text);
        let row = row(&line);
        self.settle_number(matches!(row, Row::Text(indent) if indent > KEY_INDENT))?;
        let block = &mut self.block;
        match row {
            // DTrace leaves a line empty between the kernel's stack and the program's.
            Row::Message if line.is_empty() => {}
            Row::Message => self.abandon_block(),
            Row::Number(count) if block.lines.is_empty() && block.entry.thread.is_none() => {
                self.number = Some(count)
            }
            Row::Number(count) => self.close(count)?,
            Row::Divider => block.kernel_lines = Some(block.lines.len()),
            Row::Thread { name, id } => block.entry.thread = Some((name.to_owned(), id.to_owned())),
            Row::Text(_) if line.trim_start().starts_with("waker: ") => {
                bail!(
                    "this is the output of offwaketime, whose stacks are of two threads. Run it with -f"
                )
            }
            // A helper's note on the frame above, in DTrace.
            Row::Text(_) if line.trim_start().starts_with("[ ") => {}
            Row::Text(indent) => return self.add_text(indent, line.trim_start(), number),
        }
        Ok(())
    }

    fn add_text(&mut self, indent: usize, text: &str, number: u64) -> Result<()> {
        // DTrace pads a key that follows the stack, and puts the count on its line.
        let keyed = text
            .rsplit_once("  ")
            .and_then(|(key, count)| Some((key, count.trim().parse::<i64>().ok()?)));
        if let Some((key, count)) = keyed {
            self.block.entry.keys.extend(key.split_whitespace().map(str::to_owned));
            if !self.block.lines.is_empty() {
                return self.close(count as f64);
            }
            // An aggregation without stacks.
            self.block = Block::default();
            return Ok(());
        }
        if self.block.lines.is_empty() {
            self.block.first_line = number;
        }
        self.block.lines.push((indent, text.to_owned()));
        limits::check_depth(self.block.lines.len())
    }

    fn settle_number(&mut self, is_key: bool) -> Result<()> {
        match self.number.take() {
            Some(key) if is_key => self.block.entry.keys.push(key.to_string()),
            Some(count) => self.close(count)?,
            None => {}
        }
        Ok(())
    }

    fn abandon_block(&mut self) {
        let block = std::mem::take(&mut self.block);
        if !block.lines.is_empty() {
            self.entries.skip_unended(block.first_line);
        }
    }

    fn close(&mut self, count: f64) -> Result<()> {
        let Block { lines, kernel_lines, mut entry, .. } = std::mem::take(&mut self.block);
        let entry_to_kernel =
            || lines.iter().rposition(|(_, text)| enters_kernel(text)).map(|at| at + 1);
        let kernel_lines = kernel_lines.or_else(entry_to_kernel).unwrap_or(0);
        let has_keys = lines.iter().any(|&(indent, _)| indent > KEY_INDENT);
        for (place, (indent, text)) in lines.iter().enumerate() {
            match has_keys && *indent <= KEY_INDENT {
                true => entry.keys.extend(text.split_whitespace().map(str::to_owned)),
                false => entry.frames.push(self.entries.frame(text, place < kernel_lines)?),
            }
        }
        self.entries.add(Entry { weight: count * self.factor, ..entry })
    }
}
