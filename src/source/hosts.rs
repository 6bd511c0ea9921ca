//! Which URL has the file that a recorded path names in a repository or a package.

use super::repository::Stored;
use crate::fetch::{Request, is_plain_name};
use crate::options::{Server, SourceHost};

const GITHUB: &str = "github.com";
const CRATES: &str = "crates.io";

/// The hosts that `--fetch-sources` may ask, by the names that recorded paths give them.
const KNOWN_HOSTS: [(&str, &str); 4] = [
    (GITHUB, "https://raw.githubusercontent.com"),
    ("hg.mozilla.org", "https://hg.mozilla.org"),
    (
        "gecko-generated-sources.s3.amazonaws.com",
        "https://gecko-generated-sources.s3.amazonaws.com",
    ),
    (CRATES, "https://crates.io"),
];

/// Where a file is published.
pub struct Published {
    pub host: String,
    /// The path of its URL.
    pub parts: Vec<String>,
    /// The file's path within the archive, if the URL is that of a package.
    pub member: Option<String>,
}

impl Published {
    pub fn parse(recorded: &str) -> Option<Self> {
        let recorded = recorded.replace('\\', "/");
        let file = |host: &str, path: String| {
            let parts = path.split('/').map(str::to_owned).collect();
            Some(Self { host: host.to_owned(), parts, member: None })
        };
        let published = match Stored::parse(&recorded).or_else(|| Stored::of_compiled(&recorded))? {
            Stored::Mercurial { repository, path, revision } => {
                let (host, project) = repository.split_once('/')?;
                file(host, format!("{project}/raw-file/{revision}/{path}"))
            }
            Stored::Git { repository, path, revision } => match repository.split_once('/')? {
                (GITHUB, project) => {
                    file(GITHUB, format!("{}/{revision}/{path}", project.trim_end_matches(".git")))
                }
                (host, project) => file(host, format!("{project}/raw/{revision}/{path}")),
            },
            Stored::Bucket { bucket, path } => {
                file(&format!("{bucket}.s3.amazonaws.com"), path.to_owned())
            }
            Stored::Crate { registry, package, path } => Self::in_crate(registry, package, path),
        };
        // `..` would reach other things on the host than the path seems to name.
        published.filter(|published| {
            let member = published.member.iter().flat_map(|member| member.split('/'));
            published.parts.iter().map(String::as_str).chain(member).all(is_plain_name)
        })
    }

    fn in_crate(registry: &str, package: &str, path: &str) -> Option<Self> {
        // A private registry's crate is not the public one of the same name.
        let (index, _hash) = registry.rsplit_once('-')?;
        if index != GITHUB && index.strip_prefix("index.") != Some(CRATES) {
            return None;
        }
        // Names can hold hyphens and digits, but no dots; versions can hold hyphens too.
        let (name, _) = package[..package.find('.')?].rsplit_once('-')?;
        let parts = ["api", "v1", "crates", name, &package[name.len() + 1..], "download"];
        let member = Some(format!("{package}/{path}"));
        Some(Self { host: CRATES.to_owned(), parts: parts.map(str::to_owned).into(), member })
    }

    /// `None` if only the profile names the host.
    pub fn request(&self, added: &[SourceHost]) -> Option<Request> {
        let added = added.iter().rev().find(|host| host.name.eq_ignore_ascii_case(&self.host));
        let server: Server = match added {
            Some(host) => host.server.clone(),
            None => KNOWN_HOSTS.iter().find(|(name, _)| *name == self.host)?.1.parse().ok()?,
        };
        Some(Request::new(&server, self.parts.iter().map(String::as_str)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(recorded: &str) -> Option<String> {
        Some(Published::parse(recorded)?.request(&[])?.to_string())
    }

    #[test]
    fn each_kind_of_path_has_its_url() {
        let [github, mozilla, bucket, crates] = KNOWN_HOSTS.map(|(_, url)| url);
        for (recorded, host, path) in [
            (
                "hg:hg.mozilla.org/releases/beta:js/a b.cpp:12ab",
                mozilla,
                "releases/beta/raw-file/12ab/js/a%20b.cpp",
            ),
            ("git:github.com/o/p:src/a.c:12ab", github, "o/p/12ab/src/a.c"),
            ("s3:gecko-generated-sources:99/ipc/P.cpp:", bucket, "99/ipc/P.cpp"),
            (
                "/rustc/12ab\\library\\core\\src\\a.rs",
                github,
                "rust-lang/rust/12ab/library/core/src/a.rs",
            ),
            (
                "cargo:github.com-1ecc:md-5-0.1.0-rc.1:src/lib.rs",
                crates,
                "api/v1/crates/md-5/0.1.0-rc.1/download",
            ),
            (
                "C:\\u\\.cargo\\registry\\src\\github.com-1ecc\\a-1.0.0\\b.rs",
                crates,
                "api/v1/crates/a/1.0.0/download",
            ),
        ] {
            assert_eq!(url(recorded), Some(format!("{host}/{path}")));
        }
    }

    #[test]
    fn a_profile_cannot_choose_the_host() {
        for recorded in [
            "hg:example.test/repo:a.c:12ab",
            "hg:hg.mozilla.org@example.test/repo:a.c:12ab",
            "git:github.com.example.test/o/p:a.c:12ab",
            "git:github.com/o/p:../../a.c:12ab",
            "s3:other-bucket:99/a.c:",
            "cargo:example.test-1ecc:a-1.0.0:b.rs",
            "https://example.test/a.js",
        ] {
            assert_eq!(url(recorded), None, "{recorded}");
        }
    }
}
