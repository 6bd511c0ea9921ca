//! A hidden folder in which a file or folder is made before it is moved into place.
//!
//! Its run holds a lock on a file in it, which the system releases however the run ends. A folder
//! whose lock is signed and free is therefore a dead run's, and the next run clears it.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

const PREFIX: &str = ".stillframe-";
const SUFFIX: &str = ".tmp";
const LOCK: &str = "lock";
const SIGNATURE: &[u8] = b"stillframe clears this folder once this file is unlocked.\n";
const CONTENT: &str = "new";
const BACKUP: &str = "backup";
/// Holds the folder that is being replaced, under its own name.
const PARKING: &str = "earlier";

pub struct Staging {
    folder: PathBuf,
    /// `None` only while the folder is being removed.
    lock: Option<File>,
}

impl Staging {
    /// Makes `parent` if need be, and clears what dead runs left in it.
    pub fn new(parent: &Path) -> io::Result<Self> {
        fs::create_dir_all(parent)?;
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .suffix(SUFFIX)
            // Unlike `tempdir_in`, this keeps the hidden name out of an error.
            .disable_cleanup(true)
            .make_in(parent, |path| fs::create_dir(path))?
            .path()
            .to_owned();
        let lock = File::create_new(folder.join(LOCK));
        let mut staging = Self { folder, lock: None };
        let mut lock = &*staging.lock.insert(lock?);
        // Where files cannot be locked, a folder stays unsigned, and no other run touches it.
        let signature = if lock.lock().is_ok() { SIGNATURE } else { &[] };
        let signed = lock.write_all(signature);
        staging.clear_abandoned(parent);
        // A full disk may have been full of leftovers.
        signed
            .or_else(|_| staging.lock.iter().try_for_each(|mut lock| lock.write_all(signature)))?;
        Ok(staging)
    }

    /// Where to make the file or folder.
    pub fn content(&self) -> PathBuf {
        self.folder.join(CONTENT)
    }

    /// Where to keep a file that is being replaced, until the run can no longer fail.
    pub fn backup(&self) -> PathBuf {
        self.folder.join(BACKUP)
    }

    /// Replaces a folder in two steps. If the second is never taken, clearing undoes the first.
    pub fn park_and_replace(&self, target: &Path) -> io::Result<()> {
        let parking = self.folder.join(PARKING);
        fs::create_dir(&parking)?;
        fs::rename(target, parking.join(target.file_name().unwrap_or_default()))?;
        fs::rename(self.content(), target)
    }

    fn clear_abandoned(&self, parent: &Path) {
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let has_name = (entry.file_name().to_str())
                .is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX));
            if has_name && entry.metadata().is_ok_and(|it| it.is_dir() && self.shares_owner(&it)) {
                drop(Self::abandoned(entry.path()));
            }
        }
    }

    fn abandoned(folder: PathBuf) -> Option<Self> {
        let path = folder.join(LOCK);
        path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        let (lock, mut text) =
            (File::options().read(true).write(true).open(path).ok()?, Vec::new());
        lock.try_lock().ok()?;
        (&lock).take(SIGNATURE.len() as u64 + 1).read_to_end(&mut text).ok()?;
        (text == SIGNATURE).then(|| Self { folder, lock: Some(lock) })
    }

    /// In a shared folder, another user could forge leftovers.
    #[cfg(unix)]
    fn shares_owner(&self, other: &fs::Metadata) -> bool {
        use std::os::unix::fs::MetadataExt;
        self.folder.metadata().is_ok_and(|own| own.uid() == other.uid())
    }

    #[cfg(not(unix))]
    fn shares_owner(&self, _: &fs::Metadata) -> bool {
        true
    }

    /// The lock goes last, so that a later run can finish what this leaves undone.
    fn clear(&mut self) -> io::Result<()> {
        let parking = self.folder.join(PARKING);
        if self.content().exists() && parking.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            for parked in fs::read_dir(&parking)? {
                let parked = parked?;
                let place = self.folder.with_file_name(parked.file_name());
                if place.symlink_metadata().is_ok() {
                    return Err(io::ErrorKind::AlreadyExists.into());
                }
                fs::rename(parked.path(), place)?;
            }
        }
        remove(&parking)?;
        remove(&self.backup())?;
        remove(&self.content())?;
        // On NFS and Windows, a deleted file keeps its folder in place for as long as it is open.
        self.lock = None;
        remove(&self.folder.join(LOCK))?;
        fs::remove_dir(&self.folder)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = self.clear();
    }
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(_) => Ok(()),
        Ok(found) if !found.is_dir() => fs::remove_file(path),
        Ok(_) => fs::remove_dir_all(path).or_else(|_| {
            // The user may have put a read-only folder into the earlier report.
            let writable = path.parent().unwrap_or(path).metadata()?.permissions();
            for entry in WalkDir::new(path).into_iter().flatten() {
                if entry.file_type().is_dir() {
                    fs::set_permissions(entry.path(), writable.clone())?;
                }
            }
            fs::remove_dir_all(path)
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(folder: &Path) -> Vec<PathBuf> {
        let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        entries.map(|entry| entry.unwrap().path().strip_prefix(folder).unwrap().into()).collect()
    }

    fn staged(parent: &Path) -> Staging {
        let staging = Staging::new(parent).unwrap();
        fs::create_dir_all(staging.content().join("fresh")).unwrap();
        staging
    }

    fn kill(mut staging: Staging) {
        staging.lock = None;
        std::mem::forget(staging);
    }

    #[test]
    fn only_a_dead_runs_folder_is_cleared() {
        let parent = tempfile::tempdir().unwrap();
        let parent = parent.path();
        fs::write(parent.join(".stillframe-file.tmp"), "mine").unwrap();
        fs::create_dir_all(parent.join(".stillframe-folder.tmp/new")).unwrap();
        fs::write(parent.join(".stillframe-folder.tmp/lock"), "mine").unwrap();
        let _live = staged(parent);
        let before = names(parent);
        kill(staged(parent));
        assert_ne!(names(parent), before);
        drop(staged(parent));
        assert_eq!(names(parent), before);
    }

    #[test]
    fn a_folder_that_a_dead_run_had_parked_is_put_back() {
        let parent = tempfile::tempdir().unwrap();
        let (parent, site) = (parent.path(), parent.path().join("site"));
        fs::create_dir_all(site.join("mine")).unwrap();
        let staging = staged(parent);
        fs::create_dir(staging.folder.join(PARKING)).unwrap();
        fs::rename(&site, staging.folder.join(PARKING).join("site")).unwrap();
        kill(staging);
        let staging = staged(parent);
        assert_eq!(names(&site), [Path::new("mine")]);
        staging.park_and_replace(&site).unwrap();
        drop(staging);
        assert_eq!(names(parent), ["site", "site/fresh"].map(PathBuf::from));
    }
}
