//! Streams a text format line by line.

use std::io::{BufRead, Read};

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

/// Faults get the number of their line.
pub fn for_each_line(
    mut stream: impl BufRead,
    mut visit: impl FnMut(Line) -> Result<()>,
) -> Result<()> {
    let (mut buffer, mut number) = (Vec::new(), 0u64);
    loop {
        buffer.clear();
        if stream.by_ref().take(limits::LINE as u64 + 1).read_until(b'\n', &mut buffer)? == 0 {
            return Ok(());
        }
        if buffer.len() > limits::LINE {
            let limit = limits::LINE >> 20;
            bail!("line {} passes the limit on line length ({limit} MiB)", number + 1);
        }
        // A carriage return on its own ends a line too.
        let mut rest = buffer.trim_ascii_end();
        loop {
            number += 1;
            let end = memchr::memchr(b'\r', rest);
            let text = rest[..end.unwrap_or(rest.len())].trim_ascii_end();
            // Files that were joined with `cat` keep their byte-order marks.
            let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
            let is_ended = end.is_some() || matches!(buffer.last(), Some(b'\n' | b'\r'));
            visit(Line { text, number, is_ended })
                .map_err(|fault| fault.within(format!("line {number}")))?;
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
