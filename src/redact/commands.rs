//! Takes the arguments out of command lines, which profilers put into names of all kinds.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::urls::closing_marks;
use crate::profile::file_name;
use crate::text::pattern;

/// How likely a text is to be a command line, which sets how much evidence it takes to cut it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    /// A path, whose folders may have spaces and dashes in their names.
    Path,
    /// The name of a function, library or event.
    Name,
    /// A marker, a label or a thread.
    Text,
    /// A process, or the recorded program.
    Command,
}

static INTERPRETER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:[Pp]ython|pypy|node|nodejs|deno|bun|ruby|perl|php|lua|luajit|java|dotnet|Rscript|julia|(?:ba|da|z)?sh|pwsh)[\d.]*w?(?:\.exe)?$",
    )
});
static SCRIPT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[^=:]*\w\.(?:py|[cm]?[jt]s|rb|pl|php|lua|jar|dll|R|jl|sh|ps1)$"));
/// A program by its place, or one that is often given a secret without a flag.
static PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\./|/s?bin/|\.exe$|^(?:env|ssh|scp|sftp|rsync|curl|wget|git|sudo|mysql|psql|redis-cli|mongosh|docker|kubectl|aws|npm|npx)$",
    )
});
static FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^--?[A-Za-z]"));
static LONG_FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^--[a-z]{2}"));
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Z_][A-Z\d_]*="));
/// py-spy and rbspy make a frame of each process's command line.
static PROCESS_FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bprocess \d+: ?\\?""#));
/// Source text in a name: the pattern in V8's `RegExp: …`, or a program given as in `node -e …`.
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?s)(\S (?:-c|-e|-E|-p|-r|--eval|--print)[ =]|^RegExp(?:\.[<>])?:? ).+")
});

/// Replaces any source text in a name by an ellipsis.
pub fn without_code(text: &str) -> Cow<'_, str> {
    CODE.replace(text, "$1…")
}

/// Keeps the program and its script, and whatever stands before the command.
pub fn without_arguments(text: &str, field: Field) -> Cow<'_, str> {
    let could_be_cut = match field {
        Field::Path | Field::Name => {
            [" -", ".", "\""].iter().any(|it| text.contains(it)) && text.contains(' ')
        }
        _ => text.contains(char::is_whitespace) || text.starts_with("--"),
    };
    if !could_be_cut {
        return text.into();
    }
    let (start, field) =
        PROCESS_FRAME.find(text).map_or((0, field), |frame| (frame.end(), Field::Command));
    let words = Vec::from_iter(text[start..].split_whitespace());
    if field > Field::Name && text.starts_with("--") && text.contains(['=', ' ']) {
        return "…".into();
    }
    let Some(program) = program_among(&words, field) else { return text.into() };
    let kept = kept_words(&words[program..]);
    let mut before = words[..program].iter().filter(|word| !VARIABLE.is_match(word));
    let shown = Vec::from_iter(before.by_ref().chain(&kept).copied());
    if shown.len() == words.len() {
        return text.into();
    }
    let shown = text[..start].to_owned() + &shown.join(" ");
    (shown.clone() + &closing_marks(&shown)).into()
}

/// For a sentence, in which nothing but a process's frame can be told for a command.
pub fn without_process_arguments(text: &str) -> String {
    match PROCESS_FRAME.is_match(text) {
        true => without_arguments(text, Field::Name).into_owned(),
        false => text.to_owned(),
    }
}

/// A word without the quotation mark or `key=` that it follows.
fn bare(word: &str) -> &str {
    word.trim_end_matches('"').rsplit(['"', '\'', '`', '(', '=']).next().unwrap_or(word)
}

fn is_interpreter(word: &str) -> bool {
    INTERPRETER.is_match(file_name(bare(word)))
}

fn program_among(words: &[&str], field: Field) -> Option<usize> {
    let first = words.iter().position(|word| !VARIABLE.is_match(word))?;
    let is_url = |word: &str| word.contains("://");
    let is_program = |&at: &usize| {
        let word = bare(words[at]);
        let is_named = PROGRAM.is_match(word) || SCRIPT.is_match(word);
        (is_named || is_interpreter(word)) && !is_url(word)
    };
    let runs_script = |&at: &usize| {
        is_interpreter(words[at]) && words.get(at + 1).is_some_and(|it| SCRIPT.is_match(bare(it)))
    };
    let could_start =
        |&at: &usize| at == first || words[at - 1].ends_with(':') || bare(words[at]) != words[at];
    let flag = words.iter().position(|word| FLAG.is_match(word)).filter(|&at| at > first);
    let before_flag = || first..flag.unwrap_or(words.len());
    let is_signature = words[before_flag()].iter().any(|word| word.contains(['<', '(', '[', ':']));
    let is_title = words[first].starts_with(char::is_uppercase);
    match field {
        Field::Command if !is_title && !is_url(words[first]) => Some(first),
        Field::Path | Field::Name if flag.is_none() || is_signature || field == Field::Path => {
            let long =
                words.iter().position(|word| LONG_FLAG.is_match(word)).filter(|&at| at > first);
            (first..long.unwrap_or(words.len()))
                .find(runs_script)
                .or(long.map(|_| flag.unwrap_or(1) - 1))
        }
        _ if flag.is_some() => {
            before_flag().find(is_program).or_else(|| before_flag().rfind(could_start))
        }
        _ => {
            let named =
                before_flag().find(|at| runs_script(at) || (could_start(at) && is_program(at)));
            // Of `Isolated Web Content` or `Firefox 153.0`, the last word stands for the program.
            let is_part = |word: &&&str| is_title_word(word) || word.starts_with(char::is_numeric);
            let title = words[first + 1..].iter().take_while(is_part).count();
            let is_cut = field == Field::Command && is_title && !words[first].ends_with(':');
            named.or(is_cut.then_some(first + title))
        }
    }
}

