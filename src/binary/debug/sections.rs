//! The bytes of DWARF's sections, inflated where they are compressed.

use std::borrow::Cow;

use gimli::{EndianSlice, RunTimeEndian, SectionId};
use object::{Object, ObjectSection};
use rustc_hash::FxHashMap;

use crate::binary::object::code::endian;
use crate::binary::object::part::Part;
use crate::guard::contain::{Failure, contain};
use crate::guard::inflation;

pub type Reader<'a> = EndianSlice<'a, RunTimeEndian>;
pub type Sections<'a> = gimli::Dwarf<Reader<'a>>;

pub struct DebugFile {
    pub part: Part,
    inflated: FxHashMap<SectionId, Vec<u8>>,
}

impl DebugFile {
    /// Inflates the sections side by side, on threads of their own: a caller may hold a lock, and
    /// rayon would run other work that waits for it.
    pub fn open(part: &Part) -> Result<Self, Failure> {
        use SectionId::*;
        // The others describe variables and macros, and can be large.
        let entries = [DebugInfo, DebugAbbrev, DebugStr, DebugStrOffsets, DebugAddr];
        let places = [DebugLine, DebugLineStr, DebugAranges, DebugRanges, DebugRngLists];
        let (file, mut inflated) = (&part.object()?, FxHashMap::default());
        std::thread::scope(|threads| -> Result<(), Failure> {
            let mut started = Vec::new();
            for id in entries.into_iter().chain(places) {
                if let Some(section) = file.section_by_name(id.name())
                    && section.compressed_data()?.format != object::CompressionFormat::None
                {
                    let inflate = move || contain(|| Ok(content(&section)?.into_owned()));
                    started.push((id, threads.spawn(inflate)));
                }
            }
            for (id, thread) in started {
                inflated.insert(id, thread.join().expect("its panics are contained")?);
            }
            Ok(())
        })?;
        Ok(Self { part: part.clone(), inflated })
    }

    pub fn sections(&self) -> Result<Sections<'_>, Failure> {
        let file = self.part.object()?;
        Sections::load(|id| {
            let as_saved = file.section_by_name(id.name()).and_then(|it| it.compressed_data().ok());
            let plain = as_saved.filter(|it| it.format == object::CompressionFormat::None);
            let data = self.inflated.get(&id).map(Vec::as_slice).or(plain.map(|it| it.data));
            Ok(Reader::new(data.unwrap_or_default(), endian(&file)))
        })
    }
}

pub fn content<'a>(section: &object::Section<'a, '_>) -> Result<Cow<'a, [u8]>, Failure> {
    let packed = section.compressed_data()?;
    if packed.uncompressed_size > inflation::inflated_size(packed.data.len() as u64) {
        return Err(format!("{} {}", section.name()?, inflation::passes_limit()).into());
    }
    Ok(packed.decompress()?)
}
