//! Which files a report may quote. The profile that names them may come from a stranger, and the
//! report will be published.

use std::path::{Component, Path, PathBuf};

const SOURCE_EXTENSIONS: &[&str] = &[
    "adb", "ads", "asm", "astro", "c", "c++", "cc", "cjs", "clj", "coffee", "cpp", "cppm", "cr",
    "cs", "cts", "cu", "cuh", "cxx", "d", "dart", "def", "erl", "ex", "exs", "f", "f03", "f08",
    "f90", "f95", "for", "fs", "go", "groovy", "h", "h++", "hh", "hpp", "hs", "htm", "html", "hxx",
    "inc", "inl", "ipp", "ixx", "java", "jl", "js", "jsm", "jsx", "kt", "kts", "l", "ll", "lua",
    "m", "mjs", "ml", "mli", "mm", "mts", "nim", "odin", "pas", "php", "pl", "pm", "pxd", "py",
    "pyx", "r", "rb", "rs", "s", "scala", "svelte", "swift", "tcc", "tpp", "ts", "tsx", "v",
    "vala", "vue", "wat", "xhtml", "y", "zig",
];

pub struct Trust {
    /// Folders that the user named.
    named: Vec<PathBuf>,
    /// The working directory and the toolchains' sources.
    implied: Vec<PathBuf>,
}

impl Trust {
    pub fn new<'a>(
        named: impl Iterator<Item = &'a Path>,
        toolchains: impl Iterator<Item = PathBuf>,
    ) -> Self {
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let working = std::env::current_dir().and_then(|folder| folder.canonicalize()).ok();
        let working =
            working.filter(|folder| folder.parent().is_some() && Some(folder) != home.as_ref());
        Self {
            named: named.filter_map(|folder| folder.canonicalize().ok()).collect(),
            implied: toolchains
                .filter_map(|folder| folder.canonicalize().ok())
                .chain(working)
                .collect(),
        }
    }

    /// Whether a file may be read. `real` has its links resolved.
    pub fn allows(&self, real: &Path, in_debug_info: bool) -> bool {
        let is_source = has_source_extension(real) || is_standard_header(real);
        let is_visible_under =
            |folder: &PathBuf| real.strip_prefix(folder).is_ok_and(|rest| !has_hidden_part(rest));
        // Even in a folder that the user named, `.env` and `.git/config` are no source code.
        self.named
            .iter()
            .any(|folder| is_visible_under(folder) || (is_source && real.starts_with(folder)))
            || (is_source && (in_debug_info || self.implied.iter().any(is_visible_under)))
    }
}

pub fn has_source_extension(path: &Path) -> bool {
    let extension =
        path.extension().and_then(|extension| extension.to_str()).map(str::to_lowercase);
    // A source map is one of these with `.map` added.
    match extension.as_deref() {
        Some("map") => path
            .file_stem()
            .map(Path::new)
            .is_some_and(|stem| stem.extension() != path.extension() && has_source_extension(stem)),
        Some(extension) => SOURCE_EXTENSIONS.contains(&extension),
        None => false,
    }
}

/// C++ names its standard headers without an extension: `include/c++/13/vector`.
fn is_standard_header(path: &Path) -> bool {
    let folder = path.ancestors().find(|folder| folder.ends_with("include/c++"));
    path.extension().is_none()
        && folder.and_then(|it| path.strip_prefix(it).ok()).is_some_and(|it| !has_hidden_part(it))
}

fn has_hidden_part(path: &Path) -> bool {
    path.components().any(
        |part| matches!(part, Component::Normal(name) if name.as_encoded_bytes().starts_with(b".")),
    )
}
