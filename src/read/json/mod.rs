//! What the JSON formats share: a first pass that outlines the document, and a second that parses
//! its long lists one element at a time.

mod cells;
mod extent;
mod numbers;
mod scanner;
mod slabs;
mod splitter;
mod values;

use std::collections::BTreeMap;
use std::sync::mpsc;

use serde::de::DeserializeOwned;

pub use cells::{Cells, Numbers};
pub use scanner::Scanner;
pub use slabs::Slabs;
pub use values::{Number, Scalar, Text};

use super::allowance::Allowance;
use super::fault::{Fault, Result};
use super::input::Input;

/// The key of the only kind of document that is still of use when it is cut short: a trace, whose
/// events each stand alone.
pub const TRACE_EVENTS: &str = "traceEvents";

/// Whether text starts like a JSON object. A folded stack can start with `{closure}`.
pub fn starts_object(head: &[u8]) -> bool {
    let rest = head.trim_ascii_start().strip_prefix(b"{");
    rest.is_some_and(|rest| matches!(rest.trim_ascii_start(), [] | [b'"' | b'}', ..]))
}

/// The keys of the top-level object, with the text of those that are read ahead.
#[derive(Default)]
pub struct Outline(BTreeMap<String, Vec<u8>>);

impl Outline {
    /// Stops before the value of the first key at which `is_enough` is content with what it has seen.
    pub fn read(
        input: &Input,
        is_read_ahead: impl Fn(&str) -> bool,
        is_enough: fn(&Self, &str) -> bool,
    ) -> Result<Self> {
        let (mut outline, allowance) = (Self::default(), Allowance::for_rows(input.size));
        let (mut scanner, mut has_stopped) = (Scanner::new(input.text()?), false);
        let outlined = scanner.members(|scanner, key| {
            let text = outline.0.entry(key.to_owned()).or_default();
            if is_read_ahead(key) {
                *text = scanner.take()?;
                return allowance.check_json(text).map_err(|fault| fault.within(key));
            }
            has_stopped = is_enough(&outline, key);
            if has_stopped { Err(Fault(String::new())) } else { scanner.skip() }
        });
        if !(has_stopped || (scanner.is_cut() && outline.has(TRACE_EVENTS))) {
            outlined?;
            scanner.finish()?;
        }
        Ok(outline)
    }

    /// Parses a member that was read ahead, and keeps its text.
    pub fn peek<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        parse_tables(self.0.get(key)?).ok()
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// Parses a member that was read ahead, and frees its text.
    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let parsed = self.0.remove(key).map(|text| parse_tables::<Option<T>>(&text)).transpose();
        Ok(parsed.map_err(|fault| fault.within(key))?.flatten())
    }
}

/// Parses a value in which text that is not UTF-8 is no fault.
pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    Ok(serde_json::from_str(&crate::text::decode_name(json))?)
}

/// Like `parse`, and faster where the value has `Numbers` in it. The scanner must have cut it out.
pub fn parse_tables<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    let rest = &crate::text::decode_name(json);
    Ok(T::deserialize(&mut splitter::Splitter { rest, slabs: None })?)
}

/// Hands `visit` each element of the named top-level arrays in order, parsing ahead on other cores.
pub fn for_each_element<T: Send>(
    input: &Input,
    keys: &[&'static str],
    parse: impl Fn(&str, &[u8]) -> Result<T> + Sync,
    mut visit: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let mut scanner = Scanner::new(input.text()?);
    let allowance = Allowance::for_rows(input.size);
    let parse =
        &|key: &str, text: &[u8]| allowance.check_json(text).and_then(|()| parse(key, text));
    std::thread::scope(|threads| {
        let (queue, pending) = mpsc::sync_channel(rayon::current_num_threads().min(4));
        let producer = threads.spawn(move || {
            rayon::in_place_scope(|workers| {
                scanner.members(|scanner, key| {
                    let Some(&key) = keys.iter().find(|&&wanted| wanted == key) else {
                        return scanner.skip();
                    };
                    if scanner.peek()? == Some(b'n') {
                        return scanner.skip();
                    }
                    let (mut indexes, mut length) = (0.., 0);
                    let each = scanner.elements(|scanner| {
                        let text = scanner.take_expecting(length + length / 8)?;
                        length = text.len();
                        let (result, awaited) = mpsc::channel();
                        // Sending fails only once `visit` has failed, which is the fault to report.
                        workers.spawn(move |_| drop(result.send(parse(key, &text))));
                        queue.send((key, indexes.next(), awaited)).map_err(|_| Fault(String::new()))
                    });
                    each.map_err(|fault| fault.within(key))
                })
            })?;
            scanner.finish()
        });
        for (key, index, awaited) in pending {
            let Ok(element) = awaited.recv() else { break };
            let part = |fault: Fault| fault.within(format!("{key}[{}]", index.unwrap_or(0u64)));
            element.and_then(&mut visit).map_err(part)?;
        }
        producer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
