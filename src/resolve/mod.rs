//! Settles every frame's identity before anything is counted.

mod classify;
mod deopts;
mod frame_filters;
mod java;
mod jit;
mod names;
mod native;
mod overheads;
mod python;
mod rewrite;
mod source_maps;
mod unknown;

use crate::binary::{Binaries, Locator};
use crate::profile::Profile;
use crate::source::Sources;

pub fn resolve(profile: &mut Profile, locator: &Locator, sources: &Sources) -> Binaries {
    let binaries = native::symbolicate(profile, locator);
    unknown::merge_addresses(profile);
    jit::join_frames(profile);
    deopts::attribute(profile);
    source_maps::apply(profile, sources);
    names::demangle(profile);
    frame_filters::apply(profile);
    python::find_definitions(profile, sources);
    java::find_files(profile, sources);
    freeze(profile);
    binaries
}

/// After this, nothing is added to the profile.
fn freeze(profile: &mut Profile) {
    let frame = profile.label_frame("(no stack)");
    let frame = profile.add_frame(frame);
    profile.no_stack = Some(profile.stacks.child(None, frame));
    rewrite::number_depth_first(profile);
    classify::classify(profile);
    overheads::classify(profile);
}
