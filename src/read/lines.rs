//! Streams a text format line by line.

use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::sync::mpsc;

use super::fault::{Result, bail};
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
    for_each_prepared_line(stream, |_| (), |line, ()| visit(line))
}

/// Like `for_each_line`. `prepare` sees each line's text first, on the core whose cache holds it.
pub fn for_each_prepared_line<T: Send>(
    mut stream: impl BufRead + Send,
    mut prepare: impl FnMut(&[u8]) -> T + Send,
    mut visit: impl FnMut(Line, T) -> Result<()>,
) -> Result<()> {
    std::thread::scope(|threads| {
        let (queue, blocks) = mpsc::sync_channel(2);
        threads.spawn(move || {
            while let Some(text) = whole_lines(&mut stream).transpose() {
                let is_last = !text.as_ref().is_ok_and(|text| text.len() <= limits::LINE);
                let mut lines = Vec::new();
                if let (Ok(text), false) = (&text, is_last) {
                    split(text, |at, is_ended| {
                        lines.push((prepare(&text[at.clone()]), at, is_ended))
                    });
                }
                if queue.send((text, lines)).is_err() || is_last {
                    break;
                }
            }
        });
        let mut number = 0u64;
        for (text, lines) in blocks {
            let text = text?;
            if text.len() > limits::LINE {
                let limit = limits::LINE >> 20;
                bail!("line {} passes the limit on line length ({limit} MiB)", number + 1);
            }
            for (prepared, at, is_ended) in lines {
                number += 1;
                visit(Line { text: &text[at], number, is_ended }, prepared)
                    .map_err(|fault| fault.within(format!("line {number}")))?;
            }
        }
        Ok(())
    })
}

/// The whole lines that the stream has at hand, or else the next one.
fn whole_lines(stream: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let buffer = stream.fill_buf()?;
    let mut text = buffer[..memchr::memrchr(b'\n', buffer).map_or(0, |at| at + 1)].to_vec();
    stream.consume(text.len());
    if text.is_empty() {
        stream.take(limits::LINE as u64 + 1).read_until(b'\n', &mut text)?;
    }
    Ok((!text.is_empty()).then_some(text))
}

/// Gives where each line's text lies, and whether it is ended. A carriage return on its own ends a line too.
fn split(text: &[u8], mut visit: impl FnMut(Range<usize>, bool)) {
    const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
    let (has_returns, mut start) = (memchr::memchr(b'\r', text).is_some(), 0);
    let unended = (!text.ends_with(b"\n")).then_some(text.len());
    for next in memchr::memchr_iter(b'\n', text).map(|at| at + 1).chain(unended) {
        let last = start + text[start..next].trim_ascii_end().len();
        loop {
            let end = if has_returns { memchr::memchr(b'\r', &text[start..last]) } else { None };
            let line = text[start..end.map_or(last, |end| start + end)].trim_ascii_end();
            // Files that were joined with `cat` keep their byte-order marks.
            let mark = if line.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            let is_ended = end.is_some() || matches!(text[next - 1], b'\n' | b'\r');
            visit(start + mark..start + line.len(), is_ended);
            let Some(end) = end else { break };
            start += end + 1;
        }
        start = next;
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
