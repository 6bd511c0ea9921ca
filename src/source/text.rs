//! Reads a source file.

use std::io::Read;
use std::path::Path;

use super::Missing;

/// Larger than any real source file or source map.
const LARGEST_FILE: u64 = 512 << 20;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Missing> {
    let unreadable = |cause: String| Missing::Unreadable(path.to_owned(), cause);
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
    if file.map_err(|error| unreadable(error.to_string()))? as u64 > LARGEST_FILE {
        return Err(unreadable(format!(
            "it passes the limit on source files ({} MiB)",
            LARGEST_FILE >> 20
        )));
    }
    Ok(bytes)
}

/// As its byte-order mark says, and otherwise as lossy UTF-8.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
