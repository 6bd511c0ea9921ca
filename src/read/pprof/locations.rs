//! Turns pprof's locations into frames, each when a sample first reaches it.

use regex::Regex;
use rustc_hash::FxHashMap;

use super::messages::{self, Tables};
use crate::binary::{Image, Locator, Mapping, RuntimeAddress, library_at};
use crate::profile::{
    Address, CodeLocation, Frame, FrameId, LibraryId, Position, Profile, StackId,
};
use crate::read::allowance::Allowance;
use crate::read::fault::{Fault, Result, bail};
use crate::read::limits;

pub struct Locations<'a> {
    tables: &'a Tables,
    locator: &'a Locator<'a>,
    locations: FxHashMap<u64, &'a messages::Location>,
    functions: FxHashMap<u64, &'a messages::Function>,
    mappings: FxHashMap<u64, &'a messages::Mapping>,
    /// The profile asks that functions which match the first but not the second be cut off.
    drop: Option<Regex>,
    keep: Option<Regex>,
    images: FxHashMap<LibraryId, Image>,
    /// Each location's frames, outermost first, and whether each is to be cut off.
    frames: FxHashMap<u64, Vec<(FrameId, bool)>>,
    allowance: Allowance,
}

impl<'a> Locations<'a> {
    pub fn new(tables: &'a Tables, locator: &'a Locator<'a>, allowance: Allowance) -> Result<Self> {
        let pattern = |index| match &*tables.string(index)? {
            "" => Ok(None),
            text => Regex::new(&format!("^(?:{text})$"))
                .map(Some)
                .map_err(|_| Fault(format!("its frame filter `{text}` is not a valid pattern"))),
        };
        Ok(Self {
            tables,
            locator,
            locations: by_id("location", &tables.locations, |row| row.id)?,
            functions: by_id("function", &tables.functions, |row| row.id)?,
            mappings: by_id("mapping", &tables.mappings, |row| row.id)?,
            drop: pattern(tables.drop_frames)?,
            keep: pattern(tables.keep_frames)?,
            images: FxHashMap::default(),
            frames: FxHashMap::default(),
            allowance,
        })
    }

    pub fn stack(&mut self, leaf_first: &[u64], profile: &mut Profile) -> Result<Option<StackId>> {
        let (mut stack, mut depth, mut has_kept_frame) = (None, 0, false);
        'stack: for &id in leaf_first.iter().rev() {
            if !self.frames.contains_key(&id) {
                let frames = self.convert(id, profile)?;
                self.frames.insert(id, frames);
            }
            for &(frame, is_dropped) in &self.frames[&id] {
                // As in pprof, a match at the root does not remove the whole stack.
                if is_dropped && has_kept_frame {
                    break 'stack;
                }
                has_kept_frame |= !is_dropped;
                depth += 1;
                limits::check_depth(depth)?;
                stack = Some(profile.stacks.child(stack, frame));
            }
        }
        self.allowance.spend(depth, profile)?;
        Ok(stack)
    }

    fn convert(&mut self, id: u64, profile: &mut Profile) -> Result<Vec<(FrameId, bool)>> {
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
            let source = (!file.is_empty()).then(|| profile.add_source(&file));
            let definition = Position::new(source, small(raw.start_line), None);
            // Only a mangled name is touched: Go's `main.cold` is no clone of `main`.
            let name = if name.starts_with(['_', '?']) {
                crate::binary::demangle(&name).into()
            } else {
                name
            };
            let function = profile.add_named_function(&name, definition, code.map(|it| it.library));
            let position = Position::new(source, small(line.line), small(line.column));
            let frame =
                Frame { position, code, inline_depth: frames.len() as u16, ..Frame::of(function) };
            let matches = |pattern: &Option<Regex>| pattern.iter().any(|it| it.is_match(&name));
            frames.push((profile.add_frame(frame), matches(&self.drop) && !matches(&self.keep)));
        }
        if frames.is_empty() {
            let frame = match code {
                Some(code) => profile.unnamed_frame(code.library, code.address),
                None => Frame::of(profile.add_unnamed_function(None, Address(location.address))),
            };
            frames.push((profile.add_frame(frame), false));
        }
        Ok(frames)
    }

    fn code(
        &mut self,
        location: &messages::Location,
        profile: &mut Profile,
    ) -> Result<Option<CodeLocation>> {
        if location.mapping == 0 {
            return Ok(None);
        }
        let raw = row("mapping", &self.mappings, location.mapping)?;
        let (path, id) = (self.tables.string(raw.file)?, self.tables.string(raw.build_id)?);
        // Interpreters' profilers, and Go where it cannot list mappings, make one up.
        if path.is_empty() || !(raw.start..raw.limit).contains(&location.address) {
            return Ok(None);
        }
        let id = id.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| id.to_lowercase());
        let library = profile.add_library(library_at(&path, id));
        let image = (self.images.entry(library))
            .or_insert_with(|| Image::find(self.locator, &profile.libraries[library]));
        let mapping = Mapping {
            start: RuntimeAddress(raw.start),
            length: raw.limit - raw.start,
            file_offset: raw.file_offset,
        };
        let address = image.relative(mapping, RuntimeAddress(location.address));
        Ok(Some(CodeLocation { library, address, symbol: None }))
    }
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
