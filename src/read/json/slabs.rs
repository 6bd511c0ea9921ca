//! JsonSlabs: JSON in which `{"$s":N}` stands for slab N, a binary array or more JSON.

use std::borrow::Cow;
use std::cell::Cell;

use json_slabs::{ParsedFile, SlabType};
use serde::de::value::SeqDeserializer;
use serde::de::{Deserialize, Error as _, Visitor};
use serde_json::Error;

use super::splitter::Splitter;
use crate::read::allowance::Allowance;
use crate::read::fault::{Fault, Result, bail};
use crate::read::limits;

pub struct Slabs<'a> {
    file: ParsedFile<'a>,
    /// The text of each slab that holds JSON.
    texts: Vec<Option<Cow<'a, str>>>,
    allowance: Allowance,
    /// Slabs can be used many times over, which would make a small file grow without bound.
    bytes_left: Cell<u64>,
}

impl<'a> Slabs<'a> {
    /// `size` is that of the file as it was saved.
    pub fn open(data: &'a [u8], size: u64) -> Result<Self> {
        let file = ParsedFile::parse(data).map_err(|error| {
            Fault(format!("this JsonSlabs file is damaged or cut short ({error})"))
        })?;
        if file.slabs().iter().map(|slab| slab.bytes.len()).sum::<usize>() > data.len() {
            bail!("this JsonSlabs file is damaged (its slabs overlap)");
        }
        let (allowance, mut texts) = (Allowance::for_rows(size), Vec::new());
        for slab in file.slabs() {
            texts.push(match slab.slab_type {
                SlabType::Json => {
                    allowance.check_json(slab.bytes)?;
                    Some(crate::text::decode_name(slab.bytes))
                }
                _ => None,
            });
        }
        let bytes_left = Cell::new(limits::inflated_size(0).max(4 * data.len() as u64));
        Ok(Self { file, texts, allowance, bytes_left })
    }

    pub fn root(&self) -> &str {
        self.texts[self.file.root_json_slab_index()].as_deref().unwrap_or_default()
    }

    /// Like `parse_tables`, for text out of this file.
    pub fn parse<'de, T: Deserialize<'de>>(&'de self, json: &'de str) -> Result<T> {
        Ok(T::deserialize(&mut Splitter { rest: self.follow(json)?, slabs: Some(self) })?)
    }

    /// The JSON that a value stands for. One that stands for a binary array stays as it is.
    pub(super) fn follow<'de>(&'de self, mut json: &'de str) -> serde_json::Result<&'de str> {
        for _ in 0..limits::SLAB_NESTING {
            let Some(index) = self.index_in(json)? else { return Ok(json) };
            let Some(text) = &self.texts[index] else { return Ok(json) };
            self.spend(text.len())?;
            json = text;
        }
        let limit = limits::SLAB_NESTING;
        Err(Error::custom(format!("its slabs pass the limit on nesting ({limit} levels)")))
    }

    /// Hands `visitor` the numbers that a value stands for, or else the value's text.
    pub(super) fn visit_numbers<'de, V: Visitor<'de>>(
        &self,
        json: &str,
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        let Some(index) = self.index_in(json)? else { return visitor.visit_str(json) };
        let slab = &self.file.slabs()[index];
        self.spend(slab.bytes.len())?;
        macro_rules! visit {
            ($type:ty) => {{
                let cells = slab.bytes.as_chunks().0;
                self.allowance.check_rows(cells.len()).map_err(Error::custom)?;
                let numbers = cells.iter().map(|&cell| <$type>::from_le_bytes(cell));
                visitor.visit_seq(SeqDeserializer::new(numbers))
            }};
        }
        match slab.slab_type {
            SlabType::Int8 => visit!(i8),
            SlabType::Uint8 => visit!(u8),
            SlabType::Int16 => visit!(i16),
            SlabType::Uint16 => visit!(u16),
            SlabType::Int32 => visit!(i32),
            SlabType::Uint32 => visit!(u32),
            SlabType::Int64 => visit!(i64),
            SlabType::Uint64 => visit!(u64),
            SlabType::Float32 => visit!(f32),
            SlabType::Float64 => visit!(f64),
            SlabType::Json => visitor.visit_str(self.follow(json)?),
        }
    }

    /// The slab for which a value stands, if it is a placeholder.
    fn index_in(&self, json: &str) -> serde_json::Result<Option<usize>> {
        #[derive(serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Placeholder {
            #[serde(rename = "$s")]
            index: usize,
        }
        // serde would also take a list of one number for the struct.
        if !json.trim_ascii_start().starts_with('{') {
            return Ok(None);
        }
        match (serde_json::from_str(json), self.texts.len()) {
            (Ok(Placeholder { index }), count) if index >= count => {
                Err(Error::custom(format!("it refers to slab {index}, but has {count} slabs")))
            }
            (placeholder, _) => Ok(placeholder.ok().map(|it| it.index)),
        }
    }

    fn spend(&self, bytes: usize) -> serde_json::Result<()> {
        let fault = "it repeats its slabs until they pass the limit on decompressed size";
        let left = self.bytes_left.get().checked_sub(bytes as u64);
        self.bytes_left.set(left.ok_or_else(|| Error::custom(fault))?);
        Ok(())
    }
}
