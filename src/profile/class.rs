//! What kind of code a function is. `resolve/classify.rs` decides.

#[derive(Clone, Copy, Debug, Default)]
pub struct CodeClass {
    pub owner: Owner,
    /// A system starts its processes or threads here.
    pub starts_threads: bool,
    /// Its caller is a `main` that the compiler wrote.
    pub starts_runtime: bool,
    /// A JavaScript engine passes through here to native calls, its compiler or its collector.
    pub leaves_script: bool,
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
