//! Machine code as text, through capstone.

mod branch;
mod length;

use capstone::{Arch, Capstone, ExtraMode, Insn, Syntax};
use object::Architecture;

use self::branch::Printed;
pub use self::branch::{Branch, Destination};
use crate::binary::object::code::{Code, Mode};
use crate::options::AsmSyntax;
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
    let (whole, mut instructions) = (code.bytes(start, size), Vec::new());
    walk(code, start, size, None, |address, bytes, decoded| {
        let Some(decoded) = decoded else {
            let listed: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
            let text = format!(".byte {}", listed.join(", "));
            return instructions.push(Instruction { address, text, branch: None });
        };
        let mnemonic = decoded.mnemonic().unwrap_or("?");
        let operands = decoded.op_str().unwrap_or("").into();
        let mut printed = Printed { address, bytes, mnemonic, operands };
        let branch = branch::find(code, &mut printed, &whole[..(address.0 - start.0) as usize]);
        let mut text = [mnemonic, &printed.operands].join(" ");
        text.truncate(text.trim_end().len());
        instructions.push(Instruction { address, text, branch });
    });
    instructions
}

/// The addresses that `instructions` would give, up to `last`, at a fraction of the cost.
pub fn starts(code: &Code, start: Address, size: u64, last: Address) -> Vec<Address> {
    let mut starts = Vec::new();
    walk(code, start, size, Some(last), |address, _, _| starts.push(address));
    starts
}

/// The size of the code from `start` to the end of the instruction that holds `last`.
pub fn size_through(code: &Code, start: Address, last: Address) -> u64 {
    let mut size = 0;
    walk(code, start, u64::MAX, Some(last), |_, bytes, _| size += bytes.len() as u64);
    size
}

/// With `measure_to`, it stops after that address, and decodes only where a length takes that.
fn walk(
    code: &Code,
    start: Address,
    size: u64,
    measure_to: Option<Address>,
    mut visit: impl FnMut(Address, &[u8], Option<&Insn>),
) -> Option<()> {
    let bytes = code.bytes(start, size);
    let last = measure_to.map_or(u64::MAX, |last| last.0.saturating_sub(start.0));
    let end = (bytes.len() as u64).min(last.saturating_add(1)) as usize;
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
            // Zeros pad a symbol that has no size, and on x86 they would decode.
            if evident.is_none() && offset > 0 && rest.iter().all(|&byte| byte == 0) {
                return Some(());
            }
            stream.reset(rest, address.0);
            let measured = evident.or_else(|| length::of_x86(code.architecture, rest));
            let decodes = mode != Mode::Data && (measure_to.is_none() || measured.is_none());
            let mut decoded = if decodes { stream.next() } else { None };
            decoded.take_if(|it| evident.is_none() && measured.is_some_and(|own| own != it.len()));
            let mut length = measured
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
