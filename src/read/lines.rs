//! Streams a text format line by line.

use std::io::{BufRead, Read};
use std::sync::mpsc;

use super::fault::{Fault, Result, bail};
use super::input::HEAD;
use super::limits;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// Without the line ending and trailing white space.
    pub text: &'a [u8],
    /// Counts from 1.
    pub number: u64,
    /// False for a last line without a line ending, which may have been cut.
    pub is_ended: bool,
}

/// Reads and inflates ahead on another core. Faults get the number of their line.
pub fn for_each_line(
    stream: impl BufRead + Send,
    mut visit: impl FnMut(Line) -> Result<()>,
) -> Result<()> {
    let add = |(texts, lines): &mut (Vec<u8>, Vec<_>), line: Line| {
        lines.push((texts.len()..texts.len() + line.text.len(), line.number, line.is_ended));
        texts.extend_from_slice(line.text);
    };
    for_each_batch(stream, add, |(texts, lines)| {
        lines.into_iter().try_for_each(|(at, number, is_ended)| {
            visit(Line { text: &texts[at], number, is_ended }).map_err(in_line(number))
        })
    })
}

pub fn in_line(number: u64) -> impl FnOnce(Fault) -> Fault {
    move |fault| fault.within(format!("line {number}"))
}

/// `add` puts what matters of each line into a batch, on the core that reads. Bytes are slow to pass
/// from one core to another, so a format with long lines gains by passing few.
pub fn for_each_batch<B: Default + Send>(
    mut stream: impl BufRead + Send,
    mut add: impl FnMut(&mut B, Line) + Send,
    visit: impl FnMut(B) -> Result<()>,
) -> Result<()> {
    std::thread::scope(|threads| {
        let (queue, batches) = mpsc::sync_channel(2);
        let reader = threads.spawn(move || {
            let mut number = 0;
            loop {
                let mut batch = B::default();
                let has_read = read_lines(&mut stream, &mut number, |line| add(&mut batch, line))?;
                // Sending fails only once `visit` has failed, which is the fault to report.
                if !has_read || queue.send(batch).is_err() {
                    return Ok(());
                }
            }
        });
        batches.into_iter().try_for_each(visit)?;
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Visits the whole lines that the stream has at hand, or else the next one. False at its end.
fn read_lines(
    stream: &mut impl BufRead,
    number: &mut u64,
    visit: impl FnMut(Line),
) -> Result<bool> {
    let buffer = stream.fill_buf()?;
    if let Some(last) = memchr::memrchr(b'\n', buffer) {
        split(&buffer[..=last], number, visit);
        stream.consume(last + 1);
        return Ok(true);
    }
    let mut text = Vec::new();
    stream.take(limits::LINE as u64 + 1).read_until(b'\n', &mut text)?;
    if text.len() > limits::LINE {
        bail!("line {} passes the limit on line length ({} MiB)", *number + 1, limits::LINE >> 20);
    }
    split(&text, number, visit);
    Ok(!text.is_empty())
}

/// A carriage return on its own ends a line too.
fn split(text: &[u8], number: &mut u64, mut visit: impl FnMut(Line)) {
    let (has_returns, mut start) = (memchr::memchr(b'\r', text).is_some(), 0);
    let unended = text.last().is_some_and(|&last| last != b'\n').then_some(text.len());
    for next in memchr::memchr_iter(b'\n', text).map(|at| at + 1).chain(unended) {
        let is_ended = matches!(text[next - 1], b'\n' | b'\r');
        let mut rest = text[std::mem::replace(&mut start, next)..next].trim_ascii_end();
        loop {
            *number += 1;
            let end = if has_returns { memchr::memchr(b'\r', rest) } else { None };
            let text = rest[..end.unwrap_or(rest.len())].trim_ascii_end();
            // Files that were joined with `cat` keep their byte-order marks.
            let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
            visit(Line { text, number: *number, is_ended: is_ended || end.is_some() });
            let Some(end) = end else { break };
            rest = &rest[end + 1..];
        }
    }
}

/// The whole lines at the start of a file that are neither blank nor comments.
pub fn head_lines(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    let whole = match head.len() < HEAD {
        true => head.len(),
        false => memchr::memrchr2(b'\n', b'\r', head).unwrap_or(0),
    };
    let lines = head[..whole].split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii_end);
    lines.filter(|line| !is_blank_or_comment(line))
}

/// `#count;main 3` is no comment: private JavaScript methods start with the same sign.
pub fn is_blank_or_comment(line: &[u8]) -> bool {
    matches!(line, [] | [b'#'] | [b'#', b' ' | b'\t' | b'#', ..])
}

/// The start of a line, for a message.
pub fn quote(line: &[u8]) -> String {
    let start = crate::text::decode_name(&line[..line.len().min(1000)]);
    format!("`{}`", crate::text::abridged(start.trim(), 80))
}
