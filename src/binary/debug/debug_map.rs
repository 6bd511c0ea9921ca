//! DWARF that Apple's linker left in the object files, to which the binary's debug map points.

use std::path::Path;
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use object::read::archive::ArchiveFile;
use object::{Architecture, Object, ObjectSection, ObjectSymbol};
use rustc_hash::FxHashMap;

use super::dwarf::Dwarf;
use super::info::{CompiledFile, DebugInfo, Scopes};
use super::nearby::Nearby;
use crate::binary::object::code::map;
use crate::binary::object::macho;
use crate::binary::object::part::Part;
use crate::guard::contain::{Failure, contain};
use crate::profile::Address;
use crate::text::decode_name;

pub struct DebugMap {
    binary: Part,
    nearby: Nearby,
    base: u64,
    /// Sorted.
    functions: Vec<Function>,
    objects: Vec<ObjectFile>,
}

struct Function {
    /// As the binary gives it.
    address: u64,
    size: u64,
    name: Box<[u8]>,
    object: usize,
}

struct ObjectFile {
    path: String,
    /// Its name within a static library.
    member: Option<Box<[u8]>>,
    /// In seconds; 0 in a reproducible build.
    modified: u64,
    loaded: OnceLock<Result<Loaded, String>>,
}

struct Loaded {
    dwarf: Dwarf,
    addresses: FxHashMap<Box<[u8]>, u64>,
}

impl DebugMap {
    /// `None` if the binary has no debug map.
    pub fn open(binary: &Part, nearby: &Nearby, base: u64) -> Result<Option<Self>, Failure> {
        let file = binary.object()?;
        let times = match &file {
            object::File::MachO32(file) => macho::object_times(file),
            object::File::MachO64(file) => macho::object_times(file),
            _ => Vec::new(),
        };
        let map = file.object_map();
        let objects = map.objects().iter().zip(times).map(|(object, modified)| ObjectFile {
            path: decode_name(object.path()).into_owned(),
            member: object.member().map(Into::into),
            modified,
            loaded: OnceLock::new(),
        });
        let objects: Vec<_> = objects.collect();
        let Some(first) = objects.first() else { return Ok(None) };
        if objects.iter().all(|object| nearby.candidates(&object.path).is_empty()) {
            return Err(
                format!("no dSYM was found, nor object files such as {}", first.path).into()
            );
        }
        let functions =
            map.symbols().iter().filter(|entry| entry.size() > 0).map(|entry| Function {
                address: entry.address(),
                size: entry.size(),
                name: entry.name().into(),
                object: entry.object_index(),
            });
        let (binary, nearby, functions) = (binary.clone(), nearby.clone(), functions.collect());
        Ok(Some(Self { binary, nearby, base, functions, objects }))
    }

    fn load(&self, index: usize) -> Result<Loaded, String> {
        let recorded = &self.objects[index].path;
        let mut problem = format!("the object file {recorded} was not found");
        for path in self.nearby.candidates(recorded) {
            match contain(|| self.load_from(index, &path)) {
                Ok(loaded) => return Ok(loaded),
                Err(cause) => problem = format!("{} is unusable ({cause})", path.display()),
            }
        }
        Err(problem)
    }

    fn load_from(&self, index: usize, path: &Path) -> Result<Loaded, Failure> {
        let (wanted, file, binary) = (&self.objects[index], map(path)?, self.binary.object()?);
        let modified = path.metadata()?.modified()?.duration_since(UNIX_EPOCH)?.as_secs();
        let mut candidates = Vec::new();
        for slice in macho::slices(&file)? {
            let Some(name) = &wanted.member else {
                candidates.push((slice, modified));
                continue;
            };
            let archive = ArchiveFile::parse(file.get(slice.clone()).ok_or("it is cut short")?)?;
            let members = archive.members().map_while(Result::ok);
            candidates.extend(members.filter(|member| member.name() == &**name).map(|member| {
                let (offset, size) = member.file_range();
                let start = slice.start + offset as usize;
                (start..start + size as usize, member.date().unwrap_or(0))
            }));
        }
        for (range, modified) in candidates {
            let part =
                Part { path: path.to_owned(), file: file.clone(), range, ..self.binary.clone() };
            let object = part.object()?;
            let defined = object.symbols().filter(|symbol| symbol.is_definition());
            let addresses: FxHashMap<Box<[u8]>, u64> = defined
                .filter_map(|symbol| Some((symbol.name_bytes().ok()?.into(), symbol.address())))
                .collect();
            // An object file has no id. Where the linker recorded no time either, its code must tell.
            let mut functions = self.functions.iter().filter(|function| function.object == index);
            let has_code_of = |function: &Function| {
                let own = addresses.get(&function.name);
                own.and_then(|&own| has_same_code(&binary, function, &object, own)) == Some(true)
            };
            let is_same = match wanted.modified {
                0 => functions.all(has_code_of),
                recorded => recorded == modified,
            };
            if is_same && object.architecture() == binary.architecture() {
                return Ok(Loaded { dwarf: Dwarf::load(&part, None, &self.nearby, 0)?, addresses });
            }
        }
        Err("it has changed since the binary was linked".into())
    }

    fn loaded(&self) -> impl Iterator<Item = &Result<Loaded, String>> {
        self.objects.iter().filter_map(|object| object.loaded.get())
    }
}

/// Compares a function with its original at `own`, apart from the bytes that the linker fills in.
fn has_same_code(
    binary: &object::File,
    function: &Function,
    object: &object::File,
    own: u64,
) -> Option<bool> {
    let linked = binary
        .sections()
        .find_map(|section| section.data_range(function.address, function.size).ok()?)?;
    let (section, original) = object.sections().find_map(|section| {
        let bytes = section.data_range(own, function.size).ok()??;
        Some((section, bytes))
    })?;
    let mut differs: Vec<bool> = linked.iter().zip(original).map(|(a, b)| a != b).collect();
    // On x86 the linker may also relax the opcode before an operand.
    let opcode = if object.architecture() == Architecture::X86_64 { 3 } else { 0 };
    for (offset, _) in section.relocations() {
        let at = section.address().wrapping_add(offset).wrapping_sub(own) as usize;
        let filled_in = differs.iter_mut().skip(at.saturating_sub(opcode)).take(opcode + 4);
        filled_in.for_each(|differs| *differs = false);
    }
    Some(!differs.contains(&true))
}

impl DebugInfo for DebugMap {
    fn scopes(&self, address: Address) -> Scopes {
        let probe = self.base.wrapping_add(address.0);
        let before = self.functions.partition_point(|function| function.address <= probe);
        let scopes = self.functions[..before].last().and_then(|function| {
            let offset = Some(probe - function.address).filter(|&offset| offset < function.size)?;
            let loaded =
                self.objects[function.object].loaded.get_or_init(|| self.load(function.object));
            let Loaded { dwarf, addresses } = loaded.as_ref().ok()?;
            Some(dwarf.scopes(Address(addresses.get(&function.name)?.wrapping_add(offset))))
        });
        scopes.unwrap_or_default()
    }

    fn file(&self, path: &str) -> Option<CompiledFile> {
        self.loaded().flatten().find_map(|loaded| loaded.dwarf.file(path))
    }

    fn problems(&self) -> Vec<String> {
        let problems = self.loaded().flat_map(|loaded| match loaded {
            Ok(loaded) => loaded.dwarf.problems(),
            Err(problem) => vec![problem.clone()],
        });
        problems.collect()
    }
}
