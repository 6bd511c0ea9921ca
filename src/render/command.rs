//! The command line that would make a report again.

use std::path::PathBuf;

use crate::Options;
use crate::options::flags::{Flag, Purpose};

/// The command, but for its outputs, its threads and its range.
pub fn whole(options: &Options) -> String {
    let name =
        |path: &PathBuf| quote(&path.file_name().unwrap_or(path.as_os_str()).to_string_lossy());
    let flags = words(options, &[Purpose::Content, Purpose::Selection]);
    Vec::from_iter(
        ["stillframe".to_owned()].into_iter().chain(options.profiles.iter().map(name)).chain(flags),
    )
    .join(" ")
}

/// The flags that chose the samples.
pub fn selection(options: &Options) -> String {
    words(options, &[Purpose::Selection, Purpose::Extent]).join(" ")
}

fn words(options: &Options, purposes: &[Purpose]) -> Vec<String> {
    let flags = options.flags().into_iter().filter(|flag| purposes.contains(&flag.purpose));
    let words = flags
        .flat_map(|Flag { name, value, .. }| [Some(name.to_owned()), value.as_deref().map(quote)]);
    words.flatten().collect()
}

/// One word for a POSIX shell.
fn quote(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,+@".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
