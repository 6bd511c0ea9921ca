//! Finds the local file for a recorded path or URL.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::recorded_path::{RecordedPath, url_path};
use super::toolchains::Toolchains;
use super::trust::Trust;
use super::{Expected, Missing, Route};
use crate::files::paths;
use crate::options::{InputOptions, PathMap};

pub struct Locator {
    folders: Vec<PathBuf>,
    path_maps: Vec<PathMap>,
    trust: Trust,
    toolchains: Toolchains,
    /// By the name in lower case.
    by_name: OnceLock<FxHashMap<OsString, Vec<Candidate>>>,
}

struct Candidate {
    path: PathBuf,
    /// How many parts its path has below the `--sources` folder.
    depth: usize,
    /// Its absolute path, so that the name of the `--sources` folder can match too.
    absolute: PathBuf,
}

impl Locator {
    pub fn new(options: &InputOptions) -> Self {
        let named =
            options.lookup.sources.iter().chain(options.lookup.path_maps.iter().map(|map| &map.to));
        let toolchains = Toolchains::new();
        Self {
            folders: options.lookup.sources.clone(),
            path_maps: options.lookup.path_maps.clone(),
            trust: Trust::new(named.map(PathBuf::as_path), toolchains.folders()),
            toolchains,
            by_name: OnceLock::new(),
        }
    }

    pub fn find(&self, recorded: &str, in_debug_info: bool) -> Result<(PathBuf, Route), Missing> {
        self.find_expected(recorded, in_debug_info, &Expected::default())
    }

    /// Prefers, wherever it lies, a file that has the expected checksum.
    pub fn find_expected(
        &self,
        recorded: &str,
        in_debug_info: bool,
        expected: &Expected,
    ) -> Result<(PathBuf, Route), Missing> {
        let parsed = RecordedPath::parse(recorded);
        let mapped = self
            .path_maps
            .iter()
            .filter_map(|map| apply(map, recorded).or_else(|| apply(map, parsed.local.as_ref()?)));
        let local = parsed.local.as_ref().map(PathBuf::from);
        // A relative path was relative to wherever the program was built, so `--sources` knows better.
        let (absolute, relative) = if local.as_ref().is_some_and(|path| path.is_absolute()) {
            (local, None)
        } else {
            (None, local)
        };
        let mut missing = Missing::NotFound;
        let mut admits = |path: &PathBuf| {
            let Some(real) = path.canonicalize().ok().filter(|real| real.is_file()) else {
                return false;
            };
            let allowed = self.trust.allows(&real, in_debug_info);
            if !allowed {
                missing = Missing::Forbidden;
            }
            allowed
        };
        let direct: Vec<_> = mapped.chain(absolute).collect();
        let installed = |has_checksum| {
            let trimmed = parsed.local.as_deref().filter(|path| !paths::is_absolute(path));
            let mut paths = self.toolchains.candidates(&parsed.parts, has_checksum);
            paths.extend(trimmed.and_then(|path| self.toolchains.trimmed_go_candidate(path)));
            paths
        };
        if !expected.checksums.is_empty() {
            let exact = direct.iter().chain(&relative).map(|path| (path.clone(), Route::Recorded));
            let namesakes = std::iter::once(()).flat_map(|()| {
                let namesakes = self.namesakes(&parsed).map(|candidate| candidate.path.clone());
                self.longest_suffix(&parsed).into_iter().chain(installed(true)).chain(namesakes)
            });
            let mut candidates = exact.chain(namesakes.map(|path| (path, Route::Suffix)));
            if let Some(found) = candidates.find(|(path, _)| admits(path) && expected.accepts(path))
            {
                return Ok(found);
            }
        }
        if let Some(path) = direct.into_iter().find(&mut admits) {
            return Ok((path, Route::Recorded));
        }
        let mut best = self.longest_suffix(&parsed);
        best.retain(&mut admits);
        match best.len() {
            1 => Ok((best.remove(0), Route::Suffix)),
            _ => match relative.filter(&mut admits) {
                Some(path) => Ok((path, Route::Recorded)),
                None if best.is_empty() => {
                    let path = installed(false).into_iter().find(&mut admits);
                    path.map(|path| (path, Route::Suffix)).ok_or(missing)
                }
                None => Err(Missing::Ambiguous(best)),
            },
        }
    }

    /// The files under `--sources` that have the same name, whatever its case.
    fn namesakes(&self, recorded: &RecordedPath) -> impl Iterator<Item = &Candidate> + Clone {
        let name = recorded.parts.last().map(|name| OsStr::new(name).to_ascii_lowercase());
        name.and_then(|name| self.by_name().get(&name)).into_iter().flatten()
    }

    /// The files under `--sources` that share most of the end of the path.
    fn longest_suffix(&self, recorded: &RecordedPath) -> Vec<PathBuf> {
        let is_same = |local: &OsStr, part: &str| {
            local == part || (recorded.ignores_case && local.eq_ignore_ascii_case(part))
        };
        let score = |candidate: &Candidate| {
            let pairs = candidate.absolute.iter().rev().zip(recorded.parts.iter().rev());
            let shared = pairs.take_while(|(local, part)| is_same(local, part)).count();
            // Of `a/util.c` and `util.c`, the second has no folder that contradicts `/build/util.c`.
            (shared, shared >= candidate.depth)
        };
        let candidates = self.namesakes(recorded).filter(|candidate| {
            let (shared, has_no_other_folder) = score(candidate);
            shared >= recorded.least_suffix
                && (!recorded.is_class || has_no_other_folder || shared == recorded.parts.len())
        });
        let best = candidates.clone().map(score).max();
        let mut paths: Vec<PathBuf> = candidates
            .filter(|candidate| Some(score(candidate)) == best)
            .map(|candidate| candidate.path.clone())
            .collect();
        // One file can be reached twice, through a link or through folders that overlap.
        let mut seen = Vec::new();
        paths.retain(|path| {
            let real = path.canonicalize().ok();
            !seen.contains(&real) && {
                seen.push(real);
                true
            }
        });
        paths
    }

    fn by_name(&self) -> &FxHashMap<OsString, Vec<Candidate>> {
        self.by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            for folder in &self.folders {
                let real = folder.canonicalize().unwrap_or_else(|_| folder.clone());
                for entry in paths::files_under(folder) {
                    let absolute =
                        real.join(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
                    let (name, depth) = (entry.file_name().to_ascii_lowercase(), entry.depth());
                    by_name.entry(name).or_default().push(Candidate {
                        path: entry.into_path(),
                        depth,
                        absolute,
                    });
                }
            }
            by_name
        })
    }
}

/// The path with the map's prefix replaced. The prefix must end where a part of the path ends.
fn apply(map: &PathMap, recorded: &str) -> Option<PathBuf> {
    let (from, recorded) = (map.from.replace('\\', "/"), recorded.replace('\\', "/"));
    let (start, rest) = recorded.split_at_checked(from.len())?;
    let has_drive = paths::is_absolute(&from) && !from.starts_with('/');
    if start != from && !(has_drive && start.eq_ignore_ascii_case(&from)) {
        return None;
    }
    if !(from.is_empty() || from.ends_with(['/', ':']) || rest.is_empty() || rest.starts_with('/'))
    {
        return None;
    }
    let rest =
        if paths::split_origin(&recorded).0.is_empty() { rest.to_owned() } else { url_path(rest) };
    let path = rest
        .split('/')
        .filter(|part| !part.is_empty())
        .fold(map.to.clone(), |path, part| path.join(part));
    Some(if path.is_dir() { path.join("index.html") } else { path })
}
