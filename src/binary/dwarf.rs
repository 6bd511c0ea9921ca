//! Lines and inlined frames from DWARF, through addr2line.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock};

use gimli::{EndianSlice, RunTimeEndian};
use object::{Object, ObjectSection};
use self_cell::self_cell;
use typed_arena::Arena;

use super::code::Mapped;
use super::contain::{Failure, lock};
use super::dwarf_names::Names;
use super::folders::Nearby;
use super::part::Part;
use super::split_dwarf::SplitUnits;
use super::{CompiledFile, DebugInfo, Scope};
use crate::inflation;
use crate::profile::Address;

pub type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

/// addr2line's own loader hides the entries, and with them the file that declares a function.
pub struct Dwarf {
    /// The address that the file gives to the library's base.
    base: u64,
    parsed: Mutex<Parsed>,
    first_error: OnceLock<String>,
}

/// Everything that the parsed entries borrow from.
pub struct Storage {
    part: Part,
    supplement: Option<Part>,
    pub nearby: Nearby,
    pub split_files: Arena<Mapped>,
    inflated: Arena<Vec<u8>>,
}

struct Index<'a> {
    context: addr2line::Context<Reader<'a>>,
    names: Names<'a>,
    split: SplitUnits<'a>,
}

self_cell!(
    struct Parsed {
        owner: Storage,
        #[not_covariant]
        dependent: Index,
    }
);

impl Dwarf {
    pub fn load(
        part: &Part,
        supplement: Option<&Part>,
        nearby: &Nearby,
        base: u64,
    ) -> Result<Self, Failure> {
        let storage = Storage {
            part: part.clone(),
            supplement: supplement.cloned(),
            nearby: nearby.clone(),
            split_files: Arena::new(),
            inflated: Arena::new(),
        };
        let parsed = Parsed::try_new(storage, |storage| {
            let file = storage.part.object()?;
            let mut dwarf = gimli::Dwarf::load(|id| storage.section(&file, id, Some(id.name())))?;
            if let Some(supplement) = &storage.supplement {
                let file = supplement.object()?;
                dwarf.load_sup(|id| storage.section(&file, id, Some(id.name())))?;
            } else if let Some((path, _)) = super::elf::supplement_link(&file) {
                let path = crate::text::decode_name(path);
                return Err(format!("its supplementary file {path} was not found").into());
            }
            dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
            let dwarf = Arc::new(dwarf);
            let context = addr2line::Context::from_arc_dwarf(dwarf.clone())?;
            Ok::<_, Failure>(Index {
                context,
                names: Names::default(),
                split: SplitUnits::new(dwarf),
            })
        })?;
        Ok(Self { base, parsed: Mutex::new(parsed), first_error: OnceLock::new() })
    }
}

pub fn endian(file: &object::File) -> RunTimeEndian {
    if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big }
}

fn decompressed<'a>(section: &object::Section<'a, '_>) -> Result<Cow<'a, [u8]>, Failure> {
    let packed = section.compressed_data()?;
    if packed.uncompressed_size > inflation::inflated_size(packed.data.len() as u64) {
        return Err(format!("{} {}", section.name()?, inflation::passes_limit()).into());
    }
    Ok(packed.decompress()?)
}

impl Storage {
    pub fn section<'a>(
        &'a self,
        file: &object::File<'a>,
        id: gimli::SectionId,
        name: Option<&str>,
    ) -> Result<Reader<'a>, Failure> {
        use gimli::SectionId::*;
        // These describe variables and macros, and can be large to decompress. A package's index
        // refers to every section, though.
        let unused = matches!(
            id,
            DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames | DebugTypes
        ) && name == Some(id.name());
        let section = name.filter(|_| !unused).and_then(|name| file.section_by_name(name));
        let data = match section.map(|section| decompressed(&section)).transpose()? {
            Some(Cow::Borrowed(data)) => data,
            Some(Cow::Owned(data)) => self.inflated.alloc(data),
            None => &[],
        };
        Ok(EndianSlice::new(data, endian(file)))
    }
}

impl<'a> Index<'a> {
    fn scopes(&mut self, storage: &'a Storage, probe: u64) -> gimli::Result<Vec<Scope>> {
        let Self { context, names, split } = self;
        let mut frames = split.complete(storage, context.find_frames(probe))?;
        let unit = split.complete(storage, context.find_dwarf_and_unit(probe));
        if let Some(unit) = unit {
            names.note_unit(unit, || split.skeleton(unit.dwo_id?));
        }
        let mut scopes = Vec::new();
        while let Some(frame) = frames.next()? {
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
        // Without a unit's entries, a line may be that of any function that was inlined here.
        if unit.is_some_and(|unit| unit.dwo_id.is_some())
            && scopes.iter().all(|scope| scope.function.is_none())
        {
            scopes.clear();
        }
        scopes.reverse();
        names.bare.qualify(&mut scopes);
        Ok(scopes)
    }
}

impl DebugInfo for Dwarf {
    fn scopes(&self, address: Address) -> Vec<Scope> {
        lock(&self.parsed).with_dependent_mut(|storage, index| {
            index.scopes(storage, self.base.wrapping_add(address.0)).unwrap_or_else(|error| {
                let path = storage.part.path.display();
                self.first_error
                    .get_or_init(|| format!("parts of {path} are unreadable ({error})"));
                Vec::new()
            })
        })
    }

    fn file(&self, path: &str) -> Option<CompiledFile> {
        lock(&self.parsed).with_dependent(|_, index| index.names.compiled_file(path))
    }

    fn problems(&self) -> Vec<String> {
        let mut problems =
            lock(&self.parsed).with_dependent(|_, index| index.split.problems.clone());
        problems.extend(self.first_error.get().cloned());
        problems
    }
}
