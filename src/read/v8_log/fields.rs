//! The comma-separated fields of a line of V8's log.

use std::borrow::Cow;

use crate::profile::{Phrase, Time, Value, phrase};

/// The error says what is wrong with the line.
pub type Parsed<T> = Result<T, Phrase>;

pub struct Fields<'a> {
    pub all: Vec<&'a str>,
    quoting: Quoting,
}

/// Up to Node 8, V8 put text in quotes, in two ways.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    /// A line has one quoted field, in which nothing is escaped, not even a quote.
    Verbatim,
    /// Quotes are doubled, and backslashes escape.
    Escaped,
}

impl<'a> Fields<'a> {
    pub fn new(line: &'a str) -> Self {
        let plain = Self { all: line.split(',').collect(), quoting: Quoting::None };
        let is_quoted = |index| plain.raw(index).starts_with('"');
        let quoted = match plain.raw(0) {
            "code-creation" if plain.raw(1) == "RegExp" => Self::one_quoted(line, Quoting::Escaped),
            "code-creation" | "shared-library" => Self::one_quoted(line, Quoting::Verbatim),
            "profiler" if is_quoted(1) => Self::each_quoted(line),
            "script" if is_quoted(2) => Self::each_quoted(line),
            "code-deopt" if is_quoted(6) => Self::each_quoted(line),
            _ => None,
        };
        quoted.unwrap_or(plain)
    }

    fn one_quoted(line: &'a str, quoting: Quoting) -> Option<Self> {
        let (before, rest) = line.split_once(",\"")?;
        let (text, after) = rest.rsplit_once('"')?;
        let mut after = after.split(',');
        // Otherwise the quotes are part of a name.
        let is_whole_field = after.next() == Some("");
        is_whole_field
            .then(|| Self { all: before.split(',').chain([text]).chain(after).collect(), quoting })
    }

    fn each_quoted(line: &'a str) -> Option<Self> {
        let mut is_inside = false;
        let fields = line.split(|c| {
            is_inside ^= c == '"';
            c == ',' && !is_inside
        });
        let unquoted = |field: &'a str| field.strip_prefix('"')?.strip_suffix('"');
        let all = fields.map(|field| unquoted(field).unwrap_or(field)).collect();
        (!is_inside).then_some(Self { all, quoting: Quoting::Escaped })
    }

    pub fn raw(&self, index: usize) -> &'a str {
        self.all.get(index).copied().unwrap_or_default()
    }

    /// V8 escapes commas, backslashes, line ends and everything beyond ASCII.
    pub fn text(&self, index: usize) -> String {
        let escaped = match self.quoting {
            Quoting::None => Cow::from(self.raw(index)),
            Quoting::Verbatim => return self.raw(index).to_owned(),
            Quoting::Escaped => self.raw(index).replace("\"\"", "\"").into(),
        };
        let (mut units, mut rest) = (Vec::new(), &*escaped);
        while let Some((plain, escape)) = rest.split_once('\\') {
            units.extend(plain.encode_utf16());
            let hex = |digits: usize| {
                Some((u16::from_str_radix(escape.get(1..=digits)?, 16).ok()?, digits + 1))
            };
            let (unit, length) = match escape.as_bytes().first() {
                Some(b'n') => Some((10, 1)),
                Some(&plain @ (b'\\' | b',')) => Some((plain.into(), 1)),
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

    pub fn address(&self, index: usize) -> Parsed<u64> {
        parse_address(self.raw(index)).ok_or_else(|| self.fault(index, "an address"))
    }

    pub fn number(&self, index: usize) -> Parsed<i64> {
        self.raw(index).parse().map_err(|_| self.fault(index, "a number"))
    }

    /// A field that counts microseconds.
    pub fn time(&self, index: usize) -> Parsed<Time> {
        let time = Time::from_millis(self.number(index)? as f64 / 1e3);
        time.ok_or_else(|| self.fault(index, "a possible time"))
    }

    pub fn fault(&self, index: usize, wanted: &'static str) -> Phrase {
        phrase!("field {} of `{}` should be {}", index, Value::name(self.raw(0)), wanted)
    }
}

pub fn parse_address(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => text.parse().ok(),
    }
}
