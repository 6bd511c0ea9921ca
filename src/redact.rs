//! `--redact-paths`: removes home folders, user and host names, command-line arguments, and the
//! queries and credentials of URLs from everything that is about to be rendered.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::Options;
use crate::compare::Comparison;
use crate::listing::Listings;
use crate::profile::{Profile, file_name};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The user's name is the first group, or the second for Windows, where it may hold spaces.
static HOME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?:/var|/usr|/export|/mnt/[a-z])?/(?:home|Users)/([^/\s"'),]+)|(?i:[a-z]:[\\/]+Users[\\/]+)([^\\/"]+)|/root\b"#,
    )
});
static URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\b([a-zA-Z][\w+.-]+://)([^/\s?#"]*)([^\s?#"]*)([?#][^\s"]*)?"#));
static SHARE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|\s)\\\\[^\\\s]+\\"));
/// Some profilers make a frame of each process's command line.
static PROCESS_FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(process \d+:\s*"\S+)\s.*$"#));
/// perf's converters write `program on host (perf version …)`.
static ON_HOST: LazyLock<Regex> = LazyLock::new(|| pattern(r" on ([\w.-]+)(?: \(|$)"));

pub struct Redactor {
    /// This machine's home folder, which need not look like one.
    home: Option<String>,
    /// Every user and host name that was met.
    names: Option<Regex>,
}

impl Redactor {
    pub fn new(profile: &Profile) -> Self {
        let home = std::env::home_dir()
            .and_then(|home| home.to_str().map(str::to_owned))
            .filter(|home| home.len() > 1);
        let libraries = profile
            .libraries
            .iter()
            .flat_map(|(_, library)| [&*library.path, &*library.debug_path]);
        let product = profile.recording.product.as_deref();
        let mut names = BTreeSet::new();
        for text in profile.strings.all().chain(libraries).chain(product).chain(home.as_deref()) {
            names.extend(
                HOME.captures_iter(text)
                    .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_owned())),
            );
        }
        let described = [product, profile.recording.platform.as_deref()].into_iter().flatten();
        names.extend(described.filter_map(|text| Some(ON_HOST.captures(text)?[1].to_owned())));
        names.extend(
            ["USER", "USERNAME", "HOSTNAME", "COMPUTERNAME"]
                .iter()
                .filter_map(|name| std::env::var(name).ok()),
        );
        let names: Vec<_> = names
            .iter()
            .rev()
            .filter(|name| name.len() > 1 && *name != "root")
            .map(|name| regex::escape(name))
            .collect();
        Self {
            home,
            names: (!names.is_empty())
                .then(|| Regex::new(&format!(r"\b(?:{})\b", names.join("|"))).ok())
                .flatten(),
        }
    }

    /// Names are removed only from paths here, since a function may well be called like its author.
    pub fn text(&self, text: &str) -> String {
        if !text.contains(['/', '\\', '@', '"']) {
            return text.to_owned();
        }
        let text = URL.replace_all(text, |url: &Captures| {
            let is_network = ["http", "ws", "ftp", "file"]
                .iter()
                .any(|scheme| url[1].to_lowercase().starts_with(scheme));
            let host = url[2].rsplit('@').next().unwrap_or_default();
            // Punctuation after a query belongs to the sentence.
            let after = url.get(4).map_or("", |query| {
                &query.as_str()[query.as_str().trim_end_matches([')', ',', '.', ':', ';']).len()..]
            });
            format!(
                "{}{}{}{after}",
                &url[1],
                if is_network && !host.is_empty() { "host" } else { host },
                &url[3]
            )
        });
        let text = self
            .home
            .as_ref()
            .map_or(text.to_string(), |home| text.replace(&format!("{home}/"), "~/"));
        let text = HOME.replace_all(&text, "~");
        let text = SHARE.replace_all(&text, r"$1\\host\");
        let text = PROCESS_FRAME.replace(&text, "$1\"");
        let words = text.split_inclusive(' ').map(|word| {
            if word.contains(['/', '\\', '@']) { self.without_names(word) } else { word.to_owned() }
        });
        words.collect()
    }

    fn without_names(&self, text: &str) -> String {
        self.names
            .as_ref()
            .map_or(text.to_owned(), |names| names.replace_all(text, "redacted").into_owned())
    }

    fn description(&self, text: &str) -> String {
        self.without_names(&self.text(text))
    }

    /// A thread's or process's name can be a whole command line.
    fn without_arguments(&self, command: &str) -> String {
        let is_argument = |word: &str| {
            word.starts_with('-')
                || word.contains(['/', '\\', '=', '@'])
                || word.contains(|c: char| c.is_alphabetic()) && word.contains('.')
        };
        let mut words = command.split(' ');
        let program = words.next().into_iter();
        self.description(
            &program
                .chain(words.take_while(|word| !is_argument(word)))
                .collect::<Vec<_>>()
                .join(" "),
        )
    }

    /// Any word after the program could be an argument, so only a version stays.
    fn program(&self, product: &str) -> String {
        let mut words = product.split(' ');
        let name = self.description(file_name(&self.text(words.next().unwrap_or_default())));
        let version = words.next().filter(|word| {
            words.next().is_none()
                && word.contains('.')
                && word.split('.').count() != 4
                && word.split('.').all(|part| part.parse::<u32>().is_ok())
        });
        version.map_or(name.clone(), |version| format!("{name} {version}"))
    }

    pub fn profile(&self, profile: &mut Profile) {
        profile.strings.rewrite(|text| self.text(text));
        for id in profile.libraries.ids() {
            let library = &mut profile.libraries[id];
            library.name = self.text(&library.name);
        }
        for thread in profile.threads.values_mut() {
            (thread.name, thread.process) =
                (self.without_arguments(&thread.name), self.without_arguments(&thread.process));
        }
        let recording = &mut profile.recording;
        recording.product = recording.product.as_deref().map(|product| self.program(product));
        recording
            .platform
            .iter_mut()
            .chain(&mut recording.remarks)
            .for_each(|text| *text = self.description(text));
    }

    pub fn listings(&self, listings: &mut Listings) {
        listings.rewrite_text(|text| self.text(text));
    }

    pub fn comparison(&self, comparison: &mut Comparison) {
        for change in &mut comparison.changes {
            std::iter::once(&mut change.name)
                .chain(&mut change.file)
                .for_each(|text| *text = self.text(text));
        }
    }

    /// The options as the report may quote them.
    pub fn options(&self, options: &Options) -> Options {
        let mut shown = Options { lookup: Default::default(), ..options.clone() };
        let name = |path: &std::path::PathBuf| {
            self.without_names(file_name(&path.to_string_lossy())).into()
        };
        shown.profiles = options.profiles.iter().map(name).collect();
        let patterns = shown.threads.iter_mut().chain(&mut shown.focus).chain(&mut shown.drop);
        patterns.chain(&mut shown.title).for_each(|text| *text = self.text(text));
        shown
    }
}
