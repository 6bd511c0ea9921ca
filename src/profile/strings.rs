//! Every name and path of a profile, stored once.

use std::ops::Index;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Id, StringId};

#[derive(Default)]
pub struct Strings(IndexSet<Box<str>, FxBuildHasher>);

impl Strings {
    pub fn intern(&mut self, text: &str) -> StringId {
        StringId::new(
            self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0),
        )
    }
}

impl Index<StringId> for Strings {
    type Output = str;

    fn index(&self, id: StringId) -> &str {
        &self.0[id.index()]
    }
}
