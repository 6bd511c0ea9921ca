//! Functions that only pass their time on. They crowd the top of a table that is sorted by total.

use super::Report;
use crate::analysis::{Edge, FunctionRow, starts_threads};
use crate::profile::{FunctionId, FunctionKind, Profile};

/// A conduit keeps at most this share of its total, and that of the profile. `table.js` has the second too.
const OWN_OF_TOTAL: f64 = 0.05;
const OWN_OF_PROFILE: f64 = 0.01;
/// One callee gets at least this share of its total.
const PASSED_ON: f64 = 0.95;

/// The last function before a runtime or another library is no conduit: it is the one to change.
pub fn is_conduit(Report { profile, analysis, .. }: Report, row: &FunctionRow) -> bool {
    let (own, total) = (row.cost.own.abs(), row.cost.total.abs());
    if own > total * OWN_OF_TOTAL || analysis.share(own) > OWN_OF_PROFILE {
        return false;
    }
    let mut callees = analysis.detail(row.id).into_iter().flat_map(|detail| &detail.callees);
    let passes_on = |callee: &Edge| {
        let [from, to] = [row.id, callee.function].map(|id| profile.functions[id]);
        // The compiler writes the `main` that starts Rust's runtime.
        let is_generated =
            profile.function_name(callee.function).starts_with("std::rt::lang_start");
        callee.total.abs() >= total * PASSED_ON
            && from.library == to.library
            && (is_generated || !is_runtime(profile, callee.function))
    };
    is_runtime(profile, row.id)
        || callees.find(|callee| callee.function != row.id).is_some_and(passes_on)
}

/// Code that starts threads, loads modules, iterates or schedules, and code without a name.
pub fn is_runtime(profile: &Profile, id: FunctionId) -> bool {
    const CRATES: [&str; 7] =
        ["std::", "core::", "alloc::", "rayon::", "rayon_core::", "tokio::", "futures_util::"];
    const FOLDERS: [&str; 7] = [
        "/library/core/",
        "/library/alloc/",
        "/library/std/",
        "/include/c++/",
        "/rayon-1.",
        "/rayon-core-",
        "/tokio-1.",
    ];
    let (function, name) = (profile.functions[id], profile.function_name(id));
    let is_in_runtime = match function.definition.source.map(|it| profile.source_path(it)) {
        Some(path) => path.starts_with("node:") || FOLDERS.iter().any(|it| path.contains(it)),
        None => CRATES.iter().any(|it| name.trim_start_matches('<').starts_with(it)),
    };
    is_in_runtime
        || function.kind == FunctionKind::Unnamed
        || starts_threads(name)
        || name == "(root)"
        || ["Builtins_", "Builtin: "].iter().any(|it| name.starts_with(it))
            && name.contains("Entry")
}
