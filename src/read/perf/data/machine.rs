//! The processes of the recorded machine as they change: their names, and what lay where in memory.

use std::collections::BTreeSet;
use std::rc::Rc;

use linux_perf_data::linux_perf_event_reader::{CommOrExecRecord, ForkOrExitRecord};
use rustc_hash::FxHashMap;

use super::header::Header;
use super::jit::{JitCode, perf_map};
use super::kernel::{KERNEL, KernelSymbols};
use super::ranges::Ranges;
use crate::binary::{Image, Images, Mapping, RuntimeAddress, library_at};
use crate::options::InputOptions;
use crate::profile::{
    Address, Diagnostic, DiagnosticKind, LibraryId, Profile, StringId, Value, file_name, phrase,
};
use crate::text::decode_name;

/// What an address turned out to be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Library(LibraryId, Address),
    NamedInKernel(Option<(LibraryId, Address)>, StringId),
    NamedByJit(StringId),
    /// Executable memory that belongs to no file.
    Anonymous(RuntimeAddress),
    Unmapped(RuntimeAddress),
}

/// Forked processes share their parent's memory map until they change it.
#[derive(Clone, Default)]
struct Process {
    memory: Rc<Ranges<Option<(LibraryId, Mapping)>>>,
    jitdumps: Vec<usize>,
}

pub struct Machine<'a> {
    header: &'a Header,
    options: &'a InputOptions,
    finder: &'a dyn Images,
    processes: FxHashMap<i32, Process>,
    thread_names: FxHashMap<i32, Rc<str>>,
    images: FxHashMap<LibraryId, Image>,
    jitdumps: Vec<JitCode>,
    jitdumps_by_path: FxHashMap<(i32, String), Option<usize>>,
    perf_maps: FxHashMap<i32, Option<Ranges<StringId>>>,
    kernel_memory: Ranges<(LibraryId, RuntimeAddress)>,
    /// The kernel's library, and the symbol by which its mapping is anchored.
    kernel: Option<(LibraryId, String, u64)>,
    kernel_symbols: std::cell::OnceCell<Option<KernelSymbols>>,
}

impl<'a> Machine<'a> {
    pub fn new(header: &'a Header, options: &'a InputOptions, finder: &'a dyn Images) -> Self {
        Self {
            header,
            options,
            finder,
            processes: FxHashMap::default(),
            thread_names: FxHashMap::from_iter([(0, "swapper".into())]),
            images: FxHashMap::default(),
            jitdumps: Vec::new(),
            jitdumps_by_path: FxHashMap::default(),
            perf_maps: FxHashMap::default(),
            kernel_memory: Ranges::default(),
            kernel: None,
            kernel_symbols: std::cell::OnceCell::new(),
        }
    }

    pub fn fork(&mut self, fork: &ForkOrExitRecord) {
        if let Some(name) = self.thread_names.get(&fork.ptid).cloned() {
            self.thread_names.insert(fork.tid, name);
        }
        if fork.pid != fork.ppid {
            let parent = self.processes.get(&fork.ppid).cloned().unwrap_or_default();
            self.processes.insert(fork.pid, parent);
        }
    }

    pub fn rename(&mut self, record: &CommOrExecRecord) {
        self.thread_names.insert(record.tid, decode_name(&record.name.as_slice()).into());
        if record.is_execve {
            self.processes.remove(&record.pid);
        }
    }

    pub fn thread_name(&self, tid: i32) -> Rc<str> {
        self.thread_names.get(&tid).cloned().unwrap_or_else(|| format!(":{tid}").into())
    }

    pub fn map_kernel(
        &mut self,
        mapping: Mapping,
        path: &str,
        id: Option<String>,
        profile: &mut Profile,
    ) {
        let anchor = path.strip_prefix(KERNEL);
        let path = if anchor.is_some() { KERNEL } else { path };
        let library = self.add_library(path, id, profile);
        // In place of an offset, the kernel's mapping has the address of its anchor.
        let base = anchor.map_or(mapping.start, |_| RuntimeAddress(mapping.file_offset));
        if let Some(anchor) = anchor {
            self.kernel = Some((library, anchor.to_owned(), base.0));
        }
        self.kernel_memory.insert(mapping.start, mapping.length, (library, base));
    }

