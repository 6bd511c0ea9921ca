//! Makes one function of all addresses that lie in no library.
//!
//! They are mostly a JIT's stubs. Apart they are hundreds of rows that tell a reader nothing.

use super::rewrite::{Replacements, rewrite_stacks};
use crate::profile::{Frame, FrameId, Function, FunctionKind, Position, Profile, Table};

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
    let is_stray = strays(profile, &replacements);
    rewrite_stacks(profile, &replacements, |caller, _| is_stray[caller]);
}

/// Firefox's walk takes one step past a thread's start, and records the word that it finds there as
/// a caller. Such a frame is met only directly under `(root)`.
fn strays(profile: &Profile, unknown: &Replacements) -> Table<FrameId, bool> {
    let stacks = &profile.stacks;
    let mut is_stray = unknown.values().iter().map(Option::is_some).collect::<Table<FrameId, _>>();
    for stack in stacks.ids() {
        is_stray[stacks.key(stack)] = is_stray[stacks.key(stack)]
            && stacks.parent(stack).is_some_and(|caller| {
                profile.function_name(profile.frames[stacks.key(caller)].function) == "(root)"
            });
    }
    is_stray
}
