//! Columns of numbers, which are nine tenths of a large profile.
//!
//! Parsing a column in one loop is several times faster than serde's visit of each cell. Cells of
//! any unusual shape still go to serde_json.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

use super::Number;

/// The name by which `Numbers` asks a `Splitter` for a value's text.
pub(super) const AS_TEXT: &str = "stillframe::Numbers";

const POWERS_OF_TEN: [u64; 17] = {
    let (mut powers, mut index) = ([1; 17], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

#[derive(Default)]
pub struct Numbers(Vec<Number>);

impl Deref for Numbers {
    type Target = [Number];

    fn deref(&self) -> &[Number] {
        &self.0
    }
}

impl DerefMut for Numbers {
    fn deref_mut(&mut self) -> &mut [Number] {
        &mut self.0
    }
}

impl<'de> Deserialize<'de> for Numbers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(AS_TEXT, Self::default())
    }
}

impl<'de> Visitor<'de> for Numbers {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of numbers")
    }

    fn visit_str<E: Error>(self, json: &str) -> Result<Self, E> {
        parse(json).map_or_else(|| serde_json::from_str(json), Ok).map(Self).map_err(E::custom)
    }

    /// A binary slab, whose length is known to be true.
    fn visit_seq<A: SeqAccess<'de>>(mut self, mut cells: A) -> Result<Self, A::Error> {
        self.0.reserve_exact(cells.size_hint().unwrap_or(0));
        while let Some(cell) = cells.next_element()? {
            self.0.push(cell);
        }
        Ok(self)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, list: D) -> Result<Self, D::Error> {
        Vec::deserialize(list).map(Self)
    }
}

/// `None` for anything but a flat, valid list.
fn parse(json: &str) -> Option<Vec<Number>> {
    let cells = json.strip_prefix('[')?.strip_suffix(']')?.as_bytes();
    let mut numbers = Vec::with_capacity(memchr::memchr_iter(b',', cells).count() + 1);
    let mut at = 0;
    while at <= cells.len() {
        let rest = &cells[at..];
        // Many columns are all zero.
        if rest.starts_with(b"0,0,0,0,0,0,0,0,") {
            numbers.extend([Number(0.0); 8]);
            at += 16;
            continue;
        }
        let (number, length) = match rest.first_chunk().and_then(plain_cell) {
            Some(plain) => plain,
            None => {
                let length = memchr::memchr(b',', rest).unwrap_or(rest.len());
                (serde_json::from_slice::<Number>(&rest[..length]).ok()?.0, length)
            }
        };
        numbers.push(Number(number));
        at += length + 1;
    }
    Some(numbers)
}

/// The value and length of a usual cell that a comma follows.
#[inline(always)]
fn plain_cell(ahead: &[u8; 48]) -> Option<(f64, usize)> {
    let start = match ahead {
        [b'n', b'u', b'l', b'l', b',', ..] => return Some((f64::NAN, 4)),
        [b'f', b'a', b'l', b's', b'e', b',', ..] => return Some((0.0, 5)),
        [b'-', b'1', b',', ..] => return Some((-1.0, 2)),
        [b' ', ..] => 1,
        _ => 0,
    };
    let (whole, length) = digits(ahead, start);
    if length == 0 || (length > 1 && ahead[start] == b'0') {
        return None;
    }
    let end = start + length;
    match ahead[end] {
        b',' => Some((whole as i64 as f64, end)),
        b'.' => {
            let (fraction, decimals) = digits(ahead, end + 1);
            let end = end + 1 + decimals;
            let fits = decimals > 0 && length + decimals <= 18 && ahead[end] == b',';
            let scale = POWERS_OF_TEN[decimals];
            fits.then(|| ((whole * scale + fraction) as i64 as f64 / scale as f64, end))
        }
        _ => None,
    }
}

/// The value and number of up to 16 digits.
#[inline(always)]
fn digits(ahead: &[u8; 48], start: usize) -> (u64, usize) {
    match eight_digits(&ahead[start..]) {
        (high, 8) => {
            let (low, length) = eight_digits(&ahead[start + 8..]);
            (high * POWERS_OF_TEN[length] + low, 8 + length)
        }
        short => short,
    }
}

/// Works on eight bytes as one word, so that no branch depends on the number of digits.
#[inline(always)]
fn eight_digits(bytes: &[u8]) -> (u64, usize) {
    const EACH: u64 = u64::MAX / 255;
    let word = bytes.first_chunk().map_or(0, |&word| u64::from_le_bytes(word)) ^ (EACH * 0x30);
    let above_nine = (word.wrapping_add(EACH * 0x76) | word) & (EACH * 0x80);
    let length = above_nine.trailing_zeros() / 8;
    let digits = word.checked_shl(64 - 8 * length).unwrap_or(0);
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    ((fours & 0xffff) * 10_000 + (fours >> 32), length as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_list_reads_as_serde_json_reads_it() {
        let mut random = fastrand::Rng::with_seed(8);
        let odd = [
            "0,0,0,0,0,0,0,0,0",
            "null",
            "false",
            "true",
            "-1",
            "-12",
            " 7",
            "1e3",
            "01",
            "1.",
            ".5",
            "",
            "\"é\"",
        ];
        let mut lists_read = 0;
        for _ in 0..3000 {
            let mut cell = || {
                let mut number = || (random.u64(..) >> random.u32(..64)).to_string();
                let (whole, fraction) = (number(), number());
                match random.u8(..16) {
                    0 => odd[random.usize(..odd.len())].to_owned(),
                    1..8 => whole,
                    _ => format!(
                        "{}.{}",
                        &whole[..whole.len().min(9)],
                        &fraction[..fraction.len().min(17)]
                    ),
                }
            };
            let json = format!("[{}]", [(); 24].map(|()| cell()).join(","));
            let bits = |list: Vec<Number>| Vec::from_iter(list.iter().map(|cell| cell.0.to_bits()));
            assert_eq!(
                parse(&json).map(bits),
                serde_json::from_str(&json).ok().map(bits),
                "{json}"
            );
            lists_read += usize::from(parse(&json).is_some());
        }
        assert!(lists_read > 1000);
    }
}
