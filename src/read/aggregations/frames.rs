//! The ways in which tracers print one frame.

use rustc_hash::FxHashMap;

use crate::binary::library_at;
use crate::profile::{Address, Frame, FrameId, Profile, ScriptPlace};
use crate::read::labels::{Mode, labelled_frame, placed_frame, without_offset};

/// How the names of the functions start by which Linux is entered, or starts a thread of its own.
const KERNEL_ENTRIES: [&str; 12] = [
    "entry_SYSCALL",
    "entry_SYSENTER",
    "asm_sysvec_",
    "asm_exc_",
    "asm_common_interrupt",
    "apic_timer_interrupt",
    "ret_from_fork",
    "secondary_startup",
    "common_startup_64",
    "el0t_",
    "el0_",
    "0xffff",
];

/// Whether a stack's outermost frame shows it to be the kernel's.
pub fn enters_kernel(line: &str) -> bool {
    let symbol = without_address(line.trim());
    KERNEL_ENTRIES.iter().any(|start| symbol.starts_with(start))
}

/// By their text, since the same few come again and again. Those of the kernel are apart.
#[derive(Default)]
pub struct Frames([FxHashMap<Box<str>, FrameId>; 2]);

impl Frames {
    pub fn of(&mut self, line: &str, is_kernel: bool, profile: &mut Profile) -> FrameId {
        let (line, known) = (line.trim(), &mut self.0[usize::from(is_kernel)]);
        if let Some(&frame) = known.get(line) {
            return frame;
        }
        let mut frame = parse(line, profile);
        if is_kernel {
            frame.category = Some(Mode::Kernel.category(profile));
        }
        *known.entry(line.into()).or_insert(profile.add_frame(frame))
    }
}

/// bpftrace's `grind+18`, `grind+18@mill.c:7`, `[inlined] mix@mill.c:3` and, in its mode `perf`,
/// `4011a2 grind+18 (/opt/mill)`; DTrace's ``mill`grind+0x12``; bcc's `grind`.
fn parse(line: &str, profile: &mut Profile) -> Frame {
    let text = without_address(line);
    let inlined = text.strip_prefix("[inlined] ").or(text.strip_suffix(" (inlined)"));
    let (text, library) = split_library(inlined.unwrap_or(text));
    let library = library.map(|path| profile.add_library(library_at(path, None)));
    let placed = text
        .rsplit_once('@')
        .and_then(|(name, place)| Some((name, ScriptPlace::parse_url(place)?)));
    let frame = if let Some(address) = address(text) {
        Frame::of(profile.add_unnamed_function(library, address))
    } else if text == "[unknown]" {
        Frame::of(profile.unknown_function())
    } else if let Some((name, place)) = placed {
        placed_frame(&ScriptPlace { name: without_offset(name), ..place }, profile)
    } else if library.is_some() {
        Frame::of(profile.add_named_function(without_offset(text), <_>::default(), library))
    } else {
        labelled_frame(without_offset(text), profile)
    };
    Frame { inline_depth: inlined.is_some().into(), ..frame }
}

fn without_address(line: &str) -> &str {
    let split =
        line.split_once(' ').filter(|(first, _)| is_bare_address(first.trim_start_matches("0x")));
    split.map_or(line, |(_, rest)| rest.trim_start())
}

/// A name such as `add` or `decade` has only hexadecimal digits too.
fn is_bare_address(word: &str) -> bool {
    word.len() >= 4
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (word.len() > 8 || word.starts_with(|first: char| first.is_ascii_digit()))
}

fn address(text: &str) -> Option<Address> {
    let digits = text.strip_prefix("0x").or(is_bare_address(text).then_some(text))?;
    u64::from_str_radix(digits, 16).ok().map(Address)
}

fn split_library(text: &str) -> (&str, Option<&str>) {
    let in_brackets = text.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    let in_brackets = in_brackets.filter(|(_, path)| path.starts_with(['/', '[']));
    let before_tick = text.split_once('`').map(|(module, symbol)| (symbol, module));
    match in_brackets.or(before_tick) {
        // The entries of a JIT's map are no library's functions.
        Some((symbol, path)) => {
            (symbol, Some(path).filter(|it| *it != "[unknown]" && !it.ends_with(".map")))
        }
        None => (text, None),
    }
}
