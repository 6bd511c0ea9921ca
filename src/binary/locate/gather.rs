//! Collects the files of one build, and refuses those of any other.

use std::path::{Path, PathBuf};

use crate::binary::object::part::{Contents, Format, Part};
use crate::profile::Library;

pub enum Refusal {
    AnotherBuild,
    Unreadable(String),
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::AnotherBuild => write!(out, "another build"),
            Self::Unreadable(cause) => write!(out, "unusable ({cause})"),
        }
    }
}

pub struct Gathered {
    /// The profile's description, with the ids and names that accepted files have added.
    pub wanted: Library,
    pub parts: Vec<Part>,
    pub contents: Contents,
    pub refused: Vec<(PathBuf, Refusal)>,
    tried: Vec<PathBuf>,
}

impl Gathered {
    pub fn new(wanted: Library) -> Self {
        let (parts, contents, refused, tried) = Default::default();
        Self { wanted, parts, contents, refused, tried }
    }

    pub fn is_complete(&self) -> bool {
        self.contents.code && self.contents.debug_info
    }

    pub fn consider(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.consider_by(paths, Self::by_id);
    }

    /// A debuglink's checksum vouches for a file that has no id.
    pub fn consider_linked(&mut self, paths: Vec<PathBuf>, checksum: u32) {
        let has_checksum = |part: &Part| crc32fast::hash(part.data()) == checksum;
        // Such a file may have been refused already, for want of an id.
        let real: Vec<_> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let is_linked = |path: &Path| path.canonicalize().is_ok_and(|path| real.contains(&path));
        let accepted: Vec<_> =
            self.parts.iter().filter_map(|part| part.path.canonicalize().ok()).collect();
        self.tried.retain(|path| !real.contains(path) || accepted.contains(path));
        self.refused.retain(|(path, _)| !is_linked(path));
        self.consider_by(paths, |gathered, path| {
            gathered.by_id(path).or_else(|refusal| {
                Part::all_in(path).into_iter().flatten().find(has_checksum).ok_or(refusal)
            })
        });
    }

    fn consider_by(
        &mut self,
        paths: impl IntoIterator<Item = PathBuf>,
        check: impl Fn(&Self, &Path) -> Result<Part, Refusal>,
    ) {
        for path in paths {
            if self.is_complete() {
                return;
            }
            let Ok(real) = path.canonicalize() else { continue };
            if real.is_file() && !self.tried.contains(&real) {
                self.tried.push(real);
                match check(self, &path) {
                    Ok(part) => self.accept(part),
                    Err(refusal) => self.refused.push((path, refusal)),
                }
            }
        }
    }

    /// The part of a file that belongs to the build.
    pub fn by_id(&self, path: &Path) -> Result<Part, Refusal> {
        let parts = Part::all_in(path).map_err(Refusal::Unreadable)?;
        let is_universal = parts.len() > 1;
        for part in parts {
            match part.identity.matches(&self.wanted) {
                None if is_universal => {
                    let cause = "it has several architectures, and the profile no id to choose by";
                    return Err(Refusal::Unreadable(cause.to_owned()));
                }
                None | Some(true) => return Ok(part),
                Some(false) => {}
            }
        }
        Err(Refusal::AnotherBuild)
    }

    fn accept(&mut self, part: Part) {
        let contents = self.contents.union(part.contents());
        if !self.parts.is_empty() && contents == self.contents {
            return;
        }
        let Library { breakpad_id, code_id, .. } = &mut self.wanted;
        *breakpad_id = breakpad_id.take().or(part.identity.breakpad_id.clone());
        if part.format != Format::Breakpad {
            *code_id = code_id.take().or(part.identity.code_id.clone());
        }
        self.contents = contents;
        self.parts.push(part);
    }
}
