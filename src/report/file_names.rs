//! A source file's name, with as many of its folders as a reader needs to recognise it.

use rustc_hash::FxHashMap;

use crate::files::paths::is_separator;
use crate::profile::{Profile, SourceId, Table, file_name};

const MOST_PARTS: usize = 3;
/// Each stands for its folder.
const PLACEHOLDERS: [&str; 6] =
    ["mod.rs", "lib.rs", "index.js", "index.mjs", "index.ts", "__init__.py"];

/// How many parts of each path to show.
pub struct FileNames(Table<SourceId, usize>);

impl FileNames {
    pub fn new(profile: &Profile) -> Self {
        // For each ending, the one longer ending that it is part of, or `None` if there are several.
        let mut longest: FxHashMap<&str, Option<&str>> = FxHashMap::default();
        for path in profile.sources.ids().map(|source| profile.source_path(source)) {
            let whole = ending(path, MOST_PARTS);
            for parts in 1..MOST_PARTS {
                longest
                    .entry(ending(path, parts))
                    .or_insert(Some(whole))
                    .take_if(|it| *it != whole);
            }
        }
        let parts = profile.sources.ids().map(|source| {
            let path = profile.source_path(source);
            let is_clear = |&parts: &usize| {
                let name = ending(path, parts);
                longest[name].is_some() && !PLACEHOLDERS.contains(&name.trim_start_matches("src/"))
            };
            (1..MOST_PARTS).find(is_clear).unwrap_or(MOST_PARTS)
        });
        Self(parts.collect())
    }

    pub fn of<'a>(&self, profile: &'a Profile, source: SourceId) -> &'a str {
        ending(profile.source_path(source), self.0[source])
    }
}

fn ending(path: &str, parts: usize) -> &str {
    // Node's own modules are known by their whole names.
    if path.starts_with("node:") {
        return path;
    }
    let name = file_name(path);
    let end = name.as_ptr().addr() - path.as_ptr().addr() + name.len();
    let separator = path[..end].rmatch_indices(is_separator).nth(parts - 1);
    let ending = &path[separator.map_or(0, |(at, _)| at + 1)..end];
    if parts == 1 { name } else { ending.trim_start_matches(is_separator) }
}
