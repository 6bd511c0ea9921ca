//! The native libraries of the process, which the log knows by path alone.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Bound;

use rustc_hash::FxHashMap;

use super::fields::{Fields, Parsed};
use crate::binary::{Image, Images};
use crate::profile::{Address, Frame, Library, LibraryId, Profile};

/// An executable segment. The log gives its own end, but as its start that of the whole file.
struct Segment {
    file_start: u64,
    library: LibraryId,
}

#[derive(Default)]
struct File {
    /// The offset at which each executable segment ends.
    segment_ends: Vec<u64>,
    /// The local file, if its code ends where one of the segments does.
    image: OnceCell<Option<Image>>,
}

pub struct Libraries<'a> {
    finder: &'a dyn Images,
    /// On Linux a mapping's start is that of the file. Elsewhere addresses stay unnamed.
    pub is_linux: bool,
    by_end: BTreeMap<u64, Segment>,
    files: FxHashMap<LibraryId, File>,
}

impl<'a> Libraries<'a> {
    pub fn new(finder: &'a dyn Images) -> Self {
        Self { finder, is_linux: false, by_end: BTreeMap::new(), files: FxHashMap::default() }
    }

    /// `shared-library,path,start,end,slide`
    pub fn add(&mut self, fields: &Fields, profile: &mut Profile) -> Parsed<()> {
        let (file_start, end) = (fields.address(2)?, fields.address(3)?);
        let library = profile.add_library(Library { path: fields.text(1), ..Library::default() });
        self.by_end.insert(end, Segment { file_start, library });
        self.files.entry(library).or_default().segment_ends.push(end.saturating_sub(file_start));
        Ok(())
    }

    pub fn frame_at(&self, address: u64, profile: &mut Profile) -> Option<Frame> {
        let (_, segment) =
            self.by_end.range((Bound::Excluded(address), Bound::Unbounded)).next()?;
        let (library, offset) = (segment.library, address.checked_sub(segment.file_start)?);
        let file = &self.files[&library];
        let image = file.image.get_or_init(|| {
            let find = || self.finder.image(&profile.libraries[library]);
            let fits = |image: &Image| file.segment_ends.iter().any(|&end| image.code_ends_at(end));
            self.is_linux.then(find).filter(fits)
        });
        Some(match image {
            Some(image) => profile.unnamed_frame(library, image.at_file_offset(offset)),
            None => Frame::of(profile.add_unnamed_function(Some(library), Address(offset))),
        })
    }
}
