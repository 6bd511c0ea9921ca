//! A function's source lines, file by file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::extent::{self, Showing};
use super::{Excerpt, Inputs, LineCode};
use crate::analysis::Detail;
use crate::profile::{Phrase, Position, SourceId, TOP_LEVEL, Value, phrase};
use crate::source::{Fidelity, Missing, Origin, Route, SourceFile, SourceText, script};

pub struct FileListing {
    /// `None` if the profile has lines but no file.
    pub source: Option<SourceId>,
    /// Where the text came from, or why there is none and what would supply it.
    pub provenance: Result<Phrase, Phrase>,
    pub file: Option<Arc<SourceFile>>,
    /// Signs that the text is not the one that ran.
    pub doubts: Vec<Phrase>,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Open(Vec<Line>),
    Folded(Vec<Line>),
    /// This many lines are not embedded.
    LeftOut(u32),
}

pub struct Line {
    pub position: Position,
    /// None if there is no text, and several for a very long line.
    pub excerpts: Vec<Excerpt>,
    /// The line belongs to another function, which a JIT inlined without saying so.
    pub is_inlined: bool,
    /// Samples or bailouts fall on it. Without text, only such a line is listed.
    pub is_sampled: bool,
}

impl FileListing {
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.blocks.iter().flat_map(|block| match block {
            Block::Open(lines) | Block::Folded(lines) => &lines[..],
            Block::LeftOut(_) => &[],
        })
    }
}

/// The file of the definition comes first.
pub(super) fn list(
    inputs: Inputs,
    detail: &Detail,
    code: &BTreeMap<Position, LineCode>,
) -> Vec<FileListing> {
    let definition = inputs.profile.functions[detail.function].definition;
    let mut sampled: BTreeMap<Option<SourceId>, BTreeSet<u32>> = BTreeMap::new();
    for position in detail.lines.keys().chain(detail.deopts.lines()) {
        if let Some(line) = position.line {
            sampled.entry(position.source).or_default().insert(line);
        }
    }
    if definition.source.is_some() && definition.line.is_some() {
        sampled.entry(definition.source).or_default();
    }
    let files = sampled.into_iter().map(|(source, sampled)| {
        let compiled = code
            .keys()
            .filter(|position| position.source == source)
            .filter_map(|position| position.line)
            .collect();
        let definition = if source == definition.source { definition } else { Position::default() };
        FunctionInFile { inputs, detail, source, definition, sampled, compiled }.listing()
    });
    let mut files: Vec<_> = files.collect();
    files.sort_by_key(|file| file.source != definition.source);
    files
}

struct FunctionInFile<'a> {
    inputs: Inputs<'a>,
    detail: &'a Detail,
    source: Option<SourceId>,
    /// Unknown in any file but the function's own.
    definition: Position,
    sampled: BTreeSet<u32>,
    /// Lines that have instructions.
    compiled: BTreeSet<u32>,
}

