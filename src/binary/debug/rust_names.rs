//! Tells apart Rust functions whose recorded names are the same.
//!
//! With line tables only, an inlined function is just `next` or `{closure#0}`. And the linker's
//! name for every closure of `run` is `run::{{closure}}`.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::info::{Declaration, Scope};

const UNNUMBERED: &str = "{{closure}}";

/// The addresses of a declaration and of its file, and for a closure those of its caller and the
/// line of the call. The debug information keeps them all alive.
type Key = (usize, usize, Option<(usize, usize, Option<u32>)>);

#[derive(Default)]
pub struct BareNames(FxHashMap<Key, Arc<Declaration>>);

impl BareNames {
    /// Renames the inlined functions. The emitted one, which comes first, has a symbol.
    pub fn qualify(&mut self, scopes: &mut [Scope]) {
        // From the inside out, so that each caller still has its recorded name.
        for depth in (1..scopes.len()).rev() {
            let (caller, scope) = (&scopes[depth - 1], &scopes[depth]);
            let (Some(bare), Some(file)) = (&scope.function, &scope.file) else { continue };
            if !bare.abbreviated || !file.ends_with(".rs") {
                continue;
            }
            let (function_key, file_key) = addresses(scope);
            let is_closure = bare.name.starts_with('{');
            let call = is_closure.then(|| (addresses(caller).0, addresses(caller).1, caller.line));
            let qualified = self.0.entry((function_key, file_key, call)).or_insert_with(|| {
                let name = match is_closure {
                    true => closure_name(&bare.name, file, caller),
                    false => in_module(file, &bare.name),
                };
                Arc::new(Declaration { name, file: None, line: None, abbreviated: true })
            });
            scopes[depth].function = Some(qualified.clone());
        }
    }
}

fn addresses(scope: &Scope) -> (usize, usize) {
    let function = scope.function.as_ref().map_or(0, |function| Arc::as_ptr(function).addr());
    (function, scope.file.as_ref().map_or(0, |file| file.as_ptr().addr()))
}

/// Whatever calls a closure is mostly generic over it, and so has its whole path in its own name.
/// Otherwise only the place of the call tells it from its namesakes.
fn closure_name(bare: &str, file: &str, caller: &Scope) -> String {
    let caller_name = caller.function.as_ref().map_or("", |function| &function.name);
    if let Some(owner) = owner_among_arguments(bare, file, caller_name) {
        return format!("{owner}::{bare}");
    }
    let place = crate::profile::file_name(caller.file.as_deref().unwrap_or_default());
    format!("{} called at {place}:{}", in_module(file, bare), caller.line.unwrap_or(0))
}

/// `app::run` for `{closure#1}` in `map<u8, app::run::{closure_env#1}>`, if no other could be meant.
fn owner_among_arguments<'a>(bare: &str, file: &str, caller: &'a str) -> Option<&'a str> {
    let environment = format!("::{}", bare.replacen('#', "_env#", 1));
    let module = modules(file).pop();
    let mut owners: Vec<&str> = (caller.match_indices(&environment))
        .filter(|(at, _)| !caller[at + environment.len()..].starts_with('<'))
        .filter_map(|(at, _)| caller[..at].rsplit(|c| " <(&[".contains(c)).next())
        .collect();
    owners.sort_unstable();
    owners.dedup();
    if owners.len() > 1 {
        owners.retain(|owner| owner.split("::").any(|part| Some(part) == module.as_deref()));
    }
    (owners.len() == 1).then(|| owners[0])
}

fn in_module(file: &str, name: &str) -> String {
    let mut path = modules(file);
    path.push(name.to_owned());
    path.join("::")
}

