//! Source maps: from a position in a generated script to the one that its author wrote.

use std::sync::{Arc, LazyLock};

use base64::Engine;
use percent_encoding::percent_decode_str;
use regex::Regex;
use sourcemap::{DecodedMap, Token};

use super::recorded_path::url_path;
use super::{Missing, Origin, Route, SourceFile, Sources, text};
use crate::files::paths;
use crate::profile::{Phrase, Profile, SourceId, Value, file_name, phrase};
use crate::text::pattern;

/// A segment can take two bytes in the file, and thirty in memory.
const MOST_SEGMENTS: usize = 30_000_000;

pub struct SourceMap {
    map: sourcemap::SourceMap,
    /// What the map's `sources` are relative to.
    url: String,
    /// Where in its page the script starts; the map counts from there.
    line_offset: u32,
    column_offset: u32,
}

/// A position in an original file.
#[derive(Clone, Copy)]
pub struct Original<'a> {
    /// The file's index in the map.
    pub file: u32,
    pub line: u32,
    pub column: Option<u32>,
    pub name: Option<&'a str>,
}

/// Why a script's map was not used.
pub struct MapFault {
    /// A clause, such as `it maps nothing`.
    pub cause: Phrase,
    pub is_missing: bool,
}

impl MapFault {
    fn unread(url: String, why: Missing) -> Self {
        let url = Value::Path(url);
        match why {
            Missing::Unreadable(_, cause) => {
                phrase!("{} cannot be read: {}", url, Value::Quote(cause)).into()
            }
            Missing::Ambiguous(_) => phrase!("several files could be {}", url).into(),
            _ => {
                let cause = phrase!("{} was not found (give its folder with --sources DIR)", url);
                Self { cause, is_missing: true }
            }
        }
    }
}

impl From<Phrase> for MapFault {
    fn from(cause: Phrase) -> Self {
        Self { cause, is_missing: false }
    }
}

impl Sources {
    /// The script's map, if the profile or the script's comment names one, or one lies beside it.
    pub fn source_map(
        &self,
        profile: &Profile,
        id: SourceId,
    ) -> Result<Option<SourceMap>, MapFault> {
        let (script, url) = (&profile.sources[id].script, profile.source_path(id));
        let file = self.load(profile, id).ok();
        let comment = file.as_ref().and_then(|file| mapping_comment(file.text.all()));
        let named = script.source_map_url.map(|url| &profile.strings[url]).or(comment);
        let (json, map_url) = match named {
            Some(data) if data.starts_with("data:") => (decode_data_url(data)?, url.to_owned()),
            _ => match self.read_map(url, named, file.as_deref()) {
                (map_url, Ok(json)) => (json, map_url),
                // Nothing is wrong if no map was named, and a missing script has its own warning.
                _ if named.is_none() || file.is_none() => return Ok(None),
                (map_url, Err(why)) => return Err(MapFault::unread(map_url, why)),
            },
        };
        if memchr::memchr2_iter(b',', b';', json.as_bytes()).nth(MOST_SEGMENTS).is_some() {
            return Err(phrase!("it passes the limit on segments ({})", MOST_SEGMENTS).into());
        }
        let map = match sourcemap::decode_slice(json.as_bytes()) {
            Ok(DecodedMap::Regular(map)) => Ok(map),
            Ok(DecodedMap::Index(index)) => index.flatten(),
            Ok(DecodedMap::Hermes(map)) => Ok((*map).clone()),
            Err(error) => Err(error),
        };
        let map = map.map_err(|error| phrase!("it is broken ({})", Value::quote(error)))?;
        if map.get_token_count() == 0 {
            return Err(phrase!("it maps nothing").into());
        }
        Ok(Some(SourceMap {
            map,
            url: map_url,
            line_offset: script.line_offset,
            column_offset: script.column_offset,
        }))
    }

    /// The URL and the text of the map that the script at `url` names, or else of `SCRIPT.map`.
    fn read_map(
        &self,
        url: &str,
        named: Option<&str>,
        script: Option<&SourceFile>,
    ) -> (String, Result<String, Missing>) {
        let beside = format!("{}.map", file_name(url));
        let reference = named.unwrap_or(&beside);
        // A map's name is a URL, even where its script is known by a path.
        let file_path = named.map_or_else(|| beside.clone(), url_path);
        let stays_url = is_url(url) || is_url(reference);
        let map_url = paths::resolve(url, if stays_url { reference } else { &file_path });
        let near_script = script.and_then(|script| {
            let Origin::Disk { path, .. } = &script.origin else { return None };
            let relative = if is_url(url) { url_path(reference) } else { file_path };
            let path = paths::resolve(std::path::absolute(path).ok()?.to_str()?, &relative);
            self.finder
                .find(&path, false)
                .ok()
                .filter(|(_, route)| matches!(route, Route::Recorded))
        });
        let found = near_script.map_or_else(|| self.finder.find(&map_url, false), Ok);
        let bytes = found.and_then(|(path, _)| self.read_bytes(&path));
        (map_url, bytes.map(|bytes| text::decode(&bytes)))
    }
}

