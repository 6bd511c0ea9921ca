//! Finds and opens the binaries that a profile names, and answers questions about their addresses.

mod code;
mod demangle;
mod disassemble;
mod dwarf;
mod dwarf_names;
mod elf;
mod identity;
mod jitdump;
mod locate;
mod symbols;

use std::path::PathBuf;
use std::sync::Arc;

pub use code::Mapped;
pub use disassemble::{Branch, Instruction};
pub use locate::{Locator, Refusal, Search};
pub use symbols::NativeSymbol;

use self::code::Code;
use self::symbols::SymbolTable;
use crate::profile::{Address, LibraryId, Table};

/// The outcome of the search for each library. Libraries that no sample touches are not sought.
pub type Binaries = Table<LibraryId, Search>;

/// Everything that was found for one library.
pub struct Binary {
    /// The files that it was read from.
    pub files: Vec<PathBuf>,
    /// False if the profile has no id for the library, so that only the name matched.
    pub verified: bool,
    /// Whether this is code that a JIT generated while the profile was recorded.
    pub is_jit: bool,
    /// Why a part of the files could not be used.
    pub damage: Option<String>,
    symbols: SymbolTable,
    code: Option<Code>,
    debug_info: Option<Box<dyn DebugInfo>>,
}

/// A function that is running at an address, and its position there.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Absent where the debug information has lines only.
    pub function: Option<Arc<Declaration>>,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Declaration {
    /// Demangled.
    pub name: String,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
    /// The debug information has only a short name, and the symbol table may know better.
    pub abbreviated: bool,
}

trait DebugInfo: Send + Sync {
    /// The emitted function first, then each one inlined into it.
    fn scopes(&self, address: Address) -> Vec<Scope>;
}

impl Binary {
    pub fn has_debug_info(&self) -> bool {
        self.debug_info.is_some()
    }

    pub fn has_code(&self) -> bool {
        self.code.is_some()
    }

    /// The symbol whose bytes hold the address.
    pub fn symbol_at(&self, address: Address) -> Option<NativeSymbol> {
        self.symbols.containing(address)
    }

    /// The emitted function at an address, then each one inlined into it.
    pub fn scopes(&self, address: Address) -> Vec<Scope> {
        self.debug_info.as_ref().map(|info| info.scopes(address)).unwrap_or_default()
    }

    /// A symbol's instructions; none if its bytes or their architecture are unknown. Decoding
    /// resumes at each of `known`, the sorted addresses at which an instruction is known to start.
    pub fn instructions(&self, symbol: &NativeSymbol, known: &[Address]) -> Vec<Instruction> {
        let Some(code) = &self.code else { return Vec::new() };
        let bytes = code.bytes(symbol.start, symbol.size);
        disassemble::decode(code.architecture, bytes, symbol.start, known)
    }
}
