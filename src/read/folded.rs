//! Folded stacks: one line for each stack, `outer;inner;leaf count`.

use std::ops::Range;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::bytes::Regex;
use rustc_hash::FxBuildHasher;

use super::allowance::Allowance;
use super::fault::{Result, bail};
use super::input::HEAD;
use super::labels::{labelled_frame, split_offset};
use super::lines::{Line, for_each_batch, head_lines, in_line, is_blank_or_comment, quote};
use super::skipped::Skipped;
use super::{Job, limits};
use crate::profile::{
    Diagnostic, DiagnosticKind, FrameId, Metric, Profile, Quantity, Recording, StackId, Thread,
    Unit, Value, phrase,
};
use crate::text::decode_name;

/// How far after a semicolon the bracket that encloses it may close.
const BRACKET_REACH: usize = 256;

/// There is no signature, and much text has lines that end in a number. So either the semicolons show
/// stacks, or every line is a name and a count and nothing else.
pub fn recognises(head: &[u8]) -> bool {
    /// So many lines at the start are enough to tell, whatever follows them.
    const FIRST_LINES: usize = 20;
    let is_text = !head.contains(&0);
    let lines: Vec<_> = head_lines(head).collect();
    let are_stacks = |lines: &[&[u8]]| {
        let stacks = Vec::from_iter(lines.iter().filter_map(|line| Some(split_count(line)?.0)));
        let deep = stacks.iter().filter(|stack| is_deep(stack)).count();
        let fitting = stacks.iter().filter(|stack| is_deep(stack) || is_name(stack)).count();
        fitting > 0 && (fitting == lines.len() || (deep > 0 && fitting * 2 >= lines.len()))
    };
    // A deep stack does not end within the head.
    let is_one_deep_stack = lines.is_empty() && head.len() >= HEAD && head.contains(&b';');
    let first = &lines[..lines.len().min(FIRST_LINES)];
    is_text && (is_one_deep_stack || are_stacks(first) || are_stacks(&lines))
}

fn is_deep(stack: &[u8]) -> bool {
    stack.contains(&b';') && stack.split(|&byte| byte == b';').any(is_name)
}

/// Tells a frame from the columns of a table, a line of a log and a sentence.
fn is_name(label: &[u8]) -> bool {
    let label = label.trim_ascii();
    let words = || label.split(|&byte| byte == b' ');
    let is_figure = |word: &[u8]| word.iter().all(|byte| b"0123456789.,:-+%/TZ[]".contains(byte));
    let has_code_marks =
        label.iter().any(|byte| b"(<[`".contains(byte)) || label.windows(3).any(|it| it == b" - ");
    let is_in_columns = label.contains(&b'\t') || label.windows(3).any(|it| it == b"   ");
    let starts_with_figure =
        words().next().is_some_and(|word| is_figure(word) && word.iter().any(u8::is_ascii_digit));
    !is_in_columns
        && !starts_with_figure
        && label.iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii())
        && (has_code_marks
            || (words().count() <= 3 && !label.ends_with(b":") && !label.ends_with(b"=")))
}

pub fn read(job: Job) -> Result<Recording> {
    let head = job.input.text_head()?;
    let mut recording = Recording {
        format: "Folded stacks".to_owned(),
        metric: Metric {
            unit: austin_unit(&head).unwrap_or_default(),
            timeless: Some("folded stacks record no times".to_owned()),
            ..Metric::default()
        },
        merges_threads: true,
        was_in_samples: true,
        ..Recording::default()
    };
    let is_differential = is_differential(&head);
    if is_differential {
        let problem = "Each line ends in two counts, as in a differential flame graph. Only the \
                       second is counted.";
        recording.diagnostics.push(Diagnostic::new(DiagnosticKind::Recording, problem));
    }
    let mut thread = Thread { name: "All threads".to_owned(), ..Thread::default() };
    let allowance = Allowance::new(job.input.size, job.profile);
    let mut stacks = Stacks { allowance, has_offsets: has_offsets(&head), ..Stacks::default() };
    let mut skipped = Skipped::new("line");
    let mut previous = Vec::new();
    let add = |batch: &mut Batch, line: Line| match split_line(line.text, is_differential) {
        _ if is_blank_or_comment(line.text) => {}
        Ok((labels, count)) => {
            batch.add(labels.trim_ascii_start(), count, line.number, &mut previous)
        }
        Err(fault) => skipped
            .add(|| phrase!("line {} ({}) {}", line.number, Value::quote(quote(line.text)), fault)),
    };
    for_each_batch(job.input.text()?, add, |Batch { tails, rows }| {
        for Row { shared, tail, count, line } in rows {
            let stack = stacks.add(shared, &tails[tail], job.profile).map_err(in_line(line))?;
            thread.samples.push(stack, None, limits::checked_weight(count).map_err(in_line(line))?);
        }
        Ok(())
    })?;
    let skipped = skipped.finish(thread.samples.len())?;
    if let Some(skipped) = skipped.as_ref().filter(|_| stacks.deepest <= 1) {
        let cause = crate::text::worded(&skipped.problem);
        bail!(
            "no line has a stack of several frames, and not all fit folded stacks. {}",
            cause.trim_end_matches('.')
        );
    }
    recording.diagnostics.extend(skipped);
    job.profile.threads.push(thread);
    Ok(recording)
}

