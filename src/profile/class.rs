//! What kind of code a function is. `resolve` decides, by the table in `runtimes`.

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
    /// It handles an interrupt, a fault or a signal, and so looks called by whatever was running.
    pub is_interrupt: bool,
}

/// Who could change the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Owner {
    #[default]
    Program,
    /// An installed package that the program depends on.
    Package,
    /// The kernel, or a library of the system.
    System,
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
