//! Replaces one file in a single step, which can be undone.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use same_file::Handle;

use crate::error::Error;
use crate::files::staging::Staging;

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
            if target.symlink_metadata().is_ok() {
                link_or_copy(&target, &staging.backup())?;
            }
            Ok(staging)
        };
        Ok(Self { path, staging: stage().map_err(|error| Error::output(path, error))?, target })
    }

    pub fn commit(&self) -> Result<(), Error> {
        fs::rename(self.staging.content(), &self.target)
            .map_err(|error| Error::output(self.path, error))
    }

    /// Puts back what was there before `commit`.
    pub fn undo(&self) -> io::Result<()> {
        let backup = self.staging.backup();
        match backup.symlink_metadata() {
            Ok(_) => fs::rename(backup, &self.target),
            Err(_) => fs::remove_file(&self.target),
        }
    }
}

/// Not every file system has hard links.
pub fn link_or_copy(original: &Path, copy: &Path) -> io::Result<()> {
    fs::hard_link(original, copy).or_else(|error| {
        let is_file = original.symlink_metadata()?.is_file();
        if is_file { fs::copy(original, copy).map(drop) } else { Err(error) }
    })
}

/// The absolute path that will be written: links are resolved as far as it exists, and `..` beyond.
pub fn resolved(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            Component::Normal(name) => {
                real.push(name);
                real = real.canonicalize().unwrap_or(real);
            }
            root => real.push(root),
        }
    }
    real
}

/// The regular file that an input's name or redirection leads to.
pub fn behind_input(path: &Path) -> Option<Handle> {
    if path.as_os_str() == "-" { regular(Handle::stdin()) } else { existing(path) }
}

/// The regular file that an output's name or redirection leads to.
pub fn behind_output(path: &Path) -> Option<Handle> {
    if path.as_os_str() == "-" { regular(Handle::stdout()) } else { existing(&resolved(path)) }
}

fn existing(path: &Path) -> Option<Handle> {
    // Opening a pipe would block.
    if path.is_file() { Handle::from_path(path).ok() } else { None }
}

fn regular(handle: io::Result<Handle>) -> Option<Handle> {
    handle.ok().filter(|handle| handle.as_file().metadata().is_ok_and(|it| it.is_file()))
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
