//! The names of pages and lines. They depend on what a function is, so they stay the same from
//! run to run. Only namesakes in one file are numbered, among those that have a page.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::listing::Listings;
use super::ranking::Details;
use crate::analysis::Analysis;
use crate::profile::{
    Address, FunctionId, Position, Profile, SourceId, SymbolId, Table, file_name,
};
use crate::text::hex;

const SLUG_LENGTH: usize = 32;

pub struct PageKeys {
    keys: Table<FunctionId, Option<String>>,
    owners: FxHashMap<String, FunctionId>,
    listed_lines: FxHashSet<(FunctionId, Position)>,
    /// `None` for a name that several functions with a page have.
    by_name: FxHashMap<String, Option<FunctionId>>,
    /// As the packed samples number them.
    pub instructions: FxHashMap<(SymbolId, Address), usize>,
}

impl PageKeys {
    pub fn new(analysis: &Analysis, details: &Details, listings: &Listings) -> Self {
        let (profile, mut by_name) = (analysis.profile, FxHashMap::default());
        let mut namesakes: BTreeMap<String, Vec<FunctionId>> = BTreeMap::new();
        let mut listed_lines = FxHashSet::default();
        for (detail, listing) in details.all.iter().zip(&listings.functions) {
            namesakes.entry(slug(profile, detail.function)).or_default().push(detail.function);
            if detail.sites.iter().any(|site| site.inline_depth == 0) {
                let name = profile.function_name(detail.function).to_owned();
                by_name.entry(name).and_modify(|it| *it = None).or_insert(Some(detail.function));
            }
            let lines = listing.files.iter().flat_map(|file| file.lines());
            listed_lines.extend(lines.map(|line| (detail.function, line.position)));
        }
        let mut keys = profile.functions.map(|_| None);
        for (slug, mut functions) in namesakes {
            functions.sort_by_cached_key(|&function| (profile.qualified_name(function), function));
            for (place, function) in functions.into_iter().enumerate() {
                keys[function] =
                    Some(if place == 0 { slug.clone() } else { format!("{slug}-{}", place + 1) });
            }
        }
        let owners = keys.iter().filter_map(|(id, key)| Some((key.clone()?, id))).collect();
        Self { keys, owners, listed_lines, by_name, instructions: analysis.instruction_numbers() }
    }

    /// Links to lines that a page no longer lists lead to its top.
    pub fn forget_lines(&mut self, function: FunctionId, lines: Vec<Position>) {
        for line in lines {
            self.listed_lines.remove(&(function, line));
        }
    }

    /// The function with a page that a stub such as `multiply@plt` leads to.
    pub fn behind_stub(&self, name: &str) -> Option<FunctionId> {
        *self.by_name.get(name.rsplit_once('@')?.0)?
    }

    /// What tells a file's lines from those of a function's own file in anchors.
    pub fn file_suffix(&self, profile: &Profile, source: Option<SourceId>) -> String {
        hash(source.map_or("", |source| profile.source_path(source)), 2)
    }

    pub fn of(&self, function: FunctionId) -> Option<&str> {
        self.keys[function].as_deref()
    }

    /// The function whose key is the longest start of an anchor in a single file.
    pub fn owner(&self, anchor: &str) -> Option<FunctionId> {
        let starts = anchor.rmatch_indices('-').map(|(at, _)| &anchor[..at]);
        [anchor].into_iter().chain(starts).find_map(|key| self.owners.get(key).copied())
    }

    /// `L29`, or `L29-1a2b` outside the function's own file. `None` if the page does not list the line.
    pub fn line_anchor(
        &self,
        profile: &Profile,
        function: FunctionId,
        line: Position,
    ) -> Option<String> {
        let number = self.listed_lines.get(&(function, line))?.1.line?;
        if line.source == profile.functions[function].definition.source {
            return Some(format!("L{number}"));
        }
        Some(format!("L{number}-{}", self.file_suffix(profile, line.source)))
    }
}

/// Short, portable, and distinct on disks that ignore case: the end of the name, and a hash of
/// what identifies the function in any build.
fn slug(profile: &Profile, id: FunctionId) -> String {
    let (function, name) = (profile.functions[id], profile.function_name(id));
    let file = function.definition.source.map(|source| file_name(profile.source_path(source)));
    let place = file
        .or(function.library.map(|library| &*profile.libraries[library].name))
        .unwrap_or_default();
    let short = super::names::collapsed(name);
    let mut slug = String::new();
    for word in short
        .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
    {
        if !slug.is_empty() && slug.len() + word.len() >= SLUG_LENGTH {
            break;
        }
        slug = format!("{}-{slug}", word[..word.len().min(SLUG_LENGTH)].to_lowercase());
    }
    format!(
        "{}{}",
        if slug.is_empty() { "function-" } else { &slug },
        hash(&format!("{name}\n{place}"), 3)
    )
}

fn hash(text: &str, bytes: usize) -> String {
    hex(&Sha256::digest(text)[..bytes])
}
