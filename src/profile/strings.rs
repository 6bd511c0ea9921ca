//! Every name and path of a profile, stored once.

use std::ops::Index;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Id, StringId};

#[derive(Default)]
pub struct Strings {
    interned: IndexSet<Box<str>, FxBuildHasher>,
    /// By id, what redaction shows in place of the recorded text. It ends after the last such id.
    shown: Vec<Option<Box<str>>>,
    /// What each id past the interned ones stands in for.
    originals: Vec<StringId>,
}

impl Strings {
    pub fn intern(&mut self, text: &str) -> StringId {
        debug_assert!(self.originals.is_empty(), "the id would be a stand-in's");
        StringId::new(
            self.interned
                .get_index_of(text)
                .unwrap_or_else(|| self.interned.insert_full(text.into()).0),
        )
    }

    /// The string as it was before it was redacted.
    pub fn recorded(&self, id: StringId) -> &str {
        let original = id.index().checked_sub(self.interned.len()).map(|at| self.originals[at]);
        &self.interned[original.unwrap_or(id).index()]
    }

    /// As they were recorded, in the order of their ids.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.interned.iter().map(|text| &**text)
    }

    pub fn show_as(&mut self, changes: impl IntoIterator<Item = (StringId, String)>) {
        for (id, text) in changes {
            self.shown.resize(self.shown.len().max(id.index() + 1), None);
            self.shown[id.index()] = Some(text.into());
        }
    }

    /// A new id that is shown as `text`, while other uses of the original stay as they are.
    pub fn add_stand_in(&mut self, original: StringId, text: String) -> StringId {
        let id = StringId::new(self.interned.len() + self.originals.len());
        self.originals.push(original);
        self.show_as([(id, text)]);
        id
    }
}

impl Index<StringId> for Strings {
    type Output = str;

    fn index(&self, id: StringId) -> &str {
        match self.shown.get(id.index()) {
            Some(Some(shown)) => shown,
            _ => &self.interned[id.index()],
        }
    }
}
