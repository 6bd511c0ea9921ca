//! Recognises the files of toolchains and dependencies by their paths.

use crate::profile::runtimes::installations;

/// Whether no folder can hold this source: an engine's built-in module, or such as Python's `<string>`.
pub fn names_no_file(path: &str) -> bool {
    ["node:", "self-hosted", "<"].iter().any(|start| path.starts_with(start))
}

/// A package, or a module of a standard library.
pub struct Package {
    /// How many parts the path has from the package's folder on.
    pub parts: usize,
}

impl Package {
    /// `None` for a file of the program itself.
    pub fn of(path: &str) -> Option<Self> {
        let start = installations(path).first()?.module.start;
        let parts = path[start..].split(['/', '\\']).filter(|part| !part.is_empty()).count();
        // A bare name such as `queue.py` is as likely the program's.
        (start > 0 || parts > 1 || names_no_file(path)).then_some(Self { parts })
    }
}
