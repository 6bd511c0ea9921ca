//! Machine code as text, through capstone.

use capstone::{Arch, Capstone, ExtraMode, Insn, Syntax};
use object::Architecture;

use super::branch::{self, Branch, Printed};
use super::code::{Code, Mode};
use super::length;
use crate::AsmSyntax;
use crate::profile::Address;

const LONGEST_INSTRUCTION: usize = 15;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub address: Address,
    pub text: String,
    pub branch: Option<Branch>,
}

/// The instructions that start in a range. What the decoder does not know is shown as bytes.
pub fn instructions(code: &Code, start: Address, size: u64) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    walk(code, start, size, true, |address, bytes, decoded| {
        let Some(decoded) = decoded else {
            let listed: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
            let text = format!(".byte {}", listed.join(", "));
            return instructions.push(Instruction { address, text, branch: None });
        };
        let mnemonic = decoded.mnemonic().unwrap_or("?");
        let operands = decoded.op_str().unwrap_or("").to_owned();
        let mut printed = Printed { address, bytes, mnemonic, operands };
        let before = code.bytes(start, address.0.wrapping_sub(start.0));
        let branch = branch::find(code, &mut printed, before);
        let text = format!("{mnemonic} {}", printed.operands).trim_end().to_owned();
        instructions.push(Instruction { address, text, branch });
    });
    instructions
}

/// The addresses that `instructions` would give, at a fraction of the cost.
pub fn starts(code: &Code, start: Address, size: u64) -> Vec<Address> {
    let mut starts = Vec::new();
    walk(code, start, size, false, |address, _, _| starts.push(address));
    starts
}

fn walk(
    code: &Code,
    start: Address,
    size: u64,
    wants_text: bool,
    mut visit: impl FnMut(Address, &[u8], Option<&Insn>),
) -> Option<()> {
    // The last instruction may reach past the range.
    let bytes = code.bytes(start, size.saturating_add(LONGEST_INSTRUCTION as u64));
    let end = bytes.len().min(size.try_into().unwrap_or(usize::MAX));
    let mut offset = 0;
    while offset < end {
        let (mode, next_mode) = code.mode(Address(start.0.checked_add(offset as u64)?));
        let run_end =
            next_mode.map_or(bytes.len(), |next| bytes.len().min((next.0 - start.0) as usize));
        let decoder = decoder(code, mode)?;
        let mut stream = decoder.disasm_iter(bytes, start.0).ok()?;
        // After bytes of unknown length, what decodes may be an illusion.
        let mut is_lost = false;
        while offset < end.min(run_end) {
            let (address, rest) =
                (Address(start.0.checked_add(offset as u64)?), &bytes[offset..run_end]);
            let evident = length::evident(code.architecture, mode, rest);
            stream.reset(rest, address.0);
            let decodes = mode != Mode::Data && (wants_text || evident.is_none());
            let mut decoded = if decodes { stream.next() } else { None };
            let mut length = evident
                .or(decoded.as_ref().map(|decoded| decoded.len()))
                .or_else(|| length::of_x86_vector(rest));
            if length.is_none() || is_lost {
                let known = &code.known_starts;
                let next = known.get(known.partition_point(|&known| known <= address));
                let gap = next.map_or(u64::MAX, |next| next.0 - address.0);
                if gap <= length.map_or(LONGEST_INSTRUCTION, |length| length - 1) as u64 {
                    (length, decoded) = (Some(gap as usize), None);
                }
                is_lost = gap != length.unwrap_or(1) as u64;
            }
            let length = length.unwrap_or(1).clamp(1, rest.len());
            visit(address, &rest[..length], decoded.as_ref());
            offset += length;
        }
    }
    Some(())
}

fn decoder(code: &Code, mode: Mode) -> Option<Capstone> {
    use capstone::Mode::{Arm, Mode32, Mode64, RiscV32, RiscV64, Thumb};
    let (arch, mode, extra) = match code.architecture {
        Architecture::I386 => (Arch::X86, Mode32, None),
        Architecture::X86_64 | Architecture::X86_64_X32 => (Arch::X86, Mode64, None),
        Architecture::Arm if mode == Mode::Thumb => (Arch::ARM, Thumb, Some(ExtraMode::V8)),
        Architecture::Arm => (Arch::ARM, Arm, Some(ExtraMode::V8)),
        Architecture::Aarch64 => (Arch::ARM64, Arm, None),
        Architecture::Riscv32 => (Arch::RISCV, RiscV32, Some(ExtraMode::RiscVC)),
        Architecture::Riscv64 => (Arch::RISCV, RiscV64, Some(ExtraMode::RiscVC)),
        _ => return None,
    };
    let mut decoder = Capstone::new_raw(arch, mode, extra.into_iter(), None).ok()?;
    if arch == Arch::X86 && code.syntax == AsmSyntax::Att {
        decoder.set_syntax(Syntax::Att).ok()?;
    }
    Some(decoder)
}
