//! Tells what kind of code each function is, apart from whose it is.

use rayon::prelude::*;

use crate::profile::runtimes::{Column, RUNTIMES};
use crate::profile::{
    CategoryRole, CodeClass, FunctionId, FunctionKind, Language, Owner, Profile, starts_threads,
};

/// The categories in which an engine is not running a script's own statements.
const NATIVE_CATEGORIES: [&str; 10] = [
    "Kernel", "External", "DOM", "Layout", "Graphics", "Network", "IPC", "Media", "Profiler",
    "Other",
];

pub fn classify(profile: &mut Profile) {
    let entry_points = Column::new(|it| it.entry_points);
    let runtime_starts = Column::new(|it| it.runtime_starts);
    let interrupts = Column::new(|it| it.interrupts);
    let telling_names = [Column::new(|it| it.signature), Column::new(|it| it.module_code)];
    let class = |id: FunctionId| {
        let name = profile.function_name(id);
        CodeClass {
            owner: Owner::default(),
            language: language(profile, id, &telling_names),
            is_entry_point: entry_points.matches(name),
            starts_threads: starts_threads(name),
            starts_runtime: runtime_starts.matches(name),
            is_interrupt: interrupts.matches(name),
        }
    };
    let classes: Vec<_> =
        Vec::from_iter(profile.functions.ids()).into_par_iter().map(class).collect();
    profile.classes = classes.into_iter().collect();
}

/// Marks the frames in which an engine has left a script for a native call, its compiler or its collector.
pub fn mark_script_exits(profile: &mut Profile) {
    let exits = Column::new(|it| it.script_exits);
    let by_function = profile.functions.map(|function| {
        exits.matches(&profile.strings[function.name])
            || function.library.is_some_and(|it| profile.libraries[it].name.starts_with("libc.so"))
    });
    let by_category = profile.categories.map(|category| {
        category.role != CategoryRole::Other
            || NATIVE_CATEGORIES.contains(&&profile.strings[category.name])
    });
    profile.leaves_script = (profile.frames)
        .map(|it| by_function[it.function] || it.category.is_some_and(|it| by_category[it]));
}

fn language(profile: &Profile, function: FunctionId, telling_names: &[Column]) -> Language {
    let name = profile.function_name(function);
    let source = profile.functions[function].definition.source;
    // Folded stacks without lines keep the file in the name: `work (app.py)`.
    let file = source.map_or(name.trim_end_matches(')'), |source| profile.source_path(source));
    let by_extension =
        RUNTIMES.iter().find(|it| it.extensions.iter().any(|end| file.ends_with(end)));
    let by_name =
        || telling_names.iter().find_map(|it| it.rows(name).next()).map(|row| &RUNTIMES[row]);
    match profile.functions[function].kind {
        FunctionKind::JavaScript => Language::JavaScript,
        FunctionKind::Java => Language::Java,
        // Interpreters put code without a file into `<string>` and the like.
        _ if file.contains("<frozen ") || (source.is_some() && file.starts_with('<')) => {
            Language::Interpreted
        }
        _ => by_extension.or_else(by_name).map_or(Language::Native, |runtime| runtime.language),
    }
}
