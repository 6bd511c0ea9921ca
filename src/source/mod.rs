//! Finds, decodes and checks the source text that a profile refers to.

mod locate;
mod map;
mod recorded_path;
pub mod script;
mod text;
mod trust;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

pub use map::{Original, SourceMap};
pub use text::SourceText;

use self::locate::Locator;
use crate::Options;
use crate::profile::{Profile, SourceId};

pub struct SourceFile {
    pub text: SourceText,
    pub origin: Origin,
}

pub enum Origin {
    /// The profile or a source map holds the text.
    Embedded,
    Disk {
        path: PathBuf,
        /// The file was found by the end of its path, not at the recorded one.
        by_suffix: bool,
    },
}

/// Why there is no text for a source.
#[derive(Clone, Debug)]
pub enum Missing {
    NotFound,
    /// Several files match the recorded path equally well.
    Ambiguous(Vec<PathBuf>),
    /// The file exists, but a profile is not trusted to name it.
    Forbidden,
    Unreadable(PathBuf, String),
}

pub type Loaded = Result<Arc<SourceFile>, Missing>;

/// Reads each source at most once.
pub struct Sources {
    locator: Locator,
    loaded: Mutex<FxHashMap<SourceId, Arc<OnceLock<Loaded>>>>,
}

impl Sources {
    pub fn new(options: &Options) -> Self {
        Self { locator: Locator::new(options), loaded: Mutex::default() }
    }

    pub fn load(&self, profile: &Profile, id: SourceId) -> Loaded {
        let cell = self
            .loaded
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(id)
            .or_default()
            .clone();
        let loaded = cell.get_or_init(|| {
            let source = &profile.sources[id];
            if let Some(text) = &source.script.text {
                let text =
                    SourceText::new(text, source.script.line_offset, source.script.column_offset);
                return Ok(Arc::new(SourceFile { text, origin: Origin::Embedded }));
            }
            let (path, by_suffix) =
                self.locator.find(profile.source_path(id), source.in_debug_info)?;
            let text = SourceText::new(&text::read(&path)?, 0, 0);
            Ok(Arc::new(SourceFile { text, origin: Origin::Disk { path, by_suffix } }))
        });
        loaded.clone()
    }
}
