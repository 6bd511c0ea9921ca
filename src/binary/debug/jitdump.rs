//! Jitdump files: the code that a JIT generated, with its names and lines.
//!
//! As in samply, the file is a library in which each function follows the one before it.

use std::sync::Arc;

use linux_perf_data::Endianness;
use linux_perf_data::jitdump::{
    JitCodeDebugInfoRecord, JitDumpHeader, JitDumpRawRecord, JitDumpRecord, JitDumpRecordHeader,
    JitDumpRecordType,
};
use linux_perf_data::linux_perf_event_reader::RawData;
use object::Architecture;
use rustc_hash::FxHashMap;

use super::info::{DebugInfo, Scope, Scopes};
use crate::binary::object::code::{Code, Mapped};
use crate::binary::object::identity::Identity;
use crate::binary::object::symbols::{RawSymbol, SymbolTable};
use crate::profile::{Address, Library, V8_PREFIXES};
use crate::text::decode_name;

/// V8 adds the size of an ELF header to the address of each line, which suits `perf inject`.
const V8_LINE_BIAS: u64 = 0x40;

pub fn recognises(data: &[u8]) -> bool {
    data.starts_with(b"JiTD") || data.starts_with(b"DTiJ")
}

fn header(data: &[u8]) -> Result<JitDumpHeader, String> {
    JitDumpHeader::parse(RawData::Single(data)).map_err(|error| error.to_string())
}

pub fn identity(data: &[u8]) -> Result<Identity, String> {
    let header = header(data)?;
    let id = [
        &b"JITD"[..],
        &header.pid.to_le_bytes(),
        &header.timestamp.to_le_bytes(),
        &header.elf_machine_arch.to_le_bytes(),
    ];
    Ok(Identity::from_build_id(&id.concat(), true))
}

/// The records up to the first that is cut short. linux-perf-data's reader would allocate whatever
/// size a record claims.
fn records(data: &[u8]) -> impl Iterator<Item = JitDumpRawRecord<'_>> {
    let endian =
        if data.starts_with(b"JiTD") { Endianness::BigEndian } else { Endianness::LittleEndian };
    let mut offset = header(data).map_or(data.len(), |header| header.total_size as usize);
    std::iter::from_fn(move || {
        let rest = data.get(offset..)?;
        let header = JitDumpRecordHeader::parse(endian, RawData::Single(rest)).ok()?;
        let body =
            RawData::Single(rest.get(JitDumpRecordHeader::SIZE..header.total_size as usize)?);
        let (record_type, timestamp, record_size) =
            (header.record_type, header.timestamp, header.total_size);
        let start_offset = offset as u64;
        offset += record_size as usize;
        Some(JitDumpRawRecord { endian, record_type, timestamp, start_offset, record_size, body })
    })
}

/// Where a JIT put its code while it ran.
pub struct JitDump {
    pub library: Library,
    pub placements: Vec<Placement>,
}

/// From `time` on, a function of the library lay at `runtime_start`.
pub struct Placement {
    /// Nanoseconds of the monotonic clock.
    pub time: u64,
    pub runtime_start: u64,
    pub size: u64,
    pub address: Address,
}

impl JitDump {
    /// `None` if the file is no jitdump.
    pub fn new(library: Library, file: &[u8]) -> Option<Self> {
        let Identity { breakpad_id, code_id, .. } = identity(file).ok()?;
        Some(Self {
            library: Library { breakpad_id, code_id, ..library },
            placements: placements(file),
        })
    }
}

fn placements(data: &[u8]) -> Vec<Placement> {
    let (mut placements, mut loaded, mut next) = (Vec::new(), FxHashMap::default(), Address(0));
    for record in records(data) {
        if record.record_type == JitDumpRecordType::JIT_CODE_DEBUG_INFO {
            continue;
        }
        let (runtime_start, (address, size)) = match record.parse() {
            Ok(JitDumpRecord::CodeLoad(load)) => {
                let code = (next, load.code_bytes.len() as u64);
                next.0 += code.1;
                loaded.insert(load.code_index, code);
                (load.code_addr, code)
            }
            Ok(JitDumpRecord::CodeMove(moved)) => match loaded.get(&moved.code_index) {
                Some(&code) => (moved.new_code_addr, code),
                None => continue,
            },
            _ => continue,
        };
        placements.push(Placement { time: record.timestamp, runtime_start, size, address });
    }
    placements
}