/// Austin writes a line for each sample, and says in its header what the number measures.
fn austin_unit(head: &[u8]) -> Option<Unit> {
    let mut header = head.strip_prefix(b"# austin: ")?.split(|&byte| byte == b'\n');
    match header.find_map(|line| line.strip_prefix(b"# mode: "))?.trim_ascii() {
        b"wall" | b"cpu" => Some(Unit::new("microseconds", Quantity::Count)),
        b"memory" => Some(Unit::bytes()),
        _ => None,
    }
}

/// Whether frames are symbols with offsets. Other files call an address without a symbol after its
/// program, as in `mill+0x1260`, but code never lies in a program's first page.
fn has_offsets(head: &[u8]) -> bool {
    const PAGE: u64 = 0x1000;
    let stacks = head_lines(head).filter_map(split_count).map(|(stack, _)| stack);
    let labels = stacks.flat_map(|stack| stack.split(|&byte| byte == b';'));
    let (mut all, mut with_offset, mut has_small) = (0, 0, false);
    for label in labels.map(decode_name) {
        let offset = offset_into_symbol(&label).map(|(_, offset)| offset);
        (all, with_offset) = (all + 1, with_offset + usize::from(offset.is_some()));
        has_small |= offset.is_some_and(|offset| offset < PAGE);
    }
    has_small && with_offset * 10 >= all
}

fn offset_into_symbol(label: &str) -> Option<(&str, u64)> {
    let is_library = |name: &str| {
        let endings = [".so", ".dylib", ".dll", ".exe", ".node", "]"];
        !name.contains(['`', '!'])
            && (name.contains(".so.") || endings.iter().any(|end| name.ends_with(end)))
    };
    split_offset(label.strip_suffix("_[k]").unwrap_or(label))
        .filter(|(symbol, _)| !is_library(symbol))
}

/// Names can end in a number too, as `Worker 1` does, but not at the end of every deep stack.
fn is_differential(head: &[u8]) -> bool {
    let stacks = || head_lines(head).filter_map(split_count).map(|(stack, _)| stack);
    stacks().filter(|stack| stack.contains(&b';')).count() > 1
        && stacks().all(|stack| split_count(stack).is_some())
}

/// The stack and its count, or what is wrong with the line.
fn split_line(
    line: &[u8],
    has_two_counts: bool,
) -> std::result::Result<(&[u8], f64), &'static str> {
    let (stack, count) = split_count(line).ok_or("does not end in a space and a count")?;
    if !has_two_counts {
        return Ok((stack, count));
    }
    Ok((split_count(stack).ok_or("has one count where the others have two")?.0, count))
}

fn split_count(line: &[u8]) -> Option<(&[u8], f64)> {
    let start = line.iter().rposition(u8::is_ascii_whitespace)?;
    let digits = std::str::from_utf8(&line[start + 1..]).ok()?;
    // `inf` and `nan` parse too.
    digits.bytes().find(u8::is_ascii_digit)?;
    Some((line[..start].trim_ascii_end(), digits.parse().ok()?))
}

/// Most lines start as the one before them does, so only their tails are kept.
#[derive(Default)]
struct Batch {
    tails: Vec<u8>,
    rows: Vec<Row>,
}

struct Row {
    /// The labels are so many bytes of the previous row's, and then the tail.
    shared: usize,
    tail: Range<usize>,
    count: f64,
    line: u64,
}

