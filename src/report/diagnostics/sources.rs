//! Source files that are missing, or are not the version that ran.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::wording::{lacking, some_of};
use crate::profile::DiagnosticKind::{ChangedSource, NoSource};
use crate::profile::{Diagnostic, Phrase, SourceId, Value, phrase};
use crate::report::file_names::FileNames;
use crate::report::listing::{Inputs, Listings};
use crate::report::ranking::Details;
use crate::source::{Fidelity, Missing, names_no_file};

pub fn check(
    inputs: Inputs,
    details: &Details,
    listings: &Listings,
    files: &FileNames,
) -> Vec<Diagnostic> {
    let Inputs { profile, analysis, quotes, .. } = inputs;
    let mut missing: BTreeMap<SourceId, (f64, &Phrase)> = BTreeMap::new();
    let mut listed = BTreeSet::new();
    for (detail, function) in details.all.iter().zip(&listings.functions) {
        for (source, file) in function.files.iter().filter_map(|file| Some((file.source?, file))) {
            listed.insert(source);
            if let Err(why) = &file.provenance {
                let home = profile.functions[detail.function].definition.source;
                let lines =
                    detail.lines.iter().filter(|(line, _)| line.source.or(home) == Some(source));
                missing.entry(source).or_insert((0.0, why)).0 +=
                    lines.map(|(_, line)| line.cost.own).sum::<f64>();
            }
        }
    }
    listed.extend(analysis.hot_lines.lines.iter().filter_map(|line| line.position.source));
    listed.extend(listings.first_screen().filter_map(|code| code.line.source));
    let path = |source| Value::path(profile.source_path(source));
    let about =
        |kind, source, problem| Diagnostic::new(kind, problem).about([files.of(profile, source)]);
    let doubts = listed.into_iter().filter_map(|source| match quotes.file(source) {
        Err(Missing::Contradicted(why)) => {
            let problem = phrase!(
                "{} does not seem to be the version that ran: {}. It is not quoted.",
                path(source),
                why
            );
            Some(
                about(ChangedSource, source, problem)
                    .with_remedy("Give the right one with --sources DIR."),
            )
        }
        Ok(file) if file.fidelity == Fidelity::Newer => {
            let problem = phrase!(
                "{} may not be the version that ran: it was saved after the binary was built.",
                path(source)
            );
            Some(about(ChangedSource, source, problem))
        }
        _ => None,
    });
    let mut found = some_of(doubts.collect(), "other files also seem to differ from what ran.");

    let mut missing = Vec::from_iter(missing);
    missing.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
    let (mut troubled, mut forbidden, mut of_rust, mut others) = (vec![], vec![], vec![], vec![]);
    for (source, (own, why)) in missing {
        let recorded = profile.source_path(source);
        match quotes.file(source) {
            _ if names_no_file(recorded) => {}
            Ok(_) | Err(Missing::Contradicted(_)) => {}
            Err(Missing::Forbidden) => forbidden.push(source),
            Err(cause @ (Missing::NotFound | Missing::Unfetched { .. })) => {
                let is_fetchable = matches!(cause, Missing::Unfetched { unknown_host: None });
                let group =
                    if recorded.starts_with("/rustc/") { &mut of_rust } else { &mut others };
                group.push((source, own, is_fetchable));
            }
            _ => troubled.push(about(
                NoSource,
                source,
                phrase!("No source for {}: {}", path(source), why.clone()),
            )),
        }
    }
    found.extend(some_of(troubled, "other files are ambiguous or unreadable too."));
    if !forbidden.is_empty() {
        let problem = phrase!(
            "Not quoted, because a profile may name only source code in trusted folders: {}.",
            Value::list(forbidden.iter().copied().map(path), 2)
        );
        let names = forbidden.iter().map(|&source| files.of(profile, source));
        let diagnostic = Diagnostic::new(NoSource, problem).about(names);
        found.push(diagnostic.with_remedy("Allow a folder with --sources DIR."));
    }
    for (absent, remedy) in [
        (others, "Give a folder that holds the files with --sources DIR"),
        (of_rust, "Run `rustup component add rust-src`, give --sources DIR"),
    ] {
        let is_fetchable = absent.iter().any(|&(.., is_fetchable)| is_fetchable);
        let or_fetch = if is_fetchable { ", or download them with --fetch-sources" } else { "" };
        let share = analysis.share(absent.iter().map(|(_, own, _)| own).sum());
        let names: IndexSet<_> = absent.iter().map(|it| files.of(profile, it.0)).collect();
        let remedy = phrase!("{}{}.", remedy, or_fetch);
        found.extend(lacking(NoSource, "No source for", Vec::from_iter(names), share, remedy));
    }
    found
}
