//! Replaces a folder of pages in a single step, keeping whatever else was put into it.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::file::{behind_input, behind_output, link_or_copy, place_in, resolved};
use crate::error::Error;
use crate::files::staging::Staging;

/// Lists the files that stillframe wrote, which are the only ones that it may delete.
const MANIFEST: &str = ".stillframe-files";

pub fn check(path: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    let refuse = |cause: &str| Err(Error::output(path, cause));
    let folder = &resolved(path);
    if !folder.exists() {
        return Ok(());
    }
    if !folder.is_dir() {
        return refuse(
            "it is a file, but a name that does not end in .html means a folder of pages",
        );
    }
    let is_empty = folder.read_dir().map_err(|error| Error::output(path, error))?.next().is_none();
    if !is_empty && !folder.join(MANIFEST).is_file() {
        return refuse("the folder is neither empty nor an earlier report");
    }
    if place_in(folder, Path::new(".")).is_some() {
        return refuse("the working directory cannot be replaced; name a folder inside it");
    }
    let earlier = earlier_files(folder);
    let is_page = |input: &PathBuf| {
        if input.as_os_str() != "-" {
            return place_in(folder, input).is_some_and(|name| earlier.contains(&name));
        }
        let mut pages = earlier.iter().filter_map(|name| behind_output(&folder.join(name)));
        behind_input(input).is_some_and(|input| pages.any(|page| page == input))
    };
    if inputs.iter().any(is_page) {
        return refuse("one of its pages is an input of this run");
    }
    Ok(())
}

fn earlier_files(folder: &Path) -> BTreeSet<PathBuf> {
    let manifest = fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
    manifest.lines().chain([MANIFEST]).map(PathBuf::from).collect()
}

pub struct StagedFolder<'a> {
    path: &'a Path,
    staging: Staging,
    /// The files of other outputs, such as `--json`, that the user placed inside the folder.
    named: BTreeSet<PathBuf>,
}

impl<'a> StagedFolder<'a> {
    pub fn new(
        path: &'a Path,
        pages: Vec<(PathBuf, &[u8])>,
        others: Vec<(PathBuf, &[u8])>,
    ) -> Result<Self, Error> {
        let stage = || -> io::Result<Staging> {
            let target = resolved(path);
            let staging = Staging::new(target.parent().unwrap_or(&target))?;
            let manifest: String =
                pages.iter().map(|(name, _)| format!("{}\n", name.display())).collect();
            for (name, content) in
                pages.iter().chain(&others).chain([&(MANIFEST.into(), manifest.as_bytes())])
            {
                let file = staging.content().join(name);
                fs::create_dir_all(file.parent().unwrap_or(&file))?;
                let clash = |error: io::Error| {
                    io::Error::new(error.kind(), format!("{}: {error}", name.display()))
                };
                io::Write::write_all(&mut fs::File::create_new(file).map_err(clash)?, content)?;
            }
            Ok(staging)
        };
        let staging = stage().map_err(|error| Error::output(path, error))?;
        Ok(Self { path, staging, named: others.into_iter().map(|(name, _)| name).collect() })
    }

    pub fn commit(self) -> Result<(), Error> {
        let (target, staged) = (resolved(self.path), self.staging.content());
        let replace = || -> io::Result<()> {
            let _turn = wait_for_turn(&target);
            if !target.exists() {
                return fs::rename(&staged, &target);
            }
            self.carry_over(&target)?;
            // Either way the earlier report ends up in the staging folder, and goes with it.
            exchange(&staged, &target).or_else(|_| self.staging.park_and_replace(&target))
        };
        replace().map_err(|error| match error.kind() {
            io::ErrorKind::ResourceBusy | io::ErrorKind::CrossesDevices => Error::output(
                self.path,
                format!("it cannot be replaced ({error}); if it is a mount point, name a folder inside it"),
            ),
            _ => Error::output(self.path, error),
        })
    }

    /// Links everything that stillframe did not write into the new folder.
    fn carry_over(&self, earlier: &Path) -> io::Result<()> {
        let ours = earlier_files(earlier);
        // A folder gets its permissions once it is filled, since they may forbid that.
        for entry in WalkDir::new(earlier).contents_first(true) {
            let entry = entry?;
            let name = entry.path().strip_prefix(earlier).unwrap_or(entry.path());
            let copy = self.staging.content().join(name);
            if entry.file_type().is_dir() {
                fs::create_dir_all(&copy)?;
                fs::set_permissions(copy, entry.metadata()?.permissions())?;
            } else if ours.contains(name) || self.named.contains(name) {
                continue;
            } else if copy.exists() {
                return Err(io::Error::other(format!(
                    "{} is in the way, and is not part of the earlier report",
                    name.display()
                )));
            } else {
                fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
                link_or_copy(entry.path(), &copy)?;
            }
        }
        Ok(())
    }
}

/// Makes other runs that write to this folder wait until the returned file is closed. The caller
/// goes on without it where the file system has no locks.
fn wait_for_turn(target: &Path) -> io::Result<fs::File> {
    let file = if cfg!(unix) {
        fs::File::open(target.parent().unwrap_or(target))?
    } else {
        // Windows cannot lock a folder, but its temporary folder is the user's own.
        let path = std::env::temp_dir().join("stillframe.lock");
        fs::File::options().write(true).create(true).truncate(false).open(path)?
    };
    file.lock().map(|()| file)
}

/// Swaps two folders in one step, which not every file system can.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(new: &Path, old: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
