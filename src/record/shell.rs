//! Just enough of the shell's syntax to find the program in a command, and to add words around it.

use std::ops::Range;

/// A word of a command, and where it is written.
#[derive(Clone, Debug)]
pub struct Word {
    /// Without its quotation marks. Variables are not expanded.
    pub text: String,
    pub place: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    None,
    Single,
    Double,
}

/// Each character with its offset, and the quoting around it. `None` for a mark of quoting itself.
fn characters(script: &str) -> impl Iterator<Item = (usize, char, Option<Quoting>)> {
    let (mut quoting, mut is_escaped) = (Quoting::None, false);
    script.char_indices().map(move |(at, character)| {
        let within = match (character, quoting) {
            _ if std::mem::take(&mut is_escaped) => Some(Quoting::Single),
            ('\\', Quoting::None | Quoting::Double) => {
                is_escaped = true;
                None
            }
            ('\'', Quoting::None) | ('"', Quoting::None) => {
                quoting = if character == '"' { Quoting::Double } else { Quoting::Single };
                None
            }
            ('\'', Quoting::Single) | ('"', Quoting::Double) => {
                quoting = Quoting::None;
                None
            }
            _ => Some(quoting),
        };
        (at, character, within)
    })
}

/// The simple commands of a script, without their redirections.
pub fn commands(script: &str) -> Vec<Vec<Word>> {
    let (mut commands, mut word) = (vec![Vec::new()], None::<Word>);
    // How many `$(` are open, and whether the next word is the target of a redirection.
    let (mut depth, mut is_target, mut previous) = (0usize, false, ' ');
    for (at, character, quoting) in
        characters(script).chain([(script.len(), '\n', Some(Quoting::None))])
    {
        let is_bare = quoting == Some(Quoting::None);
        let was_nested = depth > 0;
        match character {
            '(' if is_bare && (previous == '$' || was_nested) => depth += 1,
            ')' if is_bare && was_nested => depth -= 1,
            _ => {}
        }
        let is_operator =
            is_bare && depth == 0 && !was_nested && " \t\n;&|()<>".contains(character);
        if !is_operator {
            let word = word.get_or_insert(Word { text: String::new(), place: at..at });
            word.text.extend(quoting.map(|_| character));
            word.place.end = script.len().min(at + character.len_utf8());
        } else {
            let is_redirection = matches!(character, '<' | '>');
            let is_descriptor =
                |it: &Word| is_redirection && it.text.bytes().all(|byte| byte.is_ascii_digit());
            let ended =
                word.take().filter(|it| !std::mem::take(&mut is_target) && !is_descriptor(it));
            commands.last_mut().into_iter().zip(ended).for_each(|(words, it)| words.push(it));
            is_target |= is_redirection;
            if "\n;&|()".contains(character) && !is_target {
                commands.push(Vec::new());
            }
        }
        previous = character;
    }
    commands.retain(|words| !words.is_empty());
    commands
}

/// Puts the name in place of each `{}`, as text in whatever quoting it stands.
pub fn with_name(script: &str, name: &str) -> String {
    let (mut filled, mut done) = (String::new(), 0);
    for (at, _, quoting) in characters(script).filter(|&(at, ..)| script[at..].starts_with("{}")) {
        let quoted = quote(name);
        filled += &script[done..at];
        filled += &match quoting {
            _ if quoted == name || cfg!(windows) => name.to_owned(),
            Some(Quoting::Single) => format!("'{quoted}'"),
            Some(Quoting::Double) => format!("\"{quoted}\""),
            _ => quoted,
        };
        done = at + 2;
    }
    filled + &script[done..]
}

/// One word for the system's shell.
pub fn quote(word: &str) -> String {
    if cfg!(windows) { format!("\"{word}\"") } else { crate::text::shell_word(word) }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn commands_are_told_from_their_redirections_and_quotes() {
        let script = r#"(cd "a b" && X=1 ./run '$(x); y' $(ls; ls) 2>&1 >out) | tail"#;
        let words =
            commands(script).into_iter().map(|it| Vec::from_iter(it.into_iter().map(|it| it.text)));
        assert_eq!(
            Vec::from_iter(words),
            [&["cd", "a b"][..], &["X=1", "./run", "$(x); y", "$(ls; ls)"], &["tail"]]
        );
        assert_eq!(&script[commands(script)[0][1].place.clone()], "\"a b\"");
    }

    #[test]
    fn a_name_stays_text_in_any_quoting() {
        let name = r#"a'b "$(c)" *;"#;
        let script = with_name(r#"printf '%s\n' {} '<{}>' "<{}>""#, name);
        let output =
            std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
        assert_eq!(String::from_utf8(output).unwrap(), format!("{name}\n<{name}>\n<{name}>\n"));
    }
}
