//! Functions, lines and inlined frames from a PDB, through pdb-addr2line.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use pdb_addr2line::pdb::{self, FallibleIterator, FileChecksum, PDB, SourceSlice, SourceView};
use pdb_addr2line::{Context, ContextPdbData, FunctionFrames};
use rustc_hash::{FxHashMap, FxHashSet};
use self_cell::self_cell;

use super::info::{CompiledFile, DebugInfo, Declaration, Scope, Scopes};
use crate::binary::object::code::Mapped;
use crate::binary::object::demangle::demangle;
use crate::binary::object::identity::{Identity, Scheme, breakpad_id};
use crate::binary::object::part::Part;
use crate::binary::object::symbols::NativeSymbol;
use crate::files::paths;
use crate::guard::contain::{Failure, lock};
use crate::profile::Address;
use crate::source::Checksum;

/// The crate's own source would allocate whatever size a stream claims.
#[derive(Debug)]
struct Pages(Mapped);

#[derive(Debug)]
struct Stream(Vec<u8>);

impl SourceView<'_> for Stream {
    fn as_slice(&self) -> &[u8] {
        &self.0
    }
}

impl<'s> pdb::Source<'s> for Pages {
    fn view(
        &mut self,
        slices: &[SourceSlice],
    ) -> io::Result<Box<dyn SourceView<'s> + Send + Sync>> {
        let mut bytes = Vec::new();
        for slice in slices {
            let page = self.0.get(slice.offset as usize..).and_then(|rest| rest.get(..slice.size));
            let page = page.filter(|page| bytes.len() + page.len() <= self.0.len());
            bytes.extend_from_slice(page.ok_or(io::ErrorKind::UnexpectedEof)?);
        }
        Ok(Box::new(Stream(bytes)))
    }
}

/// A file and a line.
type Definition = (Option<Arc<str>>, Option<u32>);
type Streams = ContextPdbData<'static, 'static, Pages>;
type Index<'a> = Context<'a, 'static>;

self_cell!(
    struct Parsed {
        owner: Streams,
        #[not_covariant]
        dependent: Index,
    }
);

pub struct Pdb {
    path: PathBuf,
    file: Mapped,
    parsed: Mutex<Parsed>,
    definitions: Mutex<FxHashMap<u32, Definition>>,
    named_files: Mutex<FxHashSet<Arc<str>>>,
    checksums: OnceLock<FxHashMap<String, Checksum>>,
    first_error: OnceLock<String>,
}

pub fn identity(file: &Mapped) -> Result<Identity, Failure> {
    let mut pdb = PDB::open(Pages(file.clone()))?;
    let information = pdb.pdb_information()?;
    // Tools that edit a PDB raise its own age, but not the one that the binary has too.
    let age = pdb.debug_information()?.age().unwrap_or(information.age);
    let breakpad_id = Some(breakpad_id(information.guid.as_bytes(), false, age));
    Ok(Identity { breakpad_id, code_id: None, scheme: Scheme::Both })
}

impl Pdb {
    pub fn open(part: &Part) -> Result<Self, Failure> {
        let streams = Streams::try_from_pdb(PDB::open(Pages(part.file.clone()))?)?;
        let parsed = Mutex::new(Parsed::try_new(streams, |streams| streams.make_context())?);
        let (definitions, named_files, checksums, first_error) = Default::default();
        let (path, file) = (part.path.clone(), part.file.clone());
        Ok(Self { path, file, parsed, definitions, named_files, checksums, first_error })
    }

    fn ask<T>(
        &self,
        question: impl FnOnce(&Index) -> Result<Option<T>, pdb_addr2line::Error>,
    ) -> Option<T> {
        lock(&self.parsed).with_dependent(|_, index| question(index)).unwrap_or_else(|error| {
            self.first_error.get_or_init(|| error.to_string());
            None
        })
    }

    fn source_path(&self, path: &str) -> Arc<str> {
        let path: Arc<str> = paths::normalise(path).into();
        lock(&self.named_files).insert(path.clone());
        path
    }

