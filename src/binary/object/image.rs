//! Turns an address in a running process into one relative to its library.

use std::cell::OnceCell;
use std::ops::Range;

use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol};
use rustc_hash::FxHashSet;

use super::code::Mapped;
use crate::profile::{Address, Library, file_name};

const PAGE: u64 = 4096;

/// An address in the memory of a running process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuntimeAddress(pub u64);

/// Where a part of a file lay in memory.
#[derive(Clone, Copy)]
pub struct Mapping {
    pub start: RuntimeAddress,
    pub length: u64,
    pub file_offset: u64,
}

pub fn library_at(path: &str, code_id: Option<String>) -> Library {
    let path = path.strip_suffix(" (deleted)").unwrap_or(path);
    Library {
        name: file_name(path).to_owned(),
        path: path.to_owned(),
        code_id,
        ..Library::default()
    }
}

/// A library's files, if there are any, and how it is laid out in memory.
#[derive(Default)]
pub struct Image {
    pub files: Vec<Mapped>,
    /// The virtual address from which relative addresses count.
    pub base: u64,
    /// Ranges of the file, each with the address at which it is loaded.
    segments: Vec<(Range<u64>, Address)>,
    /// The pages of the code's segment, which even a file of debug information alone tells.
    code_pages: Option<Range<u64>>,
    function_starts: OnceCell<FxHashSet<Address>>,
}

impl Image {
    pub fn new(files: Vec<Mapped>) -> Self {
        let mut image = Self::default();
        for file in files.iter().filter_map(|data| object::File::parse(&data[..]).ok()) {
            let Some(text) = file.section_by_name(".text") else { continue };
            image.base = file.segments().next().map_or(0, |segment| segment.address());
            let has_code = text.file_range().is_some_and(|(_, size)| size > 0);
            for segment in file.segments() {
                let (start, (offset, size)) =
                    (segment.address().wrapping_sub(image.base), segment.file_range());
                if has_code {
                    image.segments.push((offset..offset.saturating_add(size), Address(start)));
                }
                if text.address().wrapping_sub(segment.address()) < segment.size() {
                    let end = start.saturating_add(segment.size()).saturating_add(PAGE - 1);
                    image.code_pages = Some(start / PAGE * PAGE..end / PAGE * PAGE);
                }
            }
        }
        Self { files, ..image }
    }

    pub fn relative(&self, mapping: Mapping, address: RuntimeAddress) -> Address {
        let within = address.0.wrapping_sub(mapping.start.0);
        match &self.code_pages {
            Some(pages)
                if self.segments.is_empty() && pages.end - pages.start == mapping.length =>
            {
                Address(pages.start.wrapping_add(within))
            }
            _ => self.at_file_offset(within.wrapping_add(mapping.file_offset)),
        }
    }

    /// Without a file to tell otherwise, the two are taken to be equal, as GNU ld makes them.
    pub fn at_file_offset(&self, offset: u64) -> Address {
        match self.segments.iter().find(|(range, _)| range.contains(&offset)) {
            Some((range, start)) => Address(start.0.wrapping_add(offset - range.start)),
            None => Address(offset),
        }
    }

    /// Whether the code ends in the page before a file offset, as it does in a mapping of this build.
    pub fn code_ends_at(&self, offset: u64) -> bool {
        let last = self.at_file_offset(offset.saturating_sub(PAGE)).0;
        self.code_pages.as_ref().is_some_and(|pages| pages.end == last.saturating_add(PAGE))
    }

    pub fn has_function_at(&self, address: Address) -> bool {
        let starts = self.function_starts.get_or_init(|| {
            let mut starts = FxHashSet::default();
            for file in self.files.iter().filter_map(|data| object::File::parse(&data[..]).ok()) {
                let symbols = file.symbols().chain(file.dynamic_symbols());
                let functions = symbols.filter(|symbol| symbol.kind() == object::SymbolKind::Text);
                starts.extend(functions.map(|it| Address(it.address().wrapping_sub(self.base))));
            }
            starts
        });
        starts.contains(&address)
    }
}
