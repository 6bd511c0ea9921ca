//! Recognises the files of toolchains and dependencies by their paths.

/// A script engine's own modules.
const BUILTIN_SCHEMES: [&str; 6] =
    ["node:", "resource:", "chrome:", "moz-src:", "self-hosted", "<frozen "];
/// Crates that schedule a program's work as a runtime does.
const SCHEDULERS: [&str; 3] = ["rayon-1.", "rayon-core-", "tokio-1."];

/// Whether no folder can hold this source: an engine's built-in module, or such as Python's `<string>`.
pub fn names_no_file(path: &str) -> bool {
    ["node:", "self-hosted", "<"].iter().any(|start| path.starts_with(start))
}

#[derive(Clone, Copy)]
pub struct Package {
    /// How many parts the path has from the package's folder on.
    pub parts: usize,
    /// It is a standard library or a scheduler.
    pub is_runtime: bool,
}

impl Package {
    /// `None` for a file of the program itself.
    pub fn of(path: &str) -> Option<Self> {
        let parts: Vec<&str> = path.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
        if BUILTIN_SCHEMES.iter().any(|scheme| path.starts_with(scheme)) {
            return Some(Self { parts: parts.len(), is_runtime: true });
        }
        let (start, is_runtime) = (0..parts.len()).rev().find_map(|at| match parts[at..] {
            ["rustc", _, "library", ..] | ["rustlib", "src", "rust", ..] => Some((at + 3, true)),
            ["library", "core" | "alloc" | "std", "src", ..] => Some((at + 1, true)),
            ["registry", "src", _, name, ..] => {
                Some((at + 3, SCHEDULERS.iter().any(|it| name.starts_with(it))))
            }
            ["rust", "deps", ..] => Some((at + 2, false)),
            ["pkg", "mod", ..] => Some((at + 2, path.contains("golang.org/toolchain@"))),
            // Below a GOPATH's `src`, the first folder is a host.
            ["go" | "$GOROOT", "src", top, _, ..] if !top.contains('.') => Some((at + 2, true)),
            ["node_modules" | "site-packages" | "dist-packages", ..] => Some((at + 1, false)),
            ["lib", python, _, ..] if python.starts_with("python3") => Some((at + 1, true)),
            ["java" | "javax" | "jdk" | "sun", _, _, ..] if at == 0 && path.ends_with(".java") => {
                Some((0, true))
            }
            ["include", "c++", ..] => Some((at, true)),
            ["usr", "include" | "lib", ..] if at == 0 => Some((1, false)),
            _ => None,
        })?;
        Some(Self { parts: parts.len().saturating_sub(start), is_runtime })
    }
}
