//! Redacts a profile. What was recorded stays beside what is shown, for finding files and for flags.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::commands::{self, Field};
use super::{Redactor, locations, urls};
use crate::profile::{Id, Profile, StringId, Strings, Table};

/// A label whose key has one of these in it holds a command line.
const COMMAND_KEYS: [&str; 3] = ["cmd", "command", "argv"];

/// What a string is used as. One that has several uses is redacted as the last of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use {
    /// Strings of this use that become alike are one, as a marker's name is.
    Merged(Field),
    /// Strings of this use that become alike are numbered.
    Distinct(Field),
    Path,
}

impl Redactor {
    pub fn profile(&self, profile: &mut Profile) {
        let uses = uses(profile);
        let texts = Vec::from_iter(profile.strings.all().zip(uses));
        let shown = self.distinct(&texts);
        profile.strings.show_as(shown.into_iter().map(|(at, text)| (StringId::new(at), text)));
        if self.hides_paths() {
            replace_free_text(profile);
        }
        for id in profile.libraries.ids() {
            profile.libraries[id].name = self.path(&profile.libraries[id].name);
        }
        for thread in profile.threads.values_mut() {
            let is_main = thread.name == thread.process;
            let name =
                self.thread(&thread.name, if is_main { Field::Command } else { Field::Text });
            let process = self.thread(&thread.process, Field::Command);
            let recorded = [(&mut thread.name, name), (&mut thread.process, process)];
            profile
                .recorded_thread_names
                .push(recorded.map(|(it, new)| std::mem::replace(it, new)));
            (thread.pid, thread.tid) = (self.name(&thread.pid), self.name(&thread.tid));
        }
        let recording = &mut profile.recording;
        recording.product = recording.product.as_deref().map(|product| self.product(product));
        recording.platform =
            recording.platform.as_deref().map(|it| self.name(&self.description(it)));
        for metric in recording.metrics_mut() {
            let name = self.name(&metric.name);
            metric.recorded_name = Some(std::mem::replace(&mut metric.name, name));
            metric.unit.name = self.name(&metric.unit.name);
        }
        for diagnostic in &mut recording.diagnostics {
            diagnostic.subjects.iter_mut().for_each(|it| *it = self.path(it));
        }
    }

    /// The index and the new text of each that changes. Texts that differed only in their secrets
    /// are numbered in their order: a hash would let a reader test guesses at the secret.
    pub(super) fn distinct(&self, texts: &[(&str, Use)]) -> Vec<(usize, String)> {
        let redacted = texts.par_iter().enumerate().filter_map(|(at, &(text, used))| {
            let (shown, has_secrets) = match used {
                Use::Path => {
                    (self.path(text), self.without_secrets(text, Some(Field::Path)) != text)
                }
                Use::Merged(field) | Use::Distinct(field) => {
                    let harmless = self.without_secrets(text, Some(field));
                    (self.within(&harmless), harmless != text && used == Use::Distinct(field))
                }
            };
            (shown != text).then_some((at, shown, has_secrets))
        });
        let (mut changed, mut alike) = (Vec::new(), BTreeMap::<_, Vec<usize>>::new());
        for (at, shown, has_secrets) in redacted.collect::<Vec<_>>() {
            match has_secrets {
                true => alike.entry((shown, texts[at].1)).or_default().push(at),
                false => changed.push((at, shown)),
            }
        }
        let is_wanted =
            |text: &&(&str, Use)| !alike.is_empty() && !matches!(text.1, Use::Merged(_));
        let taken = FxHashSet::from_iter(texts.iter().filter(is_wanted).map(|(text, _)| *text));
        for ((shown, used), mut group) in alike {
            let is_alone = group.len() == 1 && !taken.contains(&*shown);
            group.sort_by_key(|&at| texts[at].0);
            changed.extend(group.into_iter().zip(1..).map(|(at, number)| match used {
                _ if is_alone => (at, shown.clone()),
                Use::Path => (at, urls::numbered(&shown, number)),
                _ => (at, format!("{shown} ({number})")),
            }));
        }
        changed
    }

    fn thread(&self, name: &str, field: Field) -> String {
        let name = self.without_secrets(name, Some(field));
        let Some(identities) = &self.identities else { return name.into_owned() };
        self.description(commands::plain_name(&locations::without_homes(&name, identities)))
    }

    fn product(&self, product: &str) -> String {
        match &self.identities {
            Some(identities) => {
                self.description(&commands::program(&locations::without_homes(product, identities)))
            }
            None => self.field(product, Field::Command),
        }
    }
}

fn uses(profile: &Profile) -> Table<StringId, Use> {
    let mut uses = Table::filled(Use::Merged(Field::Name), profile.strings.all().count());
    let mut note = |id: StringId, used: Use| uses[id] = uses[id].max(used);
    for marker in profile.markers.iter().flat_map(|track| &track.markers) {
        [marker.name]
            .into_iter()
            .chain(marker.text)
            .for_each(|it| note(it, Use::Merged(Field::Text)));
    }
    profile.functions.iter().for_each(|(_, it)| note(it.name, Use::Distinct(Field::Name)));
    for label in profile.label_sets.iter().flat_map(|(_, labels)| labels) {
        let key = profile.strings[label.key].to_lowercase();
        let is_command = COMMAND_KEYS.iter().any(|it| key.contains(it));
        note(label.value, Use::Distinct(if is_command { Field::Command } else { Field::Text }));
    }
    profile.sources.iter().for_each(|(_, source)| note(source.path, Use::Path));
    uses
}

/// No pattern can clean free text, so markers' texts become `text-1`, `text-2`, …, and labels'
/// values `value-1`, `value-2`, ….
fn replace_free_text(profile: &mut Profile) {
    let Profile { strings, markers, label_sets, .. } = profile;
    let mut stand_ins = StandIns::new("text");
    for marker in markers.iter_mut().flat_map(|track| &mut track.markers) {
        marker.text = marker.text.map(|text| stand_ins.of(text, strings));
    }
    let mut stand_ins = StandIns::new("value");
    for set in label_sets.ids() {
        label_sets[set].iter_mut().for_each(|it| it.value = stand_ins.of(it.value, strings));
    }
}

struct StandIns {
    noun: &'static str,
    known: FxHashMap<StringId, StringId>,
}

impl StandIns {
    fn new(noun: &'static str) -> Self {
        Self { noun, known: FxHashMap::default() }
    }

    fn of(&mut self, recorded: StringId, strings: &mut Strings) -> StringId {
        let number = self.known.len() + 1;
        let add = || strings.add_stand_in(recorded, format!("{}-{number}", self.noun));
        *self.known.entry(recorded).or_insert_with(add)
    }
}
