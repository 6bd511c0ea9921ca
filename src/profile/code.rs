//! What the samples ran: frames, functions, source files, libraries and native symbols.

use std::fmt;
use std::sync::Arc;

use super::{CategoryId, FunctionId, LibraryId, SourceId, StringId, SymbolId, Tier};

/// An address relative to its library's base, as in the Firefox Profiler's processed format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#x}", self.0)
    }
}

/// A place in source text, as far as it is known. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub source: Option<SourceId>,
    pub line: Option<u32>,
    /// In UTF-16 code units.
    pub column: Option<u32>,
}

impl Position {
    /// Line and column 0 both mean "unknown".
    pub fn new(source: Option<SourceId>, line: Option<u32>, column: Option<u32>) -> Self {
        let line = line.filter(|&line| line > 0);
        Self { source, line, column: column.filter(|&column| column > 0 && line.is_some()) }
    }

    pub fn without_column(self) -> Self {
        Self { column: None, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: FunctionId,
    /// What was executing.
    pub position: Position,
    /// The engine knew no position and reported the function's own.
    pub position_assumed: bool,
    pub code: Option<CodeLocation>,
    /// 0 for the function that the compiler emitted, 1 for one inlined into it, and so on.
    pub inline_depth: u16,
    /// A frame without a category has that of its caller.
    pub category: Option<CategoryId>,
    pub tier: Option<Tier>,
}

impl Frame {
    /// A frame about which nothing but the function is known.
    pub fn of(function: FunctionId) -> Self {
        Self {
            function,
            position: Position::default(),
            position_assumed: false,
            code: None,
            inline_depth: 0,
            category: None,
            tier: None,
        }
    }
}

/// A frame's place in machine code. A caller's address lies inside its call instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodeLocation {
    pub library: LibraryId,
    pub address: Address,
    pub symbol: Option<SymbolId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub name: StringId,
    pub kind: FunctionKind,
    pub definition: Position,
    pub library: Option<LibraryId>,
    /// The name and place in the generated script, where a source map gave the original.
    pub generated: Option<(StringId, Position)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FunctionKind {
    JavaScript,
    /// A method of any language that the JVM runs.
    Java,
    /// A method that .NET's JIT compiled.
    Dotnet,
    /// A function of any other language, or a label.
    Named,
    /// Like `Named`, but the line of its definition tells it from namesakes in its file.
    Located,
    /// An address that no symbol covers.
    Unnamed,
}

/// What makes two functions one row.
#[derive(PartialEq, Eq, Hash)]
pub struct FunctionIdentity(StringId, bool, Position, Option<LibraryId>);

impl Function {
    pub(super) fn identity(&self) -> FunctionIdentity {
        let is_script = self.kind == FunctionKind::JavaScript;
        let file = Position { source: self.definition.source, ..Position::default() };
        let is_located = is_script || self.kind == FunctionKind::Located;
        let place = if is_located { self.definition } else { file };
        let library = if place.source.is_none() { self.library } else { None };
        FunctionIdentity(self.name, is_script, place, library)
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    /// A path or URL, as it was recorded.
    pub path: StringId,
    pub script: Script,
    /// The debug information of a matching local binary names this path.
    pub in_debug_info: bool,
}

/// What a profile tells about a script besides its URL. Several scripts can share one URL.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Script {
    pub text: Option<Arc<str>>,
    pub source_map_url: Option<StringId>,
    /// How many lines of its page precede an inline script.
    pub line_offset: u32,
    /// How many columns precede it on its first line.
    pub column_offset: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Library {
    pub name: String,
    pub path: String,
    pub debug_name: String,
    pub debug_path: String,
    /// 32 hex digits and an age, in upper case.
    pub breakpad_id: Option<String>,
    /// The ELF build id, Mach-O UUID or PE timestamp and size.
    pub code_id: Option<String>,
}

/// perf pads short build ids with zeros.
pub fn is_same_build_id(one: &str, other: &str) -> bool {
    one.trim_end_matches('0').eq_ignore_ascii_case(other.trim_end_matches('0'))
}

/// A function that a compiler really emitted.
#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    pub library: LibraryId,
    pub address: Address,
    pub name: StringId,
    /// For code that a JIT generated.
    pub tier: Option<Tier>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Category {
    pub name: StringId,
    pub role: CategoryRole,
}

/// The kinds of work that the report treats specially, whatever a format calls them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CategoryRole {
    Parsing,
    Compilation,
    GarbageCollection,
    Other,
    Idle,
}
