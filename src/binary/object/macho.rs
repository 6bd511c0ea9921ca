//! Mach-O executables, libraries, dSYM files and universal binaries.

use std::ops::Range;

use object::read::macho::{
    FatArch, LoadCommandVariant, MachHeader, MachOFatFile32, MachOFatFile64, MachOFile, Nlist,
    Section,
};
use object::{Architecture, FileKind, Object, ObjectSection, ObjectSymbol, macho};

use super::code::Mode;
use super::demangle::STUB_SUFFIX;
use super::identity::{Identity, Scheme, breakpad_id};
use super::symbols::Tables;
use super::symbols::{Pointee, RawSymbol, TextSections};
use crate::guard::contain::Failure;
use crate::profile::Address;
use crate::text::{decode_name, hex};

/// Each architecture of a universal binary, or the whole of any other file.
pub fn slices(data: &[u8]) -> Result<Vec<Range<usize>>, Failure> {
    fn range(arch: &impl FatArch) -> Range<usize> {
        let (offset, size) = arch.file_range();
        offset as usize..offset.saturating_add(size) as usize
    }
    Ok(match FileKind::parse(data) {
        Ok(FileKind::MachOFat32) => {
            MachOFatFile32::parse(data)?.arches().iter().map(range).collect()
        }
        Ok(FileKind::MachOFat64) => {
            MachOFatFile64::parse(data)?.arches().iter().map(range).collect()
        }
        _ => std::iter::once(0..data.len()).collect(),
    })
}

pub fn identity(data: &[u8]) -> Result<Identity, Failure> {
    let uuid = object::File::parse(data)?.mach_uuid()?;
    Ok(Identity {
        breakpad_id: uuid.map(|uuid| breakpad_id(&uuid, false, 0)),
        code_id: uuid.map(|uuid| hex(&uuid).to_uppercase()),
        scheme: Scheme::Both,
    })
}

/// The name without the underscore that the platform puts before every C name.
fn bare(name: &[u8]) -> String {
    decode_name(name.strip_prefix(b"_").unwrap_or(name)).into_owned()
}

pub fn read<Mach: MachHeader>(
    file: &MachOFile<Mach>,
    base: u64,
    tables: &mut Tables,
) -> Result<(), Failure> {
    if file.architecture() == Architecture::Arm {
        tables.modes.push((Address(0), Mode::Thumb));
    }
    let text = TextSections::of(file, base);
    let function =
        |address, name: String, is_global| text.function(address, name.into(), is_global);
    tables.symbols.extend(file.symbols().filter_map(|symbol| {
        let name = symbol.name_bytes().ok().filter(|name| !name.starts_with(b"ltmp"))?;
        symbol.section_index()?;
        function(symbol.address(), bare(name), symbol.is_global())
    }));
    let (endian, data) = (file.endian(), file.data());
    let mut commands = file.macho_load_commands()?;
    while let Some(command) = commands.next()? {
        match command.variant()? {
            LoadCommandVariant::LinkeditData(table)
                if command.cmd() == macho::LC_FUNCTION_STARTS =>
            {
                let starts = table.function_starts(endian, data, base).into_iter().flatten();
                let thumb_bit = u64::from(file.architecture() == Architecture::Arm);
                let starts = starts.map_while(Result::ok).map(|start| start & !thumb_bit);
                tables.symbols.extend(starts.filter_map(|at| function(at, String::new(), false)));
            }
            LoadCommandVariant::Dysymtab(table) => {
                read_imports(file, table.indirect_symbols(endian, data)?, base, tables);
            }
            _ => {}
        }
    }
    Ok(())
}

/// Stubs, and the pointers that they jump through.
fn read_imports<Mach: MachHeader>(
    file: &MachOFile<Mach>,
    indirect: &[object::U32<Mach::Endian, macho::IndirectSymbol>],
    base: u64,
    tables: &mut Tables,
) {
    let (endian, symbols) = (file.endian(), file.macho_symbol_table());
    for section in file.sections() {
        let entries =
            section.macho_section().indirect_symbols(endian, indirect).unwrap_or_default();
        let size = section.size() / entries.len().max(1) as u64;
        for (entry, index) in entries.iter().zip(0..) {
            let symbol = symbols.symbol(object::SymbolIndex(entry.get(endian).0 as usize));
            let Ok(name) = symbol.and_then(|symbol| symbol.name(endian, symbols.strings())) else {
                continue;
            };
            let start = Address(section.address().wrapping_add(index * size).wrapping_sub(base));
            if section.macho_section().section_type(endian) == macho::S_SYMBOL_STUBS {
                let name = (bare(name) + STUB_SUFFIX).into();
                tables.symbols.push(RawSymbol { name, ..RawSymbol::unnamed(start, size) });
            } else {
                tables.slots.insert(start, Pointee::Named(bare(name)));
            }
        }
    }
}

/// For each object file of the debug map, in order, when it was last modified; 0 if unrecorded.
pub fn object_times<Mach: MachHeader>(file: &MachOFile<Mach>) -> Vec<u64> {
    let (endian, symbols) = (file.endian(), file.macho_symbol_table());
    let objects = symbols.iter().filter(|symbol| {
        symbol.n_type().stab() == Some(macho::N_OSO)
            && symbol.name(endian, symbols.strings()).is_ok_and(|name| !name.is_empty())
    });
    objects.map(|symbol| symbol.n_value(endian).into()).collect()
}
