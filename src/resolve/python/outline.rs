//! Where the statements, functions and classes of a Python file start and end.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::source::SourceText;

pub struct Outline {
    statements: Vec<Statement>,
    /// In the order of the file, so a scope follows those that enclose it.
    scopes: Vec<Scope>,
    by_name: FxHashMap<String, Vec<usize>>,
}

/// What Python calls a logical line.
pub struct Statement {
    pub lines: RangeInclusive<u32>,
    indent: usize,
    /// Its lines, joined.
    pub code: String,
}

/// A function or a class.
pub struct Scope {
    name: String,
    is_class: bool,
    parent: Option<usize>,
    /// The line of `def` or `class`.
    pub header: u32,
    /// From its first decorator, which Python takes for its first line.
    pub lines: RangeInclusive<u32>,
}

impl Outline {
    pub fn of(text: &SourceText) -> Self {
        let statements = statements(text);
        let (mut scopes, mut by_name) = (Vec::<Scope>::new(), FxHashMap::<_, Vec<_>>::default());
        // Each scope that is still open, with the indentation of its header.
        let (mut open, mut decorated) = (Vec::<(usize, usize)>::new(), None);
        for statement in &statements {
            let (first, last) = statement.lines.clone().into_inner();
            while open.pop_if(|&mut (_, indent)| indent >= statement.indent).is_some() {}
            if statement.code.starts_with('@') {
                decorated.get_or_insert(first);
                continue;
            }
            let start = decorated.take().unwrap_or(first);
            if let Some((name, is_class)) = defined_name(&statement.code) {
                let (name, parent) = (name.to_owned(), open.last().map(|&(scope, _)| scope));
                by_name.entry(name.clone()).or_default().push(scopes.len());
                open.push((scopes.len(), statement.indent));
                scopes.push(Scope { name, is_class, parent, header: first, lines: start..=last });
            }
            for &(scope, _) in &open {
                scopes[scope].lines = *scopes[scope].lines.start()..=last;
            }
        }
        Self { statements, scopes, by_name }
    }

    pub fn statement_at(&self, line: u32) -> Option<&Statement> {
        let index = self.statements.partition_point(|statement| *statement.lines.end() < line);
        self.statements.get(index).filter(|statement| statement.lines.contains(&line))
    }

    pub fn scopes_named(&self, name: &str) -> impl Iterator<Item = &Scope> {
        self.by_name.get(name).into_iter().flatten().map(|&index| &self.scopes[index])
    }

    /// Python's `__qualname__`: `Parser.run`, `main.<locals>.visit`.
    pub fn qualified_name(&self, scope: &Scope) -> String {
        let (mut parts, mut parent) = (vec![scope.name.as_str()], scope.parent);
        while let Some(outer) = parent.map(|index| &self.scopes[index]) {
            if !outer.is_class {
                parts.push("<locals>");
            }
            parts.push(&outer.name);
            parent = outer.parent;
        }
        parts.reverse();
        parts.join(".")
    }
}

/// The name that a statement defines, and whether it is that of a class.
fn defined_name(code: &str) -> Option<(&str, bool)> {
    let mut words = code.split_whitespace().skip_while(|&word| word == "async");
    let keyword = words.next().filter(|word| ["def", "class"].contains(word))?;
    Some((words.next()?.split(['(', '[', ':']).next()?, keyword == "class"))
}

fn statements(text: &SourceText) -> Vec<Statement> {
    let (mut statements, mut lexer) = (Vec::<Statement>::new(), Lexer::default());
    for number in text.line_numbers() {
        let line = text.line(number).unwrap_or_default();
        let code = line.trim_start();
        match statements.last_mut() {
            Some(statement) if lexer.is_unfinished() => {
                statement.lines = *statement.lines.start()..=number;
                statement.code.extend([" ", code]);
            }
            _ if code.is_empty() || code.starts_with('#') => continue,
            _ => {
                let (lines, indent) = (number..=number, line.len() - code.len());
                statements.push(Statement { lines, indent, code: code.to_owned() });
            }
        }
        lexer.pass(code.as_bytes());
    }
    statements
}

/// Follows what lets a statement go on in the next line.
#[derive(Default)]
struct Lexer {
    open_brackets: usize,
    open_quote: Option<&'static [u8]>,
    ends_in_backslash: bool,
}

impl Lexer {
    const QUOTES: [&[u8]; 4] = [b"\"\"\"", b"'''", b"\"", b"'"];

    fn is_unfinished(&self) -> bool {
        self.open_brackets > 0 || self.open_quote.is_some() || self.ends_in_backslash
    }

    fn pass(&mut self, mut line: &[u8]) {
        self.ends_in_backslash = false;
        while let Some(&byte) = line.first() {
            let mut length = 1;
            match (byte, self.open_quote) {
                (b'\\', _) if line.len() == 1 => self.ends_in_backslash = true,
                (b'\\', _) => length = 2,
                (_, Some(quote)) if line.starts_with(quote) => {
                    (self.open_quote, length) = (None, quote.len());
                }
                (_, Some(_)) => {}
                (b'#', None) => break,
                (b'(' | b'[' | b'{', None) => self.open_brackets += 1,
                (b')' | b']' | b'}', None) => {
                    self.open_brackets = self.open_brackets.saturating_sub(1);
                }
                (_, None) => {
                    self.open_quote = Self::QUOTES.into_iter().find(|it| line.starts_with(it));
                    length = self.open_quote.map_or(1, <[u8]>::len);
                }
            }
            line = &line[length..];
        }
        if !self.ends_in_backslash {
            self.open_quote.take_if(|quote| quote.len() == 1);
        }
    }
}
