//! Moves functions, frames and bailouts from generated scripts to their original sources.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::rewrite::{Replacements, frames_in_use, rewrite_stacks};
use crate::profile::{
    ANONYMOUS, DeoptKind, DeoptSubject, Diagnostic, DiagnosticKind, Frame, Function, FunctionId,
    Position, Profile, Script, SourceId, TOP_LEVEL, Table, Value, phrase,
};
use crate::source::{Original, SourceMap, Sources, script};

pub fn apply(profile: &mut Profile, sources: &Sources) {
    let frames = frames_in_use(profile);
    let mut maps = BTreeMap::new();
    for &frame in &frames {
        let id = profile.frames[frame].function;
        let function = profile.functions[id];
        let unmapped = profile.is_javascript(id) && function.generated.is_none();
        if unmapped && let Some(source) = function.definition.source {
            maps.entry(source).or_insert_with(|| find_map(profile, sources, source));
        }
    }
    let (files, functions) = Default::default();
    let mut mapper = Mapper { sources, maps: &maps, files, functions };
    let mut replacements: Replacements = Table::filled(None, profile.frames.len());
    for id in frames {
        let frame = profile.frames[id];
        let Some(function) = mapper.function(frame.function, profile) else { continue };
        let position = match frame.position_assumed {
            true => profile.functions[function].definition,
            false => mapper.position_in(function, frame.position, profile),
        };
        replacements[id] = Some(vec![profile.add_frame(Frame { function, position, ..frame })]);
    }
    rewrite_stacks(profile, &replacements, |_, _| false);
    for thread in profile.threads.ids() {
        let mut deopts = std::mem::take(&mut profile.threads[thread].deopts);
        for deopt in &mut deopts {
            if let DeoptKind::InlinedBailout { callee, .. } = &mut deopt.kind {
                *callee = mapper.function(*callee, profile).unwrap_or(*callee);
            }
            let DeoptSubject::Function(function) = deopt.subject else { continue };
            let function = mapper.function(function, profile).unwrap_or(function);
            if profile.functions[function].generated.is_some() {
                deopt.position = mapper.position_in(function, deopt.position, profile);
                deopt.subject = DeoptSubject::Function(function);
            }
        }
        profile.threads[thread].deopts = deopts;
    }
}

fn find_map(profile: &mut Profile, sources: &Sources, script: SourceId) -> Option<SourceMap> {
    sources.source_map(profile, script).unwrap_or_else(|fault| {
        let script = profile.source_path(script);
        // Packages are often published without the maps that they name, and the user cannot help it.
        if script.contains("/node_modules/") && fault.is_missing {
            let name = Value::path(crate::profile::file_name(script));
            let note = phrase!("{} is shown as generated: its package has no source map.", name);
            profile.recording.notes.push(note);
            return None;
        }
        let problem = phrase!(
            "The source map of {} was not used: {}. The generated code is shown instead.",
            Value::path(script),
            fault.cause
        );
        profile.recording.diagnostics.push(Diagnostic::new(DiagnosticKind::SourceMap, problem));
        None
    })
}

struct Mapper<'a> {
    sources: &'a Sources,
    maps: &'a BTreeMap<SourceId, Option<SourceMap>>,
    /// The original files, by generated script and by index in its map.
    files: FxHashMap<(SourceId, u32), SourceId>,
    functions: FxHashMap<FunctionId, Option<FunctionId>>,
}

impl<'a> Mapper<'a> {
    /// The original of a generated function, if a map covers it.
    fn function(&mut self, id: FunctionId, profile: &mut Profile) -> Option<FunctionId> {
        if let Some(&known) = self.functions.get(&id) {
            return known;
        }
        let function = profile.functions[id];
        // A bundle's top level belongs to no single original file.
        let is_mappable = profile.is_javascript(id)
            && function.generated.is_none()
            && profile.function_name(id) != TOP_LEVEL;
        let definition =
            if is_mappable { self.position(function.definition, profile) } else { None };
        let mapped = definition.map(|definition| {
            let name = self
                .original_name(&function, definition, profile)
                .map_or(function.name, |name| profile.strings.intern(&name));
            let generated = Some((function.name, function.definition));
            profile.add_function(Function { name, definition, generated, ..function })
        });
        self.functions.insert(id, mapped);
        mapped
    }

    /// A position that the map does not cover has no line: the generated line would point at other code.
    fn position_in(
        &mut self,
        function: FunctionId,
        generated: Position,
        profile: &mut Profile,
    ) -> Position {
        let unknown = Position::new(profile.functions[function].definition.source, None, None);
        self.position(generated, profile).unwrap_or(unknown)
    }

    fn position(&mut self, generated: Position, profile: &mut Profile) -> Option<Position> {
        let (script, map) = self.map_of(generated)?;
        let Original { file, line, column, .. } =
            map.original(generated.line?, generated.column)?;
        let source = *self.files.entry((script, file)).or_insert_with(|| {
            let (url, text) = map.file(file);
            profile.add_script(&url, Script { text, ..Script::default() })
        });
        Some(Position::new(Some(source), Some(line), column))
    }

    fn map_of(&self, generated: Position) -> Option<(SourceId, &'a SourceMap)> {
        let script = generated.source?;
        Some((script, self.maps.get(&script)?.as_ref()?))
    }

    /// The map's name for the generated name; else the name that stands in the original source.
    fn original_name(
        &self,
        function: &Function,
        original: Position,
        profile: &Profile,
    ) -> Option<String> {
        let name_at = |place: Position| {
            let text = &self.sources.load(profile, place.source?).ok()?.text;
            let range = script::name_range(text.all(), text.offset(place.line?, place.column?)?);
            Some(range.map(|range| (text.position(range.start), text.all()[range].to_owned())))
        };
        let generated = function.definition;
        let (_, map) = self.map_of(generated)?;
        let recorded = &profile.strings[function.name];
        let start = match name_at(generated) {
            Some(name) => name.map(|(start, _)| start),
            // Without the generated text, assume that the name directly precedes the parameters.
            None => generated
                .line
                .zip(generated.column.and_then(|column| column.checked_sub(recorded.len() as u32))),
        };
        let in_map = start
            .filter(|&(_, column)| column > 0)
            .and_then(|(line, column)| map.original(line, Some(column))?.name);
        match (in_map, name_at(original)) {
            (Some(name), _) => Some(name.to_owned()),
            (None, Some(Some((_, name)))) => Some(name),
            // Engines build the name of a nameless function from its minified surroundings.
            (None, Some(None)) if recorded.contains(['<', '/']) => Some(ANONYMOUS.to_owned()),
            (None, _) => None,
        }
    }
}
