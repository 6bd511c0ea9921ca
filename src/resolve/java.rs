//! Finds the file of each method of the JVM from the name of its class.

use rustc_hash::FxHashMap;

use super::rewrite::{Replacements, rewrite_stacks};
use crate::profile::{
    DeoptSubject, Frame, FunctionId, FunctionKind, Position, Profile, Table, java_file,
};
use crate::source::Sources;

/// Kotlin puts the functions of `Mill.kt` that are in no class into `MillKt`.
const ENDINGS: [(&str, &str); 5] = [
    (".java", ".java"),
    (".java", ".kt"),
    ("Kt.java", ".kt"),
    (".java", ".scala"),
    (".java", ".groovy"),
];

/// Other languages have names such as `Mill.grind` too, so one that the format does not mark as
/// Java's counts as a method only if its file is there.
pub fn find_files(profile: &mut Profile, sources: &Sources) {
    let mut has_tier = profile.functions.map(|_| false);
    profile.frames.iter().for_each(|(_, frame)| has_tier[frame.function] |= frame.tier.is_some());
    let mut found = FxHashMap::<String, Option<String>>::default();
    let mut method = |id: FunctionId| {
        let function = profile.functions[id];
        let is_bare = function.kind == FunctionKind::Named
            && function.definition.source.is_none()
            && function.library.is_none();
        if !is_bare && function.kind != FunctionKind::Java {
            return None;
        }
        let expected = java_file(profile.function_name(id))?;
        let file = found.entry(expected.clone()).or_insert_with(|| existing(&expected, sources));
        let file = file.as_ref().or(has_tier[id].then_some(&expected))?;
        let (name, source) = (profile.function_name(id).to_owned(), profile.add_source(file));
        Some(profile.add_java_method(&name, Some(source))).filter(|&moved| moved != id)
    };
    let moved: Table<FunctionId, _> = has_tier.ids().map(&mut method).collect();
    if moved.values().iter().all(Option::is_none) {
        return;
    }
    let replacements: Replacements = (profile.frames.ids())
        .map(|id| {
            let frame = profile.frames[id];
            let function = moved[frame.function]?;
            let source = profile.functions[function].definition.source;
            let position = Position { source, ..frame.position };
            Some(vec![profile.add_frame(Frame { function, position, ..frame })])
        })
        .collect();
    rewrite_stacks(profile, &replacements, |_, _| false);
    for deopt in profile.threads.values_mut().iter_mut().flat_map(|thread| &mut thread.deopts) {
        if let DeoptSubject::Function(function) = deopt.subject
            && let Some(function) = moved[function]
        {
            deopt.subject = DeoptSubject::Function(function);
            deopt.position.source = profile.functions[function].definition.source;
        }
    }
}

fn existing(java_file: &str, sources: &Sources) -> Option<String> {
    let candidates = ENDINGS.iter();
    let mut candidates =
        candidates.filter_map(|(old, new)| Some(java_file.strip_suffix(old)?.to_owned() + new));
    candidates.find(|path| sources.exists(path))
}
