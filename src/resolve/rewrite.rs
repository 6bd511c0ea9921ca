//! Rebuilds the stacks after frames have changed.

use crate::profile::{Frame, FrameId, FunctionId, PrefixTree, Profile, StackId, Table};

/// What each frame becomes, outermost first. `None` leaves it as it is.
pub type Replacements = Table<FrameId, Option<Vec<FrameId>>>;

/// Where `absorbs(caller, frame)` holds, the caller is dropped and the frame takes its place.
pub fn rewrite_stacks(
    profile: &mut Profile,
    replacements: &Replacements,
    absorbs: impl Fn(FrameId, FrameId) -> bool,
) {
    if replacements.values().iter().all(Option::is_none) {
        return;
    }
    let (old, mut new) = (std::mem::take(&mut profile.stacks), PrefixTree::default());
    let mut moved: Table<StackId, Option<StackId>> = Table::default();
    for stack in old.ids() {
        let (frame, mut parent) = (old.key(stack), old.parent(stack));
        if let Some(caller) = parent.filter(|&caller| absorbs(old.key(caller), frame)) {
            parent = old.parent(caller);
        }
        let frames = replacements[frame].as_deref().unwrap_or(std::slice::from_ref(&frame));
        moved.push(new.extend(parent.and_then(|parent| moved[parent]), frames.iter().copied()));
    }
    for thread in profile.threads.values_mut() {
        thread.stacks_mut().for_each(|stack| *stack = stack.and_then(|stack| moved[stack]));
    }
    profile.stacks = new;
}

/// Moves each frame for which `owner` names a function to that function.
pub fn replace_functions(profile: &mut Profile, owner: impl Fn(&Frame) -> Option<FunctionId>) {
    let replacements: Replacements = (profile.frames.ids())
        .map(|id| {
            let frame = profile.frames[id];
            Some(vec![profile.add_frame(Frame { function: owner(&frame)?, ..frame })])
        })
        .collect();
    rewrite_stacks(profile, &replacements, |_, _| false);
}

/// The frames that stacks still hold; earlier steps leave replaced ones behind in the table.
pub fn frames_in_use(profile: &Profile) -> Vec<FrameId> {
    let mut used = Table::filled(false, profile.frames.len());
    profile.stacks.ids().for_each(|stack| used[profile.stacks.key(stack)] = true);
    used.ids().filter(|&frame| used[frame]).collect()
}
