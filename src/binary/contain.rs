//! Keeps a parser's panic on a corrupt file from ending the run.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use super::{CompiledFile, DebugInfo, NativeSymbol, Scope};
use crate::profile::Address;

pub type Failure = Box<dyn std::error::Error>;

thread_local!(static IS_CONTAINED: Cell<bool> = const { Cell::new(false) });

/// Runs a parser, and turns its error or its panic into a cause for the user.
pub fn contain<T>(parse: impl FnOnce() -> Result<T, Failure>) -> Result<T, String> {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_CONTAINED.get() {
                report(panic);
            }
        }));
    });
    let was_contained = IS_CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(parse));
    IS_CONTAINED.set(was_contained);
    outcome.map_err(|_| "it is corrupt".to_owned())?.map_err(|error| error.to_string())
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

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
