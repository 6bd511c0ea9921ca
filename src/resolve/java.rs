//! Finds the file of each method of the JVM from the name of its class, and checks its lines.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::rewrite::{Replacements, frames_in_use, rewrite_stacks};
use crate::profile::{
    DeoptSubject, Frame, FunctionId, FunctionKind, Position, Profile, SourceId, Table, java_file,
};
use crate::source::Sources;
use crate::source::fit::{Claim, fit};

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

/// kotlinc numbers the lines that it copies from an `inline` function past the end of the file. Only
/// the class file maps them back, so their weight stays with the method, on no line.
pub fn drop_inlined_lines(profile: &mut Profile, sources: &Sources) {
    let last_lines = last_kotlin_lines(profile, sources);
    if last_lines.is_empty() {
        return;
    }
    let is_inlined = |position: Position| {
        let last_line = position.source.and_then(|source| last_lines.get(&source));
        position.line.zip(last_line).is_some_and(|(line, &last_line)| line > last_line)
    };
    let without_line = |position: Position| Position::new(position.source, None, None);
    let mut replacements: Replacements = profile.frames.map(|_| None);
    for id in frames_in_use(profile) {
        let frame = profile.frames[id];
        if is_inlined(frame.position) {
            let position = without_line(frame.position);
            replacements[id] = Some(vec![profile.add_frame(Frame { position, ..frame })]);
        }
    }
    if replacements.values().iter().any(Option::is_some) {
        let note =
            "Code that Kotlin copied from inline functions counts in its caller, on no line.";
        profile.recording.notes.push(note.into());
    }
    rewrite_stacks(profile, &replacements, |_, _| false);
    for deopt in profile.threads.values_mut().iter_mut().flat_map(|thread| &mut thread.deopts) {
        if is_inlined(deopt.position) {
            deopt.position = without_line(deopt.position);
        }
    }
}

/// The length of each Kotlin file that fits its samples. Another version's would prove nothing.
fn last_kotlin_lines(profile: &Profile, sources: &Sources) -> FxHashMap<SourceId, u32> {
    let is_kotlin = profile.sources.map(|source| profile.strings[source.path].ends_with(".kt"));
    if !is_kotlin.values().contains(&true) {
        return FxHashMap::default();
    }
    let mut claims = BTreeMap::<SourceId, BTreeMap<FunctionId, Claim>>::new();
    for frame in frames_in_use(profile).into_iter().map(|id| profile.frames[id]) {
        let Some(source) = frame.position.source.filter(|&it| is_kotlin[it]) else { continue };
        let definition = profile.functions[frame.function].definition;
        let claim =
            claims.entry(source).or_default().entry(frame.function).or_insert_with(|| Claim {
                name: profile.function_name(frame.function),
                definition: Some(definition).filter(|it| it.source == Some(source)),
                ..Claim::default()
            });
        claim.lines.extend(frame.position.line.map(|line| (line, None)));
    }
    let fitting = claims.into_iter().filter_map(|(source, claims)| {
        let file = sources.load(profile, source).ok()?;
        fit(&file, &Vec::from_iter(claims.into_values())).ok()?;
        Some((source, *file.text.line_numbers().end()))
    });
    fitting.collect()
}

fn existing(java_file: &str, sources: &Sources) -> Option<String> {
    let candidates = ENDINGS.iter();
    let mut candidates =
        candidates.filter_map(|(old, new)| Some(java_file.strip_suffix(old)?.to_owned() + new));
    candidates.find(|path| sources.exists(path))
}
