//! Command lines, as profilers put them into the names of threads, processes and recordings.

use std::sync::LazyLock;

use regex::Regex;

use super::identities::pattern;
use super::locations::without_inline_content;
use crate::profile::file_name;

/// Source text in a name: a program given as in `node -e …`, or the pattern in V8's `RegExp: …`.
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?s)(\S (?:-c|-e|-E|-p|-r|--eval|--print)[ =]|^RegExp(?:\.[<>])?:? ).+")
});

/// Replaces any source text in a name by an ellipsis.
pub fn without_code(text: &str) -> String {
    CODE.replace(&without_inline_content(text), "$1…").into_owned()
}

/// Cuts a command after its first word, unless it is a title such as `DOM Worker 2`.
pub fn without_arguments(command: &str) -> &str {
    let is_title_word = |word: &str| {
        let word = word.trim_matches(['(', ')']);
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '#');
        word.len() - letters.len() <= 4
            && letters.chars().all(|c| c.is_ascii_alphabetic())
            && !letters.starts_with(char::is_lowercase)
            && (letters.len() <= 4 || letters.contains(char::is_lowercase))
    };
    let mut words = command.split(' ');
    let first = words.next().unwrap_or_default();
    let is_title = first.starts_with(char::is_uppercase) && is_title_word(first);
    let rest = words.take_while(|word| is_title && is_title_word(word));
    &command[..rest.fold(first.len(), |length, word| length + 1 + word.len())]
}

/// The program's file name. Any further word could be an argument, so only a version stays.
pub fn program(product: &str) -> String {
    let is_version = |word: &str| {
        let parts = Vec::from_iter(word.split('.'));
        matches!(parts.len(), 2 | 3) && parts.iter().all(|part| part.parse::<u32>().is_ok())
    };
    match Vec::from_iter(product.split(' '))[..] {
        [name, version] if is_version(version) => format!("{} {version}", file_name(name)),
        [name, ..] if !name.contains("://") => file_name(name).to_owned(),
        _ => without_arguments(product).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_stay_and_arguments_go() {
        let names = [
            "DOM Worker #2",
            "C2 CompilerThread0",
            "node server Key",
            "Python run.py",
            "App TOKEN",
        ];
        let shown = ["DOM Worker #2", "C2 CompilerThread0", "node", "Python", "App"];
        assert_eq!(names.map(without_arguments), shown);
    }
}
