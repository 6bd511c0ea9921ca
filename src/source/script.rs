//! Just enough JavaScript syntax to find a function's name and end, and an expression's extent.
//!
//! A parser would refuse TypeScript, JSX and scripts inside pages; these work from a known offset.

use std::ops::Range;

/// How far a name or an expression is followed.
const REACH: usize = 200;

const KEYWORDS: [&str; 22] = [
    "async", "await", "case", "catch", "class", "const", "default", "delete", "do", "else", "for",
    "function", "if", "let", "new", "return", "switch", "throw", "typeof", "var", "while", "with",
];

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '#')
}

fn word_at(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(is_word).len()]
}

fn word_before(text: &str) -> &str {
    &text[text.trim_end_matches(is_word).len()..]
}

fn is_name(word: &str) -> bool {
    !word.is_empty() && !KEYWORDS.contains(&word) && !word.starts_with(|c: char| c.is_ascii_digit())
}

/// The bytes of the name of the function at `at`. Engines mostly place a function at its parameters.
pub fn name_range(text: &str, at: usize) -> Option<Range<usize>> {
    let start = text.floor_char_boundary(at.saturating_sub(REACH));
    // Some source maps point at the start of the definition, not at its parameters.
    let mut ahead = at;
    for keyword in ["export", "default", "static", "async", "function", "*"] {
        let rest = &text[ahead..];
        if word_at(rest) == keyword || (keyword == "*" && rest.starts_with('*')) {
            ahead = text.len() - rest[keyword.len()..].trim_start().len();
        }
    }
    let word = word_at(&text[ahead..]);
    if is_name(word) && text[ahead + word.len()..].trim_start().starts_with(['(', '<']) {
        return Some(ahead..ahead + word.len());
    }
    let mut before = text[start..at].trim_end();
    // TypeScript's `name<T>(`.
    if before.ends_with('>')
        && !before.ends_with("=>")
        && let Some(open) = before.rfind('<')
    {
        before = &before[..open];
    }
    if !is_name(word_before(before)) {
        // `name = async function (`, `name: (` and the like.
        for filler in ["*", "function", "async"] {
            before = before.strip_suffix(filler).unwrap_or(before).trim_end();
        }
        before = before
            .strip_suffix(['=', ':'])
            .filter(|rest| !rest.ends_with(['=', '!', '<', '>']))?
            .trim_end();
    }
    let word = word_before(before);
    is_name(word).then(|| start + before.len() - word.len()..start + before.len())
}

/// Whether a function of this name can be defined at `at`. Engines' columns can differ by one.
pub fn function_fits(text: &str, at: usize, name: &str) -> bool {
    let starts_function = |at: usize| {
        let rest = text.get(at..).unwrap_or_default();
        let word = word_at(rest);
        let is_whole_word = !word.is_empty() && word_before(&text[..at]).is_empty();
        rest.starts_with(['(', '<'])
            || (is_whole_word
                && (["async", "class", "function", "static", "constructor"].contains(&word)
                    || rest[word.len()..].trim_start().starts_with(['(', '=', '{'])))
    };
    // JavaScriptCore gives an async function a second frame, at the brace of its body.
    let starts_body = || {
        let before = &text[text.floor_char_boundary(at.saturating_sub(REACH))..at];
        let statement = before.rsplit(['{', '}', ';']).next().unwrap_or(before);
        text[at..].starts_with('{') && statement.contains("async")
    };
    if !(starts_function(at) || starts_function(at + 1) || starts_body()) {
        return false;
    }
    // Only a declared name is certain; engines infer the others in ways of their own.
    let before = text[..at].trim_end_matches([' ', '\t']);
    let declared = word_before(before);
    let is_declared = is_name(declared)
        && word_before(before[..before.len() - declared.len()].trim_end()) == "function";
    !is_declared || name.contains(declared)
}

