//! Why a run fails.

use std::path::PathBuf;

use crate::text::{abridged, printable};

/// Why a run failed. Earlier output is left as it was, unless only a pipe or a terminal refused
/// its output: those are written last.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options are wrong whatever the profile holds.
    #[error("{0}")]
    Usage(String),
    /// A file that the options name cannot be read or makes no sense.
    #[error("{}: {cause}", if path.as_os_str() == "-" { "standard input".into() } else { path.to_string_lossy() })]
    Input {
        /// The file, or `-`.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The options ask for something that the profile cannot give.
    #[error("{}", printable(.0))]
    Unsatisfiable(String),
    /// A command of `record` or `compare` failed.
    #[error("`{command}` {cause}{}", String::from_iter(last_lines.iter().map(|it| format!("\n {it}"))))]
    Command {
        /// As it was given.
        command: String,
        /// What went wrong, such as `failed with exit status 2`.
        cause: String,
        /// The end of what it printed.
        last_lines: Vec<String>,
    },
    /// [`Options::is_interrupted`](crate::Options::is_interrupted) said so.
    #[error("interrupted")]
    Interrupted,
    /// An output cannot be written, or writing it would destroy something.
    #[error("cannot write {}: {cause}", path.display())]
    Output {
        /// The file or folder.
        path: PathBuf,
        /// What is in the way.
        cause: String,
    },
}

impl Error {
    pub(crate) fn input(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::Input {
            path: path.into(),
            cause: printable(&abridged(&cause.to_string(), 1000)).into_owned(),
        }
    }

    pub(crate) fn output(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::Output { path: path.into(), cause: cause.to_string() }
    }
}
