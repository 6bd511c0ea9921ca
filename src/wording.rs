//! Turns phrases into text.

use crate::profile::{Diagnostic, Phrase, Value};
use crate::text::{counted, grouped, listed, percent};

pub fn diagnostic(diagnostic: &Diagnostic) -> String {
    let parts = std::iter::once(&diagnostic.problem).chain(&diagnostic.remedy);
    parts.map(phrase).collect::<Vec<_>>().join(" ")
}

pub fn phrase(phrase: &Phrase) -> String {
    let mut values = phrase.values.iter().map(value);
    phrase
        .text
        .split("{}")
        .flat_map(|text| [text.to_owned(), values.next().unwrap_or_default()])
        .collect()
}

fn value(value: &Value) -> String {
    match value {
        Value::Phrase(inner) => phrase(inner),
        Value::Number(number) => grouped(*number, 0),
        Value::Counted(count, noun) => counted(*count, noun),
        Value::Share(share) => percent(*share),
        Value::Path(text) | Value::Name(text) | Value::Quote(text) => text.clone(),
        Value::List(items, most) => listed(&Vec::from_iter(items.iter().map(self::value)), *most),
    }
}
