//! Blanks out comments and fills strings, so that every bracket and word that is left is code.

use memchr::{memchr, memmem};

use crate::source::Language;

/// Every byte of a string or of a regular expression becomes this, its line ends too.
pub const STRING: u8 = b'"';

/// The result is as long as the text. A byte outside ASCII becomes a letter.
pub fn mask(text: &str, language: Language) -> String {
    let mut lexer = Lexer { text: text.as_bytes(), code: Vec::with_capacity(text.len()), language };
    lexer.run();
    String::from_utf8(lexer.code).expect("the mask is ASCII")
}

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// A name as the mask spells it.
pub fn masked_name(name: &str) -> String {
    name.bytes().map(|byte| char::from(ascii(byte))).collect()
}

fn ascii(byte: u8) -> u8 {
    if byte.is_ascii() { byte } else { b'a' + byte % 26 }
}

struct Lexer<'a> {
    text: &'a [u8],
    code: Vec<u8>,
    language: Language,
}

impl Lexer<'_> {
    fn run(&mut self) {
        let Some(comment) = self.language.line_comment().map(str::as_bytes) else {
            return self.code.extend(self.text.iter().copied().map(ascii));
        };
        let is_script = self.language == Language::JavaScript;
        let has_documents = matches!(self.language, Language::Indented { comment: "#", .. });
        // For each `${` of a template that is open, how many braces are open inside it.
        let mut templates: Vec<usize> = Vec::new();
        while let rest @ &[byte, ..] = &self.text[self.code.len()..] {
            let (length, filling) = match byte {
                _ if byte == comment[0] && rest.starts_with(comment) => (line_length(rest), b' '),
                b'/' if comment == b"//" && rest.starts_with(b"/*") => (self.comment(rest), b' '),
                b'`' | b'}' if is_script && (byte == b'`' || templates.last() == Some(&0)) => {
                    templates.pop_if(|_| byte == b'}');
                    let (length, goes_on) = template_part(rest);
                    templates.extend(goes_on.then_some(0));
                    (length, STRING)
                }
                b'=' if has_documents && rest.starts_with(b"=begin") && self.starts_line() => {
                    (memmem::find(rest, b"\n=end").map_or(rest.len(), |end| end + 5), b' ')
                }
                b'<' if has_documents => here_document(rest).map_or((1, byte), |it| (it, STRING)),
                // JavaScript takes U+2028, U+2029 and U+00A0 for spaces.
                0xe2 if matches!(rest, [_, 0x80, 0xa8 | 0xa9, ..]) => (3, b' '),
                0xc2 if matches!(rest, [_, 0xa0, ..]) => (2, b' '),
                b'"' | b'\'' | b'`' | b'/' => {
                    self.literal(rest).map_or((1, byte), |it| (it, STRING))
                }
                _ => {
                    match (byte, templates.last_mut()) {
                        (b'{', Some(open)) => *open += 1,
                        (b'}', Some(open)) => *open -= 1,
                        _ => {}
                    }
                    (1, ascii(byte))
                }
            };
            self.code.resize(self.code.len() + length.min(rest.len()), filling);
        }
    }

    fn starts_line(&self) -> bool {
        self.text[..self.code.len()].last().is_none_or(|&it| it == b'\n')
    }

    fn comment(&self, rest: &[u8]) -> usize {
        let nests = matches!(self.language, Language::Rust | Language::Kotlin);
        let (mut at, mut depth) = (2, 1);
        while depth > 0 && at < rest.len() {
            let step = match &rest[at..] {
                [b'*', b'/', ..] => -1,
                [b'/', b'*', ..] if nests => 1,
                _ => 0,
            };
            (at, depth) = (at + if step == 0 { 1 } else { 2 }, depth + step);
        }
        at
    }

    /// The length of the string, character or regular expression that starts here, if one does.
    fn literal(&self, rest: &[u8]) -> Option<usize> {
        use Language::{Braced, C, Go, Indented, Java, JavaScript, Kotlin, Python, Rust};
        let (before, language) = (&self.code[..], self.language);
        let until = |from: usize, end: &[u8]| {
            Some(from + memmem::find(rest.get(from..)?, end)? + end.len())
        };
        match (rest, language) {
            ([b'/', ..], JavaScript) if expects_operand(before) => regular_expression(rest),
            ([b'`', ..], Go) => until(1, b"`"),
            ([b'/' | b'`', ..], _) => None,
            ([b'"', b'"', b'"', ..], Kotlin) => until(3, b"\"\"\""),
            ([b'"', b'"', b'"', ..], Python | Java | Braced(_) | Indented { .. })
            | ([b'\'', b'\'', b'\'', ..], Python) => quoted(rest, &rest[..3], true),
            (_, Python) if matches!(before, [.., b'f' | b'F'] | [.., b'f' | b'F', b'r' | b'R']) => {
                formatted(rest).or_else(|| quoted(rest, &rest[..1], false))
            }
            // A lifetime or a separator of digits starts like a character.
            ([b'\'', b'\\', ..], C | Rust) => quoted(rest, b"'", false),
            ([b'\'', first, ..], C | Rust) => {
                let length = 2 + (first.leading_ones() as usize).max(1);
                (rest.get(length - 1) == Some(&b'\'')).then_some(length)
            }
            (_, C) if before.ends_with(b"R") => {
                let name = &rest[1..memchr(b'(', &rest[..rest.len().min(18)])?];
                until(1, &[b")", name, b"\""].concat())
            }
            (_, Rust) => {
                let hashes = before.iter().rev().take_while(|&&it| it == b'#').count();
                match before[..before.len() - hashes].ends_with(b"r") {
                    true => until(1, &[&b"\""[..], &b"#".repeat(hashes)].concat()),
                    false => quoted(rest, b"\"", true),
                }
            }
            _ => quoted(rest, &rest[..1], false),
        }
    }
}

