//! How each runtime's files, libraries and functions are recognised.
//!
//! Readers and `source` ask what a name or a path says by itself. `resolve/owners.rs` weighs that
//! against the rest of the profile.

mod table;

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};

pub use self::table::RUNTIMES;
use super::{Language, Overhead};

/// Regular expressions, each matched at the start of a name or of a path with forward slashes.
/// In those for files, the first group is the module or package that the file belongs to.
type Patterns = &'static [&'static str];

pub struct Runtime {
    pub language: Language,
    pub extensions: &'static [&'static str],
    /// The files of the standard library and the engine.
    pub files: Patterns,
    /// These paths could be a program's too. They count only where one of `functions` lies in the
    /// same root folder.
    pub likely_files: Patterns,
    pub system_files: Patterns,
    /// The files of installed packages.
    pub packages: Patterns,
    /// The scripts that an installer writes to start a package. The first group is the folder that
    /// holds both the script's folder and `lib`.
    pub launchers: Patterns,
    /// Files that are compiled only when their own folder is under test.
    pub tests: Patterns,
    /// If there is any, `functions` count only in a profile that has a function named like this.
    pub signature: Patterns,
    /// The functions of the standard library, for where no file is recorded.
    pub functions: Patterns,
    /// Frames that an engine makes up, or that are its own machine code.
    pub engine_functions: Patterns,
    /// Functions that only the program's main module has.
    pub main_functions: Patterns,
    /// The functions in which a module starts if it is run as a program.
    pub module_code: Patterns,
    /// The paths or names of the binaries that come with the runtime.
    pub libraries: Patterns,
    /// The names of the executables that run scripts. Without a script, they are the program.
    pub interpreters: Patterns,
    /// The names of the libraries that hold `thread_starts`.
    pub thread_libraries: Patterns,
    /// A system starts its processes or threads in these functions.
    pub thread_starts: Patterns,
    /// Only the runtime calls these functions.
    pub entry_points: Patterns,
    /// The caller of these functions is a `main` that the compiler wrote.
    pub runtime_starts: Patterns,
    /// Handlers of interrupts, faults and signals, which look called by whatever was running.
    pub interrupts: Patterns,
    /// In these functions an engine has left a script for native code.
    pub script_exits: Patterns,
    /// Matched without the prefixes of glibc's aliases. Sleeping on a condition variable or a bare
    /// futex does not count as locking.
    pub overheads: &'static [(Overhead, &'static str)],
}

impl Runtime {
    const EMPTY: Self = Self {
        language: Language::Native,
        extensions: &[],
        files: &[],
        likely_files: &[],
        system_files: &[],
        packages: &[],
        launchers: &[],
        tests: &[],
        signature: &[],
        functions: &[],
        engine_functions: &[],
        main_functions: &[],
        module_code: &[],
        libraries: &[],
        interpreters: &[],
        thread_libraries: &[],
        thread_starts: &[],
        entry_points: &[],
        runtime_starts: &[],
        interrupts: &[],
        script_exits: &[],
        overheads: &[],
    };
}

/// One column of the table, compiled.
pub struct Column {
    /// Each pattern, with the row that has it.
    patterns: Vec<(usize, String)>,
    set: RegexSet,
    singles: Vec<OnceLock<Regex>>,
}

impl Column {
    pub fn new(column: fn(&Runtime) -> Patterns) -> Self {
        let rows = RUNTIMES.iter().enumerate();
        Self::of(rows.flat_map(|(row, runtime)| column(runtime).iter().map(move |&it| (row, it))))
    }

    /// `rows` will answer with the numbers that the patterns come with.
    pub fn of(patterns: impl Iterator<Item = (usize, &'static str)>) -> Self {
        let patterns = Vec::from_iter(patterns.map(|(row, it)| (row, format!("^(?:{it})"))));
        let set = RegexSetBuilder::new(patterns.iter().map(|(_, it)| it)).unicode(false).build();
        let singles = patterns.iter().map(|_| OnceLock::new()).collect();
        Self { patterns, set: set.expect("the patterns are valid"), singles }
    }

    pub fn matches(&self, text: &str) -> bool {
        self.set.is_match(text.as_bytes())
    }

    /// The rows that have a matching pattern.
    pub fn rows(&self, text: &str) -> impl Iterator<Item = usize> {
        let matches = self.matches(text).then(|| self.set.matches(text.as_bytes()));
        matches.into_iter().flatten().map(|index| self.patterns[index].0)
    }

    /// The row and the first group of each matching pattern.
    pub fn groups(&self, text: &str) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.set.matches(text.as_bytes()).into_iter().filter_map(|index| {
            let (row, pattern) = &self.patterns[index];
            let single = self.singles[index].get_or_init(|| {
                RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is valid")
            });
            Some((*row, single.captures(text.as_bytes())?.get(1)?.range()))
        })
    }
}

/// What a path says of whose file it is, from the weakest claim to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    System,
    Package,
    /// It is laid out like the standard library of the runtime in this row.
    LikelyRuntime(usize),
    Runtime,
}

pub struct Installation {
    pub origin: Origin,
    /// Where the path names the module or package. What precedes that is the root folder.
    pub module: Range<usize>,
}

/// The ways in which a path can be read as an installed file's, the innermost first.
pub fn installations(path: &str) -> Vec<Installation> {
    type Reading = (Column, fn(usize) -> Origin);
    static READINGS: LazyLock<[Reading; 4]> = LazyLock::new(|| {
        [
            (Column::new(|it| it.files), |_| Origin::Runtime),
            (Column::new(|it| it.likely_files), Origin::LikelyRuntime),
            (Column::new(|it| it.packages), |_| Origin::Package),
            (Column::new(|it| it.system_files), |_| Origin::System),
        ]
    });
    let (path, mut found) = (path.replace('\\', "/"), Vec::new());
    for (column, origin) in &*READINGS {
        let groups = column.groups(&path);
        found.extend(groups.map(|(row, module)| Installation { origin: origin(row), module }));
    }
    found.sort_by_key(|it| std::cmp::Reverse((it.module.start, it.origin)));
    found
}

/// Whether a system starts its processes or threads in a function of this name.
pub fn starts_threads(name: &str) -> bool {
    static STARTS: LazyLock<Column> = LazyLock::new(|| Column::new(|it| it.thread_starts));
    STARTS.matches(name)
}

/// Whether a library of this name holds the functions in which processes and threads start.
pub fn is_c_runtime(library: &str) -> bool {
    static NAMES: LazyLock<Column> = LazyLock::new(|| Column::new(|it| it.thread_libraries));
    NAMES.matches(library)
}

impl super::Library {
    /// Whether it comes with the system or a runtime, so that the program's build does not make it.
    pub fn is_system(&self) -> bool {
        static PATHS: LazyLock<Column> = LazyLock::new(|| Column::new(|it| it.libraries));
        is_c_runtime(&self.name)
            || PATHS.matches(&self.name)
            || PATHS.matches(&self.path.replace('\\', "/"))
    }
}
