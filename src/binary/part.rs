//! One file of a build, or one architecture of a universal binary.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, SectionKind};

use super::code::{Mapped, map};
use super::identity::Identity;
use super::{breakpad, elf, jitdump, macho, pdb, pe};
use crate::guard::contain::{Failure, contain};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Elf,
    MachO,
    Pe,
    Pdb,
    Breakpad,
    Jitdump,
}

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

    pub fn is_object(self) -> bool {
        matches!(self, Self::Elf | Self::MachO | Self::Pe)
    }
}

/// What a file can contribute.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Contents {
    pub code: bool,
    pub names: bool,
    /// Lines without declarations or checksums, as in a Breakpad file.
    pub lines: bool,
    pub debug_info: bool,
}

impl Contents {
    pub fn union(self, other: Self) -> Self {
        Self {
            code: self.code || other.code,
            names: self.names || other.names,
            lines: self.lines || other.lines,
            debug_info: self.debug_info || other.debug_info,
        }
    }
}

#[derive(Clone)]
pub struct Part {
    pub path: PathBuf,
    pub file: Mapped,
    pub range: Range<usize>,
    pub format: Format,
    pub identity: Identity,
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

    pub fn data(&self) -> &[u8] {
        &self.file[self.range.clone()]
    }

    pub fn object(&self) -> Result<object::File<'_>, Failure> {
        Ok(object::File::parse(self.data())?)
    }

    pub fn contents(&self) -> Contents {
        let all = Contents { code: true, names: true, lines: true, debug_info: true };
        match self.format {
            Format::Jitdump => all,
            Format::Pdb => Contents { code: false, ..all },
            Format::Breakpad => Contents { code: false, debug_info: false, ..all },
            _ => contain(|| {
                let file = self.object()?;
                let debug_info = file.has_debug_symbols();
                Ok(Contents {
                    code: file.sections().any(|section| self.code_range(&section).is_some()),
                    names: file.symbols().next().is_some(),
                    lines: debug_info,
                    debug_info,
                })
            })
            .unwrap_or_default(),
        }
    }

    /// Where in the whole file a section's machine code is.
    pub fn code_range(&self, section: &object::Section) -> Option<Range<usize>> {
        // A dSYM keeps the headers of the code, with an offset of 0.
        let (offset, size) =
            section.file_range().filter(|&(offset, size)| offset > 0 && size > 0)?;
        let start = self.range.start.checked_add(offset.try_into().ok()?)?;
        let end = start.checked_add(size.try_into().ok()?)?;
        (is_code(section) && end <= self.range.end).then_some(start..end)
    }
}

pub fn is_code(section: &object::Section) -> bool {
    section.kind() == SectionKind::Text || section.name() == Ok("__stubs")
}
