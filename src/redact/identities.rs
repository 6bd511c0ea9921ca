//! Learns the names of users and hosts from home folders and URLs, to remove them wherever else they occur.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex, RegexBuilder};

use crate::text::pattern;

/// A home folder of any system, with the user's name as the only group that matches.
pub(super) static HOME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
        (?: (?i: \b[a-z]: | /mnt/[a-z] | /cygdrive/[a-z] | \\Device\\\w+ | \\[a-z]\$ )
              [/\\]+ (?i: users | documents\ and\ settings )
          | (?: /var | /usr | /export | /nfs )? [/\\]+ (?: homes? \d? | Users )
          | ^ (?: /u | /users | /media ) | /run/media )
        [/\\]+ (?: ( [^/\\"\n?]{1,64}? ) [/\\] | ( [^/\\"\s?),]+ ) )
        | (?: ^ | [/\s] ) ~ ( [a-z_][\w.-]* ) /
        | (?: ^ | \s ) /root (?: / | $ )"#,
    )
});
/// A URL's user, and its host if that is more than a word.
static AUTHORITY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:(?:https?|wss?|ftp|file|smb|ssh)://|^//|^\\\\)(?:([\w.-]+)(?::[^/@]*)?@)?(\w+[.-][\w.-]+)?",
    )
});
/// `user@host`, and `program on host (perf version …)` as perf's converters write it.
static IN_DESCRIPTIONS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"([\w.-]+)@([A-Za-z][\w.-]*)| on ([\w.-]+)(?: \(|$)"));

pub struct Identities {
    /// This machine's home folder, which need not look like one.
    pub home: Option<Regex>,
    names: Option<Regex>,
}

impl Identities {
    pub fn new<'a>(
        texts: impl Iterator<Item = &'a str>,
        descriptions: impl Iterator<Item = &'a str>,
    ) -> Self {
        let home = std::env::home_dir().map(|home| home.to_string_lossy().into_owned());
        let home = home.filter(|home| home.len() > 1);
        let variables = ["USER", "LOGNAME", "USERNAME", "HOSTNAME", "COMPUTERNAME"];
        let mut names: BTreeSet<String> = variables.iter().flat_map(std::env::var).collect();
        let mut learn = |text: &str, pattern: &Regex| {
            for found in pattern.captures_iter(&percent_decode_str(text).decode_utf8_lossy()) {
                for name in found.iter().skip(1).flatten().map(|name| name.as_str()) {
                    let words = name.split(' ').filter(|word| word.len() > 2);
                    names.extend(words.chain([name]).map(str::to_owned));
                }
            }
        };
        home.iter().for_each(|home| learn(home, &HOME));
        for text in texts.filter(|text| text.contains(['/', '\\', '%'])) {
            [&HOME, &AUTHORITY].into_iter().for_each(|pattern| learn(text, pattern));
        }
        for text in descriptions {
            [&HOME, &AUTHORITY, &IN_DESCRIPTIONS].into_iter().for_each(|it| learn(text, it));
        }
        // In reverse order, so that `anna` is tried before `ann`.
        let names = names.iter().rev().filter(|name| name.len() > 1 && *name != "root");
        let names = Vec::from_iter(names.map(|name| regex::escape(name)));
        let mut builder = RegexBuilder::new(&names.join("|"));
        let builder = builder.case_insensitive(true).size_limit(usize::MAX);
        let names = (!names.is_empty()).then(|| builder.build().expect("the names are escaped"));
        let home =
            home.map(|home| pattern(&format!(r#"(^|[\s("'=]|://){}/"#, regex::escape(&home))));
        Self { home, names }
    }

    /// A name counts wherever no letter touches it: in `_bazel_ann`, but not in `planner`.
    pub fn remove(&self, text: &str) -> String {
        let Some(names) = &self.names else { return text.to_owned() };
        let replaced = names.replace_all(text, |found: &Captures| {
            let name = found.get_match();
            let is_inside_word = text[..name.start()].ends_with(char::is_alphabetic)
                || text[name.end()..].starts_with(char::is_lowercase);
            if is_inside_word { name.as_str().to_owned() } else { "redacted".to_owned() }
        });
        replaced.into_owned()
    }
}
