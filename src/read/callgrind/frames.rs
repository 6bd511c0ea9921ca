//! Turns the places of a file into frames.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::chains::functions;
use super::parse::{ContextId, Costs, NameId, Place};
use crate::binary::{Images, library_at};
use crate::files::paths::normalise;
use crate::profile::{
    Address, CodeLocation, Diagnostic, DiagnosticKind, Frame, FrameId, FunctionId, Id, LibraryId,
    Position, Profile, SourceId, Value, phrase,
};
use crate::source::Package;

/// A binary is the one that ran if this share of the called functions start where the calls led.
const FITTING_SHARE: f64 = 0.9;

#[derive(Clone, Copy)]
struct Object {
    library: LibraryId,
    /// From where the library's addresses count. `None` if the file's are not to be believed.
    base: Option<u64>,
}

pub struct Frames<'a> {
    costs: &'a Costs,
    has_chains: bool,
    objects: FxHashMap<NameId, Object>,
    sources: FxHashMap<NameId, SourceId>,
    /// By the name of a function, where the file does not say in which file each is defined.
    own_files: FxHashMap<NameId, Option<NameId>>,
    functions: FxHashMap<ContextId, FunctionId>,
}

impl<'a> Frames<'a> {
    pub fn new(
        costs: &'a Costs,
        finder: &dyn Images,
        profile: &mut Profile,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        // Other writers mean other things by an address.
        let has_addresses =
            costs.is_from_valgrind() && costs.places.iter().any(|(_, it)| it.address.is_some());
        let mut objects = FxHashMap::default();
        for (object, entries) in entry_points(costs) {
            let library = profile.add_library(library_at(costs.name(object), None));
            let image = has_addresses.then(|| finder.image(&profile.libraries[library]));
            let base = image.and_then(|image| {
                let starts = entries.iter().map(|entry| Address(entry.wrapping_sub(image.base)));
                let fitting = starts.filter(|&start| image.has_function_at(start)).count();
                if image.files.is_empty() || fitting as f64 >= entries.len() as f64 * FITTING_SHARE
                {
                    return Some(image.base);
                }
                diagnostics.push(other_build(&profile.libraries[library].name));
                None
            });
            objects.insert(object, Object { library, base });
        }
        let (sources, functions) = Default::default();
        Self {
            costs,
            has_chains: costs.is_from_valgrind(),
            objects,
            sources,
            own_files: own_files(costs),
            functions,
        }
    }

    pub fn at(&mut self, place: Place, profile: &mut Profile) -> FrameId {
        let object = self.object(place.context);
        let code = object.zip(place.address).and_then(|(Object { library, base }, address)| {
            let address = Address(address.wrapping_sub(base?));
            Some(CodeLocation { library, address, symbol: None })
        });
        let source = self.source(place.file, profile);
        let position = Position::new(
            source,
            place.line.filter(|_| source.is_some() || place.file.is_none()),
            None,
        );
        let function = self.function(place.context, profile);
        profile.add_frame(Frame { position, code, ..Frame::of(function) })
    }

    /// A caller of which only the name is known.
    pub fn named(&self, name: &str, profile: &mut Profile) -> FrameId {
        let frame = match address_in(name) {
            Some(_) => Frame::of(profile.unknown_function()),
            None => profile.label_frame(name),
        };
        profile.add_frame(frame)
    }

    fn object(&self, context: ContextId) -> Option<Object> {
        self.objects.get(&self.costs.context(context).object?).copied()
    }

    fn function(&mut self, id: ContextId, profile: &mut Profile) -> FunctionId {
        if let Some(&known) = self.functions.get(&id) {
            return known;
        }
        let (context, object) = (self.costs.context(id), self.object(id));
        let name = functions(self.costs.name(context.name), self.has_chains)[0];
        let library = object.map(|object| object.library);
        let function = match address_in(name) {
            Some(address) => {
                let base = object.and_then(|object| object.base).unwrap_or(0);
                profile.add_unnamed_function(library, Address(address.wrapping_sub(base)))
            }
            None if matches!(name, "" | "???") => profile.unknown_function(),
            None => {
                // Static functions of several C files can share a name.
                let is_compiled =
                    context.file.is_some_and(|file| is_compiled(self.costs.name(file)));
                let own_file = self.own_files.get(&context.name).filter(|_| !is_compiled);
                let file = own_file.copied().unwrap_or(context.file);
                let definition = Position::new(self.source(file, profile), None, None);
                profile.add_named_function(name, definition, library)
            }
        };
        *self.functions.entry(id).or_insert(function)
    }

    fn source(&mut self, file: Option<NameId>, profile: &mut Profile) -> Option<SourceId> {
        let path = self.costs.name(file?);
        // Xdebug gives PHP's own functions this name for a file, and their callers' lines.
        (path != "php:internal").then_some(())?;
        Some(*self.sources.entry(file?).or_insert_with(|| profile.add_source(&normalise(path))))
    }
}

/// Cachegrind lists a function anew under each file that has code inlined into it. Its own is taken
/// to be one that is compiled, or else no library's, or else the one with the most lines.
fn own_files(costs: &Costs) -> FxHashMap<NameId, Option<NameId>> {
    if !costs.is_from_valgrind() || costs.contexts.iter().any(|context| context.object.is_some()) {
        return FxHashMap::default();
    }
    let mut lines = vec![0usize; costs.contexts.len()];
    costs.places.iter().for_each(|(_, place)| lines[place.context.index()] += 1);
    let mut ranked = Vec::from_iter(costs.contexts.iter().zip(lines));
    ranked.sort_by_cached_key(|&(context, lines)| {
        let path = context.file.map(|file| costs.name(file));
        let is_own = |path: &str| Package::of(path).is_none() && !path.starts_with("/usr/");
        (path.map(|path| (is_compiled(path), is_own(path))), lines)
    });
    ranked.into_iter().map(|(context, _)| (context.name, context.file)).collect()
}

fn is_compiled(path: &str) -> bool {
    [".c", ".cc", ".cpp", ".cxx"].iter().any(|ending| path.ends_with(ending))
}

/// Callgrind calls a function without a symbol by its address.
fn address_in(name: &str) -> Option<u64> {
    u64::from_str_radix(name.strip_prefix("0x")?, 16).ok()
}

/// Each object that has costs, with the lowest address at which each of its named functions was called.
fn entry_points(costs: &Costs) -> BTreeMap<NameId, BTreeSet<u64>> {
    let mut lowest = FxHashMap::default();
    for call in costs.calls.iter().filter(|it| !costs.name(it.callee.name).starts_with("0x")) {
        if let Some((object, target)) = call.callee.object.zip(call.target) {
            let name = costs.name(call.callee.name).split('\'').next();
            let known = lowest.entry((object, call.callee.file, name)).or_insert(target);
            *known = target.min(*known);
        }
    }
    let objects = costs.contexts.iter().filter_map(|context| context.object);
    let mut entries = BTreeMap::from_iter(objects.map(|object| (object, BTreeSet::new())));
    for ((object, ..), target) in lowest {
        entries.entry(object).and_modify(|entries| _ = entries.insert(target));
    }
    entries
}

fn other_build(library: &str) -> Diagnostic {
    let problem = phrase!(
        "The {} that was found has no functions where the profile calls them, so its instructions \
         are not shown.",
        Value::name(library)
    );
    let warning = Diagnostic::new(DiagnosticKind::DoubtfulBinary, problem).about([library]);
    warning.with_remedy("Give the build that ran with --binaries DIR.")
}
