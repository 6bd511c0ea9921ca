//! What a recorded path or URL says about where its file could be on this machine.

use percent_encoding::percent_decode_str;

use super::package::Package;
use super::repository::Stored;
use crate::files::paths;

#[derive(PartialEq, Eq, Hash)]
pub struct RecordedPath {
    /// The path on the machine that was profiled, if the file was on its disk.
    pub local: Option<String>,
    pub parts: Vec<String>,
    /// How many of the last parts a local file must share to count as this one.
    pub least_suffix: usize,
    /// It comes from a system on which the case of a name does not count.
    pub ignores_case: bool,
    /// Its folders are a package of the JVM, so a namesake in other folders is another class.
    pub is_class: bool,
}

impl RecordedPath {
    pub fn parse(recorded: &str) -> Self {
        let (origin, rest) = paths::split_origin(recorded);
        let path = match origin {
            "" => Stored::parse(recorded).map_or(recorded.to_owned(), Stored::local_path),
            _ => url_path(rest),
        };
        let local = match origin {
            // Bazel compiles in `/proc/self/cwd`, which stands for the root of the workspace.
            "" if path == recorded => {
                Some(path.strip_prefix("/proc/self/cwd/").unwrap_or(&path).to_owned())
            }
            // `file:///C:/app.js`
            "file://" => Some(
                path.strip_prefix('/')
                    .filter(|rest| paths::is_absolute(rest))
                    .unwrap_or(&path)
                    .to_owned(),
            ),
            _ => None,
        };
        let local = local.filter(|path| !paths::is_remote(path));
        let normal = paths::normalise(&path);
        let mut parts: Vec<String> = normal
            .split(paths::is_separator)
            .filter(|part| !matches!(*part, "" | ".."))
            .map(Into::into)
            .collect();
        if origin.starts_with("http") && (path.is_empty() || path.ends_with('/')) {
            parts.push("index.html".to_owned());
        }
        // The standard library's `iter/mod.rs` must not pass for the user's own.
        let package = Package::of(if origin.is_empty() { &normal } else { recorded });
        let least_suffix = package.map_or(1, |package| package.parts.min(parts.len()).max(2));
        let ignores_case =
            path.contains('\\') || (paths::is_absolute(&path) && !path.starts_with('/'));
        let is_class = origin.is_empty()
            && !paths::is_absolute(&path)
            && [".java", ".kt", ".scala", ".groovy"].iter().any(|end| path.ends_with(end));
        Self { local, parts, least_suffix, ignores_case, is_class }
    }
}

/// A URL's path as a file's: decoded, and without query or fragment.
pub fn url_path(path: &str) -> String {
    percent_decode_str(path.split(['?', '#']).next().unwrap_or(path))
        .decode_utf8_lossy()
        .into_owned()
}
