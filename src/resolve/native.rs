//! Gives addresses their functions, lines and inlined frames, and moves each to the start of its instruction.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite::{Replacements, rewrite_stacks};
use crate::binary::{
    Binaries, Binary, Declaration, Locator, NativeSymbol, Scope, Scopes, Search, lane,
    number_closures,
};
use crate::options::Progress;
use crate::profile::{
    Address, CodeLocation, Frame, FunctionId, FunctionKind, LibraryId, Position, Profile, SourceId,
    SymbolId, Table, file_name,
};

/// What a binary knows about one address.
struct Lookup {
    instruction: Address,
    symbol: Option<Arc<NativeSymbol>>,
    scopes: Scopes,
}

impl Lookup {
    fn emitted(&self) -> Option<&Declaration> {
        self.scopes.first()?.function.as_deref()
    }
}

/// What the profile knows about one library's code.
#[derive(Default)]
struct Sampled {
    addresses: Vec<Address>,
    /// Where a leaf was interrupted, or a call returns to.
    instruction_starts: Vec<Address>,
    /// For the start of each of the profile's own symbols, the last address sampled in it.
    symbols: BTreeMap<Address, Address>,
}

fn sampled_code(profile: &Profile) -> Table<LibraryId, Sampled> {
    let mut is_leaf = Table::filled(false, profile.frames.len());
    if profile.libraries.len() > 0 {
        let stacks = profile
            .threads
            .values()
            .iter()
            .flat_map(|it| it.all_samples())
            .flat_map(|it| &it.stacks);
        stacks.flatten().for_each(|&stack| is_leaf[profile.stacks.key(stack)] = true);
    }
    let mut libraries: Table<LibraryId, _> = profile.libraries.map(|_| Sampled::default());
    // The frames that enclose an inlined leaf share its address.
    let leaves: FxHashSet<_> = (profile.frames.iter())
        .filter_map(|(id, frame)| if is_leaf[id] { frame.code } else { None })
        .map(|code| (code.library, code.address))
        .collect();
    for code in profile.frames.iter().filter_map(|(_, frame)| frame.code) {
        let sampled = &mut libraries[code.library];
        sampled.addresses.push(code.address);
        // A caller's address is the last byte of its call.
        let step = u64::from(!leaves.contains(&(code.library, code.address)));
        sampled.instruction_starts.push(Address(code.address.0.saturating_add(step)));
        if let Some(symbol) = code.symbol {
            let last = sampled.symbols.entry(profile.symbols[symbol].address).or_default();
            *last = code.address.max(*last);
        }
    }
    libraries
}

pub fn symbolicate(profile: &mut Profile, locator: &Locator) -> Binaries {
    // Addresses for which the profile's own symbolication went as far as inlined frames.
    let expanded: FxHashSet<_> = (profile.frames.iter())
        .filter_map(|(_, frame)| if frame.inline_depth > 0 { frame.code } else { None })
        .map(|code| (code.library, code.address))
        .collect();

    let libraries: Vec<_> =
        profile.libraries.iter().map(|(_, library)| library).zip(sampled_code(profile)).collect();
    let (searches, lookups): (Vec<Search>, Vec<_>) = libraries
        .into_par_iter()
        .with_max_len(1)
        .map(|(library, sampled)| {
            if sampled.addresses.is_empty() {
                return Default::default();
            }
            locator.options.report_progress(Progress::Symbolicating(&library.name));
            let mut search = locator.search(library);
            let lookups = search.binary.as_mut().map(|binary| look_up(binary, sampled));
            (search, lookups.unwrap_or_default())
        })
        .unzip();
    let binaries: Binaries = searches.into_iter().collect();
    let lookups: Table<LibraryId, _> = lookups.into_iter().collect();
    let (mut sources, mut inlined) = Default::default();
    let mut replacements: Replacements = (profile.frames.ids())
        .map(|id| {
            let frame = profile.frames[id];
            let code = frame.code?;
            let lookup = lookups[code.library].get(&code.address)?;
            let search = &binaries[code.library];
            let is_jit = search.binary.as_ref()?.is_jit;
            let is_trusted = !is_jit && !search.servers.supplied_lines;
            let (sources, inlined) = (&mut sources, &mut inlined);
            let frames = Rewriter { profile, sources, inlined, lookup, code, is_jit, is_trusted }
                .frames(frame, expanded.contains(&(code.library, code.address)));
            Some(frames.into_iter().map(|frame| profile.add_frame(frame)).collect())
        })
        .collect();
    if profile.recording.has_inlined_lines {
        follow_functions(profile, &mut replacements);
    }
    rewrite_stacks(profile, &replacements, |_, _| false);
    binaries
}

