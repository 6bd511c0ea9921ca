//! JFR's encodings of numbers and strings.

use std::borrow::Cow;

use crate::read::fault::{Fault, Result, bail};
use crate::read::limits;

#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

pub enum Text<'a> {
    Own(Cow<'a, str>),
    /// A key in the pool of strings.
    Pooled(u64),
}

pub fn ends_early() -> Fault {
    Fault("a record ends in the middle of a value".to_owned())
}

impl<'a> Bytes<'a> {
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(ends_early)
    }

    pub fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or_else(ends_early)
    }

    /// Seven bits to a byte, the lowest first, but all eight in the ninth.
    pub fn number(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..56).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Ok(number | u64::from(self.byte()?) << 56)
    }

    /// The number of items that follow, each of which takes at least a byte.
    pub fn count(&mut self) -> Result<usize> {
        let count = self.number()?;
        usize::try_from(count).ok().filter(|&it| it <= self.0.len()).ok_or_else(ends_early)
    }

    /// The type and the body of the next record. Its size counts itself.
    pub fn record(&mut self) -> Result<(u64, Self)> {
        let size = usize::try_from({ *self }.number()?).unwrap_or(usize::MAX);
        let mut body = Self(self.take(size)?);
        body.number()?;
        Ok((body.number()?, body))
    }

    pub fn skip_text(&mut self) -> Result<()> {
        match { *self }.byte()? {
            3 | 5 => self.byte().and_then(|_| self.count()).and_then(|it| self.take(it)).map(drop),
            _ => self.text().map(drop),
        }
    }

    /// Null reads as empty.
    pub fn text(&mut self) -> Result<Text<'a>> {
        let encoding = self.byte()?;
        let length = if let 3..=5 = encoding { self.count()? } else { 0 };
        Ok(Text::Own(match encoding {
            0 | 1 => Cow::default(),
            2 => return self.number().map(Text::Pooled),
            // The JVM's own UTF-8 spells a character beyond U+FFFF as two surrogates.
            3 => simd_cesu8::mutf8::decode_lossy(self.take(length)?),
            4 => {
                let units = (0..length).map(|_| self.number().map(|unit| unit as u16));
                String::from_utf16_lossy(&units.collect::<Result<Vec<_>>>()?).into()
            }
            5 => self.take(length)?.iter().map(|&byte| char::from(byte)).collect(),
            _ => bail!("a string has the unknown encoding {encoding}"),
        }))
    }
}

pub fn check_nesting(depth: usize) -> Result<()> {
    if depth > limits::JFR_NESTING {
        bail!("its values pass the limit on nesting ({} levels)", limits::JFR_NESTING);
    }
    Ok(())
}
