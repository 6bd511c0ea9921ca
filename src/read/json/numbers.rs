//! Columns of numbers, which are nine tenths of a large profile.
//!
//! Parsing a column in one loop is several times faster than serde's visit of each cell. Cells of
//! any unusual shape still go to serde_json.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

use super::cells::{NULL, Numbers, number};
use super::values::Number;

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

/// A one in each byte of a word.
const EACH: u64 = u64::MAX / 255;

/// The text from the start of a cell on. No plain cell is as long.
type Ahead = [u8; 48];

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
        // Vernier has written null for a column that it has nothing for.
        if json == "null" {
            return Ok(Self::default());
        }
        parse(json).map_or_else(|| serde_json::from_str(json).map(Self::Any), Ok).map_err(E::custom)
    }

    /// A binary slab, whose length is known to be true.
    fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<Self, A::Error> {
        let mut numbers = Vec::with_capacity(cells.size_hint().unwrap_or(0));
        while let Some(cell) = cells.next_element()? {
            numbers.push(cell);
        }
        Ok(Self::Any(numbers))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, list: D) -> Result<Self, D::Error> {
        Vec::deserialize(list).map(Self::Any)
    }
}

/// `None` for anything but a flat, valid list.
fn parse(json: &str) -> Option<Numbers> {
    let text = json.strip_prefix('[')?.strip_suffix(']')?.as_bytes();
    let integers = column(text, plain_integer, integer).map(Numbers::Integers);
    integers.or_else(|| column(text, plain_number, Some).map(Numbers::Any))
}

/// `plain` reads a cell of a usual shape and the given length. `convert` gets the others from serde_json.
fn column<T: Copy>(
    text: &[u8],
    plain: impl Fn(&Ahead, usize) -> Option<T>,
    convert: impl Fn(Number) -> Option<T>,
) -> Option<Vec<T>> {
    let unusual = |cell: &[u8]| convert(any_cell(cell)?);
    let first_end = memchr::memchr(b',', text).unwrap_or(text.len());
    let (first, period) = (unusual(&text[..first_end])?, first_end + 1);
    // Many columns hold one value throughout.
    if (text.len() + 1).is_multiple_of(period)
        && text.starts_with(text.get(period..).unwrap_or(&[]))
    {
        return Some(vec![first; (text.len() + 1) / period]);
    }
    let mut cells = Vec::with_capacity(memchr::memchr_iter(b',', text).count() + 1);
    // With the commas known in advance, no cell has to wait for the length of the one before it.
    let (blocks, mut start) = (text.as_chunks().0, 0);
    for (index, block) in blocks.iter().enumerate() {
        let mut commas = commas(block);
        while commas != 0 {
            let end = index * block.len() + commas.trailing_zeros() as usize;
            cells.push(match text[start..].first_chunk().and_then(|it| plain(it, end - start)) {
                Some(cell) => cell,
                None => unusual(&text[start..end])?,
            });
            (start, commas) = (end + 1, commas & (commas - 1));
        }
    }
    for cell in text[start..].split(|&byte| byte == b',') {
        cells.push(unusual(cell)?);
    }
    Some(cells)
}

#[cold]
fn any_cell(text: &[u8]) -> Option<Number> {
    serde_json::from_slice(text).ok()
}

/// A bit for each byte that is a comma.
#[inline(always)]
fn commas(block: &[u8; 64]) -> u64 {
    // The comparison is vectorised. The product gathers a word's eight ones in its top byte.
    let ones = block.map(|byte| u8::from(byte == b','));
    let words = ones.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    words.rev().fold(0, |bits, word| bits << 8 | word.wrapping_mul(0x0102_0408_1020_4080) >> 56)
}

fn integer(Number(value): Number) -> Option<i32> {
    let integer = value as i32;
    let is_exact = f64::from(integer).to_bits() == value.to_bits() && integer != NULL;
    if value.is_nan() { Some(NULL) } else { is_exact.then_some(integer) }
}

