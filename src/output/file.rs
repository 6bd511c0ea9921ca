//! Replaces one file in a single step.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::staging::Staging;

pub struct StagedFile<'a> {
    path: &'a Path,
    /// The file that it replaces, links resolved.
    target: PathBuf,
    staging: Staging,
}

impl<'a> StagedFile<'a> {
    pub fn new(path: &'a Path, content: &[u8]) -> Result<Self, Error> {
        let target = resolved(path);
        let stage = || -> io::Result<_> {
            let staging = Staging::new(target.parent().unwrap_or(&target))?;
            let mut file = File::create_new(staging.content())?;
            if let Ok(earlier) = target.metadata() {
                file.set_permissions(earlier.permissions())?;
            }
            file.write_all(content)?;
            file.sync_data()?;
            Ok(staging)
        };
        Ok(Self { path, staging: stage().map_err(|error| Error::output(path, error))?, target })
    }

    pub fn commit(self) -> Result<(), Error> {
        fs::rename(self.staging.content(), &self.target)
            .map_err(|error| Error::output(self.path, error))
    }
}

/// The absolute path, with links resolved as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = absolute
        .ancestors()
        .find_map(|known| Some((known.canonicalize().ok()?, absolute.strip_prefix(known).ok()?)));
    real.map_or_else(
        || absolute.clone(),
        |(known, rest)| known.components().chain(rest.components()).collect(),
    )
}

pub fn is_same(a: &Path, b: &Path) -> bool {
    // Comparing opens both, which would block on a pipe.
    resolved(a) == resolved(b)
        || (a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false))
}

/// The path relative to the folder, if it lies inside.
pub fn place_in(folder: &Path, path: &Path) -> Option<PathBuf> {
    resolved(path).strip_prefix(resolved(folder)).map(Path::to_owned).ok()
}

pub fn starts_like_report(path: &Path, signature: &str) -> bool {
    let mut head = Vec::new();
    let read = path.is_file()
        && File::open(path).and_then(|file| file.take(4096).read_to_end(&mut head)).is_ok();
    read && String::from_utf8_lossy(&head).contains(signature)
}