fn line_length(rest: &[u8]) -> usize {
    memchr(b'\n', rest).unwrap_or(rest.len())
}

/// `None` if nothing closes it, as for an apostrophe in JSX.
fn quoted(rest: &[u8], mark: &[u8], spans_lines: bool) -> Option<usize> {
    let mut at = mark.len();
    loop {
        match *rest.get(at)? {
            b'\\' => at += 2,
            b'\n' if !spans_lines => return None,
            _ if rest[at..].starts_with(mark) => return Some(at + mark.len()),
            _ => at += 1,
        }
    }
}

/// Since Python 3.12, the fields of an f-string may hold strings in its own quotation marks.
fn formatted(rest: &[u8]) -> Option<usize> {
    let (mut at, mut fields) = (1, 0);
    loop {
        at += match *rest.get(at..)? {
            [] | [b'\n', ..] => return None,
            [b'\\', ..] | [b'{', b'{', ..] if fields == 0 => 2,
            [mark, ..] if mark == rest[0] && fields == 0 => return Some(at + 1),
            [mark @ (b'"' | b'\''), ..] if fields > 0 => quoted(&rest[at..], &[mark], false)?,
            [byte, ..] => {
                fields = (fields + i32::from(byte == b'{') - i32::from(byte == b'}')).max(0);
                1
            }
        };
    }
}

/// Ruby's and Perl's `<<SQL`, up to the line that has only that word.
fn here_document(rest: &[u8]) -> Option<usize> {
    const MOST_LINES: usize = 2000;
    let head = rest.strip_prefix(b"<<")?;
    let tag = &head[head.iter().take(2).take_while(|it| b"-~'\"".contains(it)).count()..];
    let tag = &tag[..tag.iter().take_while(|&&it| is_word(it)).count()];
    tag.first().filter(|it| it.is_ascii_uppercase())?;
    let mut length = 0;
    let mut lines = rest.split(|&it| it == b'\n').take(MOST_LINES);
    lines.find(|line| {
        length += line.len() + 1;
        line.trim_ascii() == tag
    })?;
    Some(length - 1)
}

/// The length of a template up to its end or its next `${`, and whether it is the latter.
fn template_part(rest: &[u8]) -> (usize, bool) {
    let mut at = 1;
    loop {
        match rest.get(at..) {
            Some([b'\\', ..]) => at += 2,
            Some([b'$', b'{', ..]) => return (at + 2, true),
            Some([b'`', ..] | []) | None => return (at + 1, false),
            _ => at += 1,
        }
    }
}

/// Whether a slash after this code starts a regular expression, and does not divide.
fn expects_operand(before: &[u8]) -> bool {
    // A long run of spaces is a comment, over which each slash would search again.
    let before = before[before.len().saturating_sub(200)..].trim_ascii_end();
    let word = &before[before.len() - before.iter().rev().take_while(|&&it| is_word(it)).count()..];
    before.last().is_none_or(|last| b"(,=:[!&|?{};>".contains(last))
        || matches!(word, b"return" | b"case" | b"typeof")
}

fn regular_expression(rest: &[u8]) -> Option<usize> {
    const LONGEST: usize = 20_000;
    let (mut at, mut in_class) = (1, false);
    // JSX closes a tag with `/>`.
    while at < LONGEST && !rest.starts_with(b"/>") {
        match *rest.get(at)? {
            b'\\' => at += 1,
            b'\n' => break,
            byte @ (b'[' | b']') => in_class = byte == b'[',
            b'/' if !in_class => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
    None
}

#[test]
fn only_code_is_left() {
    use Language::*;
    for (language, text, code) in [
        (C, r#"f('}', 1'0, R"x(")x") // }"#, r#"f(""", 1'0, R""""""")     "#),
        (Rust, r##"f::<'a>('é', r#"""#) /*/**/*/"##, r##"f::<'a>("""", r#"""")         "##),
        (JavaScript, "x = `a${{b}}c` + y / 2 + f(/[/]}/)", r#"x = """"{b}""" + y / 2 + f("""""")"#),
        (Python, r#"f"{d["("]}{{" + f'{x}'"#, r#"f"""""""""""" + f""""""#),
        (Python, "a = '''#\n''' # '", r#"a = """"""""    "#),
    ] {
        assert_eq!(mask(text, language), code);
    }
}