    pub fn map(
        &mut self,
        pid: i32,
        mapping: Mapping,
        path: &str,
        id: Option<String>,
        profile: &mut Profile,
    ) {
        let name = file_name(path);
        // A JIT maps its dump only so that the recording names it.
        if name.starts_with("jit-") && name.ends_with(".dump") {
            let found = self.jitdumps_by_path.entry((pid, path.to_owned())).or_insert_with(|| {
                self.jitdumps.push(JitCode::find(path, self.finder, profile)?);
                Some(self.jitdumps.len() - 1)
            });
            let own = &mut self.processes.entry(pid).or_default().jitdumps;
            own.extend(found.filter(|index| !own.contains(index)));
            return;
        }
        let fileless =
            ["//anon", "[anon", "[heap", "[stack", "/dev/zero", "/anon_hugepage", "/SYSV"];
        let is_file = !fileless.iter().any(|start| path.starts_with(start));
        let content = is_file.then(|| (self.add_library(path, id, profile), mapping));
        let memory = &mut self.processes.entry(pid).or_default().memory;
        Rc::make_mut(memory).insert(mapping.start, mapping.length, content);
    }

    fn add_library(&self, path: &str, id: Option<String>, profile: &mut Profile) -> LibraryId {
        let id = id.or_else(|| self.header.build_ids.get(path).cloned());
        profile.add_library(library_at(path, id))
    }

    /// `None` until an address has been located in the library.
    pub fn image(&self, library: LibraryId) -> Option<&Image> {
        self.images.get(&library)
    }

    /// `now` is on the clock that jitdumps use.
    pub fn locate(
        &mut self,
        pid: i32,
        address: RuntimeAddress,
        now: u64,
        profile: &mut Profile,
    ) -> Place {
        let Some(process) = self.processes.get(&pid) else { return Place::Unmapped(address) };
        let mut place = match process.memory.get(address) {
            Some(Some((library, mapping))) => {
                let image = (self.images.entry(library))
                    .or_insert_with(|| self.finder.image(&profile.libraries[library]));
                let place = Place::Library(library, image.relative(mapping, address));
                // A JIT may know what a missing file holds: V8's builtins, or .NET's `/memfd:` code.
                if !image.files.is_empty() {
                    return place;
                }
                place
            }
            Some(None) => Place::Anonymous(address),
            None => Place::Unmapped(address),
        };
        let mut dumps = process.jitdumps.iter();
        if let Some(code) = dumps.find_map(|&index| self.jitdumps[index].locate(address, now)) {
            return Place::Library(code.0, code.1);
        }
        let names =
            self.perf_maps.entry(pid).or_insert_with(|| perf_map(pid, self.options, profile));
        if let Some(name) = names.as_ref().and_then(|names| names.get(address)) {
            place = Place::NamedByJit(name);
        }
        place
    }

    pub fn locate_in_kernel(&self, address: RuntimeAddress, profile: &mut Profile) -> Place {
        let code = (self.kernel_memory.get(address))
            .map(|(library, base)| (library, Address(address.0.wrapping_sub(base.0))));
        let name = self.kernel.as_ref().and_then(|(kernel, anchor, base)| {
            let symbols = self.kernel_symbols.get_or_init(|| {
                let id = profile.libraries[*kernel].code_id.as_ref()?;
                KernelSymbols::of_running_kernel(id, (anchor, *base))
            });
            symbols.as_ref()?.name(address, code.is_none_or(|(library, _)| library != *kernel))
        });
        match (name, code) {
            (Some(name), _) => Place::NamedInKernel(code, profile.strings.intern(name)),
            (None, Some((library, address))) => Place::Library(library, address),
            (None, None) => Place::Unmapped(address),
        }
    }

    pub fn has_jitdumps(&self) -> bool {
        !self.jitdumps.is_empty()
    }

    pub fn warning_of_missing_jitdumps(&self) -> Option<Diagnostic> {
        let missing = self.jitdumps_by_path.iter().filter(|(_, found)| found.is_none());
        let paths: BTreeSet<_> = missing.map(|((_, path), _)| path).collect();
        (!paths.is_empty()).then(|| {
            let paths = Value::list(paths.into_iter().map(Value::path), 3);
            let problem = phrase!("Generated code is described in {}, which was not found.", paths);
            Diagnostic::new(DiagnosticKind::Recording, problem)
                .with_remedy("Give a folder that holds it with --binaries DIR.")
        })
    }
}