/// The end of the function whose parameters start at `at`.
pub fn function_end(text: &str, at: usize) -> usize {
    let bytes = text.as_bytes();
    let (mut at, mut depth, mut previous) = (at, 0usize, b'(');
    let (mut is_expression, mut is_type) = (false, false);
    while let Some(&byte) = bytes.get(at) {
        let next = bytes.get(at + 1).copied();
        let skip_to = |from: usize, end: &str| {
            text.get(from..)
                .and_then(|rest| rest.find(end))
                .map_or(text.len(), |found| from + found + end.len() - 1)
        };
        match byte {
            b'/' if next == Some(b'/') => at = skip_to(at, "\n") - 1,
            b'/' if next == Some(b'*') => at = skip_to(at + 2, "*/"),
            b'/' if b"(,=:[!&|?{};".contains(&previous) => at = closing(bytes, at),
            b'"' | b'\'' | b'`' => at = closing(bytes, at),
            b'=' if depth == 0 && next == Some(b'>') => {
                is_expression = !text[at + 2..].trim_start().starts_with('{')
            }
            b'(' | b'[' | b'{' => {
                // TypeScript's `run(): { size: number } {`.
                is_type = if depth == 0 { b":<|&".contains(&previous) } else { is_type };
                depth += 1;
            }
            b')' | b']' | b'}' | b',' | b';' if depth == 0 => return at,
            b'}' if depth == 1 && !is_expression && !is_type => return at + 1,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            previous = byte;
        }
        at += 1;
    }
    text.len()
}

/// The offset of the mark that closes the string or regular expression that opens at `open`.
fn closing(bytes: &[u8], open: usize) -> usize {
    let (mark, mut at, mut in_class) = (bytes[open], open + 1, false);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => at += 1,
            b'[' | b']' if mark == b'/' => in_class = byte == b'[',
            b'\n' if mark != b'`' => return at,
            _ if byte == mark && !in_class => return at,
            _ => {}
        }
        at += 1;
    }
    bytes.len()
}

/// The length of the expression that starts `code`: an operator, or an operand with its property
/// accesses and arguments, as in `a[i]` or `v.f()`.
pub fn expression_length(code: &str) -> usize {
    let code = &code[..code.floor_char_boundary(REACH)];
    let first = word_at(code);
    if KEYWORDS.contains(&first) {
        return first.len();
    }
    let mut length = first.len();
    loop {
        let rest = &code[length..];
        let property = rest
            .strip_prefix('.')
            .or(rest.strip_prefix("?."))
            .map(|name| (rest.len() - name.len(), word_at(name)));
        length += match (property, bracketed(rest)) {
            (Some((dot, name)), _) if !name.is_empty() => dot + name.len(),
            (_, Some(group)) => group,
            _ => break,
        };
    }
    let operator = code.len() - code.trim_start_matches(|c| "+-*/%&|^<>=!?~".contains(c)).len();
    [length, operator]
        .into_iter()
        .find(|&length| length > 0)
        .or(code.chars().next().map(char::len_utf8))
        .unwrap_or(0)
}

/// The length of the bracketed group that starts the text, if it closes.
fn bracketed(text: &str) -> Option<usize> {
    let mut depth = 0;
    if !text.starts_with(['(', '[']) {
        return None;
    }
    let end = text.bytes().position(|byte| {
        depth += i32::from(matches!(byte, b'(' | b'[')) - i32::from(matches!(byte, b')' | b']'));
        depth == 0
    });
    end.map(|end| end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `§` marks the offset.
    fn at(marked: &str) -> (String, usize) {
        (marked.replace('§', ""), marked.find('§').unwrap())
    }

    #[test]
    fn names_are_found_in_every_form_of_definition() {
        for marked in [
            "export function run§(a) {}",
            "§export async function run(a) {}",
            "function run<T>§(a: T) {}",
            "const run = async §(a) => a",
            "const run = §a => a",
            "x = { run: function §(a) {} }",
            "class A { run§(a) {} }",
        ] {
            let (text, offset) = at(marked);
            assert_eq!(
                name_range(&text, offset).map(|range| &text[range]),
                Some("run"),
                "{marked}"
            );
        }
        let (text, offset) = at("list.map(§(a) => a)");
        assert_eq!(name_range(&text, offset), None);
    }

    #[test]
    fn a_comment_above_an_arrow_is_no_declaration() {
        let (text, offset) = at("// a function body\n  §(a) => a");
        assert!(function_fits(&text, offset, "(anonymous)"));
    }

    #[test]
    fn a_function_ends_at_its_own_brace() {
        for (marked, rest) in [
            ("function f§(a = {}) { if (a) { s = '}'; /* } */ r = /[}/]/ } // }\n} next", " next"),
            ("map(§(a) => ({ a }).a + 1, 2)", ", 2)"),
        ] {
            let (text, offset) = at(marked);
            assert_eq!(&text[function_end(&text, offset)..], rest);
        }
    }

    #[test]
    fn an_expression_keeps_its_accesses() {
        for (code, expression) in [
            ("a[i] + b.x", "a[i]"),
            ("b.x;", "b.x"),
            ("v.f(1)*2", "v.f(1)"),
            ("=== 1", "==="),
            ("if(a)", "if"),
        ] {
            assert_eq!(&code[..expression_length(code)], expression);
        }
    }
}
