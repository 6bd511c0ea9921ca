//! Fetches a source file from a debuginfod server or from where it is published.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::hosts::Published;
use super::trust::has_source_extension;
use super::{Expected, Missing};
use crate::fetch::{Fetcher, Kind, Request, archive_member, is_plain_name};
use crate::options::{InputOptions, Lookup};
use crate::profile::file_name;
use crate::text::hex;

pub struct Remote {
    lookup: Lookup,
    fetcher: Fetcher,
}

/// The cache's folder for what a key names.
fn digest(key: &str) -> String {
    hex(&Sha256::digest(key)[..16])
}

impl Remote {
    pub fn new(options: &InputOptions) -> Self {
        Self { lookup: options.lookup.clone(), fetcher: Fetcher::new(options) }
    }

    /// The file in the cache. `failures` gains what went wrong, even if another server helped.
    pub fn fetch(
        &self,
        recorded: &str,
        expected: &Expected,
        failures: &mut Vec<String>,
    ) -> Result<PathBuf, Missing> {
        let mut fetch = |kind, key: &str, name: &str, requests: &[Request]| {
            let check = |path: &Path| match kind {
                Kind::Archive => archive_member(path, None)
                    .map(drop)
                    .map_err(|error| format!("no archive ({error})")),
                _ if expected.accepts(path) => Ok(()),
                _ => Err("not the file that was compiled".to_owned()),
            };
            let fetched =
                self.fetcher.fetch(kind, &["sources", &digest(key), name], requests, check);
            failures.extend(fetched.failures.into_iter().chain(fetched.forbidden));
            fetched.path
        };
        let parts = recorded.strip_prefix('/').map(|path| path.split('/'));
        if let Some(parts) = parts.filter(|parts| parts.clone().all(is_plain_name)) {
            for id in &expected.build_ids {
                let path = || ["buildid", id, "source"].into_iter().chain(parts.clone());
                let servers = self.lookup.debuginfod.iter();
                let requests: Vec<_> = servers.map(|server| Request::new(server, path())).collect();
                let key = format!("{id}{recorded}");
                if let Some(path) = fetch(Kind::Source, &key, file_name(recorded), &requests) {
                    return Ok(path);
                }
            }
        }
        let published = Published::parse(recorded).ok_or(Missing::NotFound)?;
        let name = file_name(
            published.member.as_ref().or(published.parts.last()).ok_or(Missing::NotFound)?,
        );
        if !has_source_extension(Path::new(name)) {
            return Err(Missing::NotFound);
        }
        let request = match published.request(&self.lookup.source_hosts) {
            Some(request) if self.lookup.fetch_sources => request,
            Some(_) => return Err(Missing::Unfetched { unknown_host: None }),
            None => return Err(Missing::Unfetched { unknown_host: Some(published.host) }),
        };
        let url = request.to_string();
        let Some(member) = &published.member else {
            return fetch(Kind::Source, &url, name, &[request]).ok_or(Missing::NotFound);
        };
        let archive =
            fetch(Kind::Archive, &url, "package.tar.gz", &[request]).ok_or(Missing::NotFound)?;
        let bytes =
            archive_member(&archive, Some(member)).ok().flatten().ok_or(Missing::NotFound)?;
        let entry = ["sources", &digest(&format!("{url}/{member}")), name];
        self.fetcher.keep(&entry, &bytes).map_err(|failure| {
            failures.push(failure);
            Missing::NotFound
        })
    }
}
