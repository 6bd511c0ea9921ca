//! Gives addresses their functions, lines and inlined frames, and moves each to the start of its instruction.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite::{Replacements, rewrite_stacks};
use crate::binary::{
    Binaries, Binary, Locator, NativeSymbol, Scope, Search, lane, number_closures,
};
use crate::options::Progress;
use crate::profile::{
    Address, CodeLocation, Frame, FunctionId, FunctionKind, LibraryId, Position, Profile, SourceId,
    SymbolId, Table, file_name,
};

/// What a binary knows about one address.
struct Site {
    instruction: Address,
    symbol: Option<Arc<NativeSymbol>>,
    scopes: Vec<Scope>,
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
    let threads = profile.threads.values().iter().filter(|_| profile.libraries.len() > 0);
    let stacks = threads.flat_map(|thread| &thread.samples.stacks);
    stacks.flatten().for_each(|&stack| is_leaf[profile.stacks.key(stack)] = true);
    let mut libraries: Table<LibraryId, _> = profile.libraries.map(|_| Sampled::default());
    // The frames that enclose an inlined leaf share its address.
    let leaves: FxHashSet<_> = (profile.frames.iter())
        .filter_map(|(id, frame)| frame.code.filter(|_| is_leaf[id]))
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
        .filter_map(|(_, frame)| frame.code.filter(|_| frame.inline_depth > 0))
        .map(|code| (code.library, code.address))
        .collect();

    let libraries: Vec<_> =
        profile.libraries.iter().map(|(_, library)| library).zip(sampled_code(profile)).collect();
    let (searches, sites): (Vec<Search>, Vec<_>) = libraries
        .into_par_iter()
        .with_max_len(1)
        .map(|(library, sampled)| {
            if sampled.addresses.is_empty() {
                return Default::default();
            }
            locator.options.report_progress(Progress::Symbolicating(&library.name));
            let mut search = locator.search(library);
            let sites = search.binary.as_mut().map(|binary| look_up(binary, sampled));
            (search, sites.unwrap_or_default())
        })
        .unzip();
    let binaries: Binaries = searches.into_iter().collect();
    let sites: Table<LibraryId, _> = sites.into_iter().collect();
    let mut sources = FxHashMap::default();
    let replacements: Replacements = (profile.frames.ids())
        .map(|id| {
            let frame = profile.frames[id];
            let code = frame.code?;
            let site = sites[code.library].get(&code.address)?;
            let search = &binaries[code.library];
            let is_jit = search.binary.as_ref()?.is_jit;
            let is_trusted = !is_jit && !search.servers.supplied_lines;
            let frames =
                Rewriter { profile, sources: &mut sources, site, code, is_jit, is_trusted }
                    .frames(frame, expanded.contains(&(code.library, code.address)));
            Some(frames.into_iter().map(|frame| profile.add_frame(frame)).collect())
        })
        .collect();
    rewrite_stacks(profile, &replacements, |_, _| false);
    binaries
}

/// Resolves each distinct address once, and decodes each symbol once.
fn look_up(binary: &mut Binary, sampled: Sampled) -> FxHashMap<Address, Site> {
    let Sampled { mut addresses, instruction_starts, symbols } = sampled;
    binary.learn_instruction_starts(instruction_starts);
    binary.learn_functions(symbols.into_iter());
    // From the last address down, so that a symbol is decoded no further than it was sampled.
    addresses.sort_unstable_by_key(|&address| (lane(address), Reverse(address)));
    addresses.dedup();
    let lanes = Vec::from_iter(addresses.chunk_by(|&a, &b| lane(a) == lane(b)));
    let sites = lanes.into_par_iter().with_max_len(1).flat_map_iter(|lane| sites(binary, lane));
    sites.collect()
}

fn sites(binary: &Binary, addresses: &[Address]) -> Vec<(Address, Site)> {
    let mut symbols: BTreeMap<Address, (Arc<NativeSymbol>, Vec<Address>)> = BTreeMap::new();
    let site = |address: Address| {
        let scopes = binary.scopes(address);
        let Some(symbol) = binary.symbol_at(address) else {
            return (address, Site { instruction: address, symbol: None, scopes });
        };
        let (symbol, starts) = symbols.entry(symbol.start).or_insert_with(|| {
            let starts = binary.instruction_starts(&symbol, address);
            (Arc::new(symbol), starts)
        });
        let before = starts.partition_point(|&start| start <= address);
        let instruction = starts[..before].last().copied().unwrap_or(address);
        (address, Site { instruction, symbol: Some(symbol.clone()), scopes })
    };
    addresses.iter().copied().map(site).collect()
}

struct Rewriter<'a> {
    profile: &'a mut Profile,
    /// By where the debug information keeps the path, which spares hashing it for every frame.
    sources: &'a mut FxHashMap<*const str, SourceId>,
    site: &'a Site,
    code: CodeLocation,
    is_jit: bool,
    /// The paths in a jitdump, or in a download that the profile chose, are no more trusted than
    /// the profile's own.
    is_trusted: bool,
}

