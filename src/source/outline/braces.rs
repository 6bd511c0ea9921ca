//! Finds the definitions of a language whose blocks are in braces.

use std::ops::Range;

use super::mask::is_word;
use super::{Definition, Kind};
use crate::source::{Language, SourceText};

/// Words that a bracket or a block follows, although they name no function.
const CONTROL: [&str; 12] = [
    "if",
    "for",
    "foreach",
    "while",
    "switch",
    "catch",
    "synchronized",
    "try",
    "using",
    "lock",
    "else",
    "do",
];
const TYPES: [&str; 6] = ["class", "struct", "enum", "union", "interface", "record"];

/// The definitions and the blocks, or `None` if the brackets do not pair up.
pub fn scan(code: &str, text: &SourceText, language: Language) -> Option<Vec<Definition>> {
    let mut scanner = Scanner {
        code,
        text,
        language,
        levels: vec![Level::default()],
        conditions: Vec::new(),
        found: Vec::new(),
        open: Vec::new(),
    };
    let (bytes, mut at, mut starts_line) = (code.as_bytes(), 0, true);
    while let Some(&byte) = bytes.get(at) {
        let length = match byte {
            b'#' if starts_line && language == Language::C => scanner.directive(at),
            _ if is_word(byte) => {
                let length = bytes[at..].iter().take_while(|&&it| is_word(it)).count();
                scanner.word(at..at + length, starts_line);
                length
            }
            b'(' | b'[' | b'{' => scanner.open(at).map(|()| 1)?,
            b')' | b']' | b'}' => scanner.close(at).map(|()| 1)?,
            b';' => scanner.end_statement().map(|()| 1)?,
            _ => 1,
        };
        starts_line = byte == b'\n' || (starts_line && byte.is_ascii_whitespace());
        at += length;
    }
    (scanner.levels.len() == 1).then_some(scanner.found)
}

struct Scanner<'a> {
    code: &'a str,
    text: &'a SourceText,
    language: Language,
    /// The file, and each bracket that is open.
    levels: Vec<Level>,
    /// For each `#if` that is open, the number of levels at its start.
    conditions: Vec<usize>,
    found: Vec<Definition>,
    /// The definitions that still lack their end: the number of levels around each, and its index.
    open: Vec<(usize, usize)>,
}

#[derive(Default)]
struct Level {
    is_in_function: bool,
    /// The bracket initialises a member, as in C++'s `Mill() : size{1} {`.
    is_initialiser: bool,
    statement: Statement,
    /// The latest that had names. C's old form declares parameters between a name and its body.
    earlier: Statement,
}

#[derive(Clone, Default)]
struct Statement {
    start: Option<usize>,
    /// What the next block would be the body of.
    names: Vec<(Range<usize>, Kind)>,
    /// The previous word was one that a definition's name follows.
    awaits: Option<Kind>,
    is_control: bool,
    /// A block after Java's `new Visitor()` is the body of a class.
    makes_object: bool,
}

