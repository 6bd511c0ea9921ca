//! The paths by which symbol servers name a file in a repository or a package.

#[derive(Clone, Copy)]
pub enum Stored<'a> {
    /// `git:github.com/owner/project:path:revision`
    Git { repository: &'a str, path: &'a str, revision: &'a str },
    /// `hg:hg.mozilla.org/project:path:revision`
    Mercurial { repository: &'a str, path: &'a str, revision: &'a str },
    /// `s3:bucket:path:`
    Bucket { bucket: &'a str, path: &'a str },
    /// `cargo:registry:name-version:path`
    Crate { registry: &'a str, package: &'a str, path: &'a str },
}

const RUST: &str = "github.com/rust-lang/rust";

impl<'a> Stored<'a> {
    pub fn parse(recorded: &'a str) -> Option<Self> {
        Some(match recorded.split(':').collect::<Vec<_>>()[..] {
            ["git", repository, path, revision] => Self::Git { repository, path, revision },
            ["hg", repository, path, revision] => Self::Mercurial { repository, path, revision },
            ["s3", bucket, path, _] => Self::Bucket { bucket, path },
            ["cargo", registry, package, path] => Self::Crate { registry, package, path },
            _ => return None,
        })
    }

    /// From the path that rustc records for its library or a dependency, with `/` between the parts.
    pub fn of_compiled(path: &'a str) -> Option<Self> {
        if let Some((revision, path)) =
            path.strip_prefix("/rustc/").and_then(|it| it.split_once('/'))
        {
            return Some(Self::Git { repository: RUST, path, revision });
        }
        let (registry, rest) = path.split_once("/registry/src/")?.1.split_once('/')?;
        let (package, path) = rest.split_once('/')?;
        Some(Self::Crate { registry, package, path })
    }

    /// The end of the path that a copy on this machine would have.
    pub fn local_path(self) -> String {
        match self {
            Self::Git { repository: RUST, path, revision } => format!("rustc/{revision}/{path}"),
            Self::Git { path, .. } | Self::Mercurial { path, .. } | Self::Bucket { path, .. } => {
                path.to_owned()
            }
            Self::Crate { registry, package, path } => {
                format!("registry/src/{registry}/{package}/{path}")
            }
        }
    }
}
