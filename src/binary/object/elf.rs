//! ELF executables, shared libraries and separate debug files.

use std::io::Read;

use gimli::Reader;
use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget,
    SymbolKind,
};

use super::code::Mode;
use super::code::{endian, is_code};
use super::identity::Identity;
use super::symbols::Tables;

use super::symbols::{Pointee, RawSymbol};
use crate::guard::contain::Failure;
use crate::profile::Address;
use crate::text::decode_name;

const LARGEST_MINI_DEBUG_INFO: u64 = 256 << 20;

pub fn identity(data: &[u8]) -> Result<Identity, Failure> {
    let file = object::File::parse(data)?;
    let as_supplement = || debug_sup(&file).filter(|sup| sup.is_supplement).map(|sup| sup.id);
    if let Some(build_id) = file.build_id().ok().flatten().or_else(as_supplement) {
        return Ok(Identity::from_build_id(build_id, file.is_little_endian()));
    }
    let text = file.section_by_name(".text").and_then(|section| section.data().ok());
    Ok(Identity::from_text_section(text.unwrap_or_default(), file.is_little_endian()))
}

/// The path and id of the file into which dwz moved a part of the DWARF.
pub fn supplement_link<'a>(file: &object::File<'a>) -> Option<(&'a [u8], &'a [u8])> {
    let standard =
        || debug_sup(file).filter(|sup| !sup.is_supplement).map(|sup| (sup.path, sup.id));
    file.gnu_debugaltlink().ok().flatten().or_else(standard)
}

struct DebugSup<'a> {
    is_supplement: bool,
    path: &'a [u8],
    id: &'a [u8],
}

fn debug_sup<'a>(file: &object::File<'a>) -> Option<DebugSup<'a>> {
    let after_version = file.section_by_name(".debug_sup")?.data().ok()?.get(2..)?;
    let mut rest = gimli::EndianSlice::new(after_version, endian(file));
    let is_supplement = rest.read_u8().ok()? != 0;
    let path = rest.read_null_terminated_slice().ok()?.slice();
    let length = rest.read_uleb128().ok()?.try_into().ok()?;
    Some(DebugSup { is_supplement, path, id: rest.slice().get(..length)? })
}

pub fn read(file: &object::File, base: u64, tables: &mut Tables) -> Result<(), Failure> {
    // Without symbols, the entry point is the only sign of how ARM code was compiled.
    if file.architecture() == Architecture::Arm && file.entry() & 1 == 1 {
        tables.modes.push((Address(0), Mode::Thumb));
    }
    read_symbols(file, base, tables);
    read_slots(file, base, tables);
    if let Some(section) = file.section_by_name(".gnu_debugdata") {
        let (mut mini, most_kb) = (Vec::new(), (LARGEST_MINI_DEBUG_INFO >> 10) as u32);
        lzma_rust2::XzReader::new_mem_limit(section.data()?, true, most_kb)
            .take(LARGEST_MINI_DEBUG_INFO)
            .read_to_end(&mut mini)
            .map_err(|error| format!("its MiniDebugInfo does not unpack: {error}"))?;
        read_symbols(&object::File::parse(&mini[..])?, base, tables);
    }
    Ok(())
}

fn read_symbols(file: &object::File, base: u64, tables: &mut Tables) {
    let is_arm = file.architecture() == Architecture::Arm;
    let mut read = |symbol: object::Symbol| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let name = decode_name(symbol.name_bytes().ok()?);
        let mut start = Address(symbol.address().checked_sub(base)?);
        // Hand-written assembly often leaves its functions untyped.
        let untyped =
            symbol.kind() == SymbolKind::Unknown && symbol.size() > 0 && is_code(&section);
        if symbol.kind() != SymbolKind::Text && !untyped {
            let mode = match name.split('.').next()? {
                "$a" | "$x" => Mode::Plain,
                "$t" if is_arm => Mode::Thumb,
                "$d" => Mode::Data,
                _ => return None,
            };
            // A section need not open with a mark, so data must not reach into the next one.
            let end = section.address().checked_add(section.size())?.checked_sub(base)?;
            if is_code(&section) && is_arm {
                tables.modes.push((start, mode));
            } else if is_code(&section) && file.architecture() == Architecture::Aarch64 {
                tables.modes.extend([(start, mode), (Address(end), Mode::Plain)]);
            }
            return None;
        }
        if is_arm {
            let mode = if start.0 & 1 == 1 { Mode::Thumb } else { Mode::Plain };
            start.0 &= !1;
            tables.modes.push((start, mode));
        }
        Some(RawSymbol {
            start,
            size: symbol.size(),
            limit: Address(section.address().checked_add(section.size())?.checked_sub(base)?),
            // `memcpy@@GLIBC_2.14`
            name: name.split('@').next()?.into(),
            is_global: symbol.is_global(),
        })
    };
    let symbols: Vec<_> =
        file.symbols().chain(file.dynamic_symbols()).filter_map(&mut read).collect();
    tables.symbols.extend(symbols);
    if is_arm && let Some(plt) = file.section_by_name(".plt") {
        tables.modes.insert(0, (Address(plt.address().wrapping_sub(base)), Mode::Plain));
    }
}

/// The GOT as the loader will fill it.
fn read_slots(file: &object::File, base: u64, tables: &mut Tables) {
    let local = |address: u64| Pointee::Local(Address(address.wrapping_sub(base)));
    let (width, mut slots) = (if file.is_64() { 8 } else { 4 }, rustc_hash::FxHashMap::default());
    for section in [".got", ".got.plt"].into_iter().filter_map(|name| file.section_by_name(name)) {
        let mut words = gimli::EndianSlice::new(section.data().unwrap_or_default(), endian(file));
        let mut slot = section.address();
        while let Ok(word) = words.read_address(width) {
            slots.insert(slot, local(word));
            slot = slot.wrapping_add(width.into());
        }
    }
    let symbols = file.dynamic_symbol_table();
    for (slot, relocation) in file.dynamic_relocations().into_iter().flatten() {
        let Some(pointee) = slots.get_mut(&slot) else { continue };
        if let RelocationTarget::Symbol(index) = relocation.target() {
            let symbol = symbols.as_ref().and_then(|table| table.symbol_by_index(index).ok());
            let name = symbol.and_then(|symbol| symbol.name_bytes().ok()).unwrap_or(b"?");
            *pointee = Pointee::Named(decode_name(name).into_owned());
        } else if !relocation.has_implicit_addend() {
            *pointee = local(relocation.addend() as u64);
        }
    }
    let relative = |(slot, pointee): (u64, _)| (Address(slot.wrapping_sub(base)), pointee);
    tables.slots.extend(slots.into_iter().map(relative));
}
