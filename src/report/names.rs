//! Function names, shortened for reading.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use crate::profile::{FunctionId, Profile, Table};
use crate::text::abridged;

/// A name up to this long is shown whole.
const COMFORTABLE: usize = 64;
const LONGEST: usize = 140;

/// Each function's short name, worked out once: a report mentions a function thousands of times.
pub struct ShortNames(Table<FunctionId, OnceLock<String>>);

impl ShortNames {
    pub fn new(profile: &Profile) -> Self {
        Self(profile.functions.map(|_| OnceLock::new()))
    }

    pub fn of(&self, profile: &Profile, function: FunctionId) -> &str {
        self.0[function].get_or_init(|| short(profile.function_name(function)).into_owned())
    }
}

/// A name that is still long without its arguments loses the modules of its types and traits.
pub fn short(name: &str) -> Cow<'_, str> {
    static MODULES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(<|&|&mut |<impl | as | for |dyn )(?:[a-z_][a-z0-9_]*::)+([A-Z])")
            .expect("a valid pattern")
    });
    match collapsed(name) {
        Cow::Owned(long) if long.chars().count() > COMFORTABLE => {
            Cow::Owned(collapsed(&MODULES.replace_all(name, "$1$2")).into_owned())
        }
        short => short,
    }
}

/// Collapses generic arguments and parameters, the most deeply nested first. Anchors are made from this.
pub fn collapsed(name: &str) -> Cow<'_, str> {
    if name.len() <= COMFORTABLE {
        return Cow::Borrowed(name);
    }
    let mut collapsed = String::new();
    for depth in (0..3).rev() {
        collapsed = collapse(name, depth);
        if collapsed.chars().count() <= COMFORTABLE {
            break;
        }
    }
    Cow::Owned(abridged(&collapsed, LONGEST).into_owned())
}

/// Drops outer modules until the name fits or has none. `flame.js` does the same.
pub fn tail(mut name: &str, room: usize) -> &str {
    let is_module = |text: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    while name.len() > room
        && let Some((module, rest)) = name.split_once("::")
        && is_module(module)
        && !rest.starts_with('{')
        && !rest.starts_with("<…")
    {
        name = rest;
    }
    name
}

/// Keeps `depth` levels of arguments. The brackets of Rust's `<Type as Trait>::method` and of
/// `(anonymous namespace)` follow no name, and hold no arguments.
fn collapse(name: &str, depth: usize) -> String {
    let (mut text, mut open, mut level) = (String::new(), Vec::new(), 0);
    // Where the latest run of an operator's characters starts.
    let mut run_start = 0;
    for (at, character) in name.char_indices() {
        let before = &name[..at];
        if !before.ends_with(['<', '>', '=', '-']) {
            run_start = at;
        }
        let in_operator = || name[..run_start].ends_with("operator");
        match character {
            '<' | '(' if character == '(' || !in_operator() => {
                let follows_name =
                    before.ends_with(|c: char| c.is_alphanumeric() || "_>)}]".contains(c));
                let is_arguments = follows_name
                    || in_operator()
                    || (character == '<'
                        && before.ends_with("::")
                        && !name[at..].starts_with("<impl "));
                if level <= depth {
                    text.push(character);
                }
                open.push(is_arguments);
                level += usize::from(is_arguments);
                if is_arguments && level == depth + 1 && !name[at..].starts_with("()") {
                    text.push('…');
                }
                continue;
            }
            '>' if before.ends_with('-') || in_operator() => {}
            '>' | ')' => level -= usize::from(open.pop().unwrap_or(false)),
            _ => {}
        }
        if level <= depth {
            text.push(character);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::{short, tail};

    #[test]
    fn a_narrow_frame_shows_the_end_of_a_path() {
        let tails = [30, 16, 3].map(|room| tail("app::render::page::{closure#1}", room));
        assert_eq!(
            tails,
            ["app::render::page::{closure#1}", "page::{closure#1}", "page::{closure#1}"]
        );
        assert_eq!(tail("<a::B as c::D>::run", 3), "<a::B as c::D>::run");
    }

    #[test]
    fn a_name_of_a_million_brackets_is_shortened() {
        let name = format!("run{}T{}", "<Vec".repeat(200_000), ">".repeat(200_000));
        assert_eq!(short(&name), "run<Vec<Vec<…>>>");
    }

    #[test]
    fn long_names_lose_their_arguments_but_not_their_shape() {
        for (name, expected) in [
            ("<[u8; 8] as words::Score>::score", "<[u8; 8] as words::Score>::score"),
            (
                "<alloc::vec::Vec<alloc::string::String, alloc::alloc::Global> as core::ops::Drop>::drop",
                "<alloc::vec::Vec<…> as core::ops::Drop>::drop",
            ),
            (
                "core::slice::sort::run::<some::long::module::Item, fn(&u8) -> bool, other::Thing>",
                "core::slice::sort::run::<…>",
            ),
            (
                "<core::iter::adapters::map::Map<I,F> as core::iter::traits::iterator::Iterator>::fold",
                "<Map<I,F> as Iterator>::fold",
            ),
            (
                "std::map<std::basic_string<char>, int>::operator<<(std::basic_string<char> const&)",
                "std::map<…>::operator<<(…)",
            ),
        ] {
            assert_eq!(short(name), expected);
        }
    }
}
