//! Reads numbers of either byte order from a slice, never past its end.

use linux_perf_data::Endianness;

#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    pub rest: &'a [u8],
    pub endian: Endianness,
}

impl<'a> Bytes<'a> {
    pub fn take(&mut self, length: u64) -> Option<Self> {
        Some(Self { rest: self.rest.split_off(..usize::try_from(length).ok()?)?, ..*self })
    }

    /// `count` values of 64 bits.
    pub fn words(&mut self, count: u64) -> Option<Self> {
        self.take(count.checked_mul(8)?)
    }

    pub fn at(mut self, offset: u64) -> Option<Self> {
        self.take(offset).map(|_| self)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.little_endian().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.little_endian().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.little_endian().map(u64::from_le_bytes)
    }

    pub fn all_words(mut self) -> impl Iterator<Item = u64> {
        std::iter::from_fn(move || self.u64())
    }

    /// The text before the first zero byte.
    pub fn text(self) -> String {
        let end = memchr::memchr(0, self.rest).unwrap_or(self.rest.len());
        crate::text::decode_name(&self.rest[..end]).into_owned()
    }

    /// A length of 32 bits, then padded text. One past the limit on names counts as damage.
    pub fn counted_text(&mut self) -> Option<String> {
        let length = self.u32().filter(|&length| length as usize <= crate::read::limits::NAME)?;
        self.take(length.into()).map(Self::text)
    }

    fn little_endian<const SIZE: usize>(&mut self) -> Option<[u8; SIZE]> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        if self.endian == Endianness::BigEndian {
            bytes.reverse();
        }
        Some(bytes)
    }
}
