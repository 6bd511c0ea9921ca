//! What the name of a sampled function says about how it is written in its file.

use std::sync::LazyLock;

use regex::Regex;

use crate::profile::is_top_level;
use crate::source::Language;
use crate::text::pattern;

#[derive(Debug, PartialEq, Eq)]
pub enum Written {
    /// The code of a file or of a class that lies outside its functions.
    TopLevel,
    /// A function that is defined under this word.
    As(String),
    /// A constructor or a destructor of this class, which need not be written at all.
    Constructor(String),
    /// A closure, an operator, or a function that a compiler made up.
    Nameless,
}

/// Go's closures, wrappers and initialisers.
static MADE_BY_GO: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:(?:func|gowrap|deferwrap)?\d+|init)$"));

pub fn written(name: &str, language: Language) -> Written {
    if is_top_level(name) || name.ends_with("<clinit>") {
        return Written::TopLevel;
    }
    let is_operator = language == Language::C && name.contains("operator");
    // Ruby's `block in run`, and the built-in methods that it places at their calls.
    if is_operator
        || name.starts_with("_Z")
        || name.contains(" in ")
        || name.ends_with("[c function]")
    {
        return Written::Nameless;
    }
    let plain = without_brackets(name);
    let mut plain = plain.trim_end_matches([' ', '&', '?', '!', '=']);
    for qualifier in [" volatile", " const"] {
        plain = plain.strip_suffix(qualifier).unwrap_or(plain);
    }
    if matches!(language, Language::C | Language::Rust) {
        // Compilers name their copies `run.part.0` and `run.llvm.123`, and linkers `run@plt`.
        plain = plain.split(['.', '@']).next().unwrap_or(plain);
    }
    let mut parts = plain.rsplit([':', '.', '#', ' ', '\\', '>']);
    let (last, class) = (parts.next().unwrap_or_default(), parts.find(|part| !part.is_empty()));
    let class = class.map(|it| it.rsplit(['$', '/']).next().unwrap_or(it));
    let is_word = last.starts_with(|c: char| !c.is_numeric())
        && last.chars().all(|c| c.is_alphanumeric() || c == '_');
    match class {
        Some(class) if name.contains(".<init>") => Written::Constructor(class.to_owned()),
        _ if language == Language::C && (last.starts_with('~') || class == Some(last)) => {
            Written::Constructor(last.trim_start_matches('~').to_owned())
        }
        _ if !is_word || (language == Language::Go && MADE_BY_GO.is_match(last)) => {
            Written::Nameless
        }
        // Attributes such as `#[global_allocator]` make functions under such names.
        _ if language == Language::Rust && last.starts_with("__") => Written::Nameless,
        _ => Written::As(last.to_owned()),
    }
}

/// The function that a closure is written in, if its name tells.
pub fn host_of(closure: &str) -> Option<String> {
    static HOSTED: LazyLock<Regex> = LazyLock::new(|| {
        let text = r"(?x)
              lambda\$ (\w+) \$\d+ $                                # Java
            | (\w+) \$lambda [$-]\d+ $                              # Kotlin
            | (\w+) (?: \ const )? ::\{+ (?: closure | async | lambda ) # Rust, C++
            | \.(\w+) \. (?: func | gowrap | deferwrap ) [\d.]+ $    # Go
            | ^block\ +in\ (?: \S*[\#.] )? (\w+) [?!=]? $            # Ruby";
        pattern(text)
    });
    let plain = without_brackets(closure);
    let host = HOSTED.captures(&plain)?.iter().skip(1).flatten().next()?.as_str();
    // These stand for the initialisers of fields and variables.
    (!["init", "new", "static", "null", "operator"].contains(&host) && !MADE_BY_GO.is_match(host))
        .then(|| host.to_owned())
}

/// The class of a method, if its name tells.
pub fn class_of(method: &str) -> Option<String> {
    without_brackets(method).rsplit(['.', '#', ':', '$', '/']).nth(1).map(str::to_owned)
}

/// Without generic arguments, parameters, receivers and attributes.
fn without_brackets(name: &str) -> String {
    let (mut depth, mut previous) = (0usize, ' ');
    let outside = name.chars().filter(|&c| {
        let was = depth;
        match c {
            '<' | '(' | '[' => depth += 1,
            '>' if previous == '-' => {}
            '>' | ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = c;
        was == 0 && depth == 0
    });
    outside.collect()
}

#[test]
fn a_name_is_read_in_the_way_of_its_language() {
    use Language::*;
    let word = |word: &str| Written::As(word.to_owned());
    let constructor = |word: &str| Written::Constructor(word.to_owned());
    for (language, name, expected) in [
        (C, "void mill::run<a::b>(int (*)()) const [clone .cold]", word("run")),
        (C, "run.part.0", word("run")),
        (C, "Mill<int>::~Mill()", constructor("Mill")),
        (C, "main::{lambda(int)#1}::operator()(int) const", Written::Nameless),
        (Rust, "<mill::A<fn() -> u8> as Iterator>::next", word("next")),
        (Rust, "mill::run::{closure#0}", Written::Nameless),
        (Go, "a.test/mill.(*Set[go.shape.int]).Add", word("Add")),
        (Go, "main.run.func1", Written::Nameless),
        (Java, "com.acme.Mill$Stone.<init>", constructor("Stone")),
        (Java, "com.acme.Mill.lambda$run$0", Written::Nameless),
        (Python, "run.<locals>.<lambda>", Written::Nameless),
        (Python, "<module>", Written::TopLevel),
        (Unknown, "Mill#empty?", word("empty")),
    ] {
        assert_eq!(written(name, language), expected, "{name}");
    }
}
