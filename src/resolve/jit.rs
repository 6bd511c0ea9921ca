//! Makes one JavaScript function of all the code that a JIT generated for it.
//!
//! perf and samply name each compilation after its tier (`JS:*run app.js:3:14`), and samply puts
//! a label with the function's name above it.

use super::rewrite::{Replacements, frames_in_use, rewrite_stacks};
use crate::profile::{
    Frame, FrameId, FunctionKind, JitName, Position, Profile, ScriptPlace, Table,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// The frame that samply puts above the code, with the function's name.
    Label,
    Code,
}

pub fn join_frames(profile: &mut Profile) {
    let mut replacements: Replacements = Table::filled(None, profile.frames.len());
    let mut parts: Table<FrameId, Option<(Part, String)>> =
        Table::filled(None, profile.frames.len());
    for id in frames_in_use(profile) {
        let frame = profile.frames[id];
        let function = profile.functions[frame.function];
        let name = profile.strings[function.name].to_owned();
        let (part, place, tier) = match function.kind {
            FunctionKind::JavaScript if function.definition == Position::default() => {
                (Part::Label, ScriptPlace::parse(name.trim_start_matches('\'')), frame.tier)
            }
            FunctionKind::Named => match JitName::parse(&name, &mut profile.strings) {
                Some(jit) => {
                    if let Some(symbol) = frame.code.and_then(|code| code.symbol) {
                        profile.symbols[symbol].tier = jit.tier;
                    }
                    (Part::Code, jit.function, jit.tier.or(frame.tier))
                }
                None => continue,
            },
            _ => continue,
        };
        let function = place.add_to(profile);
        let source = frame.position.source.or(profile.functions[function].definition.source);
        let frame =
            Frame { function, tier, position: Position { source, ..frame.position }, ..frame };
        replacements[id] = Some(vec![profile.add_frame(frame)]);
        parts[id] = Some((part, name));
    }
    rewrite_stacks(profile, &replacements, |caller, frame| match (&parts[caller], &parts[frame]) {
        (Some((Part::Label, label)), Some((Part::Code, code))) => code.contains(label.as_str()),
        _ => false,
    });
}
