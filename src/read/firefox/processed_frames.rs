//! The processed format's frames and functions, each read when a sample first reaches it.

use rustc_hash::FxHashMap;

use super::categories::{Categories, CategoryColumns};
use super::flags;
use super::location::{self, Location};
use super::meta::ScriptLanguage;
use super::processed_shapes::{StackTable, Tables, rows};
use super::sidecar::Sidecar;
use super::stacks::{Parents, Role};
use crate::profile::{
    Address, CodeLocation, Frame, FrameId, Function, FunctionId, FunctionKind, LibraryId, Position,
    Profile, Script, ScriptPlace, SourceId, SymbolId, TOP_LEVEL,
};
use crate::read::column::Column;
use crate::read::fault::Result;
use crate::read::json::Text;

/// What the frame and function tables refer to.
#[derive(Clone, Copy)]
pub struct Lookups<'a> {
    pub version: u32,
    pub shared: &'a Tables,
    pub strings: &'a [Text],
    pub libraries: &'a [LibraryId],
    pub categories: &'a Categories,
    pub sidecar: &'a Sidecar,
    pub script_language: ScriptLanguage,
}

pub struct FrameImport<'a> {
    tables: &'a Tables,
    stacks: &'a StackTable,
    lookups: Lookups<'a>,
    /// By stack row. Empty where frames have depths of their own.
    inline_depths: Vec<u16>,
    /// By frame row and role.
    frames: Vec<[Option<FrameId>; 2]>,
    functions: Vec<Option<ReadFunction>>,
    sources: Vec<Option<SourceId>>,
    /// By the row of the path among the strings.
    files: FxHashMap<usize, SourceId>,
}

#[derive(Clone, Copy)]
struct ReadFunction {
    id: FunctionId,
    /// Where it is defined in the code that ran, before any source map.
    recorded: Position,
}

impl<'a> FrameImport<'a> {
    pub fn new(
        tables: &'a Tables,
        stacks: &'a StackTable,
        parents: Parents,
        lookups: Lookups<'a>,
    ) -> Self {
        let (frames, funcs) = (&tables.frame_table, &tables.func_table);
        Self {
            tables,
            stacks,
            lookups,
            inline_depths: inline_depths(tables, stacks, parents),
            frames: vec![[None; 2]; rows(frames.length, &[&frames.func, &frames.address])],
            functions: vec![None; rows(funcs.length, &[&funcs.name, &funcs.is_js])],
            sources: vec![None; lookups.shared.sources.filename.len()],
            files: FxHashMap::default(),
        }
    }

    /// The frames of callers. They are read in the order of their table, which memory serves fastest.
    pub fn of_stacks(&mut self, stacks: &[usize], profile: &mut Profile) -> Result<Vec<FrameId>> {
        // For each row that is used, its depth in one of its stacks.
        let mut used = vec![None; if stacks.is_empty() { 0 } else { self.frames.len() }];
        let mut rows = Vec::with_capacity(stacks.len());
        for &stack in stacks {
            let row = self.row_of(stack)?;
            used[row] = Some(self.inline_depth(stack));
            rows.push(row as u32);
        }
        let mut frames = vec![None; used.len()];
        for (row, depth) in used.into_iter().enumerate() {
            if let Some(depth) = depth {
                frames[row] = Some(self.of_row(row, Role::Caller, depth, profile)?);
            }
        }
        if self.inline_depths.is_empty() && !self.stacks_have_categories() {
            return Ok(rows.into_iter().filter_map(|row| frames[row as usize]).collect());
        }
        stacks.iter().map(|&stack| self.of_stack(stack, Role::Caller, profile)).collect()
    }

    /// Before version 53, some writers gave categories to stacks only.
    fn stacks_have_categories(&self) -> bool {
        !self.stacks.category.is_empty() && self.tables.frame_table.category.is_empty()
    }

    #[inline(always)]
    fn row_of(&self, stack: usize) -> Result<usize> {
        Column::new("stackTable.frame", &self.stacks.frame).index(stack, self.frames.len())
    }

