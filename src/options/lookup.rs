//! Where binaries and source files are sought.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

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
    /// How x86 instructions are written.
    pub asm_syntax: AsmSyntax,
    /// Servers in the Breakpad or Microsoft layout to ask for symbols and binaries.
    pub symbol_servers: Vec<Server>,
    /// debuginfod servers to ask for debug information, executables and source files.
    pub debuginfod: Vec<Server>,
    /// Whether to download source files whose recorded paths name a known host.
    pub fetch_sources: bool,
    /// Further hosts for `fetch_sources`, or mirrors of the known ones.
    pub source_hosts: Vec<SourceHost>,
    /// Where downloads are kept. By default, `stillframe` in the platform's cache folder.
    pub cache: Option<PathBuf>,
    /// How long a server may stay silent. By default, 30 seconds.
    pub server_timeout: Option<Duration>,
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

/// How x86 instructions are written. Other architectures have one syntax.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AsmSyntax {
    /// `mov rax, rdi`
    #[default]
    Intel,
    /// `movq %rdi, %rax`
    Att,
}

impl FromStr for AsmSyntax {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "intel" => Ok(Self::Intel),
            "att" => Ok(Self::Att),
            _ => Err("expected `intel` or `att`".to_owned()),
        }
    }
}

/// The `http` or `https` URL of a server. It is parsed from text, and shown without credentials.
#[derive(Clone)]
pub struct Server {
    url: String,
    shown: String,
}

impl Server {
    pub(crate) fn url_with_credentials(&self) -> &str {
        &self.url
    }
}

impl FromStr for Server {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = text.trim_end_matches('/');
        let shown = url.split_once("://").and_then(|(scheme, rest)| {
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            let host = authority.rsplit('@').next()?;
            let is_plain = !url.contains(|c: char| c.is_whitespace() || c == '?' || c == '#')
                // A password with a slash in it would be shown as the path.
                && !path.contains('@');
            (matches!(scheme, "http" | "https") && !host.is_empty() && is_plain)
                .then(|| format!("{scheme}://{host}{path}"))
        });
        let shown =
            shown.ok_or("expected a URL that starts with https:// or http:// and has no query")?;
        Ok(Self { url: url.to_owned(), shown })
    }
}

impl fmt::Display for Server {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.shown)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown.fmt(out)
    }
}

/// A host from which source files may be fetched. It is parsed from `HOST` or `HOST=URL`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceHost {
    /// The host as recorded paths name it.
    pub name: String,
    /// The server that stands for it.
    pub server: Server,
}

impl FromStr for SourceHost {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let own = format!("https://{text}");
        let (name, url) = text.split_once('=').unwrap_or((text, &own));
        if name.is_empty() || name.contains(['/', ':', '@']) {
            return Err("expected HOST or HOST=URL, such as git.example.org".to_owned());
        }
        Ok(Self { name: name.to_owned(), server: url.parse()? })
    }
}
