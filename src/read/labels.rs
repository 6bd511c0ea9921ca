//! Frames of formats that give only text: a name, and perhaps a file and line.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::profile::{
    CategoryId, CategoryRole, Frame, JitName, Position, Profile, ScriptPlace, Tier, file_name,
    java_file,
};

/// Where a processor was running.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    User,
    Kernel,
}

impl Mode {
    pub fn category(self, profile: &mut Profile) -> CategoryId {
        let name = if self == Self::Kernel { "Kernel" } else { "User" };
        profile.add_category(name, CategoryRole::Other)
    }
}

/// The category of a frame that V8 makes up for what it does outside any script.
pub fn engine_role(name: &str) -> Option<(&'static str, CategoryRole)> {
    match name {
        "(idle)" => Some(("Idle", CategoryRole::Idle)),
        "(garbage collector)" => Some(("Garbage collection", CategoryRole::GarbageCollection)),
        "(program)" => Some(("Other", CategoryRole::Other)),
        _ => None,
    }
}

/// A frame whose line is that of the function's definition.
pub fn defined_frame(place: &ScriptPlace, profile: &mut Profile) -> Frame {
    let source = (!place.url.is_empty()).then(|| profile.add_source(place.url));
    let function =
        profile.add_located_function(place.name, Position::new(source, place.line, None));
    Frame { position: Position::new(source, None, None), ..Frame::of(function) }
}

/// A frame whose line is the one that was executing, not that of the function's definition.
pub fn placed_frame(place: &ScriptPlace, profile: &mut Profile) -> Frame {
    let source = (!place.url.is_empty()).then(|| profile.add_source(place.url));
    let name = if place.name.is_empty() { "(unnamed)" } else { place.name };
    let function = profile.add_named_function(name, Position::new(source, None, None), None);
    Frame { position: Position::new(source, place.line, place.column), ..Frame::of(function) }
}

/// A frame from one string, in which profilers put whatever they know.
pub fn labelled_frame(label: &str, profile: &mut Profile) -> Frame {
    // flamegraph.pl's marks: kernel, JIT, inlined, waker, and async-profiler's two lower tiers.
    let marks = ["_[k]", "_[j]", "_[i]", "_[w]", "_[0]", "_[1]"];
    let name = marks.iter().find_map(|mark| label.strip_suffix(mark)).unwrap_or(label);
    let stable = without_addresses(name);
    let frame = match JitName::parse(name, &mut profile.strings) {
        Some(_) => profile.label_frame(name),
        None => placed_frame(&place_in(&stable), profile),
    };
    let category = label.ends_with("_[k]").then(|| Mode::Kernel.category(profile));
    let tier = match &label[name.len()..] {
        "_[0]" => Some(Tier::Interpreter),
        "_[1]" => Some(Tier::C1),
        "_[j]" | "_[i]" => Some(Tier::Compiled),
        _ => None,
    };
    let is_java = tier.is_some() && java_file(profile.function_name(frame.function)).is_some();
    Frame { category, tier: if is_java { tier } else { None }, ..frame }
}

/// Leaves out the parts of a name that change with every run or build.
fn without_addresses(name: &str) -> Cow<'_, str> {
    static ADDRESSES: LazyLock<Regex> = LazyLock::new(|| {
        // The JVM numbers the classes that it makes up: `Mill$$Lambda$1.0x00007f4a8c000a08.run`.
        let made_up =
            r"(\$\$Lambda|LambdaForm\$[A-Z]+)(?:\$[0-9]+)?(?:[./+_](?:0x[[:xdigit:]]+|[0-9]+))*";
        let hidden = r"[./+]0x[[:xdigit:]]{16}([.;:])";
        // jeprof writes `grind<0000000000001139>`.
        let jeprof = r"<[0-9a-f]{16}>(\[inline\])?$";
        Regex::new(&[made_up, hidden, jeprof].join("|")).expect("the pattern is valid")
    });
    let may_have_one = name.contains("Lambda") || name.contains("0x") || name.contains("<0");
    if may_have_one { ADDRESSES.replace_all(name, "$1$2$3") } else { name.into() }
}

/// A symbol and the offset into it: `grind+18`, `grind+0x12`, or the kernel's `grind+0x12/0x40`.
pub fn split_offset(label: &str) -> Option<(&str, u64)> {
    let (symbol, offset) = label.rsplit_once('+')?;
    let offset =
        match offset.split_once("/0x").map_or(offset, |(offset, _)| offset).strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok()?,
            None => offset.parse().ok()?,
        };
    (!symbol.is_empty() && !symbol.ends_with(['+', ' '])).then_some((symbol, offset))
}

pub fn without_offset(label: &str) -> &str {
    split_offset(label).map_or(label, |(symbol, _)| symbol)
}

fn place_in(label: &str) -> ScriptPlace<'_> {
    let py_spy = || named_place(label.strip_suffix(')')?.split_once(" (")?);
    let rbspy = || {
        let (name, place) = label.split_once(" - ")?;
        let is_unknown = matches!(place.split(':').next(), Some("unknown" | "(unknown)"));
        is_unknown
            .then(|| ScriptPlace { name, ..ScriptPlace::default() })
            .or_else(|| named_place((name, place)))
    };
    let numbered = || {
        let place = ScriptPlace::parse_url(label).filter(|place| place.column.is_none())?;
        match place.url.rsplit_once(':') {
            // Austin's `file:function:line`.
            Some((url, name)) if is_file(url) && !url.ends_with(':') && !name.contains('/') => {
                Some(ScriptPlace { name, url, ..place })
            }
            // async-profiler's `Class.method:line`.
            None if place.url.contains('.') && !place.url.contains(' ') => {
                Some(ScriptPlace { name: place.url, url: "", ..place })
            }
            _ => None,
        }
    };
    let bare = ScriptPlace { name: label, ..ScriptPlace::default() };
    py_spy().or_else(rbspy).or_else(numbered).unwrap_or(bare)
}

fn named_place<'a>((name, place): (&'a str, &'a str)) -> Option<ScriptPlace<'a>> {
    let place =
        ScriptPlace::parse_url(place)
            .filter(|place| place.url.contains(['.', '/', '<']))
            .or_else(|| is_file(place).then(|| ScriptPlace { url: place, ..Default::default() }))?;
    Some(ScriptPlace { name, ..place })
}

/// Tells `app.py` from the arguments in `run (java.lang.String)` or `thread (0x7f)`.
fn is_file(text: &str) -> bool {
    // Python's names for code that has no file: `<string>`, `<frozen importlib._bootstrap>`.
    if let Some(origin) = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
        return origin.starts_with(|first: char| first.is_ascii_lowercase());
    }
    let extension = file_name(text).rsplit_once('.').map_or("", |(_, extension)| extension);
    (1..=4).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_lowercase())
}
