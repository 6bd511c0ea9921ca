//! Frames of formats that give only text: a name, and perhaps a file and line.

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
    let frame = match JitName::parse(name, &mut profile.strings) {
        Some(_) => profile.label_frame(name),
        None => placed_frame(&place_in(name), profile),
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

fn place_in(label: &str) -> ScriptPlace<'_> {
    let py_spy = || named_place(label.strip_suffix(')')?.split_once(" (")?);
    let rbspy = || named_place(label.split_once(" - ")?);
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
