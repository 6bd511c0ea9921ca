//! Finds the definitions of a language by their keywords and their indentation.

use std::ops::RangeInclusive;

use super::mask::{STRING, is_word};
use super::{Definition, Kind};
use crate::source::{Language, SourceText};

/// What Python calls a logical line.
struct Statement<'a> {
    lines: RangeInclusive<u32>,
    indent: usize,
    /// Its first line, without the indentation.
    code: &'a str,
}

/// Words that go on with a block at the indentation of its first line.
const CONTINUATIONS: [&str; 4] = ["rescue", "ensure", "else", "catch"];

/// Each statement that has indented ones under it is a block too.
pub fn scan(code: &str, text: &SourceText, language: Language) -> Vec<Definition> {
    let mut found: Vec<Definition> = Vec::new();
    // The indentation and the index of each definition that is still open.
    let (mut open, mut decorated) = (Vec::<(usize, usize)>::new(), None);
    let mut previous = 0;
    let end = |found: &mut [Definition], index: usize, last: u32| {
        found[index].lines = *found[index].lines.start()..=last;
    };
    for Statement { lines, indent, code } in statements(code, text, language) {
        let (header, last) = lines.into_inner();
        let word = first_word(code);
        let has_ends = language != Language::Python;
        let goes_on = has_ends && (code.starts_with([')', '{']) || CONTINUATIONS.contains(&word));
        let closes = has_ends && (code.starts_with('}') || word == "end");
        while let Some((own, index)) =
            open.pop_if(|&mut (own, _)| own > indent || (own == indent && !goes_on))
        {
            end(&mut found, index, if own == indent && closes { last } else { previous });
        }
        previous = last;
        if code.starts_with('@') && !has_ends {
            decorated.get_or_insert(header);
            continue;
        }
        let first = decorated.take().unwrap_or(header);
        let (name, kind) = defined(code, language).unwrap_or(("", Kind::Block));
        open.push((indent, found.len()));
        found.push(Definition {
            name: name.to_owned(),
            kind,
            header,
            body: last,
            lines: first..=last,
        });
    }
    open.into_iter().for_each(|(_, index)| end(&mut found, index, previous));
    found.retain(|it| it.kind != Kind::Block || it.lines.start() < it.lines.end());
    found
}

fn first_word(code: &str) -> &str {
    &code[..code.bytes().take_while(|&it| is_word(it)).count()]
}

fn defined(code: &str, language: Language) -> Option<(&str, Kind)> {
    let keywords = if language == Language::Python { &["def"] } else { language.keywords() };
    let mut rest = code;
    // Words such as `async`, `private` and `override` may come first.
    let kind = loop {
        let (word, after) = rest.split_once(' ')?;
        rest = after.trim_start();
        match word {
            "class" | "object" | "interface" => break Kind::Type,
            _ if keywords.contains(&word) => break Kind::Function,
            _ if word.starts_with('@')
                || word.starts_with("private")
                || first_word(word) == word => {}
            _ => return None,
        }
    };
    // Kotlin's `fun <T> List<T>.name(`, Ruby's `def self.name` and Lua's `function M:name(`.
    let name = match kind {
        Kind::Function if rest.starts_with('<') || language == Language::Kotlin => {
            rest.split('(').next()?
        }
        _ => rest.split(['(', '[', ' ', ';']).next()?,
    };
    let name = if kind == Kind::Function {
        name.trim_end_matches(':').rsplit(['.', ':', ' ']).next()?
    } else {
        name
    };
    Some((first_word(name), kind))
}

fn statements<'a>(code: &'a str, text: &SourceText, language: Language) -> Vec<Statement<'a>> {
    let (mut statements, mut brackets, mut goes_on) = (Vec::<Statement>::new(), 0usize, false);
    for number in text.line_numbers() {
        let bytes = text.bytes_of(number).unwrap_or_default();
        let (line, rest) = (&code[bytes.clone()], code[bytes.clone()].trim_start());
        match statements.last_mut() {
            Some(statement) if goes_on => statement.lines = *statement.lines.start()..=number,
            _ if rest.is_empty() => continue,
            _ => {
                let indent = line.len() - rest.len();
                statements.push(Statement { lines: number..=number, indent, code: rest });
            }
        }
        // The mask of another language may miss a string, whose bracket would swallow the file.
        for byte in rest.bytes().filter(|_| language == Language::Python) {
            match byte {
                b'(' | b'[' | b'{' => brackets += 1,
                b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
                _ => {}
            }
        }
        let is_in_string = code.as_bytes().get(bytes.end) == Some(&STRING);
        goes_on = brackets > 0 || is_in_string || rest.ends_with('\\');
    }
    statements
}