/// The modules that a file's path suggests. Only a published crate's folder is sure to bear its name.
fn modules(file: &str) -> Vec<String> {
    let parts: Vec<_> =
        file.trim_end_matches(".rs").split(crate::files::paths::is_separator).collect();
    let source_folder = parts.iter().rposition(|&part| part == "src");
    let (above, below) = parts.split_at(source_folder.unwrap_or(parts.len() - 1));
    let name_of_crate = match above {
        [.., "library", name] => Some(*name),
        [.., folder] => (folder.match_indices('-'))
            .find(|(at, _)| is_version(&folder[at + 1..]))
            .map(|(at, _)| &folder[..at]),
        [] => None,
    };
    let below = below.iter().copied().filter(|part| !["src", "mod", "lib", "main"].contains(part));
    name_of_crate.into_iter().chain(below).map(|part| part.replace('-', "_")).collect()
}

fn is_version(text: &str) -> bool {
    text.split_once('.').is_some_and(|(major, _)| major.parse::<u32>().is_ok())
}

/// Puts the names of the debug information, innermost first, in place of each `{{closure}}`.
/// A function's first closure keeps the linker's name.
pub fn number_closures<S: AsRef<str>>(linked: &str, names: impl IntoIterator<Item = S>) -> String {
    let (mut numbered, mut end) = (linked.to_owned(), linked.len());
    for name in names {
        let name = name.as_ref().split('<').next().unwrap_or_default();
        let Some(start) = linked[..end].strip_suffix(UNNUMBERED).map(str::len) else { break };
        if name.starts_with('{') && !name.ends_with("#0}") {
            numbered.replace_range(start..end, name);
        }
        end = linked[..start].trim_end_matches(':').len();
    }
    numbered
}

/// Of a name that is still mangled.
pub fn is_unnumbered_closure(mangled: &str) -> bool {
    mangled.contains("$u7b$$u7b$closure$u7d$$u7d$17h")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The name that `bare` gets where `caller` inlines it at `walk.rs:7`.
    fn qualified(caller: &str, bare: &str, file: &str) -> String {
        let scope = |name: &str, file: &str| {
            let name = name.to_owned();
            let function = Declaration { name, file: None, line: None, abbreviated: true };
            let (function, file) = (Some(Arc::new(function)), Some(file.into()));
            Scope { function, file, line: Some(7), column: None }
        };
        let mut scopes = [scope(caller, "/app/src/walk.rs"), scope(bare, file)];
        BareNames::default().qualify(&mut scopes);
        scopes[1].function.as_ref().unwrap().name.clone()
    }

    #[test]
    fn a_bare_name_gets_the_modules_of_its_file() {
        for (file, name) in [
            ("/rustc/59807/library/core/src/iter/range.rs", "core::iter::range::next"),
            ("/registry/src/index/zlib-rs-0.6.1/src/deflate/mod.rs", "zlib_rs::deflate::next"),
            ("/checkout-2/src/render/site.rs", "render::site::next"),
            ("/app/src/main.rs", "next"),
            ("/app/src/list.c", "next"),
        ] {
            assert_eq!(qualified("run", "next", file), name);
        }
    }

    #[test]
    fn a_closure_is_found_among_the_arguments_of_its_caller() {
        let caller = "fold<&app::sum::total::{closure_env#0}, app::walk::{impl#1}::run::{closure_env#0}, \
                      core::map::map_fold::{closure_env#0}<u8>>";
        for (bare, file, name) in [
            ("{closure#0}", "/app/src/sum.rs", "app::sum::total::{closure#0}"),
            ("{closure#0}", "/app/src/walk.rs", "app::walk::{impl#1}::run::{closure#0}"),
            ("{closure#0}<u8>", "/core/src/map.rs", "core::map::map_fold::{closure#0}<u8>"),
            ("{closure#1}", "/app/src/walk.rs", "walk::{closure#1} called at walk.rs:7"),
        ] {
            assert_eq!(qualified(caller, bare, file), name);
        }
    }

    #[test]
    fn closures_after_the_first_get_their_numbers() {
        let linked = "app::run::{{closure}}::{{closure}}";
        assert_eq!(number_closures(linked, ["{closure#0}", "{closure#0}", "run"]), linked);
        assert_eq!(
            number_closures(linked, ["{closure#2}<u8>", "{closure#1}", "run"]),
            "app::run::{closure#1}::{closure#2}"
        );
    }
}