    /// A PDB does not say where a function is defined; its first line comes closest. That line
    /// can start some way in, behind inlined code.
    fn definition(&self, index: &Index, function: &FunctionFrames) -> Definition {
        let find = || {
            let addresses = function.start_rva..function.end_rva.unwrap_or(function.start_rva);
            let outer = |address| index.find_frames(address).ok()??.frames.pop();
            let first = addresses.take(4096).map_while(outer).find(|frame| frame.file.is_some())?;
            Some((first.file.map(|file| self.source_path(&file)), first.line))
        };
        let mut definitions = lock(&self.definitions);
        definitions.entry(function.start_rva).or_insert_with(|| find().unwrap_or_default()).clone()
    }

    fn read_checksums(&self) -> Result<FxHashMap<String, Checksum>, pdb::Error> {
        let mut pdb = PDB::open(Pages(self.file.clone()))?;
        let (strings, information) = (pdb.string_table()?, pdb.debug_information()?);
        let (mut modules, mut checksums) = (information.modules()?, FxHashMap::default());
        let mut seen = FxHashSet::default();
        while let Some(module) = modules.next()? {
            let Some(module) = pdb.module_info(&module)? else { continue };
            let Ok(program) = module.line_program() else { continue };
            let mut files = program.files();
            while let Some(file) = files.next()? {
                let checksum = match file.checksum {
                    FileChecksum::Md5(bytes) => bytes.try_into().ok().map(Checksum::Md5),
                    FileChecksum::Sha1(bytes) => bytes.try_into().ok().map(Checksum::Sha1),
                    FileChecksum::Sha256(bytes) => bytes.try_into().ok().map(Checksum::Sha256),
                    FileChecksum::None => None,
                };
                if let Some(checksum) = checksum
                    && seen.insert(file.name)
                {
                    checksums
                        .insert(paths::normalise(&file.name.to_string_lossy(&strings)?), checksum);
                }
            }
        }
        Ok(checksums)
    }
}

/// The name as other formats give it: only C++ names carry their parameters.
fn plain_name(name: &str, file: Option<&str>) -> String {
    let has_overloads = !file.is_some_and(|file| file.ends_with(".c") || file.ends_with(".rs"));
    let mut depth = 0;
    let opening = name.rfind(|c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    });
    match opening {
        Some(opening) if !has_overloads && name.ends_with(')') => name[..opening].to_owned(),
        _ => demangle(name),
    }
}

impl DebugInfo for Pdb {
    fn scopes(&self, address: Address) -> Scopes {
        let Ok(probe) = u32::try_from(address.0) else { return Scopes::default() };
        let scopes = self.ask(|index| {
            let Some(found) = index.find_frames(probe)? else { return Ok(None) };
            let (own_file, own_line) = self.definition(index, &found);
            let scopes = found.frames.iter().rev().enumerate().map(|(depth, frame)| {
                let file = frame.file.as_deref().map(|file| self.source_path(file));
                let function = frame.function.as_deref().map(|name| Declaration {
                    name: plain_name(name, own_file.as_deref()),
                    file: if depth == 0 { own_file.clone() } else { file.clone() },
                    line: if depth == 0 { own_line } else { None },
                    abbreviated: false,
                });
                // MSVC marks code that belongs to no line with these.
                let line = frame.line.filter(|line| ![0xfe_efee, 0xf0_0f00].contains(line));
                Scope { function: function.map(Arc::new), file, line, column: None }
            });
            Ok(Some(scopes.collect()))
        });
        scopes.unwrap_or_default()
    }

    fn symbol(&self, address: Address) -> Option<NativeSymbol> {
        let probe = u32::try_from(address.0).ok()?;
        let function = self.ask(|index| index.find_function(probe))?;
        let end = function.end_rva.filter(|&end| (function.start_rva..end).contains(&probe))?;
        let start = Address(function.start_rva.into());
        let name = self.scopes(start).first()?.function.as_ref()?.name.clone();
        Some(NativeSymbol { start, size: (end - function.start_rva).into(), name: Some(name) })
    }

    fn file(&self, path: &str) -> Option<CompiledFile> {
        lock(&self.named_files).get(path)?;
        let checksums = self.checksums.get_or_init(|| self.read_checksums().unwrap_or_default());
        Some(CompiledFile { checksum: checksums.get(path).copied() })
    }

    fn problems(&self) -> Vec<String> {
        let problem = |error| format!("parts of {} are unreadable ({error})", self.path.display());
        Vec::from_iter(self.first_error.get().map(problem))
    }
}
