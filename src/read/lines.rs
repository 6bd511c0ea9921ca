//! Streams a text format line by line.

use std::io::{self, BufRead, Read};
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
    mut stream: impl BufRead + Send,
    mut visit: impl FnMut(Line) -> Result<()>,
) -> Result<()> {
    std::thread::scope(|threads| {
        let (queue, blocks) = mpsc::sync_channel(2);
        threads.spawn(move || {
            while let Some(block) = whole_lines(&mut stream).transpose() {
                let is_last = !block.as_ref().is_ok_and(|block| block.text.len() <= limits::LINE);
                if queue.send(block).is_err() || is_last {
                    break;
                }
            }
        });
        let mut number = 0u64;
        for block in blocks {
            let (Block { text, ends, has_returns }, mut start) = (block?, 0);
            if text.len() > limits::LINE {
                let limit = limits::LINE >> 20;
                bail!("line {} passes the limit on line length ({limit} MiB)", number + 1);
            }
            for end in ends {
                split_at_returns(&text[start..end], has_returns, &mut number, &mut visit)?;
                start = end;
            }
        }
        Ok(())
    })
}

/// Whole lines, searched for their ends by the core that has just read them.
struct Block {
    text: Vec<u8>,
    ends: Vec<usize>,
    has_returns: bool,
}

impl Block {
    fn new(text: Vec<u8>) -> Self {
        let unended = (!text.ends_with(b"\n")).then_some(text.len());
        let ends = memchr::memchr_iter(b'\n', &text).map(|at| at + 1).chain(unended).collect();
        Self { ends, has_returns: memchr::memchr(b'\r', &text).is_some(), text }
    }
}

/// The whole lines that the stream has at hand, or else the next one.
fn whole_lines(stream: &mut impl BufRead) -> io::Result<Option<Block>> {
    let buffer = stream.fill_buf()?;
    let mut block = buffer[..memchr::memrchr(b'\n', buffer).map_or(0, |at| at + 1)].to_vec();
    stream.consume(block.len());
    if block.is_empty() {
        stream.take(limits::LINE as u64 + 1).read_until(b'\n', &mut block)?;
    }
    Ok((!block.is_empty()).then(|| Block::new(block)))
}

/// A carriage return on its own ends a line too.
fn split_at_returns(
    line: &[u8],
    may_have_returns: bool,
    number: &mut u64,
    visit: &mut impl FnMut(Line) -> Result<()>,
) -> Result<()> {
    let mut rest = line.trim_ascii_end();
    loop {
        *number += 1;
        let end = if may_have_returns { memchr::memchr(b'\r', rest) } else { None };
        let text = rest[..end.unwrap_or(rest.len())].trim_ascii_end();
        // Files that were joined with `cat` keep their byte-order marks.
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
        let is_ended = end.is_some() || matches!(line.last(), Some(b'\n' | b'\r'));
        visit(Line { text, number: *number, is_ended })
            .map_err(|fault| fault.within(format!("line {number}")))?;
        let Some(end) = end else { return Ok(()) };
        rest = &rest[end + 1..];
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
