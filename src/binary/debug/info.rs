//! What every kind of debug information can tell.

use std::sync::Arc;

use crate::binary::object::symbols::NativeSymbol;
use crate::profile::Address;
use crate::source::Checksum;

/// A function that is running at an address, and its position there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    /// Absent where the debug information has lines only.
    pub function: Option<Arc<Declaration>>,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

/// The emitted function first, then each one inlined into it. Neighbouring addresses share theirs.
pub type Scopes = Arc<[Scope]>;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Declaration {
    /// Demangled.
    pub name: String,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
    /// The debug information has only a short name, and the symbol table may know better.
    pub abbreviated: bool,
}

/// A source file that debug information names.
#[derive(Clone, Default)]
pub struct CompiledFile {
    pub checksum: Option<Checksum>,
}

pub trait DebugInfo: Send + Sync {
    fn scopes(&self, address: Address) -> Scopes;

    /// For formats whose functions are too costly to list in advance.
    fn symbol(&self, _address: Address) -> Option<NativeSymbol> {
        None
    }

    /// What is recorded about a file that `scopes` has named.
    fn file(&self, _path: &str) -> Option<CompiledFile> {
        None
    }

    /// What the questions so far have found to be missing or broken.
    fn problems(&self) -> Vec<String> {
        Vec::new()
    }
}
