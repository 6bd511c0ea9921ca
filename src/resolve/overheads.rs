//! Recognises allocation, collection, locks, copying and the recorder's own work.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::profile::runtimes::{Column, RUNTIMES};
use crate::profile::{
    CategoryRole, EXTERNAL_CATEGORY, FunctionId, Overhead, PROFILER_CATEGORY, Profile, Table,
};

/// The functions that a write to a log file runs through. Locks are not among them: the
/// engine takes the same ones to wake its helper threads.
const LOG_WRITING: &str = r"(write|fwrite|fflush|fputc|putc)$|IO_|std::(ostream|__ostream_insert|basic_streambuf|basic_ostream|num_put)|std::ostreambuf_iterator";

pub fn classify(profile: &mut Profile) {
    let known = Vec::from_iter(RUNTIMES.iter().flat_map(|runtime| runtime.overheads));
    let patterns = known.iter().map(|(_, pattern)| *pattern).chain([LOG_WRITING]);
    let patterns = Column::of(patterns.enumerate());
    let recognise = |id: FunctionId| {
        // A program may well have a `free` of its own.
        if profile.is_own_source(id) || profile.is_javascript(id) {
            return (None, false);
        }
        let name = profile.function_name(id).trim_start_matches('_');
        let name = name.trim_start_matches("GI_").trim_start_matches('_');
        let first = patterns.rows(name.trim_start_matches("libc_")).next();
        let overhead = first.and_then(|index| Some(known.get(index)?.0));
        let writes = first == Some(known.len());
        (overhead, writes || overhead == Some(Overhead::Recorder))
    };
    let (by_name, may_write_log): (Vec<_>, Vec<_>) =
        Vec::from_iter(profile.functions.ids()).into_par_iter().map(recognise).unzip();
    if profile.recording.logs_while_running {
        recategorise_log_writing(profile, &Table::from_iter(may_write_log));
    }
    let by_category = profile.categories.map(|category| match category.role {
        CategoryRole::GarbageCollection => Some(Overhead::Collection),
        CategoryRole::Parsing | CategoryRole::Compilation => Some(Overhead::Compilation),
        _ => (&profile.strings[category.name] == PROFILER_CATEGORY).then_some(Overhead::Recorder),
    });
    let by_name: Table<FunctionId, _> = Table::from_iter(by_name);
    profile.overheads = (profile.frames)
        .map(|frame| frame.category.and_then(|it| by_category[it]).or(by_name[frame.function]));
}

/// V8 writes its log in the middle of other work, and most versions record the state of that work,
/// such as compiling. These frames get the profiler's category, so that charts and findings agree.
fn recategorise_log_writing(profile: &mut Profile, may_write_log: &Table<FunctionId, bool>) {
    let profiler = profile.add_category(PROFILER_CATEGORY, CategoryRole::Other);
    let stays = profile.categories.map(|category| {
        // A script reaches its own files through a native call.
        &profile.strings[category.name] == EXTERNAL_CATEGORY
            || matches!(category.role, CategoryRole::GarbageCollection | CategoryRole::Idle)
    });
    // What is inlined into such a function has its address, and writes the log whatever its name.
    let writing = profile.frames.iter().filter(|(_, frame)| may_write_log[frame.function]);
    let addresses = FxHashSet::from_iter(writing.filter_map(|(_, frame)| frame.code));
    for id in profile.frames.ids() {
        let frame = &mut profile.frames[id];
        let writes =
            may_write_log[frame.function] || frame.code.is_some_and(|it| addresses.contains(&it));
        if writes && frame.category.is_some_and(|it| !stays[it]) {
            frame.category = Some(profiler);
        }
    }
}
