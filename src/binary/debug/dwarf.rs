//! Lines and inlined frames from DWARF, through addr2line.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, OnceLock};

use gimli::{EndianSlice, RunTimeEndian};
use object::{Object, ObjectSection};
use rustc_hash::FxHashMap;
use self_cell::self_cell;
use typed_arena::Arena;

use super::dwarf_names::Names;
use super::info::{CompiledFile, DebugInfo, Scope};
use super::nearby::Nearby;
use super::split_dwarf::SplitUnits;
use crate::binary::object::code::{Mapped, endian};
use crate::binary::object::part::Part;
use crate::guard::contain::{Failure, lock};
use crate::guard::inflation;
use crate::profile::Address;

pub type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

/// addr2line parses as it is asked, and serves one thread at a time. So the addresses are dealt out
/// in stripes to several indexes, each of which parses only the units that it meets.
const INDEXES: usize = 4;
const STRIPE: u64 = 1 << 20;

/// Addresses of different lanes can be looked up at the same time.
pub fn lane(address: Address) -> usize {
    (address.0 / STRIPE) as usize % INDEXES
}

/// addr2line's own loader hides the entries, and with them the file that declares a function.
pub struct Dwarf {
    /// The address that the file gives to the library's base.
    base: u64,
    files: Arc<Files>,
    /// Each is made when it is first needed.
    indexes: [Mutex<Option<Parsed>>; INDEXES],
    errors: Mutex<BTreeSet<String>>,
}

struct Files {
    part: Part,
    supplement: Option<Part>,
    nearby: Nearby,
    /// By the address of the compressed bytes.
    inflated: Mutex<FxHashMap<usize, Arc<Vec<u8>>>>,
    /// Those of C++ take a hundred kilobytes for each unit, so the indexes share them.
    abbreviations: OnceLock<FxHashMap<usize, Arc<gimli::Abbreviations>>>,
}

/// Everything that the parsed entries borrow from.
pub struct Storage {
    files: Arc<Files>,
    pub split_files: Arena<Mapped>,
    inflated: Arena<Arc<Vec<u8>>>,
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
        let (part, supplement, nearby) = (part.clone(), supplement.cloned(), nearby.clone());
        let files = Arc::new(Files {
            part,
            supplement,
            nearby,
            inflated: Mutex::default(),
            abbreviations: OnceLock::new(),
        });
        let indexes: [Mutex<_>; INDEXES] = Default::default();
        *lock(&indexes[0]) = Some(Parsed::of(&files)?);
        Ok(Self { base, files, indexes, errors: Mutex::default() })
    }

    fn ask_all<T>(&self, question: impl Fn(&Index) -> T) -> Vec<T> {
        let ask = |index| {
            lock::<Option<Parsed>>(index)
                .as_ref()
                .map(|parsed| parsed.with_dependent(|_, index| question(index)))
        };
        self.indexes.iter().filter_map(ask).collect()
    }

    fn try_scopes(&self, address: Address) -> Result<Vec<Scope>, Failure> {
        let mut slot = lock(&self.indexes[lane(address)]);
        let parsed = match &mut *slot {
            Some(parsed) => parsed,
            empty => empty.insert(Parsed::of(&self.files)?),
        };
        let probe = self.base.wrapping_add(address.0);
        Ok(parsed.with_dependent_mut(|storage, index| index.scopes(storage, probe))?)
    }
}

impl Files {
    fn holds(&self, bytes: &[u8]) -> bool {
        let mut parts = [&self.part].into_iter().chain(&self.supplement);
        parts.any(|part| part.data().as_ptr_range().contains(&bytes.as_ptr()))
    }
}

impl Parsed {
    fn of(files: &Arc<Files>) -> Result<Self, Failure> {
        let storage =
            Storage { files: files.clone(), split_files: Arena::new(), inflated: Arena::new() };
        Self::try_new(storage, |storage| {
            let file = storage.files.part.object()?;
            let mut dwarf = gimli::Dwarf::load(|id| storage.section(&file, id, Some(id.name())))?;
            if let Some(supplement) = &storage.files.supplement {
                let file = supplement.object()?;
                dwarf.load_sup(|id| storage.section(&file, id, Some(id.name())))?;
            } else if let Some((path, _)) = crate::binary::object::elf::supplement_link(&file) {
                let path = crate::text::decode_name(path);
                return Err(format!("its supplementary file {path} was not found").into());
            }
            for (&offset, table) in
                storage.files.abbreviations.get_or_init(|| abbreviations(&dwarf))
            {
                dwarf
                    .abbreviations_cache
                    .set::<Reader>(gimli::DebugAbbrevOffset(offset), table.clone());
            }
            let dwarf = Arc::new(dwarf);
            let context = addr2line::Context::from_arc_dwarf(dwarf.clone())?;
            Ok(Index { context, names: Names::default(), split: SplitUnits::new(dwarf) })
        })
    }
}

/// By their offset. A broken table is met again, and reported, when its unit is read.
fn abbreviations(dwarf: &gimli::Dwarf<Reader>) -> FxHashMap<usize, Arc<gimli::Abbreviations>> {
    let (mut tables, mut headers) = (FxHashMap::default(), dwarf.units());
    while let Ok(Some(header)) = headers.next() {
        if let Entry::Vacant(new) = tables.entry(header.debug_abbrev_offset().0) {
            let Ok(table) = dwarf.abbreviations(&header) else { break };
            new.insert(table);
        }
    }
    tables
}

impl Storage {
    pub fn nearby(&self) -> &Nearby {
        &self.files.nearby
    }

    fn decompressed<'a>(&'a self, section: &object::Section<'a, '_>) -> Result<&'a [u8], Failure> {
        let packed = section.compressed_data()?;
        if packed.format == object::CompressionFormat::None {
            return Ok(packed.data);
        }
        if packed.uncompressed_size > inflation::inflated_size(packed.data.len() as u64) {
            return Err(format!("{} {}", section.name()?, inflation::passes_limit()).into());
        }
        let inflate = || packed.decompress().map(|data| Arc::new(data.into_owned()));
        // Split files come and go, so their addresses tell nothing.
        let is_shared = self.files.holds(packed.data);
        let data = match lock(&self.files.inflated).entry(packed.data.as_ptr().addr()) {
            _ if !is_shared => inflate()?,
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(inflate()?).clone(),
        };
        Ok(self.inflated.alloc(data))
    }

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
        let data = section.map_or(Ok(&[][..]), |section| self.decompressed(&section))?;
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
        self.try_scopes(address).unwrap_or_else(|error| {
            // The same one, whichever thread comes first.
            let mut errors = lock(&self.errors);
            errors.insert(error.to_string());
            while errors.len() > 1 {
                errors.pop_last();
            }
            Vec::new()
        })
    }

    fn file(&self, path: &str) -> Option<CompiledFile> {
        let known = self.ask_all(|index| index.names.compiled_file(path)).into_iter().flatten();
        known.max_by_key(|file| file.checksum.is_some())
    }

    fn problems(&self) -> Vec<String> {
        let path = self.files.part.path.display();
        let mut problems = self.ask_all(|index| index.split.problems.clone()).concat();
        let errors = lock(&self.errors);
        problems
            .extend(errors.iter().map(|error| format!("parts of {path} are unreadable ({error})")));
        problems
    }
}
