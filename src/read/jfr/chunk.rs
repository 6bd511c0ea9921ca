//! A chunk, which stands alone: it has its own types, constants and clock.
//!
//! Nothing is decoded until it is asked for, so the recorder's environment is never even read.

use std::borrow::Cow;
use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::bytes::{Bytes, Text, check_nesting};
use super::types::{Encoding, Field, Types};
use crate::profile::Time;
use crate::read::allowance::Allowance;
use crate::read::fault::{Fault, Result, bail};
use crate::read::limits;

pub const MAGIC: &[u8] = b"FLR\0";
const HEADER: usize = 68;
const METADATA: u64 = 0;
const CONSTANTS: u64 = 1;

#[derive(Clone, Copy)]
pub struct Header {
    pub major_version: u16,
    pub size: usize,
    metadata: usize,
    /// Since the Unix epoch.
    pub start: Time,
    pub duration: Time,
    start_ticks: i64,
    ticks_per_second: i64,
}

impl Header {
    /// `None` unless a chunk that was written to its end starts here.
    pub fn parse(data: &[u8]) -> Option<Self> {
        let header = data.get(..HEADER).filter(|it| it.starts_with(MAGIC))?;
        let word = |index: usize| i64::from_be_bytes(header.as_chunks().0[index]);
        let size = usize::try_from(word(1)).ok().filter(|&size| size <= data.len())?;
        Some(Self {
            major_version: u16::from_be_bytes([header[4], header[5]]),
            size,
            metadata: usize::try_from(word(3)).ok().filter(|at| (HEADER..size).contains(at))?,
            start: Time(word(4)),
            duration: Time(word(5)),
            start_ticks: word(6),
            ticks_per_second: word(7),
        })
    }

    pub fn nanoseconds(&self, ticks: i64) -> f64 {
        ticks as f64 * (1e9 / self.ticks_per_second as f64)
    }

    pub fn time(&self, ticks: i64) -> Result<Time> {
        let since = self.nanoseconds(ticks.saturating_sub(self.start_ticks));
        match Time::from_millis(since / 1e6) {
            Some(since) => Ok(self.start + since),
            None => bail!("{ticks} ticks is not a possible time"),
        }
    }
}

pub struct Chunk<'a> {
    pub header: Header,
    pub types: Types,
    records: Bytes<'a>,
    /// By type and key.
    constants: FxHashMap<(u64, u64), Bytes<'a>>,
    /// Constants can be used many times over, which would make a small file grow without bound.
    bytes_left: &'a Cell<u64>,
}

impl<'a> Chunk<'a> {
    pub fn open(
        header: Header,
        data: &'a [u8],
        allowance: Allowance,
        bytes_left: &'a Cell<u64>,
    ) -> Result<Self> {
        if header.ticks_per_second <= 0 {
            bail!("its clock has {} ticks a second", header.ticks_per_second);
        }
        let types = match Bytes(&data[header.metadata..]).record() {
            Ok((METADATA, body)) => {
                Types::parse(body, allowance).map_err(|it| it.within("metadata"))?
            }
            _ => bail!("its metadata is not where its header says"),
        };
        let (records, mut constants) = (Bytes(&data[HEADER..]), FxHashMap::default());
        let mut add_constants = |mut body: Bytes<'a>| {
            let [_start, _duration, _previous] = [body.number()?, body.number()?, body.number()?];
            let _purpose = body.byte()?;
            for _ in 0..body.count()? {
                let type_id = body.number()?;
                for _ in 0..body.count()? {
                    constants.insert((type_id, body.number()?), body);
                    allowance.check_rows(constants.len())?;
                    types.skip(type_id, &mut body, 0)?;
                }
            }
            Ok(())
        };
        each_record(
            records,
            |id, body| if id == CONSTANTS { add_constants(body) } else { Ok(()) },
        )?;
        Ok(Self { header, types, records, constants, bytes_left })
    }

    /// Visits each event with the name of its type, which is empty if the metadata lacks it.
    pub fn for_each_event(&self, mut visit: impl FnMut(&str, Value) -> Result<()>) -> Result<()> {
        each_record(self.records, |type_id, bytes| match type_id {
            METADATA | CONSTANTS => Ok(()),
            _ => visit(
                self.types.name(type_id),
                Value { chunk: self, type_id, key: 0, bytes: Some(bytes) },
            ),
        })
    }

    /// Whether a type of constants, such as the states of threads, has one of this name.
    pub fn has_constant(&self, type_name: &str, name: &str) -> bool {
        let mut keys = self.constants.keys().filter(|&&(id, _)| self.types.name(id) == type_name);
        keys.any(|&(id, key)| self.constant(id, key).as_text().is_ok_and(|it| it == name))
    }

    fn constant(&self, type_id: u64, key: u64) -> Value<'_> {
        Value { chunk: self, type_id, key, bytes: self.constants.get(&(type_id, key)).copied() }
    }

    fn spend(&self, bytes: usize) -> Result<()> {
        let fault = "it repeats its constants until they pass the limit on decompressed size";
        let left = self.bytes_left.get().checked_sub(bytes as u64);
        self.bytes_left.set(left.ok_or_else(|| Fault(fault.to_owned()))?);
        Ok(())
    }
}

