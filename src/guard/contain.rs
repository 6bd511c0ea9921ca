//! Keeps a parser's panic on a corrupt file from ending the run.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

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

/// A contained panic can leave a lock poisoned.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
