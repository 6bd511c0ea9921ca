//! Whether a file is the very build that was profiled.

use crate::profile::Library;
use crate::text::hex;

/// A file's ids, written as profiles write them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub breakpad_id: Option<String>,
    pub code_id: Option<String>,
    pub scheme: Scheme,
}

/// How a format's two ids relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// The Breakpad id is cut from the code id, which therefore decides.
    BuildId,
    /// Each id that both sides know must agree.
    Both,
    /// Writers of Breakpad files disagree on the code id, so the Breakpad id decides.
    Breakpad,
}

impl Identity {
    /// The Breakpad id is the build id's first 16 bytes, read as a GUID.
    pub fn from_build_id(build_id: &[u8], little_endian: bool) -> Self {
        Self {
            breakpad_id: Some(breakpad_id(build_id, little_endian, 0)),
            code_id: Some(hex(build_id)),
            scheme: Scheme::BuildId,
        }
    }

    /// What stands in for a missing build id: the start of the code, folded to 16 bytes.
    pub fn from_text_section(text: &[u8], little_endian: bool) -> Self {
        let mut folded = [0; 16];
        text.iter().take(4096).enumerate().for_each(|(index, byte)| folded[index % 16] ^= byte);
        Self { code_id: None, ..Self::from_build_id(&folded, little_endian) }
    }

    /// `None` if the profile has no id for the library.
    pub fn matches(&self, library: &Library) -> Option<bool> {
        if library.code_id.is_none() && library.breakpad_id.is_none() {
            return None;
        }
        let by_code = library.code_id.as_ref().zip(self.code_id.as_ref()).map(|(wanted, own)| {
            match self.scheme {
                Scheme::Both => wanted.eq_ignore_ascii_case(own),
                _ => crate::profile::is_same_build_id(wanted, own),
            }
        });
        let by_breakpad = (library.breakpad_id.as_ref().zip(self.breakpad_id.as_ref()))
            .map(|(wanted, own)| wanted.eq_ignore_ascii_case(own));
        let verdict = match self.scheme {
            Scheme::BuildId => by_code.or(by_breakpad),
            Scheme::Both => by_code.into_iter().chain(by_breakpad).min(),
            Scheme::Breakpad => by_breakpad.or(by_code),
        };
        Some(verdict == Some(true))
    }
}

/// The first 16 bytes as a GUID, then the age.
pub fn breakpad_id(bytes: &[u8], little_endian: bool, age: u32) -> String {
    let mut guid = [0; 16];
    guid.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
    if little_endian {
        [0..4, 4..6, 6..8].into_iter().for_each(|field| guid[field].reverse());
    }
    format!("{}{age:X}", hex(&guid).to_uppercase())
}

/// The id, if it is fit to be part of a path or a URL.
pub fn plain_id(id: &Option<String>) -> Option<&str> {
    id.as_deref()
        .filter(|id| (3..=128).contains(&id.len()) && id.bytes().all(|c| c.is_ascii_hexdigit()))
}
