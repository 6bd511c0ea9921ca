//! Makes one function of all addresses that lie in no library.
//!
//! They are mostly a JIT's stubs. Apart they are hundreds of rows that tell a reader nothing.

use super::rewrite::{Replacements, rewrite_stacks};
use crate::profile::{Frame, Function, FunctionKind, Position, Profile};

pub fn merge_addresses(profile: &mut Profile) {
    let (name, kind) = (profile.strings.intern("(unknown code)"), FunctionKind::Unnamed);
    let unknown = profile.add_function(Function {
        name,
        kind,
        definition: Position::default(),
        library: None,
        generated: None,
    });
    let replacements: Replacements = (profile.frames.ids())
        .map(|id| {
            let frame = profile.frames[id];
            let function = profile.functions[frame.function];
            (function.kind == kind && function.library.is_none())
                .then(|| vec![profile.add_frame(Frame { function: unknown, ..frame })])
        })
        .collect();
    rewrite_stacks(profile, &replacements, |_, _| false);
}
