//! Sentences whose variable parts are still values.
//!
//! The fixed text of a phrase is a literal, and everything that came from outside is a typed value.
//! So `--redact-paths` can work on the values before the sentence exists, and a new message cannot
//! leak a path: a `String` does not convert into a `Value` until its kind is named.

use std::path::Path;

#[derive(Clone, Debug, PartialEq)]
pub struct Phrase {
    /// Each `{}` stands for the next value.
    pub text: &'static str,
    pub values: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Phrase(Phrase),
    /// Worded as `1,200`.
    Number(f64),
    /// A number and a singular noun, worded as `1 file` or `1,200 files`.
    Counted(usize, &'static str),
    /// From 0 to 1, worded as `12.3%`.
    Share(f64),
    /// In milliseconds, worded as `1.2 s`.
    Duration(f64),
    /// Of a line or column, worded as `1200`.
    Ordinal(u32),
    /// The name of a machine, or the URL of a server.
    Host(String),
    /// A path or URL.
    Path(String),
    /// The name of a function, library, event or the like.
    Name(String),
    /// What another program or a library said, which may hold anything.
    Quote(String),
    /// What stillframe itself said earlier, as in a baseline's warning.
    Sentence(String),
    /// Worded as `a, b and 3 more`, naming at most this many.
    List(Vec<Value>, usize),
}

/// Like `format!`, but with `{}` only, and the values are kept apart from the text.
macro_rules! phrase {
    ($text:literal $(, $value:expr)* $(,)?) => {{
        // Never runs: it makes the compiler check that each `{}` has its value.
        if false {
            let _ = format_args!($text $(, stringify!($value))*);
        }
        $crate::profile::Phrase { text: $text, values: vec![$($crate::profile::Value::from($value)),*] }
    }};
}
pub(crate) use phrase;

impl Phrase {
    /// With a space before each further sentence.
    pub fn followed_by(self, more: impl IntoIterator<Item = Self>) -> Self {
        more.into_iter().fold(self, |first, second| phrase!("{} {}", first, second))
    }

    pub fn differs_only_in_figures(&self, other: &Self) -> bool {
        use Value::{Counted, Duration, Number, Share};
        self.text == other.text
            && self.values.iter().zip(&other.values).all(|values| match values {
                (Value::Phrase(a), Value::Phrase(b)) => a.differs_only_in_figures(b),
                (Number(_), Number(_)) | (Share(_), Share(_)) | (Duration(_), Duration(_)) => true,
                (Counted(_, a), Counted(_, b)) => a == b,
                (a, b) => a == b,
            })
    }
}

impl Value {
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self::Path(path.as_ref().to_string_lossy().into_owned())
    }

    pub fn name(name: impl Into<String>) -> Self {
        Self::Name(name.into())
    }

    pub fn quote(message: impl ToString) -> Self {
        Self::Quote(message.to_string())
    }

    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>, most: usize) -> Self {
        Self::List(items.into_iter().map(Into::into).collect(), most)
    }
}

impl From<&'static str> for Phrase {
    fn from(text: &'static str) -> Self {
        Self { text, values: Vec::new() }
    }
}

impl From<&'static str> for Value {
    fn from(text: &'static str) -> Self {
        Self::Phrase(text.into())
    }
}

impl From<Phrase> for Value {
    fn from(phrase: Phrase) -> Self {
        Self::Phrase(phrase)
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl From<$type> for Value {
            fn from(number: $type) -> Self {
                Self::Number(number as f64)
            }
        }
    )*};
}
numbers!(u32, u64, usize);
