//! A trace's own `samples` and `stackFrames`, in which Hermes writes React Native's profiles.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::gaps::Gaps;
use super::tree;
use crate::profile::{CategoryRole, Frame, Phrase, Position, Profile, Samples, ScriptPlace, Time};
use crate::read::fault::{Result, bail};
use crate::read::json::{self, Scalar, Scanner};
use crate::read::limits;

#[derive(Default)]
pub struct SampleTables {
    pub samples: Vec<Sample>,
    /// By id.
    frames: IndexMap<String, StackFrame>,
}

/// Hermes writes most numbers as strings.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sample {
    pid: Scalar,
    tid: Scalar,
    /// In microseconds.
    ts: Scalar,
    weight: Scalar,
    #[serde(rename = "sf")]
    frame: Scalar,
}

/// A place in a function, under one chain of callers. Lines and columns count from 1.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StackFrame {
    /// With debug information, `render(index.bundle:12:7)`.
    name: Scalar,
    category: Scalar,
    parent: Scalar,
    line: Scalar,
    func_line: Scalar,
    func_column: Scalar,
    /// Without debug information: where the function starts in the bytecode.
    func_virt_addr: Scalar,
    /// Without debug information: how far it has run.
    offset: Scalar,
}

impl SampleTables {
    pub fn read_samples(&mut self, scanner: &mut Scanner) -> Result<()> {
        scanner.elements(|scanner| {
            self.samples.push(json::parse(&scanner.take()?)?);
            Ok(())
        })
    }

    pub fn read_frames(&mut self, scanner: &mut Scanner) -> Result<()> {
        scanner.members(|scanner, id| {
            self.frames.insert(id.to_owned(), json::parse(&scanner.take()?)?);
            Ok(())
        })
    }

    /// The samples of each process and thread.
    pub fn threads(
        &self,
        gaps: &mut Gaps,
        profile: &mut Profile,
    ) -> Result<IndexMap<(String, String), Samples>> {
        let parents = self.parents(gaps);
        let id = |row: usize| self.frames.keys()[row].clone();
        let frame = |row: usize, profile: &mut Profile| {
            let raw: &StackFrame = &self.frames[row];
            let is_root = parents[row].is_none() && raw.name.text() == Some("[root]");
            (!is_root).then(|| raw.frame(profile)).transpose()
        };
        let stacks = tree::stacks(&parents, id, frame, profile)?;
        let mut threads = IndexMap::<_, Samples>::new();
        for (row, sample) in self.samples.iter().enumerate() {
            let Some(frame) = self.frames.get_index_of(&sample.frame.to_string()) else {
                gaps.skip_sample(row, &sample.frame);
                continue;
            };
            let Some(time) = number(&sample.ts).and_then(|micros| Time::from_millis(micros / 1e3))
            else {
                bail!("samples[{row}].ts is not a possible time");
            };
            let weight = match sample.weight {
                Scalar::Absent => 1.0,
                _ => limits::checked_weight(number(&sample.weight).unwrap_or(f64::NAN))?,
            };
            let thread = threads.entry((sample.pid.to_string(), sample.tid.to_string()));
            thread.or_default().push(stacks[frame], Some(time), weight);
            gaps.samples_read += 1;
        }
        Ok(threads)
    }

    fn parents(&self, gaps: &mut Gaps) -> Vec<Option<usize>> {
        gaps.nodes_read += self.frames.len();
        let mut missing = FxHashSet::default();
        let parents = self.frames.iter().map(|(id, frame)| {
            let parent = frame.parent.to_string();
            let row = self.frames.get_index_of(&parent);
            if row.is_none() && !parent.is_empty() && missing.insert(parent) {
                gaps.skip_node(&frame.parent, "the caller", id);
            }
            row
        });
        parents.collect()
    }

    pub fn note_on_bytecode(&self) -> Option<Phrase> {
        let note = "Hermes ran bytecode without debug information, so files and lines are unknown. \
                    `npx metro-symbolicate BUNDLE.map TRACE.cpuprofile` writes them into the trace.";
        let lacks_place =
            |raw: &StackFrame| number(&raw.func_virt_addr).is_some() && raw.place().line.is_none();
        self.frames.values().any(lacks_place).then(|| note.into())
    }
}

impl StackFrame {
    /// The function's name, and the place that it was executing.
    fn place(&self) -> ScriptPlace<'_> {
        let text = self.name.text().unwrap_or_default();
        let placed = text.strip_suffix(')').and_then(|text| text.split_once('('));
        placed
            .and_then(|(name, place)| Some(ScriptPlace { name, ..ScriptPlace::parse_url(place)? }))
            .unwrap_or(ScriptPlace { name: text, ..ScriptPlace::default() })
    }

    fn frame(&self, profile: &mut Profile) -> Result<Frame> {
        let name = self.name.text().unwrap_or_default();
        limits::check_name(name.as_bytes())?;
        let (category, role) = match self.category.text() {
            _ if name.starts_with("[GC") => ("Garbage collection", CategoryRole::GarbageCollection),
            Some("Metadata") | None => ("Other", CategoryRole::Other),
            Some(category) => (category, CategoryRole::Other),
        };
        let frame = match category == "JavaScript" || self.place().line.is_some() {
            true => self.script_frame(profile),
            false => profile.label_frame(name),
        };
        Ok(Frame { category: Some(profile.add_category(category, role)), ..frame })
    }

    fn script_frame(&self, profile: &mut Profile) -> Frame {
        let small = |value| number(value).and_then(|number| json::Number(number).small());
        let place = self.place();
        let source = (!place.url.is_empty()).then(|| profile.add_source(place.url));
        // Metro's symbolication rewrites only the name, and leaves the bundle's numbers beside it.
        let is_as_recorded = small(&self.line).is_none_or(|line| Some(line) == place.line);
        let definition = match small(&self.func_line) {
            // The code outside any function has no definition.
            _ if place.name == "global" => Position::new(source, None, None),
            Some(line) if is_as_recorded => {
                Position::new(source, Some(line), small(&self.func_column))
            }
            // A column without a line is never shown, but keeps namesakes apart.
            line => Position { source, line: None, column: line.or(small(&self.func_virt_addr)) },
        };
        let function = profile.add_script_function(place.name, definition);
        let position = Position::new(source, place.line, place.column);
        // Hermes knows where a function is only while it calls another; otherwise it gives the start.
        let position_assumed =
            position.line.is_some() && (position == definition || small(&self.offset) == Some(0));
        Frame { position, position_assumed, ..Frame::of(function) }
    }
}

fn number(value: &Scalar) -> Option<f64> {
    value.number().get().or_else(|| value.text()?.parse().ok())
}
