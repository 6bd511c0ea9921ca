//! Turns pprof's locations into frames, each when a sample first reaches it.

use rustc_hash::FxHashMap;

use super::messages::{self, Tables};
use crate::binary::{Image, Images, Mapping, RuntimeAddress, library_at};
use crate::profile::{
    Address, CodeLocation, Frame, FrameId, LibraryId, Position, Profile, ScriptPlace, StackId,
};
use crate::read::allowance::Allowance;
use crate::read::fault::{Fault, Result, bail};
use crate::read::labels::{defined_frame, engine_role};
use crate::read::limits;

pub struct Locations<'a> {
    tables: &'a Tables,
    finder: &'a dyn Images,
    locations: FxHashMap<u64, &'a messages::Location>,
    functions: FxHashMap<u64, &'a messages::Function>,
    mappings: FxHashMap<u64, &'a messages::Mapping>,
    images: FxHashMap<LibraryId, Image>,
    /// Each location's frames, outermost first.
    frames: FxHashMap<u64, Vec<FrameId>>,
    allowance: Allowance,
    /// A location's line is not the executing one, but that of its function's definition.
    pub has_lines_of_definitions: bool,
}

impl<'a> Locations<'a> {
    pub fn new(tables: &'a Tables, finder: &'a dyn Images, allowance: Allowance) -> Result<Self> {
        Ok(Self {
            tables,
            finder,
            locations: by_id("location", &tables.locations, |row| row.id)?,
            functions: by_id("function", &tables.functions, |row| row.id)?,
            mappings: by_id("mapping", &tables.mappings, |row| row.id)?,
            images: FxHashMap::default(),
            frames: FxHashMap::default(),
            allowance,
            has_lines_of_definitions: false,
        })
    }

    pub fn stack(&mut self, leaf_first: &[u64], profile: &mut Profile) -> Result<Option<StackId>> {
        let (mut stack, mut depth) = (None, 0);
        for &id in leaf_first.iter().rev() {
            if !self.frames.contains_key(&id) {
                let frames = self.convert(id, profile)?;
                self.frames.insert(id, frames);
            }
            let frames = &self.frames[&id];
            depth += frames.len();
            limits::check_depth(depth)?;
            stack = profile.stacks.extend(stack, frames.iter().copied());
        }
        self.allowance.spend(depth, profile)?;
        Ok(stack)
    }

    fn convert(&mut self, id: u64, profile: &mut Profile) -> Result<Vec<FrameId>> {
        let location = row("location", &self.locations, id)?;
        if location.lines.len() > limits::INLINE_DEPTH {
            bail!("location {id} passes the limit on inlined frames ({})", limits::INLINE_DEPTH);
        }
        let code = self.code(location, profile)?;
        let small = |number: i64| u32::try_from(number).ok();
        let mut frames = Vec::new();
        for line in location.lines.iter().rev().filter(|line| line.function != 0) {
            let raw = row("function", &self.functions, line.function)?;
            let name = Some(self.tables.string(raw.name)?).filter(|name| !name.is_empty());
            let name = name.unwrap_or(self.tables.string(raw.system_name)?);
            if name.is_empty() {
                continue;
            }
            let file = self.tables.string(raw.file)?;
            if self.has_lines_of_definitions || (file.is_empty() && engine_role(&name).is_some()) {
                let frame = script_frame(&name, &file, small(line.line), profile);
                frames.push(profile.add_frame(frame));
                continue;
            }
            let source = (!file.is_empty()).then(|| profile.add_source(&file));
            let definition = Position::new(source, small(raw.start_line), None);
            let function = profile.add_named_function(&name, definition, code.map(|it| it.library));
            let position = Position::new(source, small(line.line), small(line.column));
            let frame =
                Frame { position, code, inline_depth: frames.len() as u16, ..Frame::of(function) };
            frames.push(profile.add_frame(frame));
        }
        if frames.is_empty() {
            let frame = match code {
                Some(code) => profile.unnamed_frame(code.library, code.address),
                None => Frame::of(profile.add_unnamed_function(None, Address(location.address))),
            };
            frames.push(profile.add_frame(frame));
        }
        Ok(frames)
    }

    fn code(
        &mut self,
        location: &messages::Location,
        profile: &mut Profile,
    ) -> Result<Option<CodeLocation>> {
        // Some agents give every location a mapping's id and write no mappings, which pprof accepts.
        let Some(raw) = self.mappings.get(&location.mapping).filter(|raw| raw.id != 0) else {
            return Ok(None);
        };
        let (path, id) = (self.tables.string(raw.file)?, self.tables.string(raw.build_id)?);
        // Interpreters' profilers, and Go where it cannot list mappings, make one up.
        if path.is_empty() || !(raw.start..raw.limit).contains(&location.address) {
            return Ok(None);
        }
        let id = id.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| id.to_lowercase());
        let library = profile.add_library(library_at(&path, id));
        let image = (self.images.entry(library))
            .or_insert_with(|| self.finder.image(&profile.libraries[library]));
        let mapping = Mapping {
            start: RuntimeAddress(raw.start),
            length: raw.limit - raw.start,
            file_offset: raw.file_offset,
        };
        let address = image.relative(mapping, RuntimeAddress(location.address));
        Ok(Some(CodeLocation { library, address, symbol: None }))
    }
}

/// A frame of V8, with the line of its function's definition.
fn script_frame(name: &str, url: &str, line: Option<u32>, profile: &mut Profile) -> Frame {
    let category = engine_role(name).map(|(name, role)| profile.add_category(name, role));
    Frame { category, ..defined_frame(&ScriptPlace { name, url, line, column: None }, profile) }
}

fn by_id<'a, T>(kind: &str, rows: &'a [T], id: fn(&T) -> u64) -> Result<FxHashMap<u64, &'a T>> {
    let mut found = FxHashMap::default();
    for row in rows {
        if found.insert(id(row), row).is_some() {
            bail!("it has {kind} {} twice", id(row));
        }
    }
    Ok(found)
}

fn row<'a, T>(kind: &str, rows: &FxHashMap<u64, &'a T>, id: u64) -> Result<&'a T> {
    rows.get(&id)
        .copied()
        .ok_or_else(|| Fault(format!("it refers to {kind} {id}, which is missing")))
}
