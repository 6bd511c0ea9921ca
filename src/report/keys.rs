//! The keys of functions, and the anchors of their lines. A function's key names its page, and
//! stands for it in the address of a selection. It depends only on what the function is, so it stays
//! the same from run to run and under any selection.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::survey::Survey;
use crate::profile::{
    Address, FunctionId, FunctionKind, Position, Profile, SourceId, SymbolId, Table, file_name,
};
use crate::text::hex;

const SLUG_LENGTH: usize = 32;

pub struct Keys {
    keys: Table<FunctionId, Option<String>>,
    /// The functions that have a page, by their keys.
    owners: FxHashMap<String, FunctionId>,
    listed_lines: FxHashSet<(FunctionId, Position)>,
    /// `None` for a name that several functions with a page have.
    by_name: FxHashMap<String, Option<FunctionId>>,
    /// As the packed samples number them.
    pub instructions: FxHashMap<(SymbolId, Address), usize>,
}

impl Keys {
    pub fn new(Survey { profile, analysis, details, listings, .. }: &Survey) -> Self {
        let keys = function_keys(profile);
        let (mut owners, mut by_name) = (FxHashMap::default(), FxHashMap::default());
        let mut listed_lines = FxHashSet::default();
        for (detail, listing) in details.all.iter().zip(&listings.functions) {
            owners.extend(keys[detail.function].clone().map(|key| (key, detail.function)));
            if detail.sites.iter().any(|site| site.inline_depth == 0) {
                let name = profile.function_name(detail.function).to_owned();
                by_name.entry(name).and_modify(|it| *it = None).or_insert(Some(detail.function));
            }
            let lines = listing.files.iter().flat_map(|file| file.lines());
            listed_lines.extend(lines.map(|line| (detail.function, line.position)));
        }
        Self { keys, owners, listed_lines, by_name, instructions: analysis.instruction_numbers() }
    }

    /// The key of the function that `--merge-generics` makes of an instance, under this name.
    pub fn of_generic(&self, profile: &Profile, instance: FunctionId, name: &str) -> String {
        slug(profile, instance, name)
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

/// Of every function on any stack. Namesakes get the place of their definition where that tells
/// them apart, and else a number.
fn function_keys(profile: &Profile) -> Table<FunctionId, Option<String>> {
    let mut is_on_stack = profile.frames.map(|_| false);
    profile.tree.ids().for_each(|stack| is_on_stack[profile.tree.key(stack)] = true);
    let frames = profile.frames.iter().filter(|&(id, _)| is_on_stack[id]);
    let mut functions = Vec::from_iter(frames.map(|(_, frame)| frame.function));
    functions.sort_unstable();
    functions.dedup();
    let slugs =
        functions.into_par_iter().map(|id| (slug(profile, id, profile.function_name(id)), id));
    let mut slugs: Vec<_> = slugs.collect();
    slugs.par_sort_unstable();
    let mut keys = profile.functions.map(|_| None);
    for namesakes in slugs.chunk_by_mut(|a, b| a.0 == b.0) {
        if let [(slug, only)] = namesakes {
            keys[*only] = Some(slug.clone());
            continue;
        }
        namesakes.sort_by_cached_key(|&(_, id)| (profile.qualified_name(id), id));
        let mut uses = BTreeMap::<String, usize>::new();
        for (slug, id) in namesakes {
            let (function, mut key) = (profile.functions[*id], slug.clone());
            if matches!(function.kind, FunctionKind::JavaScript | FunctionKind::Located) {
                let numbers = [function.definition.line, function.definition.column];
                key.extend(numbers.into_iter().flatten().map(|number| format!("-{number}")));
            }
            while let count @ 2.. = *uses.entry(key.clone()).and_modify(|it| *it += 1).or_insert(1)
            {
                key = format!("{key}-{count}");
            }
            keys[*id] = Some(key);
        }
    }
    keys
}

/// Short, portable, and distinct on disks that ignore case: the end of the name, and a hash of
/// what identifies the function in any build.
fn slug(profile: &Profile, id: FunctionId, name: &str) -> String {
    let function = profile.functions[id];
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
