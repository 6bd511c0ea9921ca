//! `--label`.

use std::collections::BTreeMap;

use super::ThreadSamples;
use super::pattern::Pattern;
use crate::error::Error;
use crate::profile::{Label, Profile, Table, ThreadId};

#[derive(Clone)]
pub struct LabelPattern {
    key: String,
    value: Pattern,
}

impl LabelPattern {
    pub(super) fn compile(texts: &[String]) -> Result<Vec<Self>, Error> {
        let pattern = |text: &String| {
            let Some((key, value)) = text.split_once('=') else {
                return Err(Error::Usage(format!("--label takes KEY=REGEX, not '{text}'")));
            };
            let value = Pattern::compile("--label", &[value.to_owned()])?.remove(0);
            Ok(Self { key: key.to_owned(), value })
        };
        texts.iter().map(pattern).collect()
    }

    fn matches(&self, profile: &Profile, label: &Label) -> bool {
        let strings = &profile.strings;
        [&strings[label.key], strings.recorded(label.key)].contains(&&*self.key)
            && self.value.matches_string(profile, label.value)
    }

    fn no_match(&self, profile: &Profile) -> Error {
        let (strings, mut choices) = (&profile.strings, BTreeMap::new());
        for label in profile.label_sets.iter().flat_map(|(_, labels)| labels) {
            let (key, value) = (&strings[label.key], &strings[label.value]);
            choices.insert(format!("{key}={value}"), usize::from(key == self.key));
        }
        if choices.is_empty() {
            return Error::Unsatisfiable("--label needs labels, which this profile lacks".into());
        }
        let choices = choices.into_iter().map(|(choice, rank)| (rank, choice)).collect();
        self.value.no_match("--label", &format!("value of '{}'", self.key), choices)
    }
}

/// Excludes the samples that do not match every pattern.
pub(super) fn exclude(
    patterns: &[LabelPattern],
    profile: &Profile,
    threads: &mut Table<ThreadId, ThreadSamples>,
) -> Result<(), Error> {
    for pattern in patterns {
        let matches =
            profile.label_sets.map(|set| set.iter().any(|it| pattern.matches(profile, it)));
        if !matches.values().contains(&true) {
            return Err(pattern.no_match(profile));
        }
        for samples in threads.values_mut() {
            samples.exclude(|samples, row| !samples.labels(row).is_some_and(|set| matches[set]));
        }
    }
    Ok(())
}
