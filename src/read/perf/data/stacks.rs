//! Builds a sample's stack from its call chain, its copy of the stack, or its address alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::machine::{Machine, Place};
use super::sample::{Sample, UserState};
use super::unwind::{Step, Unwinder, Walk};
use crate::profile::{
    Address, CodeLocation, Frame, FrameId, LibraryId, Position, Profile, StackId,
};
use crate::read::image::RuntimeAddress;
use crate::read::labels::Mode;

/// A call chain's entries from here up say where the following addresses lie.
const FIRST_CONTEXT: u64 = -4095i64 as u64;
const USER_CONTEXTS: [u64; 2] = [-512i64 as u64, -2560i64 as u64];
/// About as much of a stack as fits into a record beside the registers.
const LARGEST_COPY: usize = 60_000;

#[derive(Default)]
pub struct Stacks {
    /// The recorded machine's.
    architecture: Option<String>,
    unwinder: Unwinder,
    known_to_unwinder: FxHashSet<LibraryId>,
    frames: FxHashMap<(Place, Mode), FrameId>,
    /// Of the sample in hand, leaf first.
    places: Vec<(Place, Mode)>,
    walks: u64,
    cut_walks: u64,
    walks_without_binary: u64,
    impossible_walks: u64,
    /// In bytes, of any sample's stack.
    largest_copy: usize,
}

/// A sample, and what is needed to make sense of its addresses.
pub struct Moment<'a, 'm> {
    pub sample: &'a Sample<'a>,
    pub mode: Mode,
    /// On the clock that jitdumps use.
    pub now: u64,
    pub machine: &'a mut Machine<'m>,
    pub profile: &'a mut Profile,
}

impl Moment<'_, '_> {
    fn locate(&mut self, address: u64, mode: Mode, is_return: bool) -> Place {
        let address = RuntimeAddress(address.saturating_sub(is_return.into()));
        match mode {
            Mode::Kernel => self.machine.locate_in_kernel(address, self.profile),
            Mode::User => self.machine.locate(self.sample.pid, address, self.now, self.profile),
        }
    }
}

impl Stacks {
    pub fn new(architecture: Option<String>) -> Self {
        Self { architecture, ..Self::default() }
    }

    pub fn stack(&mut self, mut moment: Moment) -> Option<StackId> {
        self.places.clear();
        self.follow_call_chain(&mut moment);
        let has_user_frames = self.places.iter().any(|&(_, mode)| mode == Mode::User);
        if let Some(state) = moment.sample.user_state.filter(|_| !has_user_frames) {
            self.unwind(state, &mut moment);
        }
        if self
            .places
            .first()
            .is_none_or(|&(_, mode)| (mode, moment.mode) == (Mode::User, Mode::Kernel))
            && let Some(address) = moment.sample.instruction
        {
            self.places.insert(0, (moment.locate(address, moment.mode, false), moment.mode));
        }
        let mut stack = None;
        for &(place, mode) in self.places.iter().rev() {
            let new = || add_frame(place, mode, moment.profile);
            let frame = *self.frames.entry((place, mode)).or_insert_with(new);
            stack = Some(moment.profile.stacks.child(stack, frame));
        }
        stack
    }

    fn follow_call_chain(&mut self, moment: &mut Moment) {
        let (mut mode, mut is_return) = (moment.mode, false);
        for entry in moment.sample.call_chain.into_iter().flat_map(|chain| chain.all_words()) {
            if entry >= FIRST_CONTEXT {
                // Each context starts with the address at which it was interrupted.
                mode = if USER_CONTEXTS.contains(&entry) { Mode::User } else { Mode::Kernel };
                is_return = false;
                continue;
            }
            let place = moment.locate(entry, mode, is_return);
            // Code without frame pointers leaves data where return addresses are expected.
            if !(is_return && mode == Mode::User && matches!(place, Place::Unmapped(_))) {
                self.places.push((place, mode));
            }
            is_return = true;
        }
    }

    fn unwind(&mut self, state: UserState, moment: &mut Moment) {
        let Some((mut walk, mut address)) = Walk::start(state, self.architecture.as_deref()) else {
            self.impossible_walks += 1;
            return;
        };
        self.walks += 1;
        self.largest_copy = self.largest_copy.max(state.stack.rest.len());
        let mut lacks_binary = false;
        // Every frame but the leaf takes at least a word of the stack.
        for depth in 0..state.stack.rest.len() / 8 + 2 {
            let place = moment.locate(address.0, Mode::User, depth > 0);
            if depth > 0 && matches!(place, Place::Unmapped(_)) {
                break;
            }
            self.places.push((place, Mode::User));
            let mut code = None;
            if let Place::Library(library, address) = place
                && let Some(image) = moment.machine.image(library)
            {
                if self.known_to_unwinder.insert(library) {
                    self.unwinder.add_library(library, image);
                }
                lacks_binary = image.files.is_empty();
                code = Some((library, address));
            }
            match self.unwinder.step(&mut walk, code, depth == 0) {
                Step::ReturnsTo(caller) => address = caller,
                Step::Root => return,
                Step::Stuck => break,
            }
        }
        self.cut_walks += 1;
        self.walks_without_binary += u64::from(lacks_binary);
    }

    pub fn were_unwound(&self) -> bool {
        self.walks + self.impossible_walks > 0
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let cut = (self.cut_walks * 100 > self.walks).then(|| {
            let remedy = match self.walks_without_binary * 2 > self.cut_walks {
                true => "Most end in code whose binary is missing: give it with --binaries DIR.",
                false if self.largest_copy < LARGEST_COPY => {
                    "Copy more of the stack with `perf record --call-graph dwarf,65528`."
                }
                false => "perf can copy no more of the stack: build with frame pointers, and record with `perf record -g`.",
            };
            format!(
                "{} of {} stacks could not be unwound to their root, so outer functions have too \
                 little total weight. {remedy}",
                self.cut_walks, self.walks
            )
        });
        let impossible = (self.impossible_walks > 0).then(|| {
            format!(
                "{} samples have no callers, because only stacks of x86-64 and AArch64 programs \
                 can be unwound. Record with `perf record -g`, or give the output of `perf script`.",
                self.impossible_walks
            )
        });
        cut.into_iter().chain(impossible)
    }
}

fn add_frame(place: Place, mode: Mode, profile: &mut Profile) -> FrameId {
    let mut named = |name, code: Option<(LibraryId, Address)>| {
        let name = profile.strings[name].to_owned();
        let function = profile.add_named_function(&name, Position::default(), code.map(|it| it.0));
        let code = code.map(|(library, address)| CodeLocation { library, address, symbol: None });
        Frame { code, ..Frame::of(function) }
    };
    let frame = match place {
        Place::NamedInKernel(code, name) => named(name, code),
        Place::NamedByJit(name) => named(name, None),
        Place::Library(library, address) => profile.unnamed_frame(library, address),
        Place::Anonymous(address) | Place::Unmapped(address) => {
            Frame::of(profile.add_unnamed_function(None, Address(address.0)))
        }
    };
    let category = Some(mode.category(profile));
    profile.add_frame(Frame { category, ..frame })
}
