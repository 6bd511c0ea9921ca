//! Turns the frames that `perf script` prints into stacks.

use rustc_hash::FxHashMap;

use super::script_lines::FrameLine;
use crate::binary::{Image, Images, library_at};
use crate::profile::{Address, CodeLocation, Frame, LibraryId, Position, Profile, StackId};
use crate::read::labels::Mode;
use crate::read::limits;

#[derive(Clone, Copy)]
pub struct ChainFrame {
    pub frame: Frame,
    pub is_inlined: bool,
    address: u64,
}

pub struct Frames<'a> {
    finder: &'a dyn Images,
    images: FxHashMap<LibraryId, Image>,
}

impl<'a> Frames<'a> {
    pub fn new(finder: &'a dyn Images) -> Self {
        Self { finder, images: FxHashMap::default() }
    }

    pub fn frame(&mut self, line: &FrameLine, profile: &mut Profile) -> ChainFrame {
        // The entries of a JIT's map are no library's functions.
        let path = line.library.filter(|path| !path.ends_with(".map"));
        let library = path.map(|path| profile.add_library(library_at(path, None)));
        let function = match line.symbol {
            Some(name) => profile.add_named_function(name, Position::default(), library),
            None => profile.add_unnamed_function(library, Address(line.address)),
        };
        let is_kernel = line.address >> 63 == 1 || path.is_some_and(|it| it.starts_with("[kernel"));
        let mode = if is_kernel { Mode::Kernel } else { Mode::User };
        let category = Some(mode.category(profile));
        let code = library.and_then(|library| self.code(library, line, profile));
        let frame = Frame { category, code, ..Frame::of(function) };
        ChainFrame { frame, address: line.address, is_inlined: line.is_inlined }
    }

    /// The text has no build ids, and its addresses are file offsets or virtual ones depending on
    /// perf's version and options. So one is believed only if a function starts where it says.
    fn code(
        &mut self,
        library: LibraryId,
        line: &FrameLine,
        profile: &Profile,
    ) -> Option<CodeLocation> {
        let offset = line.offset?;
        let image = (self.images.entry(library))
            .or_insert_with(|| self.finder.image(&profile.libraries[library]));
        let readings =
            [image.at_file_offset(line.address), Address(line.address.wrapping_sub(image.base))];
        let fits =
            |address: &Address| image.has_function_at(Address(address.0.wrapping_sub(offset)));
        Some(CodeLocation { library, address: readings.into_iter().find(fits)?, symbol: None })
    }
}

/// `chain` has the leaf first.
pub fn stack(chain: &[ChainFrame], profile: &mut Profile) -> Option<StackId> {
    if chain.is_empty() {
        let unknown = Frame::of(profile.unknown_function());
        let frame = profile.add_frame(unknown);
        return Some(profile.stacks.child(None, frame));
    }
    let mut stack = None;
    // Each group is a function and, before it, those inlined into it.
    let groups = chain.chunk_by(|a, b| a.is_inlined && a.address == b.address);
    let mut groups = groups.rev().peekable();
    while let Some(group) = groups.next() {
        let mut code = group.last().and_then(|host| host.frame.code);
        if let Some(code) = code.as_mut()
            && groups.peek().is_some()
        {
            code.address.0 = code.address.0.saturating_sub(1);
        }
        // The binary knows the inlined frames too, and their lines.
        let wanted = if code.is_some() { 1 } else { group.len() };
        for (depth, link) in group.iter().rev().take(wanted).enumerate() {
            let inline_depth = depth.min(limits::INLINE_DEPTH) as u16;
            let frame = profile.add_frame(Frame { code, inline_depth, ..link.frame });
            stack = Some(profile.stacks.child(stack, frame));
        }
    }
    stack
}
