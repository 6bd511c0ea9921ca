//! Where binaries and source files are sought.

use std::path::PathBuf;
use std::str::FromStr;

use crate::Error;

/// Where to find symbols, machine code and source text.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Lookup {
    /// Folders to search for binaries.
    pub binaries: Vec<PathBuf>,
    /// Folders to search for source files.
    pub sources: Vec<PathBuf>,
    /// Where recorded paths and URLs lie on this machine.
    pub path_maps: Vec<PathMap>,
}

impl Lookup {
    pub(super) fn check(&self) -> Result<(), Error> {
        let binaries = self.binaries.iter().map(|path| ("--binaries", path));
        let sources = self.sources.iter().map(|path| ("--sources", path));
        let mut folders =
            binaries.chain(sources).chain(self.path_maps.iter().map(|map| ("--path-map", &map.to)));
        match folders.find(|(_, path)| !path.exists()) {
            Some((flag, path)) => {
                Err(Error::input(path, format!("no such folder (given to {flag})")))
            }
            None => Ok(()),
        }
    }

    /// The flags that give these settings, each with its value, for the command that a report shows.
    pub(crate) fn flags(&self) -> Vec<(&'static str, Option<String>)> {
        let folder = |flag| move |path: &PathBuf| (flag, Some(path.display().to_string()));
        let maps = self
            .path_maps
            .iter()
            .map(|map| ("--path-map", Some(format!("{}={}", map.from, map.to.display()))));
        self.binaries
            .iter()
            .map(folder("--binaries"))
            .chain(self.sources.iter().map(folder("--sources")))
            .chain(maps)
            .collect()
    }
}

/// Replaces the start of a recorded path or URL by a local folder.
#[derive(Clone, Debug)]
pub struct PathMap {
    /// The prefix as it was recorded.
    pub from: String,
    /// The folder that stands for it.
    pub to: PathBuf,
}

impl FromStr for PathMap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) = text.split_once('=').ok_or("expected FROM=TO, such as /build/app=.")?;
        Ok(Self { from: from.to_owned(), to: if to.is_empty() { "." } else { to }.into() })
    }
}
