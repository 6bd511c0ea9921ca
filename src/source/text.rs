//! Source text, decoded and cut into lines.

use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use super::Missing;
use crate::text::decode_name;

/// Larger than any real source file or source map.
const LARGEST_FILE: u64 = 512 << 20;
pub const WIDEST_PADDING: u32 = 1 << 24;

pub fn read(path: &Path) -> Result<String, Missing> {
    read_bytes(path).map(|bytes| decode(&bytes))
}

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

pub struct SourceText {
    /// With every line end as `\n`.
    text: String,
    line_starts: Vec<usize>,
    /// The number of the first line, which is not 1 for a script inside a page.
    first_line: u32,
}

impl SourceText {
    pub fn new(text: &str, line_offset: u32, column_offset: u32) -> Self {
        // Padding keeps the columns of the page valid on an inline script's first line.
        let padding = " ".repeat(column_offset.min(WIDEST_PADDING) as usize);
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let text = padding + &text.replace("\r\n", "\n").replace('\r', "\n");
        let ends = memchr::memchr_iter(b'\n', text.as_bytes())
            .map(|at| at + 1)
            .filter(|&at| at < text.len());
        let line_starts = std::iter::once(0).chain(ends).collect();
        Self { text, line_starts, first_line: line_offset.min(u32::MAX / 2) + 1 }
    }

    pub fn all(&self) -> &str {
        &self.text
    }

    pub fn line_numbers(&self) -> RangeInclusive<u32> {
        self.first_line..=self.first_line + (self.line_starts.len() as u32 - 1)
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        let index = number.checked_sub(self.first_line)? as usize;
        let end = self.line_starts.get(index + 1).copied().unwrap_or(self.text.len());
        Some(self.text[*self.line_starts.get(index)?..end].trim_end_matches('\n'))
    }

    /// Where in `all` a position lies, if the text reaches that far.
    pub fn offset(&self, line: u32, column: u32) -> Option<usize> {
        let within = Self::offset_in_line(self.line(line)?, column)?;
        Some(self.line_starts[(line - self.first_line) as usize] + within)
    }

    /// The byte at which a column starts. The column just past the end counts as within the line.
    pub fn offset_in_line(line: &str, column: u32) -> Option<usize> {
        let wanted = column.saturating_sub(1) as usize;
        if line.as_bytes().get(..wanted).is_some_and(<[u8]>::is_ascii) {
            return Some(wanted);
        }
        let mut units = 0;
        for (at, character) in line.char_indices() {
            if units >= wanted {
                return Some(at);
            }
            units += character.len_utf16();
        }
        (units >= wanted).then_some(line.len())
    }

    /// The line and column of an offset in `all`.
    pub fn position(&self, offset: usize) -> (u32, u32) {
        let index = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let before = &self.text[self.line_starts[index]..offset];
        let units = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
        (self.first_line + index as u32, units as u32 + 1)
    }
}
