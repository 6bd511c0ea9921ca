//! The JSON values that profiles are made of, read without building a document tree.

use std::fmt;
use std::ops::Deref;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// A string that may hold bytes or escapes that are not valid Unicode, as real names do.
#[derive(Clone, Debug, Default)]
pub struct Text(pub String);

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl Visitor<'_> for Bytes {
            type Value = Text;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text(crate::text::decode_name(bytes).into_owned()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

/// A cell of a numeric column. Null is NaN, and what is no number at all is infinite, so that it
/// becomes a fault only where it is used.
#[derive(Clone, Copy, Debug)]
pub struct Number(pub f64);

impl Default for Number {
    fn default() -> Self {
        Self(f64::NAN)
    }
}

impl Number {
    pub fn get(self) -> Option<f64> {
        (!self.0.is_nan()).then_some(self.0)
    }

    /// A line, column or the like; anything unusable counts as unknown.
    pub fn small(self) -> Option<u32> {
        (self.0 >= 0.0 && self.0 <= f64::from(u32::MAX)).then_some(self.0 as u32)
    }
}

impl<'de> Deserialize<'de> for Number {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberVisitor).map(Number)
    }
}

struct NumberVisitor;

impl<'de> Visitor<'de> for NumberVisitor {
    type Value = f64;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a number")
    }

    fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_bool<E>(self, value: bool) -> Result<f64, E> {
        Ok(f64::from(value))
    }

    fn visit_unit<E>(self) -> Result<f64, E> {
        Ok(f64::NAN)
    }

    fn visit_str<E>(self, _: &str) -> Result<f64, E> {
        Ok(f64::INFINITY)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<f64, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| f64::INFINITY)
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<f64, A::Error> {
        IgnoredAny.visit_map(members).map(|_| f64::INFINITY)
    }
}

/// A value that formats write now as a number and now as a string.
#[derive(Clone, Debug, Default)]
pub enum Scalar {
    #[default]
    Absent,
    Number(f64),
    Text(String),
}

impl Scalar {
    pub fn number(&self) -> Number {
        if let Self::Number(number) = self { Number(*number) } else { Number::default() }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Reads a string or number from its JSON text; everything else is absent.
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        Ok(match json.as_bytes().first() {
            Some(b'"') => Self::Text(serde_json::from_str::<Text>(json)?.0),
            Some(b'-' | b'0'..=b'9') => Self::Number(serde_json::from_str(json)?),
            _ => Self::Absent,
        })
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => Ok(()),
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => text.fmt(out),
        }
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&serde_json::value::RawValue>::deserialize(deserializer)?;
        Self::parse(raw.get()).map_err(D::Error::custom)
    }
}