/// Debug information can spell a function's file otherwise than Callgrind did. The function's frames
/// without an address go where those with one went, so that it stays one row.
fn follow_functions(profile: &mut Profile, replacements: &mut Replacements) {
    let function = |frame| profile.frames[frame].function;
    let moves = replacements
        .ids()
        .filter_map(|id| Some((function(id), function(*replacements[id].as_ref()?.first()?))));
    let moves = FxHashMap::from_iter(moves.filter(|(old, new)| old != new));
    for id in replacements.ids() {
        let frame = profile.frames[id];
        if let (None, Some(&function)) = (frame.code, moves.get(&frame.function)) {
            let [old, new] =
                [frame.function, function].map(|it| profile.functions[it].definition.source);
            let source = if frame.position.source == old { new } else { frame.position.source };
            let position = Position { source, ..frame.position };
            replacements[id] = Some(vec![profile.add_frame(Frame { function, position, ..frame })]);
        }
    }
}

/// Resolves each distinct address once, and decodes each symbol once.
fn look_up(binary: &mut Binary, sampled: Sampled) -> FxHashMap<Address, Lookup> {
    let Sampled { mut addresses, instruction_starts, symbols } = sampled;
    binary.learn_instruction_starts(instruction_starts);
    binary.learn_functions(symbols.into_iter());
    // From the last address down, so that a symbol is decoded no further than it was sampled.
    addresses.sort_unstable_by_key(|&address| (lane(address), Reverse(address)));
    addresses.dedup();
    let lanes = Vec::from_iter(addresses.chunk_by(|&a, &b| lane(a) == lane(b)));
    let lookups =
        lanes.into_par_iter().with_max_len(1).flat_map_iter(|lane| look_up_lane(binary, lane));
    lookups.collect()
}

fn look_up_lane(binary: &Binary, addresses: &[Address]) -> Vec<(Address, Lookup)> {
    let mut symbols: BTreeMap<Address, (Arc<NativeSymbol>, Vec<Address>)> = BTreeMap::new();
    let lookup = |address: Address| {
        let scopes = binary.scopes(address);
        let Some(symbol) = binary.symbol_at(address) else {
            return (address, Lookup { instruction: address, symbol: None, scopes });
        };
        let (symbol, starts) = symbols.entry(symbol.start).or_insert_with(|| {
            let starts = binary.instruction_starts(&symbol, address);
            (Arc::new(symbol), starts)
        });
        let before = starts.partition_point(|&start| start <= address);
        let instruction = starts[..before].last().copied().unwrap_or(address);
        (address, Lookup { instruction, symbol: Some(symbol.clone()), scopes })
    };
    addresses.iter().copied().map(lookup).collect()
}

struct Rewriter<'a> {
    profile: &'a mut Profile,
    /// By where the debug information keeps the path, which spares hashing it for every frame.
    sources: &'a mut FxHashMap<*const str, SourceId>,
    /// Likewise for inlined functions, by their declaration and the file of their code.
    inlined: &'a mut FxHashMap<(*const Declaration, Option<SourceId>), FunctionId>,
    lookup: &'a Lookup,
    code: CodeLocation,
    is_jit: bool,
    /// The paths in a jitdump, or in a download that the profile chose, are no more trusted than
    /// the profile's own.
    is_trusted: bool,
}

