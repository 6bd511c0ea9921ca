//! Debug information whose corruption costs only single answers.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use super::info::{CompiledFile, DebugInfo, Scope};
use crate::binary::object::symbols::NativeSymbol;
use crate::guard::contain::contain;
use crate::profile::Address;

/// Debug information is parsed as it is asked, so each question can meet corruption.
pub struct Contained<T> {
    info: T,
    path: PathBuf,
    has_panicked: AtomicBool,
}

impl<T: DebugInfo + 'static> Contained<T> {
    pub fn boxed(info: T, path: PathBuf) -> Box<dyn DebugInfo> {
        Box::new(Self { info, path, has_panicked: AtomicBool::new(false) })
    }
}

impl<T> Contained<T> {
    fn ask<R: Default>(&self, question: impl FnOnce(&T) -> R) -> R {
        contain(|| Ok(question(&self.info))).unwrap_or_else(|_| {
            self.has_panicked.store(true, Ordering::Relaxed);
            R::default()
        })
    }
}

impl<T: DebugInfo> DebugInfo for Contained<T> {
    fn scopes(&self, address: Address) -> Vec<Scope> {
        self.ask(|info| info.scopes(address))
    }

    fn symbol(&self, address: Address) -> Option<NativeSymbol> {
        self.ask(|info| info.symbol(address))
    }

    fn file(&self, path: &str) -> Option<CompiledFile> {
        self.ask(|info| info.file(path))
    }

    fn problems(&self) -> Vec<String> {
        let mut problems = self.info.problems();
        if self.has_panicked.load(Ordering::Relaxed) {
            problems.push(format!("parts of {} are corrupt", self.path.display()));
        }
        problems
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fragile;

    impl DebugInfo for Fragile {
        fn scopes(&self, address: Address) -> Vec<Scope> {
            vec![Scope { line: Some([7][address.0 as usize]), ..Scope::default() }]
        }
    }

    #[test]
    fn a_panic_costs_one_answer_and_is_reported() {
        let info = Contained::boxed(Fragile, "app.pdb".into());
        assert!(info.scopes(Address(1)).is_empty());
        assert_eq!(info.scopes(Address(0))[0].line, Some(7));
        assert_eq!(info.problems(), ["parts of app.pdb are corrupt"]);
    }
}
