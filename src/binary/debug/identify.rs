//! Tells which kind of file of a build a file is, and of which build.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use super::breakpad;
use super::jitdump;
use super::pdb;
use crate::binary::object::code::map;
use crate::binary::object::elf;
use crate::binary::object::macho;
use crate::binary::object::part::{Format, Part};
use crate::binary::object::pe;
use crate::guard::contain::contain;

impl Format {
    fn of(start: &[u8]) -> Option<Self> {
        Some(match start {
            [0x7f, b'E', b'L', b'F', ..] => Self::Elf,
            [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe | 0xbf, ..] => {
                Self::MachO
            }
            [b'M', b'Z', ..] => Self::Pe,
            _ if start.starts_with(b"Microsoft C/C++ ") => Self::Pdb,
            _ if start.starts_with(b"MODULE ") => Self::Breakpad,
            _ if jitdump::recognises(start) => Self::Jitdump,
            _ => return None,
        })
    }

    pub fn of_file(path: &Path) -> Option<Self> {
        let mut start = [0; 16];
        // Some files of `/proc` block like a pipe, but pass for regular ones of no size.
        let has_content = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        has_content.then(|| std::fs::File::open(path))?.ok()?.read_exact(&mut start).ok()?;
        Self::of(&start)
    }
}

impl Part {
    /// Reads no more than the headers.
    pub fn all_in(path: &Path) -> Result<Vec<Self>, String> {
        contain(|| {
            let file = map(path)?;
            let format = Format::of(&file)
                .ok_or("it is no ELF, Mach-O, PE, PDB, Breakpad or jitdump file")?;
            let part = |range: Range<usize>| {
                let data = file.get(range.clone()).ok_or("it is cut short")?;
                let identity = match format {
                    Format::Elf => elf::identity(data)?,
                    Format::MachO => macho::identity(data)?,
                    Format::Pe => pe::identity(data)?,
                    Format::Pdb => pdb::identity(&file)?,
                    Format::Breakpad => breakpad::identity(data)?,
                    Format::Jitdump => jitdump::identity(data)?,
                };
                Ok(Self { path: path.to_owned(), file: file.clone(), range, format, identity })
            };
            macho::slices(&file)?.into_iter().map(part).collect()
        })
    }
}
