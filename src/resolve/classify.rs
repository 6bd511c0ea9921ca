//! Tells the program's own code from its dependencies and runtimes, by names, files and libraries.
//! `source/package.rs` knows the folders of packages.

use crate::profile::{
    CategoryRole, CodeClass, FunctionId, FunctionKind, Language, Library, Owner, Profile,
    is_c_runtime, starts_threads,
};
use crate::source::Package;

/// The names of runtimes' functions. They are consulted only where the file is unknown.
const RUNTIME_PREFIXES: [&str; 16] = [
    "std::",
    "core::",
    "alloc::",
    "rayon::",
    "rayon_core::",
    "tokio::",
    "futures_util::",
    "__gnu_cxx::",
    "runtime.",
    "java.",
    "java/",
    "jdk.",
    "jdk/",
    "sun.",
    "sun/",
    "(root)",
];
/// Frames that an engine makes up, or that are its own machine code.
const ENGINE_PREFIXES: [&str; 7] = [
    "Builtins_",
    "Builtin: ",
    "BytecodeHandler: ",
    "v8::internal::",
    "js::",
    "(program)",
    "(garbage collector)",
];
const SYSTEM_FOLDERS: [&str; 6] =
    ["/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/System/", "C:\\Windows\\"];
const SYSTEM_LIBRARIES: [&str; 8] =
    ["[", "libm.", "libstdc++", "libc++", "libgcc_s", "libjvm", "libpython", "libnode"];
const ENTRY_POINTS: [&str; 9] = [
    "main",
    "runtime.main",
    "runtime.goexit",
    "runtime.mstart",
    "runtime.mcall",
    "runtime.morestack",
    "runtime.rt0_go",
    "java.lang.Thread.run",
    "java/lang/Thread.run",
];
/// V8's ways out of a script. The last leads into an interpreted function that perf cannot name.
const SCRIPT_EXITS: [&str; 5] = [
    "Builtins_CallApi",
    "HandleApiCall",
    "Runtime_CompileLazy",
    "Heap::CollectGarbage",
    "Builtins_InterpreterEntryTrampoline",
];
/// The categories in which an engine is not running a script's own statements.
const NATIVE_CATEGORIES: [&str; 10] = [
    "Kernel", "External", "DOM", "Layout", "Graphics", "Network", "IPC", "Media", "Profiler",
    "Other",
];

pub fn classify(profile: &mut Profile) {
    let packages = profile.sources.map(|source| Package::of(&profile.strings[source.path]));
    let class = |id: FunctionId| {
        let (function, name) = (&profile.functions[id], profile.function_name(id));
        let library = function.library.map(|library| &profile.libraries[library]);
        let starts_threads = starts_threads(name);
        let is_script = function.kind == FunctionKind::JavaScript;
        let is_system = library.is_some_and(is_system);
        let owner = match function.definition.source.map(|source| packages[source]) {
            _ if function.kind == FunctionKind::Unnamed => Owner::Runtime,
            Some(Some(package)) if package.is_runtime => Owner::Runtime,
            Some(Some(_)) => Owner::Dependency,
            // A program may well have a `start` or a `clone` of its own.
            Some(None) if !is_system => Owner::Program,
            _ if starts_threads || (starts_with(name, &ENGINE_PREFIXES) && !is_script) => {
                Owner::Runtime
            }
            None if starts_with(name.trim_start_matches('<'), &RUNTIME_PREFIXES) => Owner::Runtime,
            _ if is_system => Owner::Dependency,
            _ => Owner::Program,
        };
        let starts_runtime = name.starts_with("std::rt::lang_start");
        let is_entry_point = ENTRY_POINTS.contains(&name.trim_end_matches(".abi0"));
        CodeClass {
            owner,
            language: language(profile, id),
            is_entry_point,
            starts_threads,
            starts_runtime,
            is_interruption: name.starts_with("runtime.asyncPreempt"),
        }
    };
    profile.classes = profile.functions.ids().map(class).collect();
}

/// Marks the frames in which an engine has left a script for a native call, its compiler or its collector.
pub fn mark_script_exits(profile: &mut Profile) {
    let by_function = profile.functions.map(|function| {
        SCRIPT_EXITS.iter().any(|exit| profile.strings[function.name].contains(exit))
            || function.library.is_some_and(|it| profile.libraries[it].name.starts_with("libc.so"))
    });
    let by_category = profile.categories.map(|category| {
        category.role != CategoryRole::Other
            || NATIVE_CATEGORIES.contains(&&profile.strings[category.name])
    });
    profile.leaves_script = (profile.frames)
        .map(|it| by_function[it.function] || it.category.is_some_and(|it| by_category[it]));
}

fn language(profile: &Profile, function: FunctionId) -> Language {
    let name = profile.function_name(function);
    let source = profile.functions[function].definition.source;
    // Folded stacks without lines keep the file in the name: `work (app.py)`.
    let file = source.map_or(name.trim_end_matches(')'), |source| profile.source_path(source));
    let is_interpreted =
        [".py", ".pyw", ".rb", ".php", ".lua"].iter().any(|end| file.ends_with(end))
            || file.contains("<frozen ")
            || (source.is_some() && file.starts_with('<'));
    if profile.functions[function].kind == FunctionKind::JavaScript {
        Language::JavaScript
    } else if profile.functions[function].kind == FunctionKind::Java {
        Language::Java
    } else if is_interpreted {
        Language::Interpreted
    } else if file.ends_with(".go") || name.starts_with("runtime.") || name.starts_with("main.") {
        Language::Go
    } else {
        Language::Native
    }
}

fn is_system(library: &Library) -> bool {
    is_c_runtime(&library.name)
        || starts_with(&library.path, &SYSTEM_FOLDERS)
        || starts_with(&library.name, &SYSTEM_LIBRARIES)
}

fn starts_with(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}
