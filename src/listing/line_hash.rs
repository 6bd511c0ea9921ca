//! Tells whether a line is the same in two runs.

use sha2::{Digest, Sha256};

use crate::profile::{Position, Profile};
use crate::source::Sources;
use crate::text::hex;

/// Identifies a line's text without quoting it. Indentation does not count.
pub fn line_hash(profile: &Profile, sources: &Sources, position: Position) -> Option<String> {
    let file = sources.load(profile, position.source?).ok()?;
    let digest = Sha256::digest(file.text.line(position.line?)?.trim());
    Some(hex(&digest[..4]))
}
