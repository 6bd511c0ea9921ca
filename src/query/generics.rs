//! The instances of generic functions and templates.

use std::sync::LazyLock;

use regex::Regex;

use crate::profile::{Function, FunctionKind, Profile, Table};

/// The name that all instances of a function share: `sort<…>(…)`. `None` if it is no instance.
pub fn generic_name(profile: &Profile, function: &Function) -> Option<String> {
    /// Go writes `slices.Sort[go.shape.int]` and `main.(*List[int]).Push`.
    static GO_ARGUMENTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^([\w./-]+\.(?:\(\*)?\w+)\[.+\]").expect("a valid pattern"));
    let name = &profile.strings[function.name];
    if function.kind != FunctionKind::Named || !name.contains(['<', '[']) {
        return None;
    }
    let generic = match collapse(name, 0) {
        collapsed if collapsed.contains("<…>") => collapsed,
        _ => GO_ARGUMENTS.replace(name, "$1[…]").into_owned(),
    };
    (generic != name).then_some(generic)
}

/// Makes one function of the instances of each. This changes what a function is, so it comes
/// before the profile is frozen.
pub fn merge_generics(profile: &mut Profile) {
    let mut merged = Table::default();
    for id in profile.functions.ids() {
        let (function, class) = (profile.functions[id], profile.classes[id]);
        let generic = generic_name(profile, &function).map_or(id, |name| {
            let name = profile.strings.intern(&name);
            profile.add_function(Function { name, ..function })
        });
        if profile.classes.get(generic).is_none() {
            profile.classes.push(class);
        }
        merged.push(generic);
    }
    for id in profile.frames.ids() {
        profile.frames[id].function = merged[profile.frames[id].function];
    }
}

/// Keeps `depth` levels of arguments. The brackets of Rust's `<Type as Trait>::method` and of
/// `(anonymous namespace)` follow no name, and hold no arguments.
pub fn collapse(name: &str, depth: usize) -> String {
    let (mut text, mut open, mut level) = (String::with_capacity(name.len()), Vec::new(), 0);
    // Where the latest run of an operator's characters starts.
    let (mut run_start, mut done) = (0, 0);
    let marks =
        name.bytes().enumerate().filter(|(_, it)| matches!(it, b'<'..=b'>' | b'(' | b')' | b'-'));
    for (at, mark) in marks {
        if level <= depth {
            text += &name[done..at];
        }
        done = at + 1;
        let (before, character) = (&name[..at], char::from(mark));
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
    if level <= depth { text + &name[done..] } else { text }
}
