//! The files on this machine among which binaries and their companions are sought.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::binary::object::identity::Identity;
use crate::binary::object::part::{Format, Part};
use crate::files::paths;
use crate::options::InputOptions;
use crate::profile::Library;

pub struct Folders {
    /// The folders of the profiles, which are not searched recursively.
    beside: IndexSet<PathBuf>,
    /// For a name in lower case, which of those folders have it. Under `None`, those that cannot be listed.
    holders: OnceLock<FxHashMap<Option<OsString>, Vec<usize>>>,
    named: Vec<PathBuf>,
    by_name: OnceLock<FxHashMap<OsString, Vec<PathBuf>>>,
    identities: OnceLock<Vec<(PathBuf, Identity)>>,
}

impl Folders {
    pub fn new(options: &InputOptions) -> Self {
        let beside = options.profiles.iter().filter_map(|profile| profile.parent());
        Self {
            beside: beside.map(Path::to_owned).collect(),
            named: options.lookup.binaries.clone(),
            holders: OnceLock::new(),
            by_name: OnceLock::new(),
            identities: OnceLock::new(),
        }
    }

    /// What could be the file of that name: first under `--binaries`, then beside the profiles.
    pub fn with_name(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let named = self.by_name().get(OsStr::new(name)).into_iter().flatten().cloned();
        let first_part = Path::new(name).iter().next().map(OsStr::to_ascii_lowercase);
        let holders = [first_part, None].into_iter().filter_map(|key| self.holders().get(&key));
        let holders = BTreeSet::from_iter(holders.flatten().copied());
        named.chain(holders.into_iter().map(move |folder| self.beside[folder].join(name)))
    }

    /// Every file that has the library's id, since files get renamed.
    pub fn with_id(&self, library: &Library) -> Vec<PathBuf> {
        let matching = self.identities().iter().filter(|(_, id)| id.matches(library) == Some(true));
        matching.map(|(path, _)| path.clone()).collect()
    }

    fn holders(&self) -> &FxHashMap<Option<OsString>, Vec<usize>> {
        self.holders.get_or_init(|| {
            let mut holders = FxHashMap::<_, Vec<_>>::default();
            for (index, folder) in self.beside.iter().enumerate() {
                for entry in entries(folder) {
                    let name = entry.ok().map(|entry| entry.file_name().to_ascii_lowercase());
                    holders.entry(name).or_default().push(index);
                }
            }
            holders
        })
    }

    fn by_name(&self) -> &FxHashMap<OsString, Vec<PathBuf>> {
        self.by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            for entry in self.named.iter().flat_map(|folder| paths::files_under(folder)) {
                by_name.entry(entry.file_name().to_owned()).or_default().push(entry.into_path());
            }
            by_name
        })
    }

    fn identities(&self) -> &[(PathBuf, Identity)] {
        self.identities.get_or_init(|| {
            let beside = self.beside.iter().flat_map(|folder| entries(folder));
            let mut paths: Vec<_> = self.by_name().values().flatten().cloned().collect();
            paths.sort();
            paths.extend(beside.flatten().map(|entry| entry.into_path()));
            let is_unlinked =
                |path: &Path| path.extension().is_some_and(|it| it == "o" || it == "dwo");
            let linked =
                paths.iter().filter(|path| !is_unlinked(path) && Format::of_file(path).is_some());
            let parts = linked.flat_map(|path| Part::all_in(path).unwrap_or_default());
            parts.map(|part| (part.path, part.identity)).collect()
        })
    }
}

fn entries(folder: &Path) -> walkdir::IntoIter {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    walkdir::WalkDir::new(folder).min_depth(1).max_depth(1).sort_by_file_name().into_iter()
}
