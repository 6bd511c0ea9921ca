//! The language of a source file, and the little of its syntax that an outline needs.

use super::recorded_path::url_path;
use crate::profile::file_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Also C++, Objective-C and CUDA.
    C,
    Rust,
    Go,
    Java,
    /// Also TypeScript, and pages with scripts in them.
    JavaScript,
    Python,
    Kotlin,
    /// Another language with braces, in which these words start a function. With none, it is like C's.
    Braced(&'static [&'static str]),
    /// Another language whose blocks are indented, as Ruby's are.
    Indented {
        keywords: &'static [&'static str],
        comment: &'static str,
    },
    /// Assembly, a grammar or a template: its functions' names need not be in it.
    Nameless,
    Unknown,
}

impl Language {
    /// `text` tells what a script without an extension is.
    pub fn of(path: &str, text: &str) -> Self {
        let is_url = path.contains("://") || path.starts_with("node:");
        let name = file_name(path.split('?').next().unwrap_or(path));
        let name = if is_url { url_path(name) } else { name.to_owned() };
        let extension = name.rsplit_once('.').map_or("", |(_, it)| it).to_lowercase();
        let shebang = text.strip_prefix("#!").and_then(|it| it.lines().next()).unwrap_or_default();
        let runs = |interpreter| shebang.contains(interpreter);
        let indented = |keywords, comment| Self::Indented { keywords, comment };
        match &*extension {
            "h" if text.contains("\t.globl") => Self::Nameless,
            "c" | "h" | "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "h++" | "tcc"
            | "tpp" | "ipp" | "inl" | "cu" | "cuh" | "cppm" | "ixx" | "m" | "mm" => Self::C,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" => Self::Java,
            "js" | "mjs" | "cjs" | "jsm" | "jsx" | "ts" | "mts" | "cts" | "tsx" => Self::JavaScript,
            "py" | "pyw" => Self::Python,
            "kt" | "kts" => Self::Kotlin,
            "cs" | "d" | "dart" | "groovy" | "vala" => Self::Braced(&[]),
            "swift" => Self::Braced(&["func"]),
            "zig" => Self::Braced(&["fn"]),
            "php" if !is_url => Self::Braced(&["function"]),
            "rb" | "rake" | "cr" => indented(&["def"], "#"),
            "scala" => indented(&["def"], "//"),
            "ex" | "exs" => indented(&["def", "defp"], "#"),
            "jl" => indented(&["function"], "#"),
            "lua" => indented(&["function"], "--"),
            "pl" | "pm" => indented(&["sub"], "#"),
            _ if is_url || runs("node") || runs("deno") || runs("bun") => Self::JavaScript,
            "html" | "htm" | "xhtml" | "s" | "asm" | "y" | "l" | "ll" | "inc" | "def" | "in"
            | "erb" | "j2" | "jinja" | "jinja2" | "vue" | "svelte" => Self::Nameless,
            _ if runs("python") => Self::Python,
            _ if runs("ruby") => indented(&["def"], "#"),
            "" if path.contains("include/c++") => Self::C,
            _ => Self::Unknown,
        }
    }

    /// The words that start the definition of a function.
    pub(super) fn keywords(self) -> &'static [&'static str] {
        match self {
            Self::Rust => &["fn"],
            Self::Go => &["func"],
            Self::Kotlin => &["fun"],
            Self::Braced(keywords) | Self::Indented { keywords, .. } => keywords,
            _ => &[],
        }
    }

    pub(super) fn line_comment(self) -> Option<&'static str> {
        match self {
            Self::Python => Some("#"),
            Self::Indented { comment, .. } => Some(comment),
            Self::Nameless | Self::Unknown => None,
            _ => Some("//"),
        }
    }

    /// Whether a linker knows its functions, under names that macros and aliases can change.
    pub(super) fn is_native(self) -> bool {
        matches!(self, Self::C | Self::Rust | Self::Go)
    }

    /// Whether every function that has an ordinary name is written down under that name.
    pub(super) fn names_every_function(self) -> bool {
        matches!(self, Self::Python | Self::Java | Self::Go)
    }

    /// Go's and Rust's compilers count a carriage return as a space.
    pub(super) fn ends_lines_at_carriage_returns(self) -> bool {
        !matches!(self, Self::Go | Self::Rust)
    }
}
