//! Names the stubs of an ELF file's PLT after the relocations of the slots that they jump through.

use object::{Architecture, Object, ObjectSection};

use super::code::Code;
use super::demangle::STUB_SUFFIX;
use super::symbols::{Pointee, RawSymbol, SymbolTable};
use crate::profile::Address;

/// No linker's stub is longer.
const LONGEST_STUB: u64 = 24;

pub fn stubs(file: &object::File, code: &Code, symbols: &SymbolTable) -> Vec<RawSymbol> {
    let got = [".got.plt", ".got"].into_iter().find_map(|name| file.section_by_name(name));
    let got = got.map_or(0, |got| got.address().wrapping_sub(code.base));
    let is_x86 = matches!(code.architecture, Architecture::I386 | Architecture::X86_64);
    let mut stubs = Vec::new();
    for name in [".plt", ".plt.sec", ".plt.got", ".iplt"] {
        let Some(section) = file.section_by_name(name) else { continue };
        let first = section.address().wrapping_sub(code.base);
        let bytes = code.bytes(Address(first), section.size());
        let (mut found, mut offset) = (Vec::new(), 0);
        while offset < bytes.len() {
            let start = first + offset as u64;
            let slot = slot(code, &bytes[offset..], start, got);
            found.extend(slot.map(|slot| (start, slot)));
            // Past the opening instruction of a stub, which may be a landing pad.
            offset += if is_x86 || slot.is_some() { 8 } else { 4 };
        }
        let ends = found.iter().skip(1).map(|&(next, _)| next).chain([first + bytes.len() as u64]);
        stubs.extend(found.iter().zip(ends).filter_map(|(&(start, slot), end)| {
            let target = match symbols.slots.get(&Address(slot))? {
                Pointee::Named(name) => name,
                // The resolver of an indirect function, which bears that function's name.
                Pointee::Local(address) => symbols
                    .raw(*address)
                    .filter(|symbol| symbol.start == *address && !symbol.name.is_empty())
                    .map(|symbol| &*symbol.name)?,
            };
            let extent = RawSymbol::unnamed(Address(start), LONGEST_STUB.min(end - start));
            Some(RawSymbol { name: format!("{target}{STUB_SUFFIX}").into(), ..extent })
        }));
    }
    stubs
}

/// The slot that the stub at `address` loads, if a stub starts there.
fn slot(code: &Code, bytes: &[u8], address: u64, got: u64) -> Option<u64> {
    let word = |index: usize| Some(u32::from_le_bytes(*bytes.get(index * 4..)?.first_chunk()?));
    match code.architecture {
        Architecture::X86_64 | Architecture::I386 => {
            let is_endbr = matches!(bytes, [0xf3, 0x0f, 0x1e, 0xfa | 0xfb, ..]);
            let mut at = if is_endbr { 4 } else { 0 };
            at += usize::from(bytes.get(at) == Some(&0xf2));
            let [0xff, form, a, b, c, d] = *bytes.get(at..)?.first_chunk()? else { return None };
            let operand = i32::from_le_bytes([a, b, c, d]);
            match (code.architecture, form) {
                (Architecture::X86_64, 0x25) => {
                    (address + at as u64 + 6).checked_add_signed(operand.into())
                }
                (Architecture::I386, 0x25) => u64::from(operand as u32).checked_sub(code.base),
                (Architecture::I386, 0xa3) => got.checked_add_signed(operand.into()),
                _ => None,
            }
        }
        // [bti c;] adrp x16, page; ldr x17, [x16, offset]
        Architecture::Aarch64 => {
            let at = usize::from(word(0)? == 0xd503_245f);
            let (adrp, load) = (word(at)?, word(at + 1)?);
            if adrp & 0x9f00_001f != 0x9000_0010 || load & 0xffc0_03ff != 0xf940_0211 {
                return None;
            }
            let pages = ((((adrp >> 5) << 2) | ((adrp >> 29) & 3)) << 11) as i32 >> 11;
            let page = (code.base.checked_add(address + at as u64 * 4)? & !0xfff)
                .checked_add_signed(i64::from(pages) << 12)?;
            (page + u64::from((load >> 10) & 0xfff) * 8).checked_sub(code.base)
        }
        // add ip, pc, part; add ip, ip, part (once or twice); ldr pc, [ip, offset]!
        Architecture::Arm => {
            let part = |add: u32| (add & 0xff).rotate_right(((add >> 8) & 15) * 2);
            let mut offset = part(word(0).filter(|add| add >> 12 == 0xe28fc)?);
            for next in (1..4).map_while(word) {
                match next >> 12 {
                    0xe28cc => offset = offset.wrapping_add(part(next)),
                    0xe5bcf => {
                        return Some(address + 8 + u64::from(offset) + u64::from(next & 0xfff));
                    }
                    _ => break,
                }
            }
            None
        }
        // auipc t3, upper; ld t3, lower(t3)
        Architecture::Riscv32 | Architecture::Riscv64 => {
            let upper = word(0).filter(|auipc| auipc & 0xfff == 0xe17)? & !0xfff;
            let load = word(1).filter(|load| load & 0xf_efff == 0xe_2e03)?;
            address.checked_add_signed(i64::from(upper as i32) + i64::from(load as i32 >> 20))
        }
        _ => None,
    }
}
