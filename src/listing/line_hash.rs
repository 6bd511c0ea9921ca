//! Tells whether a line is the same in two runs.

use sha2::{Digest, Sha256};

use crate::profile::{Position, Profile};
use crate::source::Sources;

/// Identifies a line's text without quoting it. Indentation does not count.
pub fn line_hash(profile: &Profile, sources: &Sources, position: Position) -> Option<String> {
    let file = sources.load(profile, position.source?).ok()?;
    let digest = Sha256::digest(file.text.line(position.line?)?.trim());
    Some(digest[..4].iter().map(|byte| format!("{byte:02x}")).collect())
}
