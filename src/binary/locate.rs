//! Looks for a library's files, and accepts only those of the build that was profiled.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use walkdir::WalkDir;

use super::code::{Mapped, map};
use super::identity::Identity;
use super::{Binary, elf, jitdump};
use crate::Options;
use crate::profile::{Library, file_name};

/// What the search for one library found.
#[derive(Default)]
pub struct Search {
    /// False for a library in which no frame has an address.
    pub was_sought: bool,
    pub binary: Option<Binary>,
    /// Files of the right name that were not used.
    pub refused: Vec<(PathBuf, Refusal)>,
}

pub enum Refusal {
    AnotherBuild,
    Unreadable(String),
}

pub struct Locator<'a> {
    /// The folders of the profiles, which are not searched recursively.
    beside: Vec<PathBuf>,
    folders: &'a [PathBuf],
    files: OnceLock<Vec<PathBuf>>,
    identities: OnceLock<Vec<(PathBuf, Identity)>>,
}

impl<'a> Locator<'a> {
    pub fn new(options: &'a Options) -> Self {
        let (profiles, folders) = (&options.profiles, &options.lookup.binaries);
        let beside =
            profiles.iter().filter_map(|profile| profile.parent()).map(Path::to_owned).collect();
        Self { beside, folders, files: OnceLock::new(), identities: OnceLock::new() }
    }

    pub fn search(&self, library: &Library) -> Search {
        self.gather(library).finish()
    }

    /// The library's files on this machine, the one with its code included, without parsing them.
    pub fn local_files(&self, library: &Library) -> Vec<(PathBuf, Mapped)> {
        self.gather(library).files
    }

    fn gather<'l>(&self, library: &'l Library) -> Gathered<'l> {
        let mut gathered = Gathered::new(library);
        let names: BTreeSet<&str> =
            [&library.name, &library.debug_name, &library.path].map(|name| file_name(name)).into();
        let has_name = |path: &&PathBuf| {
            path.file_name().and_then(OsStr::to_str).is_some_and(|name| names.contains(name))
        };
        let beside =
            self.beside.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let recorded = [&library.path, &library.debug_path].map(PathBuf::from);
        // What the user names comes first, which matters where there is no id to go by.
        for path in self.files().iter().filter(has_name).cloned().chain(beside).chain(recorded) {
            gathered.consider(path);
        }
        if library.code_id.is_some() || library.breakpad_id.is_some() {
            system_debug_file(library).into_iter().for_each(|path| gathered.consider(path));
            if !gathered.is_complete() {
                let matching = self
                    .identities()
                    .iter()
                    .filter(|(_, identity)| identity.matches(library) == Some(true));
                matching.for_each(|(path, _)| gathered.consider(path.clone()));
            }
        }
        gathered
    }

    fn files(&self) -> &[PathBuf] {
        self.files.get_or_init(|| {
            let entries = self.folders.iter().flat_map(|folder| {
                WalkDir::new(folder)
                    .sort_by_file_name()
                    .into_iter()
                    .filter_entry(|entry| entry.file_name() != ".git")
            });
            entries
                .flatten()
                .filter(|entry| !entry.file_type().is_dir())
                .map(|entry| entry.into_path())
                .collect()
        })
    }

    /// Every binary under the folders and beside the profiles, since files get renamed.
    fn identities(&self) -> &[(PathBuf, Identity)] {
        self.identities.get_or_init(|| {
            let beside = self.beside.iter().flat_map(|folder| {
                let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
                WalkDir::new(folder).min_depth(1).max_depth(1).sort_by_file_name()
            });
            let paths =
                self.files().iter().cloned().chain(beside.flatten().map(|entry| entry.into_path()));
            let linked = paths.filter(|path| {
                path.extension() != Some(OsStr::new("o")) && looks_like_binary(path)
            });
            linked
                .filter_map(|path| Some((path.clone(), identify(&map(&path).ok()?).ok()?)))
                .collect()
        })
    }
}

/// The files of one build that have been found so far.
struct Gathered<'a> {
    library: &'a Library,
    files: Vec<(PathBuf, Mapped)>,
    identity: Option<Identity>,
    has_code: bool,
    has_debug_info: bool,
    tried: Vec<PathBuf>,
    refused: Vec<(PathBuf, Refusal)>,
}

impl<'a> Gathered<'a> {
    fn new(library: &'a Library) -> Self {
        let (files, tried, refused) = Default::default();
        Self {
            library,
            files,
            identity: None,
            has_code: false,
            has_debug_info: false,
            tried,
            refused,
        }
    }

    fn is_complete(&self) -> bool {
        self.has_code && self.has_debug_info
    }

    fn consider(&mut self, path: PathBuf) {
        let Ok(real) = path.canonicalize() else { return };
        if self.is_complete() || !real.is_file() || self.tried.contains(&real) {
            return;
        }
        self.tried.push(real);
        let opened = map(&path).map_err(|error| error.to_string());
        let (identity, data) = match opened.and_then(|data| Ok((identify(&data)?, data))) {
            Ok(opened) => opened,
            Err(cause) => return self.refused.push((path, Refusal::Unreadable(cause))),
        };
        let same_as_first = || self.identity.as_ref().is_none_or(|first| *first == identity);
        if !identity.matches(self.library).unwrap_or_else(same_as_first) {
            return self.refused.push((path, Refusal::AnotherBuild));
        }
        let (code, debug_info) =
            if jitdump::recognises(&data) { (true, true) } else { elf::contents(&data) };
        if self.files.is_empty() || (code && !self.has_code) || (debug_info && !self.has_debug_info)
        {
            self.files.push((path, data));
            self.identity = Some(identity);
            self.has_code |= code;
            self.has_debug_info |= debug_info;
        }
    }

    fn finish(self) -> Search {
        let verified =
            self.identity.is_some_and(|identity| identity.matches(self.library).is_some());
        let binary = match &self.files[..] {
            [] => None,
            [(path, data), ..] if jitdump::recognises(data) => {
                Some(jitdump::open(path.clone(), data.clone()))
            }
            files => Some(elf::open(files)),
        };
        Search {
            was_sought: true,
            binary: binary.map(|binary| Binary { verified, ..binary }),
            refused: self.refused,
        }
    }
}

/// Where distributions install a library's debug information.
fn system_debug_file(library: &Library) -> Option<PathBuf> {
    let id =
        library.code_id.as_ref().filter(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
    let (folder, name) = id.split_at_checked(2)?;
    Some(format!("/usr/lib/debug/.build-id/{folder}/{name}.debug").into())
}

fn looks_like_binary(path: &Path) -> bool {
    let mut magic = [0; 4];
    let read = path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok();
    read && (magic == elf::MAGIC || jitdump::recognises(&magic))
}

fn identify(data: &[u8]) -> Result<Identity, String> {
    match data {
        _ if data.starts_with(elf::MAGIC) => elf::identity(data),
        _ if jitdump::recognises(data) => jitdump::identity(data),
        _ => Err("it is neither an ELF file nor a jitdump".to_owned()),
    }
}
