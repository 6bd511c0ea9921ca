//! Finds the definitions of Python functions in their source.
//!
//! Samplers record a function's file and the line that it was executing, and many leave out its
//! class. Only the source can then tell `Parser.run` from `Writer.run`.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::rewrite::{frames_in_use, replace_functions};
use crate::profile::{Function, FunctionId, FunctionKind, Position, Profile, SourceId};
use crate::source::outline::{Definition, Kind};
use crate::source::{SourceFile, Sources};

/// The names of code that has no `def`.
const EXPRESSIONS: [&str; 5] = ["<lambda>", "<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>"];

/// The lines at which each function of a file was sampled.
type SampledLines = BTreeMap<FunctionId, BTreeSet<u32>>;

enum Definitions {
    /// The line of the file's only function of that name.
    Only(u32),
    /// For each sampled line, the full name and the line of the function that holds it.
    Namesakes(Vec<(u32, String, u32)>),
}

pub fn find_definitions(profile: &mut Profile, sources: &Sources) {
    let found: Vec<_> = (sampled_lines(profile).into_par_iter())
        .filter_map(|(source, functions)| {
            let file = sources.load(profile, source).ok()?;
            let find = |(function, lines)| {
                Some((function, definitions(&file, profile.function_name(function), &lines)?))
            };
            Some(Vec::from_iter(functions.into_iter().filter_map(find)))
        })
        .collect();
    let mut owners = FxHashMap::default();
    for (id, definitions) in found.into_iter().flatten() {
        let function = profile.functions[id];
        match definitions {
            Definitions::Only(line) => {
                profile.functions[id].definition.line = function.definition.line.or(Some(line));
            }
            Definitions::Namesakes(lines) => {
                for (sampled, name, line) in lines {
                    let owner = Function {
                        name: profile.strings.intern(&name),
                        kind: FunctionKind::Located,
                        definition: Position::new(function.definition.source, Some(line), None),
                        ..function
                    };
                    owners.insert((id, sampled), profile.add_function(owner));
                }
            }
        }
    }
    replace_functions(profile, |frame| {
        owners.get(&(frame.function, frame.position.line?)).copied()
    });
}

fn sampled_lines(profile: &Profile) -> BTreeMap<SourceId, SampledLines> {
    let is_python = profile.sources.map(|source| {
        [".py", ".pyw"].iter().any(|extension| profile.strings[source.path].ends_with(extension))
    });
    let mut files: BTreeMap<SourceId, SampledLines> = BTreeMap::new();
    if !is_python.values().contains(&true) {
        return files;
    }
    for frame in frames_in_use(profile).into_iter().map(|id| profile.frames[id]) {
        let function = profile.functions[frame.function];
        if let Position { source: Some(source), line: Some(line), .. } = frame.position
            && is_python[source]
            && function.kind == FunctionKind::Named
            && function.definition.source == Some(source)
        {
            files.entry(source).or_default().entry(frame.function).or_default().insert(line);
        }
    }
    files
}

/// `None` if a line lies in no function of that name, as it does once the file has been edited.
fn definitions(file: &SourceFile, name: &str, lines: &BTreeSet<u32>) -> Option<Definitions> {
    let (outline, bare) = (file.outline(), name.rsplit('.').next()?);
    if EXPRESSIONS.contains(&bare) {
        let word = if bare == "<lambda>" { "lambda" } else { "for" };
        let define = |&line| {
            let statement = outline.statement_at(line);
            let has_word =
                statement.clone().filter_map(|it| file.text.line(it)).any(|it| it.contains(word));
            has_word.then(|| (line, name.to_owned(), *statement.start()))
        };
        return lines.iter().map(define).collect::<Option<_>>().map(Definitions::Namesakes);
    }
    let is_meant = |it: &&Definition| {
        it.kind != Kind::Block && (name == bare || outline.qualified_name(it, bare) == name)
    };
    let candidates = Vec::from_iter(outline.named(bare).filter(is_meant));
    let define = |&line| {
        let scope = candidates.iter().rfind(|scope| scope.lines.contains(&line))?;
        Some((line, outline.qualified_name(scope, bare), scope.header))
    };
    let owners: Vec<_> = lines.iter().map(define).collect::<Option<_>>()?;
    Some(match candidates[..] {
        [only] => Definitions::Only(only.header),
        _ => Definitions::Namesakes(owners),
    })
}
