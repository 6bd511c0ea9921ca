//! Cuts a JSON stream into values without parsing them.
//!
//! serde_json is several times faster on a slice than on a stream, and a profile can be larger than
//! memory. So the scanner hands it one thread at a time.

use std::io::{self, BufRead};

use super::extent::Extent;
use crate::read::fault::{Fault, Result, bail};
use crate::read::input::Stream;

pub struct Scanner<'a> {
    stream: Stream<'a>,
    offset: u64,
    is_cut: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(stream: Stream<'a>) -> Self {
        Self { stream, offset: 0, is_cut: false }
    }

    /// How many bytes have been consumed.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Whether the latest fault was that the file ends too early.
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    /// The next byte that is not white space, without consuming it.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let buffer = self.buffer()?;
            let blanks = buffer.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            let next = buffer.get(blanks).copied();
            self.consume(blanks);
            if next.is_some() || blanks == 0 {
                return Ok(next);
            }
        }
    }

    /// Calls `visit` with each key of an object. It must consume the key's value.
    pub fn members(&mut self, mut visit: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        self.sequence(b'{', b'}', |scanner| {
            if scanner.peek()? != Some(b'"') {
                return Err(scanner.unexpected("a key in quotes"));
            }
            let key: super::Text = serde_json::from_slice(&scanner.take()?)?;
            scanner.expect(b':')?;
            visit(scanner, &key)
        })
    }

    /// Calls `visit` before each element of an array. It must consume the element.
    pub fn elements(&mut self, visit: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.sequence(b'[', b']', visit)
    }

    /// Like `elements`, for an array that may stop after any element without being closed.
    pub fn open_ended_elements(
        &mut self,
        mut visit: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(b'[')?;
        while !matches!(self.peek()?, None | Some(b']')) {
            visit(self)?;
            if !matches!(self.peek()?, None | Some(b']')) {
                self.expect(b',')?;
            }
        }
        if self.peek()?.is_some() {
            self.consume(1);
        }
        Ok(())
    }

    /// The text of the first element of an object's array, reading no further than that.
    pub fn first_element_of(&mut self, key: &str) -> Result<Option<Vec<u8>>> {
        self.expect(b'{')?;
        while self.peek()? == Some(b'"') {
            let found = &*serde_json::from_slice::<super::Text>(&self.take()?)? == key;
            self.expect(b':')?;
            if found {
                self.expect(b'[').map_err(|fault| fault.within(key))?;
                return (self.peek()? != Some(b']')).then(|| self.take()).transpose();
            }
            self.skip()?;
            if self.peek()? == Some(b',') {
                self.consume(1);
            }
        }
        Ok(None)
    }

    /// The text of the next value.
    pub fn take(&mut self) -> Result<Vec<u8>> {
        self.take_expecting(0)
    }

    /// Like `take`, with room for this many bytes from the start.
    pub fn take_expecting(&mut self, length: usize) -> Result<Vec<u8>> {
        let mut text = Vec::with_capacity(length);
        self.value(|part| text.extend_from_slice(part))?;
        Ok(text)
    }

    pub fn skip(&mut self) -> Result<()> {
        self.value(|_| ())
    }

    /// Checks that nothing follows, which also makes a decompressor verify its checksum.
    pub fn finish(mut self) -> Result<()> {
        match self.peek()? {
            None => Ok(()),
            Some(_) => bail!("more text follows the end of the JSON, at byte {}", self.offset),
        }
    }

    fn sequence(
        &mut self,
        open: u8,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(open)?;
        if self.peek()? != Some(close) {
            item(self)?;
            while self.peek()? == Some(b',') {
                self.consume(1);
                item(self)?;
            }
        }
        self.expect(close)
    }

    fn value(&mut self, mut sink: impl FnMut(&[u8])) -> Result<()> {
        let Some(mut extent) = self.peek()?.and_then(Extent::starting_with) else {
            return Err(self.unexpected("a value"));
        };
        loop {
            let buffer = self.buffer()?;
            if buffer.is_empty() {
                return Err(self.unexpected("the rest of a value"));
            }
            let end = extent.find_end(buffer)?;
            let length = end.unwrap_or(buffer.len());
            sink(&buffer[..length]);
            self.consume(length);
            if end.is_some() {
                return Ok(());
            }
        }
    }

    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.peek()? != Some(byte) {
            return Err(self.unexpected(&format!("`{}`", char::from(byte))));
        }
        self.consume(1);
        Ok(())
    }

    fn unexpected(&mut self, wanted: &str) -> Fault {
        Fault(match self.peek() {
            Ok(None) => {
                self.is_cut = true;
                format!("the file is cut short: its JSON breaks off at byte {}", self.offset)
            }
            _ => format!("this is not valid JSON: expected {wanted} at byte {}", self.offset),
        })
    }

    fn buffer(&mut self) -> io::Result<&[u8]> {
        let buffer = self.stream.fill_buf();
        buffer.inspect_err(|error| self.is_cut = error.kind() == io::ErrorKind::UnexpectedEof)
    }

    fn consume(&mut self, length: usize) {
        self.stream.consume(length);
        self.offset += length as u64;
    }
}
