//! Finds where a JSON value ends, without parsing it.

use crate::read::fault::{Result, bail};
use crate::read::limits;

/// Follows one value across buffers.
#[derive(Default)]
pub struct Extent {
    /// A number, `true`, `false` or `null`.
    bare: bool,
    depth: usize,
    /// The length so far of the string that is open.
    string: Option<usize>,
    escaped: bool,
}

impl Extent {
    /// `None` if no value can start so.
    pub fn starting_with(byte: u8) -> Option<Self> {
        let bare = matches!(byte, b'-' | b'0'..=b'9' | b't' | b'f' | b'n');
        (bare || matches!(byte, b'{' | b'[' | b'"')).then(|| Self { bare, ..Self::default() })
    }

    /// The length of the part of `bytes` that ends the value.
    pub fn find_end(&mut self, bytes: &[u8]) -> Result<Option<usize>> {
        if self.bare {
            return Ok(bytes.iter().position(|b| b",]}".contains(b) || b.is_ascii_whitespace()));
        }
        let mut at = 0;
        while at < bytes.len() {
            if std::mem::take(&mut self.escaped) {
                at += 1;
                continue;
            }
            let rest = &bytes[at..];
            let next = match &mut self.string {
                Some(length) => {
                    let next = memchr::memchr2(b'"', b'\\', rest);
                    *length += next.map_or(rest.len(), |next| next + 1);
                    if *length > limits::JSON_STRING {
                        let limit = limits::JSON_STRING >> 20;
                        bail!("its JSON passes the limit on string length ({limit} MiB)");
                    }
                    next
                }
                None => next_mark(rest),
            };
            let Some(next) = next else { break };
            at += next + 1;
            match rest[next] {
                b'\\' => self.escaped = true,
                b'"' => self.string = self.string.xor(Some(0)),
                b'{' | b'[' => self.depth += 1,
                _ => self.depth -= 1,
            }
            if self.depth > limits::NESTING {
                bail!("its JSON passes the limit on nesting ({} levels)", limits::NESTING);
            }
            if self.depth == 0 && self.string.is_none() {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }
}

/// The first quote or bracket. Columns of numbers have none, so they are crossed in wide steps.
fn next_mark(bytes: &[u8]) -> Option<usize> {
    const STEP: usize = 64;
    let is_mark = |byte: u8| (byte == b'"') | (byte | 0x20 == b'{') | (byte | 0x20 == b'}');
    // Between strings and rows, it is only a comma away.
    if let Some(near) = bytes.iter().take(2).position(|&byte| is_mark(byte)) {
        return Some(near);
    }
    // A fold over numbers is vectorised, and one over `bool` is not.
    let is_plain =
        |block: &&[u8; STEP]| block.iter().fold(0, |any, &byte| any | u8::from(is_mark(byte))) == 0;
    let skipped = bytes.as_chunks().0.iter().take_while(is_plain).count() * STEP;
    Some(skipped + bytes[skipped..].iter().position(|&byte| is_mark(byte))?)
}
