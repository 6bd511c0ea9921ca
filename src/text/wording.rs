//! Turns phrases into text.

use super::{counted, duration, grouped, listed, percent};
use crate::profile::{Phrase, Value};

/// Words the values as they are. Text for a report must go through `Redactor::words` instead.
pub fn worded(phrase: &Phrase) -> String {
    let mut values = phrase.values.iter().map(value);
    let parts = phrase.text.split("{}");
    parts.flat_map(|text| [text.to_owned(), values.next().unwrap_or_default()]).collect()
}

fn value(value: &Value) -> String {
    match value {
        Value::Phrase(inner) => worded(inner),
        Value::Number(number) => grouped(*number, 0),
        Value::Counted(count, noun) => counted(*count, noun),
        Value::Share(share) => percent(*share),
        Value::Duration(millis) => duration(*millis),
        Value::Ordinal(number) => number.to_string(),
        Value::Host(text)
        | Value::Path(text)
        | Value::Name(text)
        | Value::Quote(text)
        | Value::Sentence(text) => text.clone(),
        Value::List(items, most) => listed(&Vec::from_iter(items.iter().map(self::value)), *most),
    }
}