    /// 0 also where frames have depths of their own.
    #[inline(always)]
    fn inline_depth(&self, stack: usize) -> u16 {
        self.inline_depths.get(stack).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn of_row(
        &mut self,
        row: usize,
        role: Role,
        depth: u16,
        profile: &mut Profile,
    ) -> Result<FrameId> {
        if let Some(id) = self.frames[row][role as usize]
            && (depth == 0 || profile.frames[id].inline_depth == depth)
        {
            return Ok(id);
        }
        let mut frame = self.frame(row, role, profile)?;
        frame.inline_depth = frame.inline_depth.max(depth);
        Ok(*self.frames[row][role as usize].insert(profile.add_frame(frame)))
    }

    #[inline]
    pub fn of_stack(&mut self, stack: usize, role: Role, profile: &mut Profile) -> Result<FrameId> {
        let id = self.of_row(self.row_of(stack)?, role, self.inline_depth(stack), profile)?;
        if !self.stacks_have_categories() {
            return Ok(id);
        }
        let columns = CategoryColumns {
            category: Column::new("stackTable.category", &self.stacks.category),
            subcategory: Column::new("stackTable.subcategory", &self.stacks.subcategory),
        };
        let category = self.lookups.categories.look_up(columns, stack, profile)?.map(|(id, _)| id);
        Ok(profile.add_frame(Frame { category, ..profile.frames[id] }))
    }

    #[inline(never)]
    fn frame(&mut self, row: usize, role: Role, profile: &mut Profile) -> Result<Frame> {
        let table = &self.tables.frame_table;
        let func = Column::new("frameTable.func", &table.func).index(row, self.functions.len())?;
        let library = match &table.lib {
            Some(cells) => self.library(Column::new("frameTable.lib", cells), row)?,
            None => self.library_of_func(func)?,
        };
        let address = Column::new("frameTable.address", &table.address).cell(row).0;
        let step_back = u64::from(role == Role::Caller && self.lookups.version < 38);
        let address = (0.0..u64::MAX as f64)
            .contains(&address)
            .then(|| Address((address as u64).saturating_sub(step_back)));
        let line = Column::new("frameTable.line", &table.line).cell(row).small();
        let name = self.func_name(func)?;

        let mut frame = match library.zip(address) {
            Some((library, address)) if name.starts_with("0x") => {
                self.lookups.sidecar.frame(library, address, profile)
            }
            place => {
                let function = self.function(func, library, line.is_some(), profile)?;
                let mut frame = Frame::of(function.id);
                let column = Column::new("frameTable.column", &table.column).cell(row).small();
                frame.position = Position::new(function.recorded.source, line, column);
                frame.position_assumed = profile.is_javascript(function.id)
                    && location::is_assumed(&frame, function.recorded);
                let original = Column::new("frameTable.originalLocation", &table.original_location);
                frame.position = match (
                    self.original(original, row, profile)?,
                    profile.functions[function.id],
                ) {
                    (Some(original), _) => original,
                    (None, Function { generated: None, .. }) => frame.position,
                    (None, mapped) if frame.position_assumed => mapped.definition,
                    // A line of generated code says nothing about the original file.
                    (None, mapped) => Position::new(mapped.definition.source, None, None),
                };
                if let Some((library, address)) = place {
                    let symbol = self.symbol(row, func, library, profile)?;
                    frame.code = Some(CodeLocation { library, address, symbol });
                }
                frame
            }
        };
        let depth = Column::new("frameTable.inlineDepth", &table.inline_depth).cell(row);
        frame.inline_depth = depth.small().map_or(0, |depth| depth.min(u16::MAX.into()) as u16);
        let columns = CategoryColumns {
            category: Column::new("frameTable.category", &table.category),
            subcategory: Column::new("frameTable.subcategory", &table.subcategory),
        };
        let implementation =
            self.string(Column::new("frameTable.implementation", &table.implementation), row)?;
        self.lookups.categories.classify(&mut frame, (columns, row), implementation, profile)?;
        Ok(frame)
    }

    fn function(
        &mut self,
        func: usize,
        library: Option<LibraryId>,
        has_line: bool,
        profile: &mut Profile,
    ) -> Result<ReadFunction> {
        // From version 70, one function row can serve several libraries.
        let same_library = |read: &ReadFunction| {
            read.recorded.source.is_some() || profile.functions[read.id].library == library
        };
        if let Some(read) = self.functions[func].filter(same_library) {
            return Ok(read);
        }
        let table = &self.tables.func_table;
        let mut is_js = match &table.flags {
            Some(cells) => flags::has(cells, func, flags::IS_JS),
            None => Column::new("funcTable.isJS", &table.is_js).flag(func),
        };
        let mut name = self.func_name(func)?;
        let mut recorded = self.definition(func, is_js, profile)?;
        if recorded.source.is_none() {
            // The place is still part of the name before version 4, and for top-level code.
            match Location::parse(name, has_line) {
                Location::Script(place, _)
                    if (is_js && self.lookups.version < 4) || place.name == TOP_LEVEL =>
                {
                    recorded = Position::new(
                        Some(profile.add_source(place.url)),
                        place.line,
                        place.column,
                    );
                    (name, is_js) = (place.function_name(), true);
                }
                Location::Label(label) => name = label,
                _ => {}
            }
        } else if name.starts_with("(root scope) ") {
            let place =
                ScriptPlace { line: recorded.line, column: recorded.column, ..Default::default() };
            name = place.function_name();
        }
        let original = Column::new("funcTable.originalLocation", &table.original_location);
        let id = match self.original(original, func, profile)? {
            Some(definition) => {
                let name = profile.strings.intern(name);
                let (kind, generated) = (FunctionKind::JavaScript, Some((name, recorded)));
                profile.add_function(Function { name, kind, definition, library: None, generated })
            }
            None if is_js => match self.lookups.script_language {
                ScriptLanguage::JavaScript => profile.add_script_function(name, recorded),
                ScriptLanguage::Ruby => profile.add_located_function(name, recorded),
                ScriptLanguage::Python => profile.add_named_function(
                    name,
                    Position::new(recorded.source, None, None),
                    None,
                ),
            },
            None if name.starts_with("0x") && library.is_none() => {
                let (name, kind) = (profile.strings.intern(name), FunctionKind::Unnamed);
                profile.add_function(Function {
                    name,
                    kind,
                    definition: recorded,
                    library,
                    generated: None,
                })
            }
            None => profile.add_named_function(name, recorded, library),
        };
        Ok(*self.functions[func].insert(ReadFunction { id, recorded }))
    }

    fn definition(&mut self, func: usize, is_js: bool, profile: &mut Profile) -> Result<Position> {
        let table = &self.tables.func_table;
        let line = Column::new("funcTable.lineNumber", &table.line_number).cell(func).small();
        let column = Column::new("funcTable.columnNumber", &table.column_number).cell(func).small();
        let files = Column::new("funcTable.fileName", &table.file_name);
        let Some(row) = files.optional_index(func, self.lookups.strings.len())? else {
            let source =
                self.source(Column::new("funcTable.source", &table.source), func, profile)?;
            return Ok(Position::new(source, line, column));
        };
        let file = &*self.lookups.strings[row];
        // Before version 18, a location with a column was split at the wrong colon.
        if is_js
            && self.lookups.version < 18
            && let Some(place) = ScriptPlace::parse_url(file).filter(|place| place.column.is_none())
        {
            return Ok(Position::new(Some(profile.add_source(place.url)), place.line, line));
        }
        let source = (!file.is_empty())
            .then(|| *self.files.entry(row).or_insert_with(|| profile.add_source(file)));
        Ok(Position::new(source, line, column))
    }

    fn source(
        &mut self,
        column: Column,
        row: usize,
        profile: &mut Profile,
    ) -> Result<Option<SourceId>> {
        let Some(row) = column.optional_index(row, self.sources.len())? else { return Ok(None) };
        if self.sources[row].is_none() {
            let table = &self.lookups.shared.sources;
            let Some(url) = self.string(Column::new("sources.filename", &table.filename), row)?
            else {
                return Ok(None);
            };
            let offset = |cells| {
                Column::new("sources", cells).cell(row).small().unwrap_or(1).saturating_sub(1)
            };
            let map =
                self.string(Column::new("sources.sourceMapURL", &table.source_map_url), row)?;
            let script = Script {
                text: table.content.get(row).and_then(Option::as_deref).map(Into::into),
                source_map_url: map
                    .filter(|url| !url.is_empty())
                    .map(|url| profile.strings.intern(url)),
                line_offset: offset(&table.start_line),
                column_offset: offset(&table.start_column),
            };
            self.sources[row] = Some(profile.add_script(url, script));
        }
        Ok(self.sources[row])
    }

    /// The position that a source map has already given.
    fn original(
        &mut self,
        column: Column,
        row: usize,
        profile: &mut Profile,
    ) -> Result<Option<Position>> {
        let table = &self.lookups.shared.source_location_table;
        let Some(row) = column.optional_index(row, table.source.len())? else { return Ok(None) };
        let source =
            self.source(Column::new("sourceLocationTable.source", &table.source), row, profile)?;
        let number = |cells| Column::new("sourceLocationTable", cells).cell(row).small();
        Ok(Some(Position::new(source, number(&table.line), number(&table.column))))
    }

    fn symbol(
        &self,
        row: usize,
        func: usize,
        library: LibraryId,
        profile: &mut Profile,
    ) -> Result<Option<SymbolId>> {
        let table = &self.tables.native_symbols;
        let column = Column::new("frameTable.nativeSymbol", &self.tables.frame_table.native_symbol);
        let (address, name) = match column.optional_index(row, table.address.len())? {
            Some(row) => (
                Column::new("nativeSymbols.address", &table.address).cell(row),
                self.string(Column::new("nativeSymbols.name", &table.name), row)?,
            ),
            // Before version 36, a function's address was that of its symbol.
            None => {
                let address = Column::new("funcTable.address", &self.tables.func_table.address);
                (address.cell(func), Some(self.func_name(func)?))
            }
        };
        let address = address.small().map(|address| Address(address.into()));
        Ok(address.zip(name).map(|(address, name)| profile.add_symbol(library, address, name)))
    }

    fn library_of_func(&self, func: usize) -> Result<Option<LibraryId>> {
        let table = &self.tables.resource_table;
        let column = Column::new("funcTable.resource", &self.tables.func_table.resource);
        match column.optional_index(func, table.name.len().max(table.lib.len()))? {
            Some(resource) => self.library(Column::new("resourceTable.lib", &table.lib), resource),
            None => Ok(None),
        }
    }

    fn library(&self, column: Column, row: usize) -> Result<Option<LibraryId>> {
        let libraries = self.lookups.libraries;
        Ok(column.optional_index(row, libraries.len())?.map(|index| libraries[index]))
    }

    fn func_name(&self, func: usize) -> Result<&'a str> {
        let column = Column::new("funcTable.name", &self.tables.func_table.name);
        Ok(&self.lookups.strings[column.index(func, self.lookups.strings.len())?])
    }

    fn string(&self, column: Column, row: usize) -> Result<Option<&'a str>> {
        let strings = self.lookups.strings;
        Ok(column.optional_index(row, strings.len())?.map(|index| &*strings[index]))
    }
}

/// A flag says only that a frame is inlined. How deeply follows from its callers, so it can differ
/// from stack to stack. Faults in a row are reported when a sample reaches it.
fn inline_depths(tables: &Tables, stacks: &StackTable, parents: Parents) -> Vec<u16> {
    let Some(cells) = &tables.frame_table.flags else { return Vec::new() };
    let mut depths = vec![0u16; stacks.frame.len()];
    for (row, frame) in stacks.frame.iter().enumerate() {
        if flags::has(cells, frame.0 as usize, flags::IS_INLINED) {
            let parent = parents.of(row, depths.len()).ok().flatten();
            depths[row] = parent.map_or(0, |parent| depths[parent]).saturating_add(1);
        }
    }
    depths
}