impl Rewriter<'_> {
    /// The frames that replace one, outermost first.
    fn frames(&mut self, mut frame: Frame, has_inlined_frames: bool) -> Vec<Frame> {
        let (lookup, library) = (self.lookup, self.code.library);
        let symbol = lookup.symbol.as_ref().map(|symbol| self.symbol(symbol, &mut frame));
        let symbol = symbol.or(self.code.symbol);
        frame.code = Some(CodeLocation { library, address: lookup.instruction, symbol });
        let function = self.profile.functions[frame.function];
        // Callgrind gives the innermost line, but not the inlined functions that lead to it.
        let is_flattened = self.profile.recording.has_inlined_lines
            && !self.is_jit
            && frame.position.line.is_some()
            && lookup.scopes.last().is_some_and(|scope| scope.line == frame.position.line);
        if has_inlined_frames
            || (frame.position.line.is_some() && !is_flattened)
            || function.kind == FunctionKind::JavaScript
        {
            if !self.is_jit {
                self.complete(frame);
            }
            return vec![frame];
        }
        let recorded_name = (function.kind == FunctionKind::Named)
            .then(|| self.profile.strings[function.name].to_owned());
        let symbol_name = lookup.symbol.as_ref().and_then(|symbol| symbol.name.as_deref());
        let emitted = lookup.emitted();
        let symbol_name = symbol_name.map(|name| number_closures(name, emitted.map(|it| &it.name)));
        let full_name = emitted.filter(|it| !it.abbreviated).map(|it| it.name.as_str());
        let outer_name = recorded_name.as_deref().or(full_name).or(symbol_name.as_deref());
        let unknown = [Scope::default()];
        let scopes = if lookup.scopes.is_empty() { &unknown } else { &lookup.scopes[..] };
        let frames = scopes.iter().enumerate().map(|(depth, scope)| {
            let declared = scope.function.as_ref().map(|declared| declared.name.as_str());
            let name = if depth == 0 { outer_name.or(declared) } else { declared };
            let source = scope.file.as_deref().map(|file| self.source(file));
            let position = Position::new(source, scope.line, scope.column);
            let function = match name {
                Some(_) if lookup.scopes.is_empty() && recorded_name.is_some() => frame.function,
                Some(name) if depth == 0 => self.function(name, scope, position),
                Some(name) => {
                    let declared = scope.function.as_ref().map_or(std::ptr::null(), Arc::as_ptr);
                    let known = self.inlined.get(&(declared, source)).copied();
                    let function = known.unwrap_or_else(|| self.function(name, scope, position));
                    *self.inlined.entry((declared, source)).or_insert(function)
                }
                None => frame.function,
            };
            Frame { function, position, inline_depth: depth.min(u16::MAX.into()) as u16, ..frame }
        });
        frames.collect()
    }

    /// The addresses of a function without a name become one row, called after its start.
    fn symbol(&mut self, symbol: &NativeSymbol, frame: &mut Frame) -> SymbolId {
        let library = self.code.library;
        if let Some(name) = symbol.name.as_ref().or(self.lookup.emitted().map(|it| &it.name)) {
            return self.profile.add_symbol(library, symbol.start, name);
        }
        if self.profile.functions[frame.function].kind == FunctionKind::Unnamed {
            frame.function = self.profile.add_unnamed_function(Some(library), symbol.start);
        }
        let name = self.profile.function_name(frame.function).to_owned();
        self.profile.add_symbol(library, symbol.start, &name)
    }

    fn function(&mut self, name: &str, scope: &Scope, position: Position) -> FunctionId {
        let definition = match scope.function.as_deref() {
            Some(Declaration { file: Some(file), line, .. }) => {
                Position::new(Some(self.source(file)), *line, None)
            }
            // A JIT's lines include those of what it inlined, so they do not tell the file.
            _ if self.is_jit => Position::default(),
            _ => Position::new(position.source, None, None),
        };
        self.profile.add_named_function(name, definition, Some(self.code.library))
    }

    /// A frame that the profile has symbolicated keeps that, and learns where its function starts.
    fn complete(&mut self, frame: Frame) {
        let Some(scope) = self.lookup.scopes.get(usize::from(frame.inline_depth)) else {
            return;
        };
        if let Some((source, file)) = frame.position.source.zip(scope.file.as_deref()) {
            let is_same = crate::files::paths::normalise(self.profile.source_path(source)) == file;
            self.profile.sources[source].in_debug_info |= is_same && self.is_trusted;
        }
        let definition = self.profile.functions[frame.function].definition;
        let name = definition.source.map(|source| file_name(self.profile.source_path(source)));
        if let Some(declared) = &scope.function
            && declared.file.as_deref().map(file_name) == name
            && definition.line.is_none()
        {
            self.profile.functions[frame.function].definition.line = declared.line;
        }
    }

    fn source(&mut self, path: &str) -> SourceId {
        let source = *self.sources.entry(path).or_insert_with(|| self.profile.add_source(path));
        self.profile.sources[source].in_debug_info |= self.is_trusted;
        source
    }
}