pub fn open(file: Mapped) -> (SymbolTable, Code, Lines) {
    let (mut symbols, mut parts, mut lines) = (Vec::new(), Vec::new(), Lines::default());
    let (mut start, mut debug_info) = (Address(0), None);
    for record in records(&file) {
        if record.record_type == JitDumpRecordType::JIT_CODE_DEBUG_INFO {
            debug_info = sound_debug_info(&record);
            continue;
        }
        let Ok(JitDumpRecord::CodeLoad(load)) = record.parse() else { continue };
        let name = decode_name(&load.function_name.as_slice()).into_owned();
        let (size, end) = (load.code_bytes.len(), Address(start.0 + load.code_bytes.len() as u64));
        let offset =
            record.start_offset as usize + load.code_bytes_offset_from_record_header_start();
        // V8's lines for baseline code are those of the bytecode, and do not fit the machine code.
        if let Some(info) = debug_info.take()
            && !name.starts_with("JS:^")
        {
            let is_v8 = V8_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
            let mut offsets =
                info.entries.iter().map(|it| it.code_addr.wrapping_sub(load.code_addr));
            let is_biased = is_v8 && offsets.all(|offset| offset >= V8_LINE_BIAS);
            let bias = if is_biased { V8_LINE_BIAS } else { 0 };
            lines.add(&info, load.code_addr.wrapping_add(bias), start..end);
        }
        if size > 0 {
            parts.push((start, offset..offset + size));
            symbols.push(RawSymbol { name: name.into(), ..RawSymbol::unnamed(start, size as u64) });
        }
        start = end;
    }
    let architecture = match header(&file).map_or(0, |header| header.elf_machine_arch) {
        3 => Architecture::I386,
        40 => Architecture::Arm,
        62 => Architecture::X86_64,
        183 => Architecture::Aarch64,
        243 => Architecture::Riscv64,
        _ => Architecture::Unknown,
    };
    (SymbolTable::new(symbols), Code::new(architecture, file, parts), lines)
}

/// The record, unless it is one of those in which Node writes garbage for file names.
fn sound_debug_info<'a>(record: &JitDumpRawRecord<'a>) -> Option<JitCodeDebugInfoRecord<'a>> {
    const SMALLEST_ENTRY: usize = 17;
    let body = record.body.as_slice();
    let byte_order = if record.endian == Endianness::BigEndian {
        u64::from_be_bytes
    } else {
        u64::from_le_bytes
    };
    let count = byte_order(*body.get(8..)?.first_chunk()?);
    if count > (body.len() / SMALLEST_ENTRY) as u64 {
        return None;
    }
    let info = JitCodeDebugInfoRecord::parse(record.endian, record.body).ok()?;
    let used: usize = info.entries.iter().map(|entry| SMALLEST_ENTRY + entry.file_path.len()).sum();
    let is_text =
        |name: &[u8]| std::str::from_utf8(name).is_ok_and(|name| !name.contains(char::is_control));
    let only_padding_follows = body.len().checked_sub(16 + used).is_some_and(|rest| rest < 8);
    (only_padding_follows && info.entries.iter().all(|entry| is_text(&entry.file_path.as_slice())))
        .then_some(info)
}

/// Each entry holds from its address to the next entry's; a default one ends a function.
#[derive(Default)]
pub struct Lines(Vec<(Address, Scope)>);

impl Lines {
    fn add(&mut self, info: &JitCodeDebugInfoRecord, origin: u64, code: std::ops::Range<Address>) {
        let first = self.0.len();
        let mut file: Arc<str> = "".into();
        for entry in &info.entries {
            let address = Address(code.start.0.wrapping_add(entry.code_addr.wrapping_sub(origin)));
            let name = entry.file_path.as_slice();
            if *name != *file.as_bytes() {
                file = decode_name(&name).into();
            }
            if code.contains(&address) {
                let (file, line, column) =
                    (Some(file.clone()), Some(entry.line), Some(entry.column));
                self.0.push((address, Scope { function: None, file, line, column }));
            }
        }
        self.0[first..].sort_by_key(|(address, _)| *address);
        self.0.push((code.end, Scope::default()));
    }
}

impl DebugInfo for Lines {
    fn scopes(&self, address: Address) -> Scopes {
        let entry = self.0[..self.0.partition_point(|(start, _)| *start <= address)].last();
        Scopes::from_iter(
            entry.map(|(_, scope)| scope.clone()).filter(|scope| scope.file.is_some()),
        )
    }
}
