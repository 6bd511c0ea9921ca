//! `--redact-paths`, and the part of `--no-source` that concerns names.
//!
//! It works on values whose kind is known, before any sentence is made from them: on the profile
//! before that is analysed, and on a phrase's values before they are worded.

mod commands;
mod identities;
mod locations;

use self::identities::Identities;
use crate::profile::{Phrase, Profile, Table, Value};
use crate::summary::Summary;
use crate::text::worded;

/// The default changes nothing.
#[derive(Default)]
pub struct Redactor {
    /// Present if paths are redacted.
    identities: Option<Identities>,
    hides_source: bool,
}

impl Redactor {
    pub fn new(
        profile: &Profile,
        baseline: Option<&Summary>,
        hides_paths: bool,
        hides_source: bool,
    ) -> Self {
        let libraries = profile.libraries.iter().flat_map(|(_, it)| [&*it.path, &*it.debug_path]);
        let earlier = baseline.into_iter().flat_map(|summary| &summary.functions);
        let earlier = earlier.flat_map(|it| it.file.as_deref().into_iter().chain([&*it.name]));
        let threads = profile.threads.values().iter().flat_map(|it| [&*it.name, &*it.process]);
        let recording = &profile.recording;
        let described = [&recording.product, &recording.platform].into_iter().flatten();
        let identities = hides_paths.then(|| {
            let texts = profile.strings.all().chain(libraries).chain(earlier);
            Identities::new(texts, threads.chain(described.map(String::as_str)))
        });
        Self { identities, hides_source }
    }

    pub fn hides_paths(&self) -> bool {
        self.identities.is_some()
    }

    /// One path or URL.
    pub fn path(&self, path: &str) -> String {
        let path = self.without_code(path);
        match &self.identities {
            Some(identities) => locations::path(&path, identities),
            None => path,
        }
    }

    /// A name or a message, which may hold paths and URLs.
    pub fn name(&self, name: &str) -> String {
        let name = self.without_code(name);
        match &self.identities {
            Some(identities) => locations::within(&name, identities),
            None => name,
        }
    }

    /// Text in which a user or host can stand anywhere, such as a file's name or a pattern.
    pub fn description(&self, text: &str) -> String {
        let text = self.name(text);
        self.identities.as_ref().map(|identities| identities.remove(&text)).unwrap_or(text)
    }

    /// A title or notes. Unlike in a name, a URL here ends at the next space.
    pub fn prose(&self, text: &str) -> String {
        let Some(identities) = &self.identities else { return text.to_owned() };
        let text = locations::without_homes(text, identities);
        text.split_inclusive(char::is_whitespace)
            .map(|it| locations::within(it, identities))
            .collect()
    }

    /// The name of a thread or a process, which can be a whole command line.
    fn command(&self, command: &str) -> String {
        let command = self.without_code(command);
        let Some(identities) = &self.identities else { return command };
        self.description(commands::without_arguments(&locations::without_homes(
            &command, identities,
        )))
    }

    fn without_code(&self, text: &str) -> String {
        if self.hides_source { commands::without_code(text) } else { text.to_owned() }
    }

    pub fn words(&self, phrase: &Phrase) -> String {
        worded(&self.phrase(phrase))
    }

    fn phrase(&self, phrase: &Phrase) -> Phrase {
        Phrase { values: phrase.values.iter().map(|value| self.value(value)).collect(), ..*phrase }
    }

    fn value(&self, value: &Value) -> Value {
        match value {
            Value::Phrase(phrase) => Value::Phrase(self.phrase(phrase)),
            Value::Path(path) => Value::Path(self.path(path)),
            Value::Name(name) => Value::Name(self.name(name)),
            // Nothing can redact a finished sentence with certainty.
            Value::Quote(_) if self.hides_paths() => "[withheld by --redact-paths]".into(),
            Value::Quote(text) => Value::Quote(self.name(text)),
            Value::List(items, most) => Value::list(items.iter().map(|it| self.value(it)), *most),
            Value::Host(_) if self.hides_paths() => "HOST".into(),
            Value::Host(_)
            | Value::Duration(_)
            | Value::Ordinal(_)
            | Value::Number(_)
            | Value::Counted(..)
            | Value::Share(_) => value.clone(),
        }
    }

    pub fn profile(&self, profile: &mut Profile) {
        if !self.hides_paths() && !self.hides_source {
            return;
        }
        let mut is_path = Table::filled(false, profile.strings.all().count());
        profile.sources.iter().for_each(|(_, source)| is_path[source.path] = true);
        profile.strings.rewrite(|id, it| if is_path[id] { self.path(it) } else { self.name(it) });
        for id in profile.libraries.ids() {
            profile.libraries[id].name = self.path(&profile.libraries[id].name);
        }
        for thread in profile.threads.values_mut() {
            let names = [&mut thread.name, &mut thread.process];
            profile
                .recorded_thread_names
                .push(names.map(|it| std::mem::replace(it, self.command(it))));
        }
        let recording = &mut profile.recording;
        recording.product = recording.product.as_deref().map(|product| match &self.identities {
            Some(identities) => {
                self.description(&commands::program(&locations::without_homes(product, identities)))
            }
            None => self.without_code(product),
        });
        for metric in recording.metrics_mut() {
            let name = self.name(&metric.name);
            metric.recorded_name = Some(std::mem::replace(&mut metric.name, name));
            metric.unit.name = self.name(&metric.unit.name);
        }
        recording.platform = recording.platform.as_deref().map(|it| self.description(it));
    }

    /// Redacts the names and paths of an earlier summary. Its warnings are left to `words`, which
    /// meets them as a `Value::Quote`.
    pub fn summary(&self, summary: &mut Summary) {
        if !self.hides_paths() && !self.hides_source {
            return;
        }
        let patterns = summary.selection.iter_mut().flat_map(|it| it.values_mut().flatten());
        patterns.chain(&mut summary.revision).for_each(|text| *text = self.description(text));
        for function in &mut summary.functions {
            function.name = self.name(&function.name);
            let lines = function.detail.lines.iter_mut().flat_map(|line| &mut line.file);
            let paths = function.file.iter_mut().chain(&mut function.library).chain(lines);
            paths.for_each(|path| *path = self.path(path));
        }
    }
}