impl Rewriter<'_> {
    /// The frames that replace one, outermost first.
    fn frames(&mut self, mut frame: Frame, has_inlined_frames: bool) -> Vec<Frame> {
        let (site, library) = (self.site, self.code.library);
        let symbol = site.symbol.as_ref().map(|symbol| self.symbol(symbol, &mut frame));
        frame.code = Some(CodeLocation {
            library,
            address: site.instruction,
            symbol: symbol.or(self.code.symbol),
        });
        let function = self.profile.functions[frame.function];
        if has_inlined_frames
            || frame.position.line.is_some()
            || function.kind == FunctionKind::JavaScript
        {
            self.complete(frame);
            return vec![frame];
        }
        let recorded_name = (function.kind == FunctionKind::Named)
            .then(|| self.profile.strings[function.name].to_owned());
        let symbol_name = site.symbol.as_ref().and_then(|symbol| symbol.name.as_deref());
        let emitted = site.scopes.first().and_then(|scope| scope.function.as_ref());
        let symbol_name = symbol_name.map(|name| number_closures(name, emitted.map(|it| &it.name)));
        let unknown = [Scope::default()];
        let scopes = if site.scopes.is_empty() { &unknown } else { &site.scopes[..] };
        let frames = scopes.iter().enumerate().map(|(depth, scope)| {
            let declared = scope.function.as_deref();
            let name = match depth {
                0 => (recorded_name.as_deref())
                    .or(declared
                        .filter(|declared| !declared.abbreviated)
                        .map(|declared| declared.name.as_str()))
                    .or(symbol_name.as_deref()),
                _ => None,
            };
            let name = name.or(declared.map(|declared| declared.name.as_str()));
            let position = Position::new(
                scope.file.as_deref().map(|file| self.source(file)),
                scope.line,
                scope.column,
            );
            let function = match name {
                Some(_) if site.scopes.is_empty() && recorded_name.is_some() => frame.function,
                Some(name) => self.function(name, scope, position),
                None => frame.function,
            };
            Frame { function, position, inline_depth: depth.min(u16::MAX.into()) as u16, ..frame }
        });
        frames.collect()
    }

    /// The addresses of a function without a name become one row, called after its start.
    fn symbol(&mut self, symbol: &NativeSymbol, frame: &mut Frame) -> SymbolId {
        let library = self.code.library;
        let declared = self.site.scopes.first().and_then(|scope| scope.function.as_ref());
        if let Some(name) = symbol.name.as_ref().or(declared.map(|declared| &declared.name)) {
            return self.profile.add_symbol(library, symbol.start, name);
        }
        if self.profile.functions[frame.function].kind == FunctionKind::Unnamed {
            frame.function = self.profile.add_unnamed_function(Some(library), symbol.start);
        }
        let name = self.profile.function_name(frame.function).to_owned();
        self.profile.add_symbol(library, symbol.start, &name)
    }

    fn function(&mut self, name: &str, scope: &Scope, position: Position) -> FunctionId {
        let declared = scope
            .function
            .as_ref()
            .and_then(|declared| Some((declared.file.as_deref()?, declared.line)));
        let definition = match declared {
            Some((file, line)) => Position::new(Some(self.source(file)), line, None),
            // A JIT's lines include those of what it inlined, so they do not tell the file.
            None if self.is_jit => Position::default(),
            None => Position::new(position.source, None, None),
        };
        self.profile.add_named_function(name, definition, Some(self.code.library))
    }

    /// A frame that the profile has symbolicated keeps that, and learns where its function starts.
    fn complete(&mut self, frame: Frame) {
        let Some(scope) =
            self.site.scopes.get(usize::from(frame.inline_depth)).filter(|_| !self.is_jit)
        else {
            return;
        };
        if let Some((source, file)) = frame.position.source.zip(scope.file.as_deref()) {
            let is_same = crate::files::paths::normalise(self.profile.source_path(source)) == file;
            self.profile.sources[source].in_debug_info |= is_same && self.is_trusted;
        }
        let definition = self.profile.functions[frame.function].definition;
        let name = definition.source.map(|source| file_name(self.profile.source_path(source)));
        let declared = scope
            .function
            .as_ref()
            .filter(|declared| declared.file.as_deref().map(file_name) == name);
        if let Some(declared) = declared.filter(|_| definition.line.is_none()) {
            self.profile.functions[frame.function].definition.line = declared.line;
        }
    }

    fn source(&mut self, path: &str) -> SourceId {
        let source = *self.sources.entry(path).or_insert_with(|| self.profile.add_source(path));
        self.profile.sources[source].in_debug_info |= self.is_trusted;
        source
    }
}
