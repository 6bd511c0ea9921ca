//! What kind of code a function is. `resolve/classify.rs` decides, but the starts of threads
//! are known here, because a reader that walks stacks must tell where they end.

use super::{FunctionId, Profile};

#[derive(Clone, Copy, Debug, Default)]
pub struct CodeClass {
    pub owner: Owner,
    pub language: Language,
    /// Only a language's runtime calls it, so a stack that starts here misses no caller.
    pub is_entry_point: bool,
    /// A system starts its processes or threads here.
    pub starts_threads: bool,
    /// Its caller is a `main` that the compiler wrote.
    pub starts_runtime: bool,
    /// A signal handler has made it look called by whatever was running.
    pub is_interruption: bool,
}

/// Who could change the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Owner {
    #[default]
    Program,
    /// A package, or a library of the system.
    Dependency,
    /// A standard library, an engine or a scheduler, and code without a name.
    Runtime,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    Native,
    Go,
    JavaScript,
    Java,
    /// Python, Ruby and the like.
    Interpreted,
}

impl Profile {
    /// Whether the function is the program's own, and its file is known.
    pub fn is_own_source(&self, function: FunctionId) -> bool {
        self.classes[function].owner == Owner::Program
            && self.functions[function].definition.source.is_some()
    }
}

/// Whether a system starts its processes or threads in a function of this name.
pub fn starts_threads(name: &str) -> bool {
    const PREFIXES: [&str; 6] = [
        "__libc_start_",
        "_dl_start",
        "__clone",
        "__GI___clone",
        "ret_from_fork",
        "secondary_startup",
    ];
    const NAMES: [&str; 12] = [
        "_start",
        "start",
        "clone",
        "clone3",
        "start_thread",
        "thread_start",
        "start_wqthread",
        "_pthread_start",
        "__start_context",
        "common_startup_64",
        "RtlUserThreadStart",
        "BaseThreadInitThunk",
    ];
    NAMES.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether a library of this name holds the functions in which processes and threads start.
pub fn is_c_runtime(library: &str) -> bool {
    ["libc.", "libc-", "libpthread", "ld-"].iter().any(|start| library.starts_with(start))
}