/// The program, and its script if it is an interpreter.
fn kept_words<'a>(command: &[&'a str]) -> Vec<&'a str> {
    let (program, arguments) = (command[0], &command[1..]);
    let takes_code =
        |word: &str| ["-c", "-e", "-E", "-p", "-r", "--eval", "--print"].contains(&word);
    let is_script = |word: &str| SCRIPT.is_match(word.trim_end_matches('"'));
    let options = arguments.iter().take_while(|it| it.starts_with('-') && !takes_code(it)).count();
    let script = match (&arguments[..options], arguments.get(options)) {
        _ if !is_interpreter(program) => vec![],
        ([.., flag @ ("-m" | "-jar")], Some(module)) => vec![*flag, *module],
        // The first may be the flag's value.
        ([.., flag], _)
            if !flag.contains('=')
                && arguments.get(options + 1).is_some_and(|it| is_script(it)) =>
        {
            vec![]
        }
        (_, Some(script)) if is_script(script) => vec![*script],
        _ => vec![],
    };
    [vec![program], script].concat()
}

/// `DOM`, `Worker`, `#2` and `CompilerThread0`, but not `hunter2` or `TOKEN`.
fn is_title_word(word: &str) -> bool {
    let word = word.trim_matches(['(', ')']);
    let letters = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '#');
    word.len() - letters.len() <= 4
        && letters.chars().all(|c| c.is_ascii_alphabetic())
        && !letters.starts_with(char::is_lowercase)
        && (letters.len() <= 4 || letters.contains(char::is_lowercase))
}

/// As much of a thread's name as can be neither an argument nor an address: a title such as
/// `DOM Worker 2`, or else the start of its first word.
pub fn plain_name(name: &str) -> &str {
    static PLAIN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[\w#-]*(?:\d\.\d+$|\.exe$)|^[\w#-]*"));
    let mut words = name.split(' ');
    let first = words.next().unwrap_or_default();
    if first.starts_with(char::is_uppercase) && is_title_word(first) {
        let rest = words.take_while(|word| is_title_word(word));
        return &name[..rest.fold(first.len(), |length, word| length + 1 + word.len())];
    }
    let first = if first.starts_with(['/', '~', '.']) || first.contains('\\') {
        file_name(first)
    } else {
        first
    };
    let (plain, rest) = first.split_at(PLAIN.find(first).map_or(0, |it| it.end()));
    let is_port = rest.strip_prefix(':').is_some_and(|it| it.starts_with(char::is_numeric));
    if rest.starts_with(['.', '@']) || is_port { "redacted" } else { plain }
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
        _ => product.split(' ').next().unwrap_or_default().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::Field::{Command, Name, Text};
    use super::*;

    #[test]
    fn a_command_keeps_its_program_and_its_script() {
        for (field, recorded, shown) in [
            (Name, r#"process 7:"python3 app.py --key=k""#, r#"process 7:"python3 app.py""#),
            (Name, r#"process 7:"KEY=k ./serve k""#, r#"process 7:"./serve""#),
            (Name, r#"process 7:"python3 -c import k.py""#, r#"process 7:"python3""#),
            (Name, "python3 -u -m http.server k", "python3 -m http.server"),
            (Name, "node app.js k", "node app.js"),
            (Name, "run(int) serve --key k", "run(int) serve"),
            (Name, "serve web --key k", "serve"),
            (Text, "exec: mysql shop -pk", "exec: mysql"),
            (Text, "ssh ann@db uptime", "ssh"),
            (Text, "Spawned /usr/bin/ruby a.rb k", "Spawned /usr/bin/ruby a.rb"),
            (Text, "java -Dkey=k -jar shop.jar k", "java -jar shop.jar"),
            (Text, "--key=k", "…"),
            (Text, "env KEY=k ./serve", "env"),
            (Command, "node --key k.js app.js", "node"),
            (Command, "serve k", "serve"),
            (Command, "Serve k", "Serve"),
            (Command, "Google Chrome --key=k", "Google"),
        ] {
            assert_eq!(without_arguments(recorded, field), shown);
        }
    }

    #[test]
    fn other_words_stay() {
        for (field, text) in [
            (Name, "block in run - app.rb:3"),
            (Name, "decltype (a -b) sub<int>(int)"),
            (Name, "-[NSView draw]"),
            (Name, "RegExp: ^a -b.c"),
            (Name, "git checkout"),
            (Field::Path, "/src/mill -old/a.c"),
            (Name, r#"process 7:"python3 app.py""#),
            (Text, "pool worker 3"),
            (Text, "Thread-1 (worker)"),
            (Text, "TypeGuard at GetProp on line 3 of app.js:1"),
            (Command, "Isolated Web Content"),
            (Command, "file:// Content"),
            (Command, "Service: network.mojom.NetworkService"),
            (Command, "V8 12.4.254.21-node.33"),
        ] {
            assert_eq!(without_arguments(text, field), text);
        }
    }

    #[test]
    fn a_plain_name_has_no_argument_and_no_address() {
        for (recorded, shown) in [
            ("DOM Worker #2", "DOM Worker #2"),
            ("C2 CompilerThread0", "C2 CompilerThread0"),
            ("node server Key", "node"),
            ("Python run.py", "Python"),
            ("App TOKEN", "App"),
            ("/usr/bin/python3.12", "python3.12"),
            ("main-SendThread(zk1.example.test:2181)", "main-SendThread"),
            ("cluster-zk1.example.test", "redacted"),
            ("zk1:2181", "redacted"),
        ] {
            assert_eq!(plain_name(recorded), shown);
        }
    }
}