impl Batch {
    fn add(&mut self, labels: &[u8], count: f64, line: u64, previous: &mut Vec<u8>) {
        let (shared, start) = (shared_length(labels, previous), self.tails.len());
        previous.truncate(shared);
        previous.extend_from_slice(&labels[shared..]);
        self.tails.extend_from_slice(&labels[shared..]);
        self.rows.push(Row { shared, tail: start..self.tails.len(), count, line });
    }
}

#[derive(Default)]
struct Stacks {
    labels: IndexMap<Box<[u8]>, Label, FxBuildHasher>,
    /// The previous row's labels. What the next one shares with them is not looked at again.
    text: Vec<u8>,
    path: Vec<Step>,
    allowance: Allowance,
    has_offsets: bool,
    /// The most frames in one stack.
    deepest: usize,
}

struct Label {
    frame: FrameId,
    /// The index of the label that followed it last, unless what comes after that decides where it ends. Mostly it follows
    /// again, which spares a search and a hash.
    callee: Option<usize>,
}

/// A label of the previous line.
struct Step {
    label: usize,
    stack: StackId,
    /// Where the next label starts.
    next: usize,
    /// How much of the line decided that this label ends where it does.
    settled: usize,
}

impl Stacks {
    fn add(
        &mut self,
        shared: usize,
        tail: &[u8],
        profile: &mut Profile,
    ) -> Result<Option<StackId>> {
        let mut text = std::mem::take(&mut self.text);
        text.truncate(shared);
        text.extend_from_slice(tail);
        self.path.truncate(self.path.partition_point(|step| step.settled <= shared));
        let last = self.path.last();
        let mut stack = last.map(|step| step.stack);
        let (mut next, mut settled) = last.map_or((0, 0), |step| (step.next, step.settled));
        while let Some(rest) = text.get(next..) {
            let caller = self.path.last().map(|step| step.label);
            let (length, label) = match caller.and_then(|it| self.usual_callee(it, rest)) {
                Some(found) => found,
                None => {
                    let label = first_label(rest);
                    let is_process = PROCESS.is_match(label);
                    let looks_ahead = is_process
                        || memchr::memchr(b'[', label).is_some()
                        || is_java_class(label)
                        || ends_in_url(label);
                    if is_process {
                        settled = usize::MAX;
                    } else if looks_ahead {
                        settled = settled.max(next + label.len() + 1 + BRACKET_REACH);
                    }
                    let index = self.index_of(label.trim_ascii(), profile)?;
                    if let (Some(caller), false) = (caller, looks_ahead) {
                        self.labels[caller].callee = index;
                    }
                    (label.len(), index)
                }
            };
            next += length + 1;
            settled = settled.max(next);
            let Some(label) = label else { continue };
            limits::check_depth(self.path.len() + 1)?;
            let child = profile.stacks.child(stack, self.labels[label].frame);
            self.path.push(Step { label, stack: child, next, settled });
            stack = Some(child);
        }
        self.allowance.spend(self.path.len(), profile)?;
        (self.text, self.deepest) = (text, self.deepest.max(self.path.len()));
        Ok(stack)
    }

    /// Its length and index, if the text starts with it.
    fn usual_callee(&self, caller: usize, text: &[u8]) -> Option<(usize, Option<usize>)> {
        let callee = self.labels[caller].callee?;
        let (label, _) = self.labels.get_index(callee)?;
        matches!(text.strip_prefix(&**label)?, [] | [b';', ..])
            .then_some((label.len(), Some(callee)))
    }

    /// `None` for an empty label.
    fn index_of(&mut self, label: &[u8], profile: &mut Profile) -> Result<Option<usize>> {
        let known = self.labels.get_index_of(label);
        if known.is_some() || label.is_empty() {
            return Ok(known);
        }
        limits::check_name(label)?;
        let text = decode_name(label);
        let frame = match offset_into_symbol(&text).filter(|_| self.has_offsets) {
            Some((symbol, _)) if text.ends_with("_[k]") => {
                labelled_frame(&format!("{symbol}_[k]"), profile)
            }
            Some((symbol, _)) => labelled_frame(symbol, profile),
            None => labelled_frame(&text, profile),
        };
        let new = Label { frame: profile.add_frame(frame), callee: None };
        Ok(Some(self.labels.insert_full(label.into(), new).0))
    }
}

