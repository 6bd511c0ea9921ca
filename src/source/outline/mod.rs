//! Where the functions, types, macros and blocks of a file start and end.
//!
//! A parser for each language would weigh more than all the rest of stillframe, and would refuse
//! code with macros in it. An outline knows only comments, strings, brackets and indentation.

mod braces;
mod indented;
mod mask;

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

pub use self::mask::masked_name;
use super::{Language, SourceText};

pub struct Outline {
    /// The text, with comments blanked out and strings filled with quotation marks.
    code: String,
    /// In the order of their first lines, so each follows those around it.
    definitions: Vec<Definition>,
    /// For each definition, the latest one before it that reaches further.
    parents: Vec<Option<usize>>,
    by_name: FxHashMap<String, Vec<usize>>,
    /// False if its brackets do not pair up, so that it has no definitions.
    pub is_sound: bool,
}

pub struct Definition {
    /// Empty for a block and for most macros.
    pub name: String,
    pub kind: Kind,
    /// The line of its name.
    pub header: u32,
    /// The line on which its signature ends.
    pub body: u32,
    /// From its first decorator or its return type.
    pub lines: RangeInclusive<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    Type,
    /// A macro's definition, or its use outside any function.
    Macro,
    Block,
}

impl Outline {
    pub fn of(text: &SourceText) -> Self {
        let code = mask::mask(text.all(), text.language);
        let found = match text.language {
            Language::Python
            | Language::Kotlin
            | Language::Indented { .. }
            | Language::Nameless
            | Language::Unknown => Some(indented::scan(&code, text, text.language)),
            language => braces::scan(&code, text, language),
        };
        let (is_sound, mut definitions) = (found.is_some(), found.unwrap_or_default());
        definitions.sort_by_key(|it| (*it.lines.start(), std::cmp::Reverse(*it.lines.end())));
        let (mut by_name, mut parents) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        let mut open: Vec<usize> = Vec::new();
        for (index, definition) in definitions.iter().enumerate() {
            while open.pop_if(|it| definitions[*it].lines.end() < definition.lines.end()).is_some()
            {
            }
            parents.push(open.last().copied());
            open.push(index);
            if !definition.name.is_empty() && definition.kind != Kind::Macro {
                by_name.entry(definition.name.clone()).or_default().push(index);
            }
        }
        Self { code, definitions, parents, by_name, is_sound }
    }

    /// The functions and types of this name.
    pub fn named(&self, name: &str) -> impl DoubleEndedIterator<Item = &Definition> + Clone {
        let indexes = self.by_name.get(&masked_name(name)).into_iter().flatten();
        indexes.map(|&index| &self.definitions[index])
    }

    /// The definitions and blocks that hold a line, from the inside outwards.
    pub fn around(&self, line: u32) -> impl Iterator<Item = &Definition> + Clone {
        /// Deeper than any real code, and a bound for a minified line's thousands of blocks.
        const DEEPEST: usize = 200;
        let last = self.definitions.partition_point(|it| *it.lines.start() <= line).checked_sub(1);
        let outwards = std::iter::successors(last, |&index| self.parents[index]).take(DEEPEST);
        outwards.map(|index| &self.definitions[index]).filter(move |it| it.lines.contains(&line))
    }

    /// The definitions and blocks that start after the first of these lines and before the last.
    pub fn within(&self, lines: &RangeInclusive<u32>) -> impl Iterator<Item = &Definition> {
        let first = self.definitions.partition_point(|it| it.lines.start() <= lines.start());
        self.definitions[first..].iter().take_while(|it| it.lines.start() < lines.end())
    }

    /// The code in these bytes of the text.
    pub fn code(&self, bytes: Range<usize>) -> &str {
        &self.code[bytes]
    }

    /// Python's `__qualname__`: `Parser.run`, `main.<locals>.visit`.
    pub fn qualified_name(&self, definition: &Definition, name: &str) -> String {
        let outer = self.around(definition.header).filter(|it| it.header < definition.header);
        let mut parts = vec![name];
        for outer in outer.filter(|it| it.kind != Kind::Block) {
            parts.extend((outer.kind == Kind::Function).then_some("<locals>"));
            parts.push(&outer.name);
        }
        parts.reverse();
        parts.join(".")
    }

    /// The lines of the Python statement that holds this one, without any block under it.
    pub fn statement_at(&self, line: u32) -> RangeInclusive<u32> {
        let statement = self.around(line).find(|it| (it.header..=it.body).contains(&line));
        statement.map_or(line..=line, |it| it.header..=it.body)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each function as `name first-last`.
    fn functions(file: &str, text: &str) -> String {
        let outline = Outline::of(&SourceText::new(text, Language::of(file, text), 0, 0));
        let functions = outline.definitions.iter().filter(|it| it.kind == Kind::Function);
        let described =
            functions.map(|it| format!("{} {}-{}", it.name, it.lines.start(), it.lines.end()));
        Vec::from_iter(described).join(", ")
    }

    #[test]
    fn functions_are_found_with_their_extents() {
        for (file, text, found) in [
            ("a.c", "int k = f(1);\nstatic int\nhot (int a)\n{\n if (g(a)) {\n }\n}", "hot 2-7"),
            ("a.c", "int old(a)\n int a;\n{\n}", "old 1-4"),
            (
                "a.c",
                "#if A\nint f(int a) {\n#else\nint f() {\n#endif\n}\nint g() {}",
                "f 2-6, f 4-6, g 7-7",
            ),
            ("a.cc", "Mill::Mill() : size{1}, rate{2} {\n}", "Mill 1-2"),
            (
                "a.rs",
                "fn a<T: Fn()>(x: [u8; 2])\nwhere T: Copy {\n match b() {}\n}\ntrait T { fn c(); }",
                "a 1-4",
            ),
            (
                "a.go",
                "var k = 1\nfunc (m *Mill) Run() interface{} {\n go func() error {}()\n}",
                "Run 2-4",
            ),
            (
                "A.java",
                "class A {\n int k = f();\n @Override\n synchronized int run() throws E {\n new B() {};}\n}",
                "run 3-5",
            ),
            ("a.js", "go()\nconst run = (a) => {\n}\nclass A { stop() {} }", "run 2-3, stop 4-4"),
            ("a.py", "@cached\ndef run(a,\nb):\n  s = '''\nx'''\n\nk = 1", "run 1-5"),
            ("a.kt", "private fun <T> List<T>.run(\n  a: Int\n) = go {\n}\nval k = 1", "run 1-4"),
            ("a.rb", "def self.run?\n  go\nrescue\n  1\nend\ndef a; end\nK = 1", "run 1-5, a 6-6"),
        ] {
            assert_eq!(functions(file, text), found, "{text}");
        }
    }
}
