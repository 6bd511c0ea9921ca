//! Options as the flags that give them, for the command that a report shows.

use std::path::PathBuf;

use super::{AsmSyntax, Lookup, Options, Weight};

pub struct Flag {
    pub name: &'static str,
    pub value: Option<String>,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// What the pages can show, and may.
    Content,
    /// Which samples count. A selection in the page adds to these.
    Selection,
    /// Which samples count. A selection in the page replaces these.
    Extent,
}

impl Options {
    /// Every field is named, so that a new one does not compile until it has its place here.
    pub(crate) fn flags(&self) -> Vec<Flag> {
        #[rustfmt::skip]
        let Self {
            lookup, event, threads, range, focus, drop, include_idle, weight, no_source, no_assembly,
            redact_paths,
            profiles: _, output: _, json: _, title: _, notes: _, pages: _, max_size: _,
            linked_assets: _, baseline: _, fail_on_regression: _, markdown: _, report_url: _,
            progress: _,
        } = self;
        #[rustfmt::skip]
        let Lookup {
            binaries, sources, path_maps, asm_syntax, symbol_servers, debuginfod, fetch_sources,
            source_hosts,
            cache: _, server_timeout: _,
        } = lookup;
        let path = |path: &PathBuf| path.display().to_string();
        let content = [
            ("--binaries", each(binaries.iter().map(path))),
            ("--sources", each(sources.iter().map(path))),
            (
                "--path-map",
                each(path_maps.iter().map(|map| format!("{}={}", map.from, path(&map.to)))),
            ),
            ("--asm-syntax", each((*asm_syntax == AsmSyntax::Att).then_some("att"))),
            ("--symbol-server", each(symbol_servers)),
            ("--debuginfod", each(debuginfod)),
            ("--fetch-sources", switch(*fetch_sources)),
            (
                "--source-host",
                each(source_hosts.iter().map(|host| format!("{}={}", host.name, host.server))),
            ),
            ("--no-source", switch(*no_source)),
            ("--no-assembly", switch(*no_assembly)),
            ("--redact-paths", switch(*redact_paths)),
        ];
        let selection = [
            ("--event", each(event)),
            ("--focus", each(focus)),
            ("--drop", each(drop)),
            ("--include-idle", switch(*include_idle)),
            ("--weight", each((*weight == Weight::CpuTime).then_some("cpu-time"))),
        ];
        let extent = [("--thread", each(threads)), ("--range", each(range))];
        let mut flags = Vec::new();
        for (purpose, rows) in [
            (Purpose::Content, &content[..]),
            (Purpose::Selection, &selection),
            (Purpose::Extent, &extent),
        ] {
            for (name, values) in rows {
                flags.extend(values.iter().map(|value| Flag {
                    name,
                    value: value.clone(),
                    purpose,
                }));
            }
        }
        flags
    }
}

/// One use of a flag for each value.
fn each(values: impl IntoIterator<Item = impl ToString>) -> Vec<Option<String>> {
    values.into_iter().map(|value| Some(value.to_string())).collect()
}

fn switch(is_given: bool) -> Vec<Option<String>> {
    Vec::from_iter(is_given.then_some(None))
}