impl SourceMap {
    /// The URL of an original file, and its text if the map holds that.
    pub fn file(&self, index: u32) -> (String, Option<Arc<str>>) {
        let source = self.map.get_source(index).unwrap_or_default();
        let url =
            paths::resolve(&self.url, &unescaped(source, is_url(&self.url) || is_url(source)));
        (url, self.map.get_source_contents(index).map(Into::into))
    }

    /// Without a column, the answer is given only if the whole generated line has one origin.
    pub fn original(&self, line: u32, column: Option<u32>) -> Option<Original<'_>> {
        let line = line.checked_sub(1)?.checked_sub(self.line_offset)?;
        let Some(column) = column else { return self.original_line(line) };
        let column = (column - 1).saturating_sub(if line == 0 { self.column_offset } else { 0 });
        let token =
            self.map.lookup_token(line, column).filter(|token| token.get_dst_line() == line)?;
        let name = if token.get_dst_col() == column { token.get_name() } else { None };
        Some(Original { name, ..original(token)? })
    }

    fn original_line(&self, line: u32) -> Option<Original<'_>> {
        let (mut first, mut end) = (0, self.map.get_token_count() as usize);
        while first < end {
            let middle = first.midpoint(end);
            if self.map.get_token(middle)?.get_dst_line() < line {
                first = middle + 1
            } else {
                end = middle
            }
        }
        let tokens = (first..).map_while(|index| {
            self.map.get_token(index).filter(|token| token.get_dst_line() == line)
        });
        let mut origins = tokens.filter_map(original);
        let origin = origins.next()?;
        origins
            .all(|other| (other.file, other.line) == (origin.file, origin.line))
            .then_some(Original { column: None, ..origin })
    }
}

fn is_url(text: &str) -> bool {
    !paths::split_origin(text).0.is_empty()
}

/// A URL as people write it: `hot%20%5Bid%5D.ts` is `hot [id].ts`. What stays a URL keeps the escapes
/// without which it would name another file.
fn unescaped(reference: &str, stays_url: bool) -> String {
    static RESERVED: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)%(23|25|2f|3f|5c)"));
    let escaped =
        if stays_url { RESERVED.replace_all(reference, "%25$1") } else { reference.into() };
    percent_decode_str(&escaped).decode_utf8().map_or_else(|_| reference.to_owned(), Into::into)
}

fn original(token: Token<'_>) -> Option<Original<'static>> {
    token.get_source()?;
    let (line, column) = (token.get_src_line().checked_add(1)?, token.get_src_col().checked_add(1));
    Some(Original { file: token.get_src_id(), line, column, name: None })
}

/// The URL in the last `//# sourceMappingURL=` comment, which must end the script.
fn mapping_comment(script: &str) -> Option<&str> {
    // Each try can read to the end of the script.
    const MOST_TRIES: usize = 20;
    script.rmatch_indices(" sourceMappingURL=").take(MOST_TRIES).find_map(|(at, marker)| {
        let is_comment = ["//#", "//@", "/*#"].iter().any(|start| script[..at].ends_with(start));
        let url =
            script[at + marker.len()..].lines().next()?.trim_end().trim_end_matches("*/").trim();
        // Code that merely talks about such comments is followed by more code.
        let is_last = script[at..]
            .lines()
            .skip(1)
            .take(5)
            .all(|line| line.trim().is_empty() || line.trim_start().starts_with("//"));
        (is_comment && is_last && !url.is_empty() && !url.contains(['"', '\'', '`'])).then_some(url)
    })
}

fn decode_data_url(url: &str) -> Result<String, Phrase> {
    let (kind, data) = url.split_once(',').ok_or("its data URL is broken")?;
    let mut bytes: Vec<u8> = percent_decode_str(data).collect();
    if kind.ends_with(";base64") {
        bytes.retain(|&byte| byte != b'=');
        let decoded = base64::engine::general_purpose::STANDARD_NO_PAD.decode(&bytes);
        bytes =
            decoded.map_err(|error| phrase!("its data URL is broken ({})", Value::quote(error)))?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