impl Scanner<'_> {
    fn level(&mut self) -> &mut Level {
        self.levels.last_mut().expect("the file's level stays")
    }

    fn word(&mut self, range: Range<usize>, starts_line: bool) {
        /// No real signature has more, and each name is copied to its block.
        const MOST_NAMES: usize = 16;
        let (language, word) = (self.language, &self.code[range.clone()]);
        let next = after_generics(&self.code[range.end..]);
        let statement = &mut self.level().statement;
        // These languages need no semicolon after a statement.
        if starts_line && matches!(language, Language::JavaScript | Language::Go) {
            *statement = Statement::default();
        }
        let is_first = statement.start.is_none();
        statement.start.get_or_insert(range.start);
        let is_called = next.starts_with('(');
        let is_assigned = next.starts_with(['=', ':']) && !next.starts_with("==");
        let kind = match statement.awaits.take() {
            _ if language.keywords().contains(&word) => {
                return statement.awaits = Some(Kind::Function);
            }
            _ if TYPES.contains(&word) && !is_called => return statement.awaits = Some(Kind::Type),
            Some(kind)
                if kind == Kind::Type
                    || language != Language::Go
                    || next.starts_with(['(', '[']) =>
            {
                kind
            }
            _ if CONTROL.contains(&word) && (is_called || word != "synchronized") => {
                return statement.is_control |= statement.names.is_empty();
            }
            _ if word == "new" && language == Language::Java => {
                return statement.makes_object = true;
            }
            _ if is_called && statement.makes_object => Kind::Type,
            _ if !language.keywords().is_empty() || statement.is_control => return,
            _ if is_called || (is_assigned && language == Language::JavaScript) => Kind::Function,
            _ => return,
        };
        if statement.names.len() < MOST_NAMES {
            statement.names.push((range.clone(), kind));
        }
        let is_macro = is_called && (is_first || !word.contains(char::is_lowercase));
        if language == Language::C && is_macro && !self.level().is_in_function {
            self.start(range.clone(), range.start, Kind::Macro);
        }
    }

    /// Opens a definition that ends with the bracket that opens next.
    fn start(&mut self, name: Range<usize>, from: usize, kind: Kind) {
        let [first, header] = [from, name.start].map(|at| self.text.line_at(at));
        self.open.push((self.levels.len(), self.found.len()));
        let name = self.code[name].to_owned();
        self.found.push(Definition { name, kind, header, body: header, lines: first..=header });
    }

    fn open(&mut self, at: usize) -> Option<()> {
        let before = self.code[at.saturating_sub(200)..at].trim_end();
        let (is_block, is_in_function) =
            (self.code.as_bytes()[at] == b'{', self.level().is_in_function);
        let named = before.trim_end_matches(|c: char| is_word(c as u8));
        if self.language == Language::Rust
            && (before.ends_with('!') || named.ends_with("macro_rules! "))
        {
            let is_defined = !before.ends_with('!');
            if is_defined || !is_in_function {
                self.start(at..at, at, Kind::Macro);
            }
        }
        let has_names = !self.level().statement.names.is_empty();
        let is_initialiser = is_block
            && match self.language {
                Language::C => {
                    has_names
                        && named != before
                        && named.trim_end().ends_with([',', ':'])
                        && !named.ends_with("::")
                }
                Language::Go => before.ends_with("interface") || before.ends_with("struct"),
                // TypeScript's `run(): { size: number } {`
                Language::JavaScript => {
                    has_names && before.ends_with([':', '<', '|']) && before.contains("):")
                }
                _ => false,
            };
        let mut is_function = false;
        if is_block && !is_initialiser {
            let is_old_form =
                self.language == Language::C && !is_in_function && before.ends_with(';');
            let level = self.level();
            let taken = if is_old_form { &mut level.earlier } else { &mut level.statement };
            let Statement { start, names, .. } = std::mem::take(taken);
            let (first, body) = (self.found.len(), self.text.line_at(at));
            let starts_at_name = !self.language.keywords().is_empty();
            for (name, kind) in names {
                is_function |= kind == Kind::Function;
                let from = start.filter(|_| !starts_at_name).unwrap_or(name.start);
                self.start(name, from, kind);
            }
            self.start(at..at, at, Kind::Block);
            self.found[first..].iter_mut().for_each(|it| it.body = body);
        }
        let is_in_function = is_in_function || is_function;
        self.levels.push(Level { is_in_function, is_initialiser, ..Level::default() });
        Some(())
    }

    fn close(&mut self, at: usize) -> Option<()> {
        let closed = self.levels.pop().filter(|_| !self.levels.is_empty())?;
        let depth = self.levels.len();
        // The parameters of a function in an `#else` do not close the same one of its `#if`.
        let is_brace = self.code.as_bytes()[at] == b'}';
        let ends = |around: usize, it: &Definition| {
            around >= depth && (is_brace || it.kind == Kind::Macro)
        };
        while let Some((_, index)) =
            self.open.pop_if(|&mut (around, index)| ends(around, &self.found[index]))
        {
            let lines = &mut self.found[index].lines;
            *lines = *lines.start()..=self.text.line_at(at);
        }
        if is_brace && !closed.is_initialiser {
            self.level().statement = Statement::default();
        }
        Some(())
    }

    fn end_statement(&mut self) -> Option<()> {
        let level = self.levels.last_mut()?;
        let ended = std::mem::take(&mut level.statement);
        if ended.names.iter().any(|(_, kind)| *kind == Kind::Function) {
            level.earlier = ended;
        }
        Some(())
    }

    /// Passes over a line of the preprocessor, and returns its length.
    fn directive(&mut self, at: usize) -> usize {
        let (first, mut last) = (self.text.line_at(at), self.text.line_at(at));
        while self.text.line(last).is_some_and(|line| line.trim_end().ends_with('\\')) {
            last += 1;
        }
        let end = self.text.bytes_of(last).map_or(self.code.len(), |it| it.end).max(at + 1);
        let directive = self.code[at + 1..end].trim_start();
        if directive.starts_with("define") {
            let (name, kind) = (String::new(), Kind::Macro);
            self.found.push(Definition {
                name,
                kind,
                header: first,
                body: first,
                lines: first..=last,
            });
        } else if directive.starts_with("if") {
            self.conditions.push(self.levels.len());
        } else if directive.starts_with("endif") {
            self.conditions.pop();
        } else if directive.starts_with("el")
            && let Some(&depth) = self.conditions.last()
        {
            // Each branch may open or close the same block.
            self.levels.resize_with(depth, || Level { is_in_function: true, ..Level::default() });
        }
        end - at
    }
}

/// What follows a name and its `<…>`, if it has those.
fn after_generics(rest: &str) -> &str {
    const LONGEST: usize = 200;
    let rest = rest.trim_start();
    let mut depth = 0;
    let is_in_type = |byte: &u8| !matches!(byte, b';' | b'{' | b'}');
    let end = rest.bytes().take(LONGEST).take_while(is_in_type).position(|byte| {
        depth += i32::from(byte == b'<') - i32::from(byte == b'>');
        depth <= 0
    });
    match end {
        Some(end) if rest.starts_with('<') => rest[end + 1..].trim_start(),
        _ => rest,
    }
}
