//! How one function, or one figure, differs between two runs.

use std::collections::BTreeMap;

pub struct Change {
    /// Its index in the current summary. None for a function that has vanished, and for a library's unnamed code.
    pub function: Option<usize>,
    pub name: String,
    pub file: Option<String>,
    pub presence: Presence,
    pub own: Shift,
    pub total: Shift,
    /// Before and after, as in the summary JSON.
    pub verdicts: (Option<String>, Option<String>),
    /// The share of each tier before and after, if they differ beyond noise.
    pub tiers: Option<[Vec<(String, f64)>; 2]>,
    /// By current line of the function's own file, the change in total. Empty unless the source is the same.
    pub lines: BTreeMap<u32, Shift>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Both,
    New,
    Vanished,
}

/// One figure in both runs.
#[derive(Clone, Copy)]
pub struct Shift {
    pub before: f64,
    pub after: f64,
    pub share_before: f64,
    pub share_after: f64,
    pub is_noise: bool,
}

impl Shift {
    /// The change of the share, in percentage points.
    pub fn points(&self) -> f64 {
        (self.share_after - self.share_before) * 100.0
    }
}

impl std::fmt::Display for Change {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (name, own) = (crate::text::abridged(&self.name, 200), &self.own);
        let [before, after] = [own.share_before, own.share_after].map(crate::text::percent);
        write!(
            out,
            "the self share of {name} went from {before} to {after} ({:+.1} points)",
            own.points()
        )?;
        // A share also rises when something else gets faster.
        match own.after / own.before - 1.0 {
            growth if growth.is_finite() => {
                write!(out, "; its self weight changed by {:+.0}%", growth * 100.0)
            }
            _ => Ok(()),
        }
    }
}
