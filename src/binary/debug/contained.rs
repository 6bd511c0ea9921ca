//! Debug information whose corruption costs only single answers.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use super::info::DebugInfo;
use crate::guard::contain::contain;

/// Debug information is parsed as it is asked, so each question can meet corruption.
pub struct Contained {
    info: Box<dyn DebugInfo>,
    path: PathBuf,
    has_panicked: AtomicBool,
}

impl Contained {
    pub fn new(info: impl DebugInfo + 'static, path: PathBuf) -> Self {
        Self { info: Box::new(info), path, has_panicked: AtomicBool::new(false) }
    }

    pub fn ask<R: Default>(&self, question: impl FnOnce(&dyn DebugInfo) -> R) -> R {
        contain(|| Ok(question(&*self.info))).unwrap_or_else(|_| {
            self.has_panicked.store(true, Ordering::Relaxed);
            R::default()
        })
    }

    pub fn problems(&self) -> Vec<String> {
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
    use crate::binary::{Scope, Scopes};
    use crate::profile::Address;

    struct Fragile;

    impl DebugInfo for Fragile {
        fn scopes(&self, address: Address) -> Scopes {
            [Scope { line: Some([7][address.0 as usize]), ..Scope::default() }].into()
        }
    }

    #[test]
    fn a_panic_costs_one_answer_and_is_reported() {
        let info = Contained::new(Fragile, "app.pdb".into());
        assert!(info.ask(|it| it.scopes(Address(1))).is_empty());
        assert_eq!(info.ask(|it| it.scopes(Address(0)))[0].line, Some(7));
        assert_eq!(info.problems(), ["parts of app.pdb are corrupt"]);
    }
}
