//! Firefox's bailout and invalidation markers. Up to Firefox 82 the text is part of the marker's
//! name; since then it is in the payload.

use super::marker_table::MarkerCell;
use crate::profile::{Deopt, DeoptKind, DeoptSubject, Position, ScriptPlace, Strings, Time};
use crate::read::json::Text;

/// The event that a marker records, if it is a bailout or an invalidation.
pub fn deopt(
    name: &str,
    payload: Option<&MarkerCell>,
    time: Time,
    table: &[Text],
    strings: &mut Strings,
) -> Option<Deopt> {
    let payload = || payload?.payload()?.text(table);
    let (kind, line, function) = match name {
        "Invalidate" => (DeoptKind::Invalidation, None, payload()?),
        "Bailout" => parse_bailout(payload()?, strings)?,
        _ => match name.strip_prefix("Bailout_").or(name.strip_prefix("BailoutKind::")) {
            Some(text) => parse_bailout(text, strings)?,
            None => (DeoptKind::Invalidation, None, name.strip_prefix("Invalidate ")?),
        },
    };
    let place = ScriptPlace::parse_url(function)?;
    let (url, column) = (strings.intern(place.url), place.column);
    let subject = DeoptSubject::DefinedAt { url, line: place.line?, column };
    Some(Deopt { time, kind, subject, position: Position::new(None, line, None) })
}

/// `KIND at OP on line N of URL:M`
fn parse_bailout<'a>(
    text: &'a str,
    strings: &mut Strings,
) -> Option<(DeoptKind, Option<u32>, &'a str)> {
    let (cause, rest) = text.split_once(" on line ")?;
    let (line, function) = rest.split_once(" of ")?;
    Some((DeoptKind::Bailout(strings.intern(cause)), line.parse().ok(), function))
}
