//! The options that shape a report, redacted where it repeats them.

use std::path::PathBuf;

use crate::options::flags::Flag;
use crate::options::{Options, Pages, TimeRange};
use crate::redact::Redactor;
use crate::text::listed;

pub struct Settings {
    pub title: Option<String>,
    /// Markdown.
    pub notes: Option<String>,
    /// The profiles' file names, as a list in words.
    pub inputs: String,
    pub pages: Pages,
    /// `None` for a folder of pages.
    pub max_size: Option<usize>,
    pub links_assets: bool,
    pub quotes_source: bool,
    pub lists_assembly: bool,
    pub report_url: Option<String>,
    /// The flags that chose the samples.
    pub selection: String,
    /// The command that makes the report again, but for its outputs and for `range` and `threads`,
    /// which a selection in the page replaces.
    pub command: String,
    pub range: Option<TimeRange>,
    pub threads: Vec<String>,
}

impl Settings {
    pub fn new(
        options: &Options,
        notes: Option<&str>,
        is_folder: bool,
        redactor: &Redactor,
    ) -> Self {
        let name = |path: &PathBuf| {
            redactor.description(&path.file_name().unwrap_or(path.as_os_str()).to_string_lossy())
        };
        let names = Vec::from_iter(options.profiles.iter().map(name));
        let mut flags = options.flags();
        // The others say where things lie on the author's machine.
        flags.retain(|flag| flag.selects || flag.value.is_none() || !redactor.hides_paths());
        let words = |flag: &Flag| match &flag.value {
            Some(value) => format!("--{} {}", flag.name, quote(&redactor.description(value))),
            None => format!("--{}", flag.name),
        };
        let repeated = flags.iter().filter(|flag| !["thread", "range"].contains(&&*flag.name));
        let command = names.iter().map(|name| quote(name)).chain(repeated.map(words));
        let inputs = names.iter().map(|name| if name == "-" { "standard input" } else { name });
        Self {
            title: options.title.as_deref().map(|title| redactor.prose(title)),
            notes: notes.map(|notes| redactor.prose(notes)),
            inputs: listed(&Vec::from_iter(inputs), 3),
            pages: options.pages,
            max_size: (!is_folder).then(|| options.max_size.0.try_into().unwrap_or(usize::MAX)),
            links_assets: options.linked_assets,
            quotes_source: !options.no_source,
            lists_assembly: !options.no_assembly,
            report_url: options.report_url.clone(),
            selection: Vec::from_iter(flags.iter().filter(|it| it.selects).map(words)).join(" "),
            command: format!("stillframe {}", Vec::from_iter(command).join(" ")),
            range: options.range,
            threads: options.threads.iter().map(|it| redactor.description(it)).collect(),
        }
    }
}

/// One word for a POSIX shell.
fn quote(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,+@".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
