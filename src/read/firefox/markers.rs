//! Firefox's bailout and invalidation markers. Up to Firefox 82 the text is part of the marker's
//! name; since then it is in the payload.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::profile::{Deopt, DeoptKind, DeoptSubject, Position, ScriptPlace, Strings, Time};
use crate::read::json::{Scalar, Text};

/// A cell of a marker table: a number, or the `name` in a payload.
#[derive(Clone, Default)]
pub struct MarkerCell(pub Scalar);

impl<'de> Deserialize<'de> for MarkerCell {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Payload {
            name: Scalar,
        }
        let json = <&RawValue>::deserialize(deserializer)?.get();
        let value = match json.starts_with('{') {
            true if !json.contains("\"Text\"") => None,
            true => serde_json::from_str(json).ok().map(|payload: Payload| payload.name),
            false => Scalar::parse(json).ok(),
        };
        Ok(Self(value.unwrap_or_default()))
    }
}

/// The event that a marker records, if it is a bailout or an invalidation.
pub fn deopt(
    name: &str,
    payload: Option<&MarkerCell>,
    time: Time,
    table: &[Text],
    strings: &mut Strings,
) -> Option<Deopt> {
    let payload = || match &payload?.0 {
        Scalar::Number(index) => table.get(*index as usize).map(|text| &**text),
        other => other.text(),
    };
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
