//! Replaces one file in a single step.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Error;

pub struct StagedFile<'a> {
    path: &'a Path,
    content: Staged<'a>,
}

enum Staged<'a> {
    /// With the file that it replaces, links resolved.
    Aside(NamedTempFile, PathBuf),
    /// Standard output, a pipe or a device can only be written to.
    Stream(&'a [u8]),
}

impl<'a> StagedFile<'a> {
    pub fn new(path: &'a Path, content: &'a [u8]) -> Result<Self, Error> {
        if is_standard_output(path) || (path.exists() && !path.is_file()) {
            return Ok(Self { path, content: Staged::Stream(content) });
        }
        let stage = || -> io::Result<_> {
            let target = resolved(path);
            let mut file =
                aside(&target, 0o666)?.tempfile_in(target.parent().unwrap_or(&target))?;
            file.as_file_mut().write_all(content)?;
            if let Ok(earlier) = target.metadata() {
                file.as_file().set_permissions(earlier.permissions())?;
            }
            file.as_file().sync_data()?;
            Ok(Staged::Aside(file, target))
        };
        Ok(Self { path, content: stage().map_err(|error| Error::output(path, error))? })
    }

    pub fn commit(self) -> Result<(), Error> {
        let written = match self.content {
            Staged::Aside(file, target) => {
                file.persist(target).map(drop).map_err(|error| error.error)
            }
            Staged::Stream(content) if is_standard_output(self.path) => {
                io::stdout().write_all(content).and_then(|()| io::stdout().flush())
            }
            Staged::Stream(content) => std::fs::write(self.path, content),
        };
        written.map_err(|error| Error::output(self.path, error))
    }
}

/// Makes the target's folder, and prepares a hidden name in it with the usual permissions.
pub fn aside(
    target: &Path,
    #[cfg_attr(not(unix), allow(unused))] mode: u32,
) -> io::Result<tempfile::Builder<'static, 'static>> {
    std::fs::create_dir_all(target.parent().unwrap_or(target))?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(".stillframe-").suffix(".tmp");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    Ok(builder)
}

pub fn is_standard_output(path: &Path) -> bool {
    path.as_os_str() == "-"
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
    (!is_standard_output(path))
        .then(|| resolved(path).strip_prefix(resolved(folder)).map(Path::to_owned).ok())?
}

pub fn starts_like_report(path: &Path, signature: &str) -> bool {
    let mut head = Vec::new();
    let read = path.is_file()
        && std::fs::File::open(path)
            .and_then(|file| file.take(4096).read_to_end(&mut head))
            .is_ok();
    read && String::from_utf8_lossy(&head).contains(signature)
}
