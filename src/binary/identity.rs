//! Whether a file is the very build that was profiled.

use std::fmt::Write;

use crate::profile::Library;

/// A file's ids, written as profiles write them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub breakpad_id: String,
    pub code_id: Option<String>,
}

impl Identity {
    /// The Breakpad id is the build id's first 16 bytes, read as a GUID.
    pub fn from_build_id(build_id: &[u8], little_endian: bool) -> Self {
        let mut guid = [0; 16];
        guid.iter_mut().zip(build_id).for_each(|(to, from)| *to = *from);
        if little_endian {
            [0..4, 4..6, 6..8].into_iter().for_each(|field| guid[field].reverse());
        }
        Self { breakpad_id: hex(&guid).to_uppercase() + "0", code_id: Some(hex(build_id)) }
    }

    /// What stands in for a missing build id: the start of the code, folded to 16 bytes.
    pub fn from_text_section(text: &[u8], little_endian: bool) -> Self {
        let mut folded = [0; 16];
        text.iter().take(4096).enumerate().for_each(|(index, byte)| folded[index % 16] ^= byte);
        Self { code_id: None, ..Self::from_build_id(&folded, little_endian) }
    }

    /// `None` if the profile has no id for the library.
    pub fn matches(&self, library: &Library) -> Option<bool> {
        match (&library.code_id, &self.code_id, &library.breakpad_id) {
            // perf pads short build ids with zeros.
            (Some(wanted), Some(own), _) => {
                Some(wanted.trim_end_matches('0').eq_ignore_ascii_case(own.trim_end_matches('0')))
            }
            (_, _, Some(wanted)) => Some(wanted.eq_ignore_ascii_case(&self.breakpad_id)),
            (Some(_), None, None) => Some(false),
            (None, _, None) => None,
        }
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}
