//! Finds the files that a build's own files refer to.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::binary::object::part::Part;
use crate::files::paths;
use crate::guard::contain::lock;
use crate::profile::file_name;

/// Gives the files of a name in the folders that the user has named.
type FileSearch = Arc<dyn Fn(&str) -> Vec<PathBuf> + Send + Sync>;

#[derive(Clone)]
pub struct Nearby {
    by_name: FileSearch,
    /// Every file that was offered, which no output may replace.
    offered: Arc<Mutex<Vec<PathBuf>>>,
    homes: Vec<PathBuf>,
}

impl Nearby {
    pub fn new(by_name: FileSearch, parts: &[Part]) -> Self {
        // A link in a build-id folder is not where the file's relative paths start.
        let homes =
            parts.iter().flat_map(|part| [Some(part.path.clone()), part.path.canonicalize().ok()]);
        Self { by_name, offered: Arc::default(), homes: homes.flatten().collect() }
    }

    /// The existing files that a recorded path could mean, likeliest first.
    pub fn candidates(&self, recorded: &str) -> Vec<PathBuf> {
        let name = file_name(recorded);
        let whole = if paths::is_remote(recorded) { name } else { recorded };
        let homes = self.homes.iter().filter_map(|home| home.parent());
        let near = homes
            .flat_map(|home| [home.join(whole), home.join(name), home.join(".debug").join(name)]);
        let mut found = Vec::new();
        for path in near.chain((self.by_name)(name)).chain([whole.into()]) {
            if !found.contains(&path) && path.is_file() {
                found.push(path);
            }
        }
        lock(&self.offered).extend(found.iter().cloned());
        found
    }

    pub fn offered(&self) -> Vec<PathBuf> {
        lock(&self.offered).clone()
    }

    /// The `.dwp` files that are named after one of the build's.
    pub fn packages(&self) -> Vec<PathBuf> {
        let names = self.homes.iter().filter_map(|home| home.file_name()?.to_str());
        let names = names.flat_map(|name| [name, name.trim_end_matches(".debug")]);
        let mut found: Vec<_> =
            names.flat_map(|name| self.candidates(&format!("{name}.dwp"))).collect();
        found.sort();
        found.dedup();
        found
    }
}
