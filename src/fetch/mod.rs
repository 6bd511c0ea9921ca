//! Downloads files from the servers that the user named, and keeps them in a cache.

mod http;
mod unpack;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use self::http::{Answer, Client};
pub use self::unpack::archive_member;
use crate::files::staging::Staging;
use crate::options::{InputOptions, Progress, ProgressListener, Server};

/// The folder of this layout of the cache. Another layout takes another folder.
const LAYOUT: &str = "v1";
const RESERVED_IN_URL: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It may arrive as gzip, zstd or a cabinet.
    Binary,
    Source,
    /// It is kept as it arrives.
    Archive,
}

impl Kind {
    /// The most bytes, both as sent and unpacked.
    fn largest(self) -> u64 {
        match self {
            Self::Binary => 8 << 30,
            Self::Source => 64 << 20,
            Self::Archive => 256 << 20,
        }
    }
}

pub struct Request {
    server: Server,
    /// Encoded, with a leading slash.
    path: String,
}

impl Request {
    pub fn new<'a>(server: &Server, parts: impl IntoIterator<Item = &'a str>) -> Self {
        let encoded = |part| format!("/{}", utf8_percent_encode(part, RESERVED_IN_URL));
        Self { server: server.clone(), path: parts.into_iter().map(encoded).collect() }
    }
}

/// The URL without credentials.
impl std::fmt::Display for Request {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}{}", self.server, self.path)
    }
}

#[derive(Default)]
pub struct Fetched {
    /// The file in the cache.
    pub path: Option<PathBuf>,
    /// The servers that do not have it.
    pub lacking: Vec<String>,
    /// A sentence for each server that answered 403: it lacks the file, or withholds it.
    pub forbidden: Vec<String>,
    /// What went wrong on the others.
    pub failures: Vec<String>,
}

pub struct Fetcher {
    client: Client,
    cache: Option<PathBuf>,
    progress: Option<ProgressListener>,
}

/// Whether a name from a profile is one harmless part of a path, on every system and in a URL.
pub fn is_plain_name(name: &str) -> bool {
    let is_special = |c: char| c.is_control() || "/\\:*?\"<>|".contains(c);
    if cfg!(windows) && is_windows_device(name) {
        return false;
    }
    (1..=200).contains(&name.len()) && !name.ends_with(['.', ' ']) && !name.contains(is_special)
}

/// Before Windows 11, `con.pdb` is the console, in whatever folder.
fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL")
        || matches!(
            stem.as_bytes(),
            [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']
        )
}

impl Fetcher {
    pub fn new(options: &InputOptions) -> Self {
        let platform = || {
            Some(
                etcetera::base_strategy::choose_native_strategy()
                    .ok()?
                    .cache_dir()
                    .join("stillframe"),
            )
        };
        Self {
            client: Client::new(options.lookup.server_timeout),
            cache: options.lookup.cache.clone().or_else(platform),
            progress: options.progress.clone(),
        }
    }

    /// The cache's `entry`, from the first request that yields a file which passes `check`.
    /// Without requests, not even the cache is read.
    pub fn fetch(
        &self,
        kind: Kind,
        entry: &[&str],
        requests: &[Request],
        check: impl Fn(&Path) -> Result<(), String>,
    ) -> Fetched {
        let mut fetched = Fetched::default();
        if requests.is_empty() || !entry.iter().all(|part| is_plain_name(part)) {
            return fetched;
        }
        let path = match self.place(entry) {
            Ok(path) if path.is_file() && check(&path).is_ok() => {
                return Fetched { path: Some(path), ..fetched };
            }
            Ok(path) => path,
            Err(failure) => return Fetched { failures: vec![failure], ..fetched },
        };
        for request in requests {
            let server = &request.server;
            let stored = self.temporary().and_then(|mut file| {
                let answer = self.download(kind, request, &mut file)?;
                if let Answer::File { is_encoded } = answer {
                    let file = self.unpacked(kind, request, file, is_encoded)?;
                    check(&file.staging.content())
                        .map_err(|what| format!("{request} is {what}"))?;
                    file.store(&path)?;
                }
                Ok(answer)
            });
            match stored {
                Ok(Answer::File { .. }) => {
                    let failures = fetched.failures;
                    return Fetched { path: Some(path), failures, ..Fetched::default() };
                }
                Ok(Answer::Missing) => fetched.lacking.push(server.to_string()),
                Ok(Answer::Forbidden) => fetched.forbidden.push(format!(
                    "{server} failed (status 403): it lacks the file, or denies access"
                )),
                Err(failure) => fetched.failures.push(failure),
            }
        }
        fetched
    }

    /// Stores bytes that were taken from another entry.
    pub fn keep(&self, entry: &[&str], bytes: &[u8]) -> Result<PathBuf, String> {
        let (path, file) = (self.place(entry)?, self.temporary()?);
        (&file.file).write_all(bytes).map_err(|error| unwritable(&path, error))?;
        file.store(&path).map(|()| path)
    }

    fn place(&self, entry: &[&str]) -> Result<PathBuf, String> {
        let cache =
            self.cache.as_ref().ok_or("there is no cache folder; name one with --cache DIR")?;
        Ok(entry.iter().fold(cache.join(LAYOUT), |path, part| path.join(part)))
    }

    /// On the cache's own file system, so that a rename makes it an entry.
    fn temporary(&self) -> Result<Partial, String> {
        let folder = self.place(&["partial"])?;
        Partial::new(&folder).map_err(|error| unwritable(&folder, error))
    }

    fn download(
        &self,
        kind: Kind,
        request: &Request,
        file: &mut Partial,
    ) -> Result<Answer, String> {
        let name = request.path.rsplit('/').next().unwrap_or_default();
        let report =
            |bytes| self.progress.iter().for_each(|it| it(Progress::Downloading(name, bytes)));
        self.client.get(request, &mut file.file, kind.largest(), &report)
    }

    fn unpacked(
        &self,
        kind: Kind,
        request: &Request,
        mut file: Partial,
        is_encoded: bool,
    ) -> Result<Partial, String> {
        if kind == Kind::Archive || (kind == Kind::Source && !is_encoded) {
            return Ok(file);
        }
        let mut plain = self.temporary()?;
        match unpack::decompress(&mut file.file, &mut plain.file, kind.largest()) {
            Ok(was_compressed) => Ok(if was_compressed { plain } else { file }),
            Err(cause) => Err(format!("{request} does not unpack ({cause})")),
        }
    }
}

/// A file that is not yet an entry.
struct Partial {
    file: File,
    staging: Staging,
}

impl Partial {
    fn new(folder: &Path) -> std::io::Result<Self> {
        let (staging, mut options) = (Staging::new(folder)?, File::options());
        // What a server gave for the user's credentials is not for other users.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.read(true).write(true).create_new(true).open(staging.content())?;
        Ok(Self { file, staging })
    }

    fn store(self, path: &Path) -> Result<(), String> {
        fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| self.file.sync_data())
            .and_then(|()| fs::rename(self.staging.content(), path))
            .map_err(|error| unwritable(path, error))
    }
}

fn unwritable(path: &Path, error: std::io::Error) -> String {
    format!("{} cannot be written ({error}); name another folder with --cache DIR", path.display())
}
