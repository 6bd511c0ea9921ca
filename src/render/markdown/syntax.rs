//! Markdown's tables and code spans, written so that a user's text stays text.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// The head of a column.
#[derive(Clone, Copy)]
pub enum Column {
    Words(&'static str),
    /// It is aligned to the right.
    Figures(&'static str),
}

/// Writes nothing, not even the heading, if there are no rows.
pub fn table<const N: usize>(
    text: &mut String,
    heading: &str,
    columns: [Column; N],
    rows: impl Iterator<Item = [String; N]>,
) {
    let (labels, rules): (Vec<_>, Vec<_>) = (columns.into_iter())
        .map(|column| match column {
            Column::Words(label) => (label, "---"),
            Column::Figures(label) => (label, "--:"),
        })
        .unzip();
    for (index, row) in rows.enumerate() {
        if index == 0 {
            let (labels, rules) = (labels.join(" | "), rules.join("|"));
            let _ = write!(text, "\n### {heading}\n\n| {labels} |\n|{rules}|\n");
        }
        // In a table, a bar ends the cell even inside a code span.
        let _ = writeln!(text, "| {} |", row.map(|cell| cell.replace('|', "\\|")).join(" | "));
    }
}

/// A code span, inside which nothing is markup, a mention or a link.
pub fn code(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    // A backslash before a bar would undo the bar's escape, so a space goes between them.
    let text = text.replace(['\n', '\r'], " ").replace("\\|", "\\ |");
    if text.contains('`') { format!("{fence} {text} {fence}") } else { format!("`{text}`") }
}

/// A sentence that may hold the user's names and paths. Those words become code spans, since no
/// escape keeps a host from turning `@name` or `#12` into a link.
pub fn prose(text: &str) -> String {
    // Hosts link what starts with `www.`, and GitHub also `GH-12`, wherever in a word it stands.
    static LINKED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)www\.|\bgh-\d"));
    let is_plain = |word: &str| {
        word.chars().all(|c| {
            c.is_alphanumeric()
                || ".,;%()+-−'’→≈".contains(c)
                || (c == ':' && word.ends_with(c) && !word.starts_with(c))
        }) && !LINKED.is_match(word)
    };
    let is_bound =
        |word: &str| matches!(word.trim_matches(['(', ')', ',', ';']), "<0.1%" | ">99.9%");
    let text = text.replace('`', "");
    // A flag's value in a shell's quotes is one word.
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"'[^']*'\S*|\S+"));
    let words = WORD.find_iter(&text).map(|word| word.as_str());
    let words = words.map(|word| match word.trim_end_matches([',', '.', ';']) {
        _ if is_bound(word) => word.replace('<', "&lt;").replace('>', "&gt;"),
        _ if is_plain(word) => word.to_owned(),
        bare => code(bare) + &word[bare.len()..],
    });
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn code_spans_keep_quoted_words_together_and_punctuation_out() {
    let text = prose("Selected with --thread 'file:// Content'. In inuse_space; that is all.");
    assert_eq!(text, "Selected with --thread `'file:// Content'`. In `inuse_space`; that is all.");
}
