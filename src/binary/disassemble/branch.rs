//! Where an instruction's call or jump goes.

use std::borrow::Cow;

use object::Architecture;

use crate::binary::object::code::Code;
use crate::profile::Address;

#[derive(Clone, Copy, Debug)]
pub struct Branch {
    pub destination: Destination,
    pub is_call: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Destination {
    Direct(Address),
    /// Whatever the pointer at this address points to.
    Slot(Address),
}

/// One instruction as capstone prints it. Its structured details would cost 2 KB apiece.
pub struct Printed<'a> {
    pub address: Address,
    pub bytes: &'a [u8],
    pub mnemonic: &'a str,
    pub operands: Cow<'a, str>,
}

/// `before` is the bytes that precede the instruction in its symbol. A relative target in the
/// operands is replaced by its address.
pub fn find(code: &Code, instruction: &mut Printed, before: &[u8]) -> Option<Branch> {
    match code.architecture {
        Architecture::Arm | Architecture::Aarch64 => arm(instruction),
        Architecture::Riscv32 | Architecture::Riscv64 => riscv(instruction, before),
        _ => x86(code, instruction),
    }
}

fn direct(target: u64, is_call: bool) -> Option<Branch> {
    Some(Branch { destination: Destination::Direct(Address(target)), is_call })
}

fn number(text: &str) -> Option<u64> {
    let digits = text.trim_start_matches(['#', '-']);
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    magnitude.ok().map(|value| if text.contains('-') { value.wrapping_neg() } else { value })
}

fn x86(code: &Code, instruction: &Printed) -> Option<Branch> {
    // After any prefix, such as `bnd` or `notrack`.
    let operation = instruction.mnemonic.rsplit(' ').next()?;
    let is_call = operation.starts_with("call");
    if !is_call && !["j", "loop", "xbegin"].iter().any(|start| operation.starts_with(start)) {
        return None;
    }
    let slot = match *instruction.bytes {
        [0xff, 0x15 | 0x25, a, b, c, d] | [0x48 | 0xf2 | 0x3e, 0xff, 0x15 | 0x25, a, b, c, d] => {
            i32::from_le_bytes([a, b, c, d])
        }
        _ => return direct(number(&instruction.operands)?, is_call),
    };
    let next = instruction.address.0.wrapping_add(instruction.bytes.len() as u64);
    let slot = match code.architecture {
        Architecture::I386 => u64::from(slot as u32).wrapping_sub(code.base),
        _ => next.wrapping_add_signed(slot.into()),
    };
    Some(Branch { destination: Destination::Slot(Address(slot)), is_call })
}

fn arm(instruction: &Printed) -> Option<Branch> {
    let operation = instruction.mnemonic.split('.').next()?;
    let target = match operation {
        "cbz" | "cbnz" | "tbz" | "tbnz" => instruction.operands.rsplit(' ').next()?,
        "bkpt" | "brk" => return None,
        _ if operation.starts_with('b') => &instruction.operands,
        _ => return None,
    };
    // `ble`, `blo`, `bls` and `blt` are `b` with a condition; `bleq` is `bl` with one.
    let is_call = operation.starts_with("bl") && (operation.len() != 3 || operation == "blx");
    direct(number(target)?, is_call)
}

fn riscv(instruction: &mut Printed, before: &[u8]) -> Option<Branch> {
    const AUIPC: u32 = 0x17;
    const JALR: u32 = 0x67;
    let word = instruction.bytes.first_chunk().map(|bytes| u32::from_le_bytes(*bytes));
    if let Some(jump) = word.filter(|word| word & 0x7f == JALR) {
        let upper = u32::from_le_bytes(*before.last_chunk()?);
        if upper & 0x7f != AUIPC || (upper >> 7) & 31 != (jump >> 15) & 31 {
            return None;
        }
        let offset = i64::from((upper & !0xfff) as i32) + i64::from(jump as i32 >> 20) - 4;
        return direct(instruction.address.0.wrapping_add_signed(offset), (jump >> 7) & 31 != 0);
    }
    let operation = instruction.mnemonic.trim_start_matches("c.");
    if !["j", "jal"].contains(&operation) && !operation.starts_with('b') {
        return None;
    }
    let last = instruction.operands.rfind(' ').map_or(0, |space| space + 1);
    let target = instruction.address.0.wrapping_add(number(&instruction.operands[last..])?);
    instruction.operands.to_mut().replace_range(last.., &format!("{target:#x}"));
    direct(target, operation == "jal")
}
