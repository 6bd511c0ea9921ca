//! Asks symbol servers and debuginfod servers for what this machine lacks.

use std::path::Path;

use super::gather::Gathered;
use crate::binary::object::identity::plain_id;
use crate::fetch::{Fetcher, Kind, Request, is_plain_name};
use crate::options::{InputOptions, Server};
use crate::profile::file_name;

/// What the servers said about one library.
#[derive(Default)]
pub struct Answers {
    /// The servers that were asked for a file which they do not have.
    pub lacking: Vec<String>,
    pub failures: Vec<String>,
    /// Answers of 403, which become failures only if the library stays without lines.
    forbidden: Vec<String>,
    /// Whether a file that is in use came from a server.
    pub supplied: bool,
    pub supplied_lines: bool,
}

pub struct Servers<'a> {
    options: &'a InputOptions,
    fetcher: Fetcher,
}

impl<'a> Servers<'a> {
    pub fn new(options: &'a InputOptions) -> Self {
        Self { options, fetcher: Fetcher::new(options) }
    }

    pub fn complete(&self, gathered: &mut Gathered, answers: &mut Answers) {
        let had_lines = gathered.contents.lines;
        let wanted = gathered.wanted.clone();
        let name = file_name(&wanted.name);
        let debug_name = Some(file_name(&wanted.debug_name)).filter(|name| !name.is_empty());
        let debug_name = debug_name.unwrap_or(name);
        let stem = debug_name.strip_suffix(".pdb");
        let is_windows = stem.is_some() || [".exe", ".dll"].iter().any(|end| name.ends_with(end));
        if !is_windows && !gathered.contents.lines {
            self.ask_debuginfod("debuginfo", gathered, answers);
        }
        if !is_windows && !gathered.contents.code {
            self.ask_debuginfod("executable", gathered, answers);
        }
        if let Some(id) = plain_id(&gathered.wanted.breakpad_id).map(str::to_uppercase) {
            // Firefox publishes both, and its Breakpad files are far smaller and name revisions.
            let symbols = format!("{}.sym", stem.unwrap_or(debug_name));
            if !gathered.contents.lines {
                self.ask_symbol_servers([debug_name, &id, &symbols], false, gathered, answers);
            }
            if !gathered.contents.lines && stem.is_some() {
                self.ask_symbol_servers([debug_name, &id, debug_name], true, gathered, answers);
            }
        }
        if let Some(id) =
            plain_id(&wanted.code_id).filter(|_| is_windows && !gathered.contents.code)
        {
            self.ask_symbol_servers([name, id, name], true, gathered, answers);
        }
        if !gathered.contents.lines {
            answers.failures.append(&mut answers.forbidden);
        }
        answers.supplied_lines = gathered.contents.lines && !had_lines;
    }

    pub fn ask_debuginfod(&self, file: &str, gathered: &mut Gathered, answers: &mut Answers) {
        let Some(id) = plain_id(&gathered.wanted.code_id).map(str::to_lowercase) else { return };
        let servers = self.options.lookup.debuginfod.iter();
        let requests = servers.map(|server| Request::new(server, ["buildid", &id, file]));
        self.ask(&["debuginfod", &id, file], requests.collect(), gathered, answers);
    }

    fn ask_symbol_servers(
        &self,
        [folder, id, file]: [&str; 3],
        may_be_cabinet: bool,
        gathered: &mut Gathered,
        answers: &mut Answers,
    ) {
        if !is_plain_name(folder) || !is_plain_name(file) {
            return;
        }
        let mut cabinet = file.to_owned();
        cabinet.pop();
        cabinet.push('_');
        let names = [file, &cabinet];
        let names = &names[..1 + usize::from(may_be_cabinet)];
        let of_server = |server: &'a Server| {
            names.iter().map(move |name| Request::new(server, [folder, id, name]))
        };
        let requests = self.options.lookup.symbol_servers.iter().flat_map(of_server);
        self.ask(&["symbols", folder, id, file], requests.collect(), gathered, answers);
    }

    fn ask(
        &self,
        entry: &[&str],
        requests: Vec<Request>,
        gathered: &mut Gathered,
        answers: &mut Answers,
    ) {
        let check =
            |path: &Path| gathered.by_id(path).map(drop).map_err(|refusal| refusal.to_string());
        let fetched = self.fetcher.fetch(Kind::Binary, entry, &requests, check);
        answers.failures.extend(fetched.failures);
        answers.forbidden.extend(fetched.forbidden);
        answers.lacking.extend(fetched.lacking);
        answers.lacking.sort();
        answers.lacking.dedup();
        answers.supplied |= fetched.path.is_some();
        gathered.consider(fetched.path);
    }
}
