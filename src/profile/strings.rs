//! Every name and path of a profile, stored once.

use std::ops::Index;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Id, StringId};

#[derive(Default)]
pub struct Strings {
    interned: IndexSet<Box<str>, FxBuildHasher>,
    /// What each id reads as after `rewrite`, by which different strings can become alike.
    rewritten: Vec<Box<str>>,
}

impl Strings {
    pub fn intern(&mut self, text: &str) -> StringId {
        StringId::new(
            self.interned
                .get_index_of(text)
                .unwrap_or_else(|| self.interned.insert_full(text.into()).0),
        )
    }

    /// The string as it was before `rewrite`.
    pub fn recorded(&self, id: StringId) -> &str {
        &self.interned[id.index()]
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.interned.iter().map(|text| &**text)
    }

    pub fn rewrite(&mut self, change: impl Fn(StringId, &str) -> String) {
        let changed =
            self.all().enumerate().map(|(index, text)| change(StringId::new(index), text));
        self.rewritten = changed.map(Into::into).collect();
    }
}

impl Index<StringId> for Strings {
    type Output = str;

    fn index(&self, id: StringId) -> &str {
        self.rewritten.get(id.index()).unwrap_or_else(|| &self.interned[id.index()])
    }
}
