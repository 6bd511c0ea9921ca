//! Redacts an earlier summary, which may have been written with other flags.

use std::collections::{BTreeMap, BTreeSet};

use super::Redactor;
use super::commands::Field;
use super::profile::Use;
use crate::compare::Suite;
use crate::profile::{DiagnosticKind, Profile, is_top_level};
use crate::summary::{Function, Summary};

impl Redactor {
    /// `profile` is the current one, redacted. The warnings that stay are left to `words`.
    pub fn summary(&self, summary: &mut Summary, profile: &Profile) {
        for (flag, values) in summary.selection.iter_mut().flatten() {
            values.iter_mut().for_each(|value| *value = self.flag_value(flag, value, profile));
        }
        summary.revision = summary.revision.as_deref().map(|it| self.description(it));
        let metrics = summary.metrics.iter_mut().map(|it| &mut it.name);
        let metrics = metrics.chain(summary.query.iter_mut().map(|it| &mut it.metric));
        metrics.chain([&mut summary.unit]).for_each(|name| *name = self.name(name));
        let all = summary.functions.iter_mut().flat_map(texts);
        let all = BTreeSet::from_iter(all.map(|(text, used)| (&**text, used)));
        let all = Vec::from_iter(all);
        let changes = self.distinct(&all).into_iter();
        let changes =
            BTreeMap::from_iter(changes.map(|(at, new)| ((all[at].0.to_owned(), all[at].1), new)));
        // A warning shortens the paths that it names, after which nothing can tell their secrets.
        if !changes.is_empty() {
            summary
                .diagnostics
                .retain(|it| it.subjects.is_empty() && it.kind != DiagnosticKind::Other);
        }
        for function in &mut summary.functions {
            for (text, used) in texts(function).filter(|_| !changes.is_empty()) {
                changes.get(&(text.clone(), used)).inspect(|new| text.clone_from(new));
            }
            // A summary may hold more of a script than its sampled statements.
            if is_top_level(&function.name) {
                let sampled = BTreeSet::from_iter(function.own_lines().map(|(number, _)| number));
                function.detail.source.retain(|it| sampled.contains(&it.line));
            }
        }
    }

    /// Its causes are of a profile that is redacted already.
    pub fn suite(&self, mut suite: Suite) -> Suite {
        let names = suite.benchmarks.iter_mut().flat_map(|it| &mut it.name);
        names.for_each(|name| *name = self.description(name));
        suite
    }
}

fn texts(function: &mut Function) -> impl Iterator<Item = (&mut String, Use)> {
    let lines = function.detail.lines.iter_mut().flat_map(|line| &mut line.file);
    let paths = function.file.iter_mut().chain(&mut function.library).chain(lines);
    paths.map(|path| (path, Use::Path)).chain([(&mut function.name, Use::Distinct(Field::Name))])
}
