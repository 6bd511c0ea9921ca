//! The lines of source whose colours are known. The instances of a generic function all show the same ones.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::guard::contain::lock;

/// Where each class starts.
pub type Tokens = Arc<[(usize, &'static str)]>;

/// All that a line's colours depend on, besides its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Preceding {
    /// It is the first, in the syntax of this name.
    Nothing(&'static str),
    /// By its number among the parsed lines.
    Line(usize),
}

/// Each line with what it is to the next.
#[derive(Default)]
pub struct ParsedLines(Mutex<FxHashMap<(Preceding, String), (Preceding, Tokens)>>);

impl ParsedLines {
    pub fn get(&self, line: &(Preceding, String)) -> Option<(Preceding, Tokens)> {
        lock(&self.0).get(line).cloned()
    }

    pub fn insert(&self, line: (Preceding, String), tokens: Tokens) -> (Preceding, Tokens) {
        let mut lines = lock(&self.0);
        let number = lines.len();
        lines.entry(line).or_insert((Preceding::Line(number), tokens)).clone()
    }
}