fn shared_length(one: &[u8], other: &[u8]) -> usize {
    const STEP: usize = 32;
    let steps = one.as_chunks::<STEP>().0.iter().zip(other.as_chunks::<STEP>().0);
    let start = steps.take_while(|(a, b)| a == b).count() * STEP;
    start + one[start..].iter().zip(&other[start..]).take_while(|(a, b)| a == b).count()
}

/// perf-map-agent names a method after the JVM's signature of its class: `Lcom/acme/Mill;::run`.
fn is_java_class(label: &[u8]) -> bool {
    label.trim_ascii_start().starts_with(b"L")
}

static PROCESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^process [0-9]+:""#).expect("a valid pattern"));

/// Up to the first semicolon that is not inside a type such as `[u8; 2]` or a URL, nor ends a Java class.
fn first_label(text: &[u8]) -> &[u8] {
    if PROCESS.is_match(text) {
        return process_label(text);
    }
    // The bracket in a Java signature, `([I)V`, never closes.
    let closes_soon = |at: usize| {
        text[at..].iter().take(BRACKET_REACH).find(|byte| b"[]".contains(byte)) == Some(&b']')
    };
    let mut open = 0usize;
    for at in memchr::memchr3_iter(b';', b'[', b']', text) {
        match text[at] {
            b'[' => open += 1,
            b']' => open = open.saturating_sub(1),
            _ if open > 0 && closes_soon(at) => {}
            _ if text[at..].starts_with(b";::") && is_java_class(text) => {}
            _ if ends_in_url(&text[..at]) && starts_with_parameter(&text[at + 1..]) => {}
            _ => return &text[..at],
        }
    }
    text
}

/// `GET /cart`, but not a frame that is complete with its line.
fn ends_in_url(label: &[u8]) -> bool {
    let word = || label.rsplit(|byte| b" (".contains(byte)).next().unwrap_or_default();
    let has_line = || {
        word().rsplit(|it| !it.is_ascii_digit()).next().is_some_and(|digits| {
            !digits.is_empty() && label[..label.len() - digits.len()].ends_with(b":")
        })
    };
    !label.ends_with(b")")
        && memchr::memchr(b'/', label).is_some()
        && (word().starts_with(b"/") || memchr::memmem::find(word(), b"://").is_some())
        && !has_line()
}

/// `jsessionid=1f2e`, but neither `operator==` nor Ruby's `total=`.
fn starts_with_parameter(text: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_%-".contains(byte);
    let key = text.iter().take(BRACKET_REACH / 2).take_while(|it| is_plain(it)).count();
    key > 0 && matches!(&text[key..], [b'=', value, ..] if is_plain(value))
}

/// py-spy leaves the semicolons and quotation marks of a command line as they are. So this label ends
/// at the last quotation mark before the next process.
fn process_label(text: &[u8]) -> &[u8] {
    let children = memchr::memmem::find_iter(text, b"\";process ").map(|at| at + 1);
    let own = &text[..children
        .into_iter()
        .find(|&at| PROCESS.is_match(&text[at + 1..]))
        .unwrap_or(text.len())];
    let end = memchr::memmem::rfind(own, b"\";").filter(|_| !own.ends_with(b"\""));
    &own[..end.map_or(own.len(), |at| at + 1)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reads_the_same_whatever_came_before_it() {
        let (mut random, mut profile) = (fastrand::Rng::with_seed(5), Profile::default());
        let fresh = || Stacks { allowance: Allowance::for_rows(0), ..Stacks::default() };
        let (mut stacks, mut line, mut previous) = (fresh(), Vec::new(), Vec::new());
        for _ in 0..5000 {
            line.truncate(random.usize(line.len() / 2..=line.len()));
            let letters = if random.bool() { &b"aL;;:: []"[..] } else { b"ab;" };
            line.extend((0..random.usize(..200)).map(|_| letters[random.usize(..letters.len())]));
            let alone = fresh().add(0, &line, &mut profile).unwrap();
            let mut batch = Batch::default();
            batch.add(&line, 1.0, 1, &mut previous);
            let after_others =
                stacks.add(batch.rows[0].shared, &batch.tails, &mut profile).unwrap();
            assert_eq!(after_others, alone, "{}", line.escape_ascii());
        }
    }
}
