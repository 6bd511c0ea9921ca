//! What is wrong with a profile. The caller adds the file's name.

use std::{fmt, io};

#[derive(Debug)]
pub struct Fault(pub String);

pub type Result<T> = std::result::Result<T, Fault>;

/// Returns a fault with a formatted message.
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::read::fault::Fault(format!($($message)*))) };
}
pub(super) use bail;

impl Fault {
    /// Says in which part of the file the fault lies.
    pub fn within(self, part: impl fmt::Display) -> Self {
        Self(format!("{part}: {}", self.0))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self(match error.kind() {
            io::ErrorKind::UnexpectedEof => "the file is cut short".to_owned(),
            io::ErrorKind::NotFound => "no such file".to_owned(),
            _ => error.to_string(),
        })
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self(error.to_string())
    }
}
