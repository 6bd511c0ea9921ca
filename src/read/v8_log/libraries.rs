//! The native libraries of the process, which the log knows by path alone.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::fields::Fields;
use crate::Options;
use crate::binary::Locator;
use crate::profile::{Address, Frame, Library, LibraryId, Profile};
use crate::read::fault::Result;
use crate::read::image::Image;

struct Mapping {
    end: u64,
    library: LibraryId,
    /// The local file, if its code is as long as what was mapped.
    image: OnceCell<Option<Image>>,
}

pub struct Libraries<'a> {
    locator: Locator<'a>,
    /// On Linux a mapping's start is that of the file. Elsewhere addresses stay unnamed.
    pub is_linux: bool,
    by_start: BTreeMap<u64, Mapping>,
}

impl<'a> Libraries<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { locator: Locator::new(options), is_linux: false, by_start: BTreeMap::new() }
    }

    /// `shared-library,path,start,end,slide`
    pub fn add(&mut self, fields: &Fields, profile: &mut Profile) -> Result<()> {
        let library = profile.add_library(Library { path: fields.text(1), ..Library::default() });
        let mapping = Mapping { end: fields.address(3)?, library, image: OnceCell::new() };
        self.by_start.insert(fields.address(2)?, mapping);
        Ok(())
    }

    pub fn frame_at(&self, address: u64, profile: &mut Profile) -> Option<Frame> {
        let (start, mapping) =
            self.by_start.range(..=address).next_back().filter(|(_, it)| address < it.end)?;
        let image = mapping.image.get_or_init(|| {
            let find = || Image::find(&self.locator, &profile.libraries[mapping.library]);
            self.is_linux.then(find).filter(|image| image.code_ends_at(mapping.end - start))
        });
        let (library, offset) = (mapping.library, address - start);
        Some(match image {
            Some(image) => profile.unnamed_frame(library, image.at_file_offset(offset)),
            None => Frame::of(profile.add_unnamed_function(Some(library), Address(offset))),
        })
    }
}
