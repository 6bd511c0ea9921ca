//! ELF executables, shared libraries and separate debug files.

use std::path::PathBuf;

use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, SectionKind, SymbolKind};

use super::code::{Code, Mapped};
use super::dwarf::Dwarf;
use super::identity::Identity;
use super::symbols::{RawSymbol, SymbolTable};
use super::{Binary, DebugInfo};
use crate::profile::Address;
use crate::text::decode_name;

pub const MAGIC: &[u8] = b"\x7fELF";

pub fn identity(data: &[u8]) -> Result<Identity, String> {
    let file = object::File::parse(data).map_err(|error| error.to_string())?;
    if let Ok(Some(build_id)) = file.build_id() {
        return Ok(Identity::from_build_id(build_id, file.is_little_endian()));
    }
    let text = file.section_by_name(".text").and_then(|section| section.data().ok());
    Ok(Identity::from_text_section(text.unwrap_or_default(), file.is_little_endian()))
}

/// Whether the file has machine code, and whether it has debug information.
pub fn contents(data: &[u8]) -> (bool, bool) {
    let Ok(file) = object::File::parse(data) else { return (false, false) };
    (!code_sections(&file, 0).is_empty(), file.has_debug_symbols())
}

/// Joins the files of one build: a stripped binary and its debug file complete each other.
pub fn open(files: &[(PathBuf, Mapped)]) -> Binary {
    let mut symbols = Vec::new();
    let (mut code, mut debug_info, mut damage) = (None, None, None);
    for (path, data) in files {
        let Ok(file) = object::File::parse(&data[..]) else { continue };
        let base = file.segments().next().map_or(0, |segment| segment.address());
        symbols.extend(function_symbols(&file, base));
        let sections = code_sections(&file, base);
        if code.is_none() && !sections.is_empty() {
            code = Some(Code::new(file.architecture(), data.clone(), sections));
        }
        if debug_info.is_none() && file.has_debug_symbols() {
            match Dwarf::load(data.clone(), base) {
                Ok(dwarf) => debug_info = Some(Box::new(dwarf) as Box<dyn DebugInfo>),
                Err(error) => {
                    damage = Some(format!("the DWARF in {} is unreadable: {error}", path.display()))
                }
            }
        }
    }
    let files = files.iter().map(|(path, _)| path.clone()).collect();
    Binary {
        files,
        verified: true,
        is_jit: false,
        damage,
        symbols: SymbolTable::new(symbols),
        code,
        debug_info,
    }
}

fn code_sections(file: &object::File, base: u64) -> Vec<(Address, std::ops::Range<usize>)> {
    let sections = file.sections().filter(|section| section.kind() == SectionKind::Text);
    sections
        .filter_map(|section| {
            let (offset, size) = section.file_range().filter(|&(_, size)| size > 0)?;
            Some((
                Address(section.address().checked_sub(base)?),
                offset as usize..offset.checked_add(size)? as usize,
            ))
        })
        .collect()
}

fn function_symbols(file: &object::File, base: u64) -> Vec<RawSymbol> {
    let symbols = file.symbols().chain(file.dynamic_symbols());
    symbols
        .filter_map(|symbol| {
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            let name = decode_name(symbol.name_bytes().ok()?);
            // Hand-written assembly often leaves its functions untyped.
            let untyped = symbol.kind() == SymbolKind::Unknown
                && symbol.size() > 0
                && section.kind() == SectionKind::Text;
            if (symbol.kind() != SymbolKind::Text && !untyped) || name.is_empty() {
                return None;
            }
            Some(RawSymbol {
                start: Address(symbol.address().checked_sub(base)?),
                size: symbol.size(),
                limit: Address(section.address().checked_add(section.size())?.checked_sub(base)?),
                // `memcpy@@GLIBC_2.14`
                name: name.split('@').next()?.into(),
                is_global: symbol.is_global(),
            })
        })
        .collect()
}
