//! Reads a source file, in whatever encoding it has.

use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use super::Missing;
use crate::text::decode_name;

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

/// UTF-8, UTF-16 or, failing those, the legacy encoding in which the text makes most sense.
pub fn decode(bytes: &[u8]) -> String {
    let (encoding, mark) = match (Encoding::for_bom(bytes), bytes) {
        (Some(marked), _) => marked,
        // Source code starts with ASCII, whose other byte in UTF-16 is zero.
        (None, [1..=255, 0, 1..=255, 0, ..]) => (encoding_rs::UTF_16LE, 0),
        (None, [0, 1..=255, 0, 1..=255, ..]) => (encoding_rs::UTF_16BE, 0),
        (None, _) if is_mostly_utf8(bytes) => return decode_name(bytes).into_owned(),
        (None, _) => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&bytes[..bytes.len().min(1 << 20)], false);
            (detector.guess(None, Utf8Detection::Deny), 0)
        }
    };
    encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned()
}

/// A stray byte or two are too few to tell an encoding by, and must not garble the rest.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let invalid: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    invalid <= 2 || invalid * 8 < bytes.iter().filter(|byte| !byte.is_ascii()).count()
}
