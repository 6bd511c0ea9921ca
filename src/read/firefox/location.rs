//! The `location` strings by which Firefox names a frame.

use crate::profile::{Frame, ScriptPlace, TOP_LEVEL};

#[derive(Debug, PartialEq, Eq)]
pub enum Location<'a> {
    Address(u64),
    Native {
        name: &'a str,
        library: &'a str,
        place: Option<ScriptPlace<'a>>,
    },
    /// With the row of the process's `sources`, if Firefox gave one.
    Script(ScriptPlace<'a>, Option<usize>),
    Label(&'a str),
}

impl<'a> Location<'a> {
    /// `has_line` tells a script's top-level code, which is named by a bare URL, from a label.
    pub fn parse(text: &'a str, has_line: bool) -> Self {
        if let Some(address) =
            text.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok())
        {
            return Self::Address(address);
        }
        if let Some(native) = Self::parse_native(text) {
            return native;
        }
        let (rest, source) = split_source_index(text);
        let is_url = |url: &str| {
            !url.contains(' ') && (url.contains(":/") || url.starts_with("self-hosted"))
        };
        let bare =
            ScriptPlace::parse_url(rest).filter(|place| source.is_some() || is_url(place.url));
        match ScriptPlace::parse_bracketed(rest).or(bare) {
            Some(place) => Self::Script(place, source),
            None if has_line && is_url(rest) => {
                let place =
                    ScriptPlace { name: TOP_LEVEL, url: rest, line: Some(1), column: Some(1) };
                Self::Script(place, source)
            }
            None => Self::Label(rest.strip_prefix("AutoEntryScript ").unwrap_or(text)),
        }
    }

    fn parse_native(text: &'a str) -> Option<Self> {
        let (name, rest) = text.rsplit_once(" (in ")?;
        let (library, rest) = rest.split_once(')')?;
        let place = rest
            .strip_prefix(" (")
            .and_then(|rest| ScriptPlace::parse_url(rest.strip_suffix(')')?));
        let name = name.strip_prefix("non-virtual thunk to ").unwrap_or(name);
        (rest.is_empty() || rest.starts_with(" + ") || place.is_some()).then_some(Self::Native {
            name,
            library,
            place,
        })
    }
}

fn split_source_index(text: &str) -> (&str, Option<usize>) {
    let split = text.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    split.and_then(|(rest, index)| Some((rest, Some(index.parse().ok()?)))).unwrap_or((text, None))
}

/// Where Firefox knows no better, it reports the position of the function itself.
pub fn is_assumed(frame: &Frame, definition: crate::profile::Position) -> bool {
    let position = frame.position;
    position.line.is_some()
        && position.line == definition.line
        && (position.column.is_none() || position.column == definition.column)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_recognised() {
        let script = |name, url, line, column, source| {
            Location::Script(ScriptPlace { name, url, line: Some(line), column }, source)
        };
        for (text, expected) in [
            ("0x7f01", Location::Address(0x7f01)),
            (
                "f(int) (in XUL) + 12",
                Location::Native { name: "f(int)", library: "XUL", place: None },
            ),
            (
                "run (http://h:80/a (1).js:4:18)[10]",
                script("run", "http://h:80/a (1).js", 4, Some(18), Some(10)),
            ),
            ("run (loader.js -> file:///b.js:7)", script("run", "file:///b.js", 7, None, None)),
            ("http://h/a.js:3:9[2]", script("", "http://h/a.js", 3, Some(9), Some(2))),
            ("Load 5: http://h:8000", Location::Label("Load 5: http://h:8000")),
            ("operator[] [3]", Location::Label("operator[] [3]")),
        ] {
            assert_eq!(Location::parse(text, false), expected);
        }
        assert_eq!(
            Location::parse("http://h/a.js[1]", true),
            script(TOP_LEVEL, "http://h/a.js", 1, Some(1), Some(1))
        );
    }
}
