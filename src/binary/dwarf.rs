//! Lines and inlined frames from DWARF, through addr2line.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use gimli::{EndianSlice, RunTimeEndian};
use object::{Object, ObjectSection};
use self_cell::self_cell;
use typed_arena::Arena;

use super::code::Mapped;
use super::dwarf_names::Names;
use super::{DebugInfo, Scope};
use crate::profile::Address;

pub type Reader<'a> = EndianSlice<'a, RunTimeEndian>;
type LoadError = Box<dyn std::error::Error>;

/// addr2line's own loader hides the entries, and with them the file that declares a function.
pub struct Dwarf {
    /// The address that the file gives to the library's base.
    base: u64,
    parsed: Mutex<Parsed>,
}

struct Storage {
    file: Mapped,
    inflated: Arena<Vec<u8>>,
}

struct Index<'a> {
    context: addr2line::Context<Reader<'a>>,
    names: Names<'a>,
}

self_cell!(
    struct Parsed {
        owner: Storage,
        #[not_covariant]
        dependent: Index,
    }
);

impl Dwarf {
    pub fn load(file: Mapped, base: u64) -> Result<Self, LoadError> {
        let parsed = Parsed::try_new(Storage { file, inflated: Arena::new() }, |storage| {
            let file = object::File::parse(&storage.file[..])?;
            let mut dwarf = gimli::Dwarf::load(|id| section(&file, id, storage))?;
            dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
            let context = addr2line::Context::from_dwarf(dwarf)?;
            Ok::<_, LoadError>(Index { context, names: Names::default() })
        })?;
        Ok(Self { base, parsed: Mutex::new(parsed) })
    }
}

fn section<'a>(
    file: &object::File<'a>,
    id: gimli::SectionId,
    storage: &'a Storage,
) -> Result<Reader<'a>, LoadError> {
    use gimli::SectionId::*;
    let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    // These describe variables and macros, and can be large to decompress.
    let unused = matches!(
        id,
        DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames | DebugTypes
    );
    let section = file.section_by_name(id.name()).filter(|_| !unused);
    let data = match section.map(|section| section.uncompressed_data()).transpose()? {
        Some(Cow::Borrowed(data)) => data,
        Some(Cow::Owned(data)) => storage.inflated.alloc(data),
        None => &[],
    };
    Ok(EndianSlice::new(data, endian))
}

impl DebugInfo for Dwarf {
    fn scopes(&self, address: Address) -> Vec<Scope> {
        let probe = self.base.wrapping_add(address.0);
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        parsed.with_dependent_mut(|_, Index { context, names }| {
            let mut scopes = Vec::new();
            let Ok(mut frames) = context.find_frames(probe).skip_all_loads() else { return scopes };
            let unit = context.find_dwarf_and_unit(probe).skip_all_loads();
            while let Ok(Some(frame)) = frames.next() {
                let location = frame.location.as_ref();
                scopes.push(Scope {
                    function: unit
                        .zip(frame.dw_die_offset)
                        .and_then(|(unit, entry)| names.declaration(unit, entry)),
                    file: location.and_then(|location| location.file).map(|file| names.path(file)),
                    line: location.and_then(|location| location.line),
                    column: None,
                });
            }
            scopes.reverse();
            scopes
        })
    }
}
