//! A deserializer for tables of columns. It walks the objects itself, so that it can hand `Numbers`
//! its text and cross unwanted columns in wide steps. serde_json parses every other value.

use serde::de::{DeserializeSeed, Deserializer, Error as _, MapAccess, Visitor};
use serde_json::{Error, Result};

use super::Slabs;
use super::extent::Extent;
use super::numbers::AS_TEXT;

pub struct Splitter<'de> {
    /// The JSON that is still to be read.
    pub rest: &'de str,
    /// What its placeholders stand for, in a JsonSlabs file.
    pub slabs: Option<&'de Slabs<'de>>,
}

impl<'de> Splitter<'de> {
    fn starts_with(&mut self, mark: char) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.starts_with(mark)
    }

    fn skips(&mut self, mark: char) -> bool {
        let is_there = self.starts_with(mark);
        self.rest = &self.rest[usize::from(is_there)..];
        is_there
    }

    fn expect(&mut self, mark: char) -> Result<()> {
        self.skips(mark).then_some(()).ok_or_else(|| invalid(format_args!("`{mark}`")))
    }

    /// Cuts off the text of the next value.
    fn value(&mut self) -> Result<&'de str> {
        let text = self.rest.trim_ascii_start();
        let mut extent = text
            .bytes()
            .next()
            .and_then(Extent::starting_with)
            .ok_or_else(|| invalid("a value"))?;
        let end = extent.find_end(text.as_bytes()).map_err(Error::custom)?;
        let value;
        (value, self.rest) = text.split_at(end.unwrap_or(text.len()));
        Ok(value)
    }

    fn delegate<T>(
        &mut self,
        parse: impl FnOnce(&mut serde_json::Deserializer<serde_json::de::StrRead<'de>>) -> Result<T>,
    ) -> Result<T> {
        let mut parser = serde_json::Deserializer::from_str(self.value()?);
        let value = parse(&mut parser)?;
        parser.end().map(|()| value)
    }
}

fn invalid(wanted: impl std::fmt::Display) -> Error {
    Error::custom(format!("this is not valid JSON: expected {wanted}"))
}

impl<'de> Deserializer<'de> for &mut Splitter<'de> {
    type Error = Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.skips('{') {
            true => visitor.visit_map(Members { splitter: self, key: None }),
            false => self.delegate(|parser| parser.deserialize_struct(name, fields, visitor)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.starts_with('n') {
            true => self.delegate(|parser| parser.deserialize_option(visitor)),
            false => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        match (name, self.slabs) {
            (AS_TEXT, None) => visitor.visit_str(self.value()?),
            (AS_TEXT, Some(slabs)) => slabs.visit_numbers(self.value()?, visitor),
            _ => self.delegate(|parser| parser.deserialize_newtype_struct(name, visitor)),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.value()?;
        visitor.visit_unit()
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.delegate(|parser| parser.deserialize_bytes(visitor))
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.delegate(|parser| parser.deserialize_any(visitor))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string byte_buf unit unit_struct seq
        tuple tuple_struct map enum identifier
    }
}

struct Members<'a, 'de> {
    splitter: &'a mut Splitter<'de>,
    /// The latest, in its quotes.
    key: Option<&'de str>,
}

impl<'de> MapAccess<'de> for Members<'_, 'de> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        if self.splitter.skips('}') {
            return Ok(None);
        }
        if self.key.is_some() {
            self.splitter.expect(',')?;
        }
        if !self.splitter.starts_with('"') {
            return Err(invalid("a key in quotes"));
        }
        let key = *self.key.insert(self.splitter.value()?);
        seed.deserialize(&mut serde_json::Deserializer::from_str(key)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        self.splitter.expect(':')?;
        let key = self.key.unwrap_or_default().trim_matches('"');
        let within = |error| Error::custom(format!("{}: {error}", crate::text::abridged(key, 60)));
        let Some(slabs) = self.splitter.slabs else {
            return seed.deserialize(&mut *self.splitter).map_err(within);
        };
        let rest = slabs.follow(self.splitter.value()?).map_err(within)?;
        seed.deserialize(&mut Splitter { rest, slabs: Some(slabs) }).map_err(within)
    }
}
