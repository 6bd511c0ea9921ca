//! Makes one function of all the code that a JIT generated for it.
//!
//! perf and samply name each compilation after its tier (`JS:*run app.js:3:14`), and samply puts
//! a label with the function's name above it.

use super::rewrite::{Replacements, frames_in_use, rewrite_stacks};
use crate::profile::{
    Frame, FrameId, Function, FunctionId, FunctionKind, JitName, Position, Profile, ScriptPlace,
    Table, Tier, dotnet_method, python_function,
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
        let (part, function, tier) = match function.kind {
            FunctionKind::JavaScript if function.definition == Position::default() => {
                let place = ScriptPlace::parse(name.trim_start_matches('\''));
                (Part::Label, place.add_to(profile), frame.tier)
            }
            FunctionKind::Named => {
                let Some((function, tier)) = compiled_function(&name, profile) else { continue };
                if let Some(symbol) = frame.code.and_then(|code| code.symbol) {
                    profile.symbols[symbol].tier = tier;
                }
                (Part::Code, function, tier.or(frame.tier))
            }
            _ => continue,
        };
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

/// The function that a piece of generated code belongs to, and the code's tier.
fn compiled_function(name: &str, profile: &mut Profile) -> Option<(FunctionId, Option<Tier>)> {
    if let Some((method, tier)) = dotnet_method(name, &mut profile.strings) {
        let (name, kind) = (profile.strings.intern(method), FunctionKind::Dotnet);
        let definition = Position::default();
        let method = Function { name, kind, definition, library: None, generated: None };
        return Some((profile.add_function(method), Some(tier)));
    }
    if let Some(place) = python_function(name) {
        let definition = Position::new(Some(profile.add_source(place.url)), None, None);
        return Some((profile.add_named_function(place.name, definition, None), None));
    }
    let jit = JitName::parse(name, &mut profile.strings)?;
    Some((jit.function.add_to(profile), jit.tier))
}