#[inline(always)]
fn plain_integer(ahead: &Ahead, length: usize) -> Option<i32> {
    let start = usize::from(ahead[0] == b' ');
    let count = length - start;
    let value = match count {
        1..=8 => only_digits(digit_values(&ahead[start..]), count),
        _ => Some(digits(ahead, start)).filter(|it| it.1 == count && count > 0).map(|it| it.0),
    };
    match (value, ahead.get(start..length)?) {
        (Some(_), [b'0', _, ..]) => None,
        (Some(value), _) => value.try_into().ok(),
        (_, b"null") => Some(NULL),
        (_, b"-1") => Some(-1),
        (_, b"false") => Some(0),
        (_, b"true") => Some(1),
        _ => None,
    }
}

#[inline(always)]
fn plain_number(ahead: &Ahead, length: usize) -> Option<Number> {
    let start = usize::from(ahead[0] == b' ');
    let (whole, count) = digits(ahead, start);
    let end = start + count;
    if count == 0 || (count > 1 && ahead[start] == b'0') {
        return plain_integer(ahead, length).map(number);
    } else if end == length {
        return Some(Number(whole as i64 as f64));
    }
    let (fraction, decimals) = digits(ahead, end + 1);
    let fits = ahead[end] == b'.' && decimals > 0 && count + decimals <= 18;
    let scale = POWERS_OF_TEN[decimals];
    (fits && end + 1 + decimals == length)
        .then(|| Number((whole * scale + fraction) as i64 as f64 / scale as i64 as f64))
}

/// The value and number of up to 16 digits.
#[inline(always)]
fn digits(ahead: &Ahead, start: usize) -> (u64, usize) {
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
    let word = digit_values(bytes);
    let length = above_nine(word).trailing_zeros() / 8;
    (decimal(word.checked_shl(64 - 8 * length).unwrap_or(0)), length as usize)
}

/// The value of a word's first bytes, from one to eight, if they are all digits.
#[inline(always)]
fn only_digits(word: u64, count: usize) -> Option<u64> {
    let digits = word << (64 - 8 * count);
    (above_nine(digits) == 0).then(|| decimal(digits))
}

/// Eight bytes, of which the digits become 0 to 9.
#[inline(always)]
fn digit_values(bytes: &[u8]) -> u64 {
    bytes.first_chunk().map_or(0, |&word| u64::from_le_bytes(word)) ^ (EACH * 0x30)
}

/// Sets the top bit of the first byte that is above nine, and maybe of later ones.
#[inline(always)]
fn above_nine(word: u64) -> u64 {
    (word.wrapping_add(EACH * 0x76) | word) & (EACH * 0x80)
}

/// Each step joins neighbouring numbers with one product.
#[inline(always)]
fn decimal(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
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
            "-0",
            "-2147483648",
            "2147483648",
            " null",
            " 7",
            "1e3",
            "01",
            "1.",
            ".5",
            "",
            "\"é\"",
        ];
        let (mut integer_lists, mut other_lists) = (0, 0);
        for _ in 0..6000 {
            let (least_shift, kinds) = if random.bool() { (34, 8) } else { (0, 16) };
            let (count, is_constant) = (random.usize(1..40), random.u8(..8) == 0);
            let mut cell = || {
                let mut number = || (random.u64(..) >> random.u32(least_shift..64)).to_string();
                let (whole, fraction) = (number(), number());
                match random.u8(..kinds) {
                    0 if random.bool() => odd[random.usize(..odd.len())].to_owned(),
                    0..8 => whole,
                    _ => format!(
                        "{}.{}",
                        &whole[..whole.len().min(9)],
                        &fraction[..fraction.len().min(17)]
                    ),
                }
            };
            let cells = match is_constant {
                true => vec![cell(); count],
                false => Vec::from_iter((0..count).map(|_| cell())),
            };
            let json = format!("[{}]", cells.join(","));
            let bits = |list: Numbers| Vec::from_iter(list.iter().map(|cell| cell.0.to_bits()));
            let expected = serde_json::from_str(&json).ok().filter(|it: &Vec<_>| !it.is_empty());
            assert_eq!(parse(&json).map(bits), expected.map(Numbers::Any).map(bits), "{json}");
            integer_lists += usize::from(matches!(parse(&json), Some(Numbers::Integers(_))));
            other_lists += usize::from(matches!(parse(&json), Some(Numbers::Any(_))));
        }
        assert!(integer_lists > 1000 && other_lists > 1000);
    }
}