impl FunctionInFile<'_> {
    fn listing(&self) -> FileListing {
        let file = match self.source.map(|source| self.inputs.load(source)) {
            Some(Ok(file)) => file,
            Some(Err(missing)) => return self.without_text(explain(&missing)),
            None => return self.without_text("The profile gives lines, but no file.".into()),
        };
        let (text, body) = (&file.text, self.body(&file.text));
        let mut anchors = self.sampled.clone();
        // With no sampled line to go by, the start of the function is the best guess.
        if let Some(body) = &body
            && self.sampled.iter().all(|&line| Some(line) == self.definition.line)
        {
            anchors.extend(body.clone().take(30));
        }
        anchors.extend(self.definition.line);
        let blocks = extent::plan(&anchors, body.as_ref(), text.line_numbers()).into_iter().map(
            |(showing, numbers)| {
                let lines = || {
                    numbers
                        .clone()
                        .map(|number| self.line(number, Some(text), body.as_ref()))
                        .filter(|line| line.is_sampled || !line.excerpts.is_empty())
                        .collect()
                };
                match showing {
                    Showing::Open => Block::Open(lines()),
                    Showing::Folded => Block::Folded(lines()),
                    Showing::LeftOut => Block::LeftOut(numbers.end() - numbers.start() + 1),
                }
            },
        );
        let label = match file.fidelity {
            Fidelity::Verified => "verified",
            Fidelity::Unverified => "unverified",
            Fidelity::Newer => "saved after the build",
            Fidelity::Changed => "changed since the build",
        };
        let whence = match &file.origin {
            Origin::Embedded => "embedded in the profile or its source map".into(),
            Origin::Disk { path, route: Route::Suffix } => {
                phrase!("read from {}, which ends like the recorded path", Value::path(path))
            }
            Origin::Disk { path, route: Route::Recorded } => {
                phrase!("read from {}", Value::path(path))
            }
            Origin::Disk { route: Route::Fetched, .. } => "fetched from a server".into(),
        };
        let mut doubts = self.doubts(text, body.as_ref());
        doubts.splice(..0, doubt(file.fidelity).map(Phrase::from));
        let provenance = Ok(phrase!("{}, {}", label, whence));
        FileListing {
            source: self.source,
            provenance,
            doubts,
            blocks: blocks.collect(),
            file: Some(file),
        }
    }

    fn without_text(&self, why: Phrase) -> FileListing {
        let lines = self.sampled.iter().map(|&number| self.line(number, None, None));
        FileListing {
            source: self.source,
            provenance: Err(why),
            file: None,
            doubts: Vec::new(),
            blocks: vec![Block::Open(lines.collect())],
        }
    }

    fn line(
        &self,
        number: u32,
        text: Option<&SourceText>,
        body: Option<&RangeInclusive<u32>>,
    ) -> Line {
        let position = Position::new(self.source, Some(number), None);
        let none = BTreeMap::new();
        let columns = self.detail.lines.get(&position).map_or(&none, |line| &line.columns);
        let start =
            if self.definition.line == Some(number) { self.definition.column } else { None };
        Line {
            position,
            excerpts: text
                .and_then(|text| text.source_line(number))
                .map(|line| Excerpt::of_line(line, columns, start))
                .unwrap_or_default(),
            is_sampled: self.sampled.contains(&number),
            is_inlined: self.sampled.contains(&number) && self.is_inlined(number, body),
        }
    }

    /// A jitdump or `.cpuprofile` has no inlined frames: a function's code simply carries the lines of others.
    fn is_inlined(&self, number: u32, body: Option<&RangeInclusive<u32>>) -> bool {
        let has_jit_lines = self.inputs.profile.is_javascript(self.detail.function)
            && (!self.detail.sites.is_empty() || self.inputs.profile.recording.has_inlined_lines);
        has_jit_lines
            && self
                .definition
                .line
                .is_none_or(|first| number < first || body.is_some_and(|body| number > *body.end()))
    }

    /// The function's first and last line.
    fn body(&self, text: &SourceText) -> Option<RangeInclusive<u32>> {
        let profile = self.inputs.profile;
        let first = self.definition.line.filter(|line| text.line_numbers().contains(line))?;
        if profile.function_name(self.detail.function) == TOP_LEVEL {
            return None;
        }
        if profile.is_javascript(self.detail.function) {
            let start = text.offset(first, self.definition.column.unwrap_or(1))?;
            let end =
                start + text.all()[start..script::function_end(text.all(), start)].trim_end().len();
            return Some(first..=text.position(end).0);
        }
        let last_known = self
            .sampled
            .union(&self.compiled)
            .copied()
            .filter(|line| text.line_numbers().contains(line))
            .max();
        let last_known = last_known.unwrap_or(first).max(first);
        Some(first..=extent::end_by_indentation(text, first, last_known).unwrap_or(last_known))
    }

    fn doubts(&self, text: &SourceText, body: Option<&RangeInclusive<u32>>) -> Vec<Phrase> {
        let own = || {
            self.detail
                .lines
                .iter()
                .filter(|(position, _)| position.source == self.source)
                .filter_map(|(position, line)| {
                    Some((position.line.filter(|&number| !self.is_inlined(number, body))?, line))
                })
        };
        let mut doubts = Vec::from_iter(self.misplaced());
        if let Some((number, _)) = own().find(|(number, _)| !text.line_numbers().contains(number)) {
            let length = Value::Counted(*text.line_numbers().end() as usize, "line");
            doubts.push(phrase!(
                "samples fall on line {}, but the file has {}",
                Value::Ordinal(number),
                length
            ));
        }
        let past_end = own().find_map(|(number, line)| {
            let column = *line.columns.keys().next_back()?;
            (text.line(number).is_some() && text.offset(number, column).is_none())
                .then_some((number, column))
        });
        doubts.extend(past_end.map(|(number, column)| {
            phrase!(
                "samples fall on column {} of line {}, past its end",
                Value::Ordinal(column),
                Value::Ordinal(number)
            )
        }));
        doubts
    }

    /// Checks a JavaScript function against the script that ran, which is the generated one.
    fn misplaced(&self) -> Option<Phrase> {
        let profile = self.inputs.profile;
        let function = profile.functions[self.detail.function];
        let (name, place) = function.generated.unwrap_or((function.name, function.definition));
        let name = &profile.strings[name];
        // Engines invent functions for the top level and for the fields of a class.
        let is_written = name != TOP_LEVEL && !name.starts_with('<');
        if !profile.is_javascript(self.detail.function) || !is_written {
            return None;
        }
        let line = self.definition.line.and(place.line)?;
        let file = self.inputs.load(place.source?).ok()?;
        let fits = match place.column {
            Some(column) => file
                .text
                .offset(line, column)
                .is_some_and(|at| script::function_fits(file.text.all(), at, name)),
            None => file.text.line(line).is_some_and(|code| {
                code.contains('(') || code.contains("=>") || code.contains("class")
            }),
        };
        let column = place.column.map(|column| format!(":{column}")).unwrap_or_default();
        let file = crate::profile::file_name(profile.source_path(place.source?));
        let place = Value::name(format!("{file}:{line}{column}"));
        (!fits).then(|| phrase!("{} is not at its recorded position, {}", Value::name(name), place))
    }
}