fn each_record<'a>(
    all: Bytes<'a>,
    mut visit: impl FnMut(u64, Bytes<'a>) -> Result<()>,
) -> Result<()> {
    let mut rest = all;
    while !rest.0.is_empty() {
        let offset = HEADER + all.0.len() - rest.0.len();
        let visited = rest.record().and_then(|(type_id, body)| visit(type_id, body));
        visited.map_err(|fault| fault.within(format!("the record at its byte {offset}")))?;
    }
    Ok(())
}

/// An event, a constant or a field. One that is null or absent reads as zero, or as empty.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    chunk: &'a Chunk<'a>,
    type_id: u64,
    /// Tells a constant from the others of its type and chunk.
    pub key: u64,
    /// From its start on.
    bytes: Option<Bytes<'a>>,
}

impl<'a> Value<'a> {
    pub fn is_null(self) -> bool {
        self.bytes.is_none()
    }

    fn find(self, name: &str) -> Result<Option<(&'a Field, Bytes<'a>)>> {
        let (Some(start), types) = (self.bytes, &self.chunk.types) else { return Ok(None) };
        let (mut bytes, mut fields) = (start, types.get(self.type_id)?.fields.iter());
        let found = loop {
            match fields.next() {
                Some(field) if *field.name != *name => types.skip_field(field, &mut bytes, 0)?,
                found => break found,
            }
        };
        self.chunk.spend(start.0.len() - bytes.0.len())?;
        Ok(found.map(|field| (field, bytes)))
    }

    fn item(self, field: &Field, mut bytes: Bytes<'a>) -> Result<Self> {
        if field.is_pooled {
            return Ok(self.chunk.constant(field.type_id, bytes.number()?));
        }
        Ok(Self { type_id: field.type_id, key: 0, bytes: Some(bytes), ..self })
    }

    pub fn get(self, name: &str) -> Result<Self> {
        match self.find(name)? {
            Some((field, bytes)) if !field.is_array => self.item(field, bytes),
            _ => Ok(Self { key: 0, bytes: None, ..self }),
        }
    }

    pub fn list(self, name: &str) -> Result<Vec<Self>> {
        let Some((field, mut bytes)) = self.find(name)?.filter(|(field, _)| field.is_array) else {
            return Ok(Vec::new());
        };
        let count = bytes.count()?;
        limits::check_depth(count)?;
        let items = (0..count).map(|_| {
            let item = self.item(field, bytes);
            self.chunk.types.skip_item(field, &mut bytes, 0).and(item)
        });
        items.collect()
    }

    pub fn number(self, name: &str) -> Result<i64> {
        let Self { bytes: Some(mut bytes), type_id, .. } = self.get(name)? else { return Ok(0) };
        match self.chunk.types.get(type_id)?.encoding {
            Encoding::Number => Ok(bytes.number()? as i64),
            Encoding::Fixed(1) => Ok(bytes.byte()?.into()),
            _ => bail!("its field {name} is not a number"),
        }
    }

    pub fn text(self, name: &str) -> Result<Cow<'a, str>> {
        self.get(name)?.as_text()
    }

    /// Symbols, states and reasons are each an object around one string.
    fn as_text(mut self) -> Result<Cow<'a, str>> {
        for depth in 0.. {
            check_nesting(depth)?;
            let Some(mut bytes) = self.bytes else { break };
            let found = self.chunk.types.get(self.type_id)?;
            self = match (found.encoding, found.fields.first()) {
                (Encoding::Text, _) => match bytes.text()? {
                    Text::Pooled(key) => self.chunk.constant(self.type_id, key),
                    Text::Own(text) => {
                        limits::check_name(text.as_bytes())?;
                        return self.chunk.spend(text.len()).map(|()| text);
                    }
                },
                (Encoding::Fields, Some(field)) => self.item(field, bytes)?,
                _ => bail!("it has a {} in place of a string", found.name),
            };
        }
        Ok(Cow::default())
    }
}
