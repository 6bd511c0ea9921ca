//! Paths and URLs as text. They come from other machines, so this one's rules do not apply.

use std::path::Path;

pub fn is_separator(c: char) -> bool {
    c == '/' || c == '\\'
}

/// Whether the path starts at a root or a drive, on any system.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(is_separator)
        || matches!(path.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

/// Whether opening the path on Windows would contact another machine.
pub fn is_remote(path: &str) -> bool {
    let is_share = matches!(path.as_bytes(), [b'/' | b'\\', b'/' | b'\\' | b'?', ..]);
    is_share && cfg!(windows)
}

/// Splits `scheme://host` from the rest; a path has no origin.
pub fn split_origin(path: &str) -> (&str, &str) {
    let is_scheme = |scheme: &str| {
        scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    match path.split_once("://").filter(|(scheme, _)| is_scheme(scheme)) {
        Some((scheme, rest)) => {
            path.split_at(scheme.len() + 3 + rest.find('/').unwrap_or(rest.len()))
        }
        None => ("", path),
    }
}

/// `part` under `folder`, unless it is absolute.
pub fn join(folder: &str, part: &str) -> String {
    if folder.is_empty() || is_absolute(part) {
        return part.to_owned();
    }
    format!("{}{}{part}", folder.trim_end_matches(is_separator), separator_of(folder))
}

/// Removes `.` and `..` where they can go, so that one file has one spelling.
pub fn normalise(path: &str) -> String {
    let (origin, path) = split_origin(path);
    let rest = path.trim_start_matches(is_separator);
    let root = &path[..path.len() - rest.len()];
    let mut parts = Vec::new();
    for part in rest.split(is_separator).filter(|part| !matches!(*part, "" | ".")) {
        match parts.last() {
            Some(&last) if part == ".." && last != ".." => drop(parts.pop()),
            None if part == ".." && !root.is_empty() => {}
            _ => parts.push(part),
        }
    }
    format!("{origin}{root}{}", parts.join(separator_of(path)))
}

/// What a reference in the file at `base` points to, as a browser would resolve it.
pub fn resolve(base: &str, reference: &str) -> String {
    let (origin, path) = split_origin(base);
    let path = if origin.is_empty() { path } else { path.split(['?', '#']).next().unwrap_or(path) };
    let folder = path.rfind(is_separator).map_or("", |at| &path[..=at]);
    normalise(&match reference {
        _ if !split_origin(reference).0.is_empty() => reference.to_owned(),
        _ if is_absolute(reference) => format!("{origin}{reference}"),
        _ => format!(
            "{origin}{}{reference}",
            if folder.is_empty() && !origin.is_empty() { "/" } else { folder }
        ),
    })
}

fn separator_of(path: &str) -> &'static str {
    if path.contains('\\') && !path.starts_with('/') { "\\" } else { "/" }
}

/// Everything below a folder but folders and Git's own files, in an order that does not vary.
pub fn files_under(folder: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    entries
        .filter_entry(|entry| entry.file_name() != ".git")
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
}

pub fn modified(path: &Path) -> Option<std::time::SystemTime> {
    path.metadata().ok()?.modified().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_resolve_as_in_a_browser() {
        for (base, reference, expected) in [
            ("http://h:80/js/app.js?v=/2", "../src/./a.ts", "http://h:80/src/a.ts"),
            ("http://h/js/app.js", "/a.ts", "http://h/a.ts"),
            ("/out/app.js", "webpack://shop/./src/a.ts", "webpack://shop/src/a.ts"),
            ("C:\\out\\app.js", "../a.ts", "C:\\a.ts"),
            ("app.js", "../a.ts", "../a.ts"),
        ] {
            assert_eq!(resolve(base, reference), expected);
        }
    }
}
