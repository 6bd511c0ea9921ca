//! JsonSlabs: a processed profile whose long columns are binary arrays.
//!
//! It is written out as plain JSON, so that one reader serves both forms.

use std::io::{BufWriter, Write};

use json_slabs::{ParsedFile, SlabType};
use regex::bytes::Regex;

use crate::profile::Recording;
use crate::read::fault::{Fault, Result, bail};
use crate::read::{Job, detect, limits};

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(&json_slabs::MAGIC)
}

pub fn read(job: Job) -> Result<Recording> {
    let data = job.input.mapped()?;
    let file = ParsedFile::parse(&data)
        .map_err(|error| Fault(format!("this JsonSlabs file is damaged or cut short ({error})")))?;
    let mut expansion = Expansion {
        file: &file,
        // Quotes inside a string are escaped, so this cannot match within one.
        placeholder: &Regex::new(r#"\{\s*"\$s"\s*:\s*([0-9]+)\s*\}"#).expect("a valid pattern"),
        out: BufWriter::new(tempfile::tempfile()?),
        allowance: limits::inflated_size(0).max(2 * data.len() as u64),
    };
    expansion.write_slab(file.root_json_slab_index(), 0)?;
    let json = expansion.out.into_inner().map_err(|error| error.into_error())?;
    drop(data);
    let input = job.input.converted(json)?;
    let outline = detect::outline(&input)?;
    if !super::recognises(&outline) {
        bail!("this is a JsonSlabs file, but what it holds is not a Firefox profile");
    }
    let mut recording = super::read(Job { input: &input, ..job }, outline)?;
    recording.format += " (JsonSlabs)";
    Ok(recording)
}

struct Expansion<'a> {
    file: &'a ParsedFile<'a>,
    placeholder: &'a Regex,
    out: BufWriter<std::fs::File>,
    /// Slabs can be used many times over, which would make a small file grow without bound.
    allowance: u64,
}

impl Expansion<'_> {
    fn write_slab(&mut self, index: usize, depth: usize) -> Result<()> {
        let Some(slab) = self.file.slabs().get(index) else {
            bail!("it refers to slab {index}, but has {} slabs", self.file.slabs().len());
        };
        if depth > limits::SLAB_NESTING {
            bail!("its slabs pass the limit on nesting ({} levels)", limits::SLAB_NESTING);
        }
        let bytes = slab.bytes;
        let Some(left) = self.allowance.checked_sub(bytes.len() as u64) else {
            bail!("it repeats its slabs until they pass the limit on decompressed size");
        };
        self.allowance = left;
        match slab.slab_type {
            SlabType::Int8 => self.write_numbers(bytes, i8::from_le_bytes),
            SlabType::Uint8 => self.write_numbers(bytes, u8::from_le_bytes),
            SlabType::Int16 => self.write_numbers(bytes, i16::from_le_bytes),
            SlabType::Uint16 => self.write_numbers(bytes, u16::from_le_bytes),
            SlabType::Int32 => self.write_numbers(bytes, i32::from_le_bytes),
            SlabType::Uint32 => self.write_numbers(bytes, u32::from_le_bytes),
            SlabType::Int64 => self.write_numbers(bytes, i64::from_le_bytes),
            SlabType::Uint64 => self.write_numbers(bytes, u64::from_le_bytes),
            SlabType::Float32 => {
                self.write_numbers(bytes, |raw| f64::from(f32::from_le_bytes(raw)))
            }
            SlabType::Float64 => self.write_numbers(bytes, f64::from_le_bytes),
            SlabType::Json => self.write_json(bytes, depth),
        }
    }

    fn write_json(&mut self, json: &[u8], depth: usize) -> Result<()> {
        let mut written = 0;
        for found in self.placeholder.captures_iter(json) {
            let whole = found.get_match();
            self.out.write_all(&json[written..whole.start()])?;
            let index = String::from_utf8_lossy(&found[1]).parse().unwrap_or(usize::MAX);
            self.write_slab(index, depth + 1)?;
            written = whole.end();
        }
        Ok(self.out.write_all(&json[written..])?)
    }

    fn write_numbers<const SIZE: usize, T: serde::Serialize>(
        &mut self,
        bytes: &[u8],
        decode: fn([u8; SIZE]) -> T,
    ) -> Result<()> {
        let numbers = bytes.as_chunks().0.iter().map(|&raw| decode(raw));
        let mut writer = serde_json::Serializer::new(&mut self.out);
        Ok(serde::Serializer::collect_seq(&mut writer, numbers)?)
    }
}
