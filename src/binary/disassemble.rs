//! Machine code as text, through capstone.

use capstone::arch::{self, ArchOperand, BuildsCapstone};
use capstone::{Capstone, Insn, InsnGroupType};
use object::Architecture;

use crate::profile::Address;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub address: Address,
    pub text: String,
    pub branch: Option<Branch>,
}

/// Where a direct call or jump goes.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    pub target: Address,
    pub is_call: bool,
}

/// Decodes all of `bytes`. What the decoder does not know is shown as bytes, up to the next of the
/// `known` instruction starts.
pub fn decode(
    architecture: Architecture,
    bytes: &[u8],
    start: Address,
    known: &[Address],
) -> Vec<Instruction> {
    let Some((decoder, fixed_length)) = decoder(architecture) else { return Vec::new() };
    let mut instructions = Vec::new();
    let mut offset = 0;
    while offset < bytes.len() {
        let address = Address(start.0.wrapping_add(offset as u64));
        // In batches, because capstone's details take 2 KB for each instruction.
        let batch = decoder.disasm_count(&bytes[offset..], address.0, 1024);
        if let Some(batch) = batch.ok().filter(|batch| !batch.is_empty()) {
            instructions.extend(batch.iter().map(|instruction| describe(&decoder, instruction)));
            offset += batch.iter().map(|instruction| instruction.len()).sum::<usize>();
            continue;
        }
        let next_known = known.get(known.partition_point(|&known| known <= address));
        let gap = next_known.map(|next| (next.0 - address.0) as usize).filter(|&gap| gap <= 16);
        let length = fixed_length.or(gap).unwrap_or(1).min(bytes.len() - offset);
        let listed: Vec<_> =
            bytes[offset..offset + length].iter().map(|byte| format!("{byte:#04x}")).collect();
        instructions.push(Instruction {
            address,
            text: format!(".byte {}", listed.join(", ")),
            branch: None,
        });
        offset += length;
    }
    instructions
}

/// The decoder, and the length of every instruction if they are all alike.
fn decoder(architecture: Architecture) -> Option<(Capstone, Option<usize>)> {
    let (decoder, length) = match architecture {
        Architecture::X86_64 => {
            (Capstone::new().x86().mode(arch::x86::ArchMode::Mode64).detail(true).build(), None)
        }
        Architecture::Aarch64 => {
            (Capstone::new().arm64().mode(arch::arm64::ArchMode::Arm).detail(true).build(), Some(4))
        }
        _ => return None,
    };
    Some((decoder.ok()?, length))
}

fn describe(decoder: &Capstone, instruction: &Insn) -> Instruction {
    let (mnemonic, operands) =
        (instruction.mnemonic().unwrap_or("?"), instruction.op_str().unwrap_or(""));
    Instruction {
        address: Address(instruction.address()),
        text: if operands.is_empty() {
            mnemonic.to_owned()
        } else {
            format!("{mnemonic} {operands}")
        },
        branch: branch(decoder, instruction),
    }
}

fn branch(decoder: &Capstone, instruction: &Insn) -> Option<Branch> {
    let detail = decoder.insn_detail(instruction).ok()?;
    let is_in = |group| detail.groups().iter().any(|id| u32::from(id.0) == group);
    if !is_in(InsnGroupType::CS_GRP_BRANCH_RELATIVE) {
        return None;
    }
    let target = match detail.arch_detail().operands().pop()? {
        ArchOperand::X86Operand(arch::x86::X86Operand {
            op_type: arch::x86::X86OperandType::Imm(target),
            ..
        })
        | ArchOperand::Arm64Operand(arch::arm64::Arm64Operand {
            op_type: arch::arm64::Arm64OperandType::Imm(target),
            ..
        }) => target,
        _ => return None,
    };
    Some(Branch { target: Address(target as u64), is_call: is_in(InsnGroupType::CS_GRP_CALL) })
}
