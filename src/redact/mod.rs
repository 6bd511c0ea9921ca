//! Keeps private text out of every output.
//!
//! By default that is the secrets of URLs and the arguments of commands. `--redact-paths` adds
//! users, hosts and free text, and `--no-source` the code in names.
//!
//! Redaction works on values whose kind is known, before any sentence is made from them: on the
//! profile before that is analysed, and on a phrase's values before they are worded.

mod commands;
mod flags;
mod identities;
mod locations;
mod profile;
mod summary;
mod urls;

use std::borrow::Cow;

use self::commands::Field;
use self::identities::Identities;
use crate::options::Options;
use crate::profile::{Phrase, Profile, Value};
use crate::summary::Summary;
use crate::text::worded;

pub struct Redactor {
    hides_secrets: bool,
    /// Present if paths are redacted.
    identities: Option<Identities>,
    hides_source: bool,
}

impl Redactor {
    /// The `baseline` tells of further users and hosts.
    pub fn new(profile: &Profile, baseline: Option<&Summary>, options: &Options) -> Self {
        let libraries = profile.libraries.iter().flat_map(|(_, it)| [&*it.path, &*it.debug_path]);
        let earlier = baseline.into_iter().flat_map(|summary| &summary.functions);
        let earlier = earlier.flat_map(|it| it.file.as_deref().into_iter().chain([&*it.name]));
        let threads = profile.threads.values().iter().flat_map(|it| [&*it.name, &*it.process]);
        let recording = &profile.recording;
        let described = [&recording.product, &recording.platform].into_iter().flatten();
        let identities = options.redact_paths.then(|| {
            let texts = profile.strings.all().chain(libraries).chain(earlier);
            Identities::new(texts, threads.chain(described.map(String::as_str)))
        });
        Self { hides_secrets: !options.verbatim, identities, hides_source: options.no_source }
    }

    pub fn hides_paths(&self) -> bool {
        self.identities.is_some()
    }

    /// One path or URL.
    pub fn path(&self, path: &str) -> String {
        let path = self.without_secrets(path, Some(Field::Path));
        match &self.identities {
            Some(identities) => locations::path(&path, identities),
            None => path.into_owned(),
        }
    }

    /// A name or a message, which may hold paths and URLs.
    pub fn name(&self, name: &str) -> String {
        self.field(name, Field::Name)
    }

    /// Text in which a user or host can stand anywhere, such as a file's name or a revision.
    pub fn description(&self, text: &str) -> String {
        self.without_identities(self.within(&self.without_secrets(text, None)))
    }

    /// A command line, of which the program and its script stay.
    pub fn command(&self, command: &str) -> String {
        self.without_identities(self.field(command, Field::Command))
    }

    /// A title. Unlike in a name, a URL here ends at the next space.
    pub fn title(&self, text: &str) -> String {
        let homeless = self.identities.as_ref().map(|it| locations::without_homes(text, it));
        by_word(homeless.as_deref().unwrap_or(text), |word| {
            self.within(&self.without_secrets(word, None))
        })
    }

    /// The author wrote the notes for publication, so by default their links keep their queries.
    pub fn notes(&self, text: &str) -> String {
        match self.hides_paths() {
            true => self.title(text),
            false => self.link(text),
        }
    }

    /// A URL that must still lead to the same place.
    pub fn link(&self, url: &str) -> String {
        if self.hides_secrets { urls::without_credentials(url) } else { url.to_owned() }
    }

    fn field(&self, text: &str, field: Field) -> String {
        self.within(&self.without_secrets(text, Some(field)))
    }

    /// Without a `field`, the text is known to be no command.
    fn without_secrets<'a>(&self, text: &'a str, field: Option<Field>) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        let mut apply = |step: &dyn Fn(&str) -> Cow<str>| {
            if let Cow::Owned(changed) = step(&text) {
                text = changed.into();
            }
        };
        if self.hides_secrets {
            field.inspect(|&field| apply(&|text| commands::without_arguments(text, field)));
            apply(&urls::without_secrets);
        }
        if self.hides_source {
            apply(&commands::without_code);
            apply(&urls::without_scripts);
        }
        text
    }

    fn within(&self, text: &str) -> String {
        match &self.identities {
            Some(identities) => locations::within(text, identities),
            None => text.to_owned(),
        }
    }

    fn without_identities(&self, text: String) -> String {
        self.identities.as_ref().map(|identities| identities.remove(&text)).unwrap_or(text)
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
            Value::Quote(_) | Value::Sentence(_) if self.hides_paths() => {
                "[withheld by --redact-paths]".into()
            }
            Value::Quote(text) => Value::Quote(self.name(text)),
            Value::Sentence(text) if self.hides_secrets => Value::Sentence(message(text)),
            Value::List(items, most) => Value::list(items.iter().map(|it| self.value(it)), *most),
            Value::Host(_) if self.hides_paths() => "HOST".into(),
            _ => value.clone(),
        }
    }
}

/// One of stillframe's own sentences that may quote a profile. Its flags are no command's arguments.
pub fn message(text: &str) -> String {
    commands::without_process_arguments(&by_word(text, |it| urls::without_secrets(it).into_owned()))
}

fn by_word(text: &str, change: impl Fn(&str) -> String) -> String {
    let words = text.split_inclusive(char::is_whitespace).map(|spaced| {
        let word = spaced.trim_end().trim_end_matches(['.', ',']);
        change(word) + &spaced[word.len()..]
    });
    words.collect()
}