pub fn doubt(fidelity: Fidelity) -> Option<&'static str> {
    match fidelity {
        Fidelity::Changed => Some("its checksum shows that it has changed since the build"),
        Fidelity::Newer => Some("it was saved after the binary was built"),
        Fidelity::Verified | Fidelity::Unverified => None,
    }
}

fn explain(missing: &Missing) -> Phrase {
    match missing {
        Missing::NotFound => "The file was not found. Give a folder that holds it with --sources DIR, or map its path with --path-map FROM=TO.".into(),
        Missing::Withheld => "It is left out by --no-source.".into(),
        Missing::Forbidden => "The file exists, but a profile may have only source code in trusted folders quoted. Name its folder with --sources DIR.".into(),
        Missing::Unfetched { unknown_host: None } => "The file was not found. Download it with --fetch-sources, or give a folder that holds it with --sources DIR.".into(),
        Missing::Unfetched { unknown_host: Some(host) } => phrase!("The file was not found. If you trust its host, download it with --fetch-sources --source-host {}. Or give a folder that holds it with --sources DIR.", Value::Host(host.clone())),
        Missing::Unreadable(path, cause) => phrase!("{} cannot be read: {}.", Value::path(path), Value::quote(cause)),
        Missing::Ambiguous(paths) => {
            phrase!("{} match its path equally well. Choose one with --path-map FROM=TO.", Value::list(paths.iter().map(Value::path), 4))
        }
    }
}
