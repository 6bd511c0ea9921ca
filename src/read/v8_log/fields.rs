//! The comma-separated fields of a line of V8's log.

use crate::read::fault::{Fault, Result};

pub struct Fields<'a>(pub Vec<&'a str>);

impl<'a> Fields<'a> {
    pub fn new(line: &'a str) -> Self {
        Self(line.split(',').collect())
    }

    pub fn raw(&self, index: usize) -> &'a str {
        self.0.get(index).copied().unwrap_or_default()
    }

    /// V8 escapes commas, backslashes, line ends and everything beyond ASCII.
    pub fn text(&self, index: usize) -> String {
        let (mut units, mut rest) = (Vec::new(), self.raw(index));
        while let Some((plain, escape)) = rest.split_once('\\') {
            units.extend(plain.encode_utf16());
            let hex = |digits: usize| {
                Some((u16::from_str_radix(escape.get(1..=digits)?, 16).ok()?, digits + 1))
            };
            let (unit, length) = match escape.as_bytes().first() {
                Some(b'n') => Some((10, 1)),
                Some(b'\\') => Some((92, 1)),
                Some(b'x') => hex(2),
                Some(b'u') => hex(4),
                _ => None,
            }
            .unwrap_or((92, 0));
            units.push(unit);
            rest = &escape[length..];
        }
        units.extend(rest.encode_utf16());
        String::from_utf16_lossy(&units)
    }

    pub fn address(&self, index: usize) -> Result<u64> {
        parse_address(self.raw(index)).ok_or_else(|| self.fault(index, "an address"))
    }

    pub fn number(&self, index: usize) -> Result<i64> {
        self.raw(index).parse().map_err(|_| self.fault(index, "a number"))
    }

    fn fault(&self, index: usize, wanted: &str) -> Fault {
        Fault(format!("field {index} of `{}` should be {wanted}", self.raw(0)))
    }
}

pub fn parse_address(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => text.parse().ok(),
    }
}
