//! An instruction's length, where its first bytes tell it without a decoder.

use object::Architecture;

use crate::binary::object::code::Mode;

/// `None` for x86, whose lengths take a decoder.
pub fn evident(architecture: Architecture, mode: Mode, bytes: &[u8]) -> Option<usize> {
    let byte = |index: usize| bytes.get(index).copied().unwrap_or(0);
    Some(match (architecture, mode) {
        (_, Mode::Data) => 4,
        (_, Mode::Thumb) if byte(1) >> 3 >= 0b11101 => 4,
        (_, Mode::Thumb) => 2,
        (Architecture::Riscv32 | Architecture::Riscv64, _) if byte(0) & 3 != 3 => 2,
        (Architecture::I386 | Architecture::X86_64 | Architecture::X86_64_X32, _) => return None,
        _ => 4,
    })
}

/// The length of a VEX or EVEX instruction. Most of what is too new for the decoders is one of these.
pub fn of_x86_vector(bytes: &[u8]) -> Option<usize> {
    let (prefix, map) = match *bytes {
        [0xc5, ..] => (2, 1),
        [0xc4, second, ..] => (3, second & 0x1f),
        [0x62, second, ..] => (4, second & 0x07),
        _ => return None,
    };
    let (opcode, modrm) = (*bytes.get(prefix)?, *bytes.get(prefix + 1)?);
    let has_sib = modrm >> 6 != 3 && modrm & 7 == 4;
    let base = if has_sib { *bytes.get(prefix + 2)? } else { modrm } & 7;
    let displacement = match (modrm >> 6, base) {
        (1, _) => 1,
        (2, _) | (0, 5) => 4,
        _ => 0,
    };
    let has_immediate = matches!((map, opcode), (3, _) | (1, 0x70..=0x73 | 0xc2 | 0xc4..=0xc6));
    let length = prefix + 2 + usize::from(has_sib) + displacement + usize::from(has_immediate);
    matches!(map, 1..=3 | 5 | 6).then_some(length)
}
