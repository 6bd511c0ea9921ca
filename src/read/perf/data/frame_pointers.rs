//! Tells from the unwind tables where a chain of frame pointers is wrong.
//!
//! The kernel finds a function's caller through that function's frame pointer. If the function
//! keeps none, the register still holds that of a caller, and at least one caller is skipped; or it
//! holds data, and the chain ends. Nothing in the chain itself shows either.

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, EhFrameOffset, EndianSlice, LittleEndian,
    RegisterRule, UnwindContext, UnwindSection,
};
use object::{Architecture, Object, ObjectSymbol};
use rustc_hash::FxHashMap;

use super::machine::{Machine, Place};
use super::unwind::{Section, section};
use crate::binary::Image;
use crate::profile::{
    Diagnostic, DiagnosticKind, LibraryId, NOTABLE_SHARE_OF_STACKS, Profile, Value, is_c_runtime,
    phrase, starts_threads,
};

/// In bytes. Every function lacks its frame pointer on entry and exit, which is not worth a warning.
const LONGEST_PROLOGUE: u64 = 16;

/// What is known of a function's frame pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FramePointer {
    Kept,
    Omitted(LibraryId),
    /// Omitted in code where threads may start, and where a chain ends in any case.
    OmittedInRuntime(LibraryId),
    /// Nothing is known, or the function's callers are of no interest.
    Unknown,
}

#[derive(Default)]
pub struct FramePointers {
    tables: FxHashMap<LibraryId, Option<UnwindTable>>,
    /// The weight of the wrong chains, by the library in which they first go wrong.
    wrong: BTreeMap<LibraryId, f64>,
    /// The part of that weight in which only the leaf omits its frame pointer.
    only_in_leaf: f64,
    /// Whether each function that was asked about keeps one, by its library and start.
    functions: BTreeMap<(LibraryId, u64), bool>,
}

impl FramePointers {
    pub fn at(&mut self, place: Place, machine: &Machine, profile: &Profile) -> FramePointer {
        let Place::Library(library, address) = place else { return FramePointer::Unknown };
        let Some(image) = machine.image(library) else { return FramePointer::Unknown };
        let Some(table) = self.tables.entry(library).or_insert_with(|| UnwindTable::new(image))
        else {
            return FramePointer::Unknown;
        };
        let in_runtime = table.hides_its_starts || is_c_runtime(&profile.libraries[library].name);
        let function = table.function_at(address.0.wrapping_add(image.base));
        if let Some((start, keeps_one)) = function {
            *self.functions.entry((library, start)).or_default() |= keeps_one;
        }
        match function {
            Some((_, true)) if in_runtime => FramePointer::Unknown,
            Some((_, true)) => FramePointer::Kept,
            Some((start, _)) if table.outermost.contains(&start) => FramePointer::Unknown,
            Some(_) if in_runtime => FramePointer::OmittedInRuntime(library),
            Some(_) => FramePointer::Omitted(library),
            None => FramePointer::Unknown,
        }
    }

    /// `chain` has the leaf last.
    pub fn judge(&mut self, chain: &[FramePointer], weight: f64) {
        let Some((leaf, callers)) = chain.split_last() else { return };
        let in_callers = callers.iter().rev().find_map(|caller| match caller {
            FramePointer::Omitted(library) => Some(*library),
            _ => None,
        });
        let in_leaf = match leaf {
            FramePointer::Omitted(library) | FramePointer::OmittedInRuntime(library) => {
                Some(*library)
            }
            _ => None,
        };
        let Some(library) = in_leaf.or(in_callers) else { return };
        *self.wrong.entry(library).or_default() += weight;
        if in_callers.is_none() && callers.last() == Some(&FramePointer::Kept) {
            self.only_in_leaf += weight;
        }
    }

    /// A build with frame pointers still has leaves and precompiled code without them.
    fn rebuilding_helps(&self, library: LibraryId, profile: &Profile) -> bool {
        let functions = self.functions.range((library, 0)..=(library, u64::MAX));
        let keeping = functions.clone().filter(|&(_, &keeps_one)| keeps_one).count();
        !profile.libraries[library].is_system() && keeping * 2 < functions.count()
    }

    /// `total` is the weight of all samples.
    pub fn warning(&self, total: f64, profile: &Profile) -> Option<Diagnostic> {
        let wrong: f64 = self.wrong.values().sum();
        if wrong <= total * NOTABLE_SHARE_OF_STACKS {
            return None;
        }
        let mut libraries = Vec::from_iter(self.wrong.iter().filter(|it| *it.1 >= wrong / 20.0));
        if libraries.is_empty() {
            libraries.extend(&self.wrong);
        }
        libraries.sort_by(|a, b| b.1.total_cmp(a.1));
        let names = libraries.iter().map(|(id, _)| Value::name(&profile.libraries[**id].name));
        let (share, names) = (Value::Share(wrong / total), Value::list(names, 4));
        let (problem, remedy) = if self.only_in_leaf * 2.0 > wrong {
            let problem = phrase!(
                "{} of the stacks skip a caller, because innermost functions in {} keep no frame \
                 pointers. The skipped callers have too little total weight; self weights are right.",
                share,
                names
            );
            let remedy = "Record with `perf record --call-graph dwarf`: compilers omit the frame \
                          pointer in code that calls nothing, even with -fno-omit-frame-pointer.";
            (problem, remedy)
        } else {
            let problem = phrase!(
                "{} of the stacks are cut short or skip callers, because code in {} has no frame \
                 pointers. Totals and callers are wrong; self weights are right.",
                share,
                names
            );
            let remedy = match libraries.iter().any(|(id, _)| self.rebuilding_helps(**id, profile))
            {
                true => {
                    "Record with `perf record --call-graph dwarf`, or build with \
                     -fno-omit-frame-pointer (Rust: -C force-frame-pointers=yes)."
                }
                false => "Record with `perf record --call-graph dwarf`, which needs none.",
            };
            (problem, remedy)
        };
        let warning = Diagnostic::new(DiagnosticKind::Stacks, problem);
        Some(warning.with_remedy(remedy).with_share(wrong / total))
    }
}

/// A library's `.eh_frame`. Go's `.debug_frame` would mislead: it describes every frame by the
/// stack pointer, although Go keeps frame pointers.
struct UnwindTable {
    content: Section,
    bases: BaseAddresses,
    architecture: Architecture,
    /// Sorted. The virtual addresses of each function, and where its entry lies.
    functions: Vec<(Range<u64>, EhFrameOffset)>,
    /// The addresses of `main` and of the functions in which threads start.
    outermost: Vec<u64>,
    /// A stripped static program holds the C runtime, whose functions cannot be told from its own.
    hides_its_starts: bool,
}

impl UnwindTable {
    fn new(image: &Image) -> Option<Self> {
        let (addresses, content) =
            image.files.iter().find_map(|file| section(file, ".eh_frame"))?;
        let files = Vec::from_iter(image.files.iter().flat_map(|it| object::File::parse(&it[..])));
        let symbols = || files.iter().flat_map(|file| file.symbols().chain(file.dynamic_symbols()));
        let is_outermost = |name| name == "main" || starts_threads(name);
        let outermost = symbols().filter(|symbol| symbol.name().is_ok_and(is_outermost));
        let mut table = Self {
            content,
            bases: BaseAddresses::default().set_eh_frame(addresses.start),
            architecture: files.first().filter(|file| file.is_little_endian())?.architecture(),
            functions: Vec::new(),
            outermost: outermost.map(|symbol| symbol.address()).collect(),
            hides_its_starts: symbols().next().is_none(),
        };
        let (section, mut functions) = (table.section()?, Vec::new());
        let mut entries = section.entries(&table.bases);
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(partial) = entry
                && let Ok(entry) = partial.parse(EhFrame::cie_from_offset)
            {
                let addresses = entry.initial_address()..entry.end_address();
                functions.push((addresses, EhFrameOffset(entry.offset())));
            }
        }
        functions.sort_by_key(|(addresses, _)| addresses.start);
        table.functions = functions;
        Some(table)
    }

    fn section(&self) -> Option<EhFrame<EndianSlice<'_, LittleEndian>>> {
        let mut section = EhFrame::new(&self.content, LittleEndian);
        section.set_address_size(self.architecture.address_size()?.bytes());
        if self.architecture == Architecture::Aarch64 {
            section.set_vendor(gimli::Vendor::AArch64);
        }
        Some(section)
    }

    /// The start of the function at a virtual address, and whether it has a frame pointer there.
    /// Compilers put off setting it up until a path makes a call.
    fn function_at(&self, address: u64) -> Option<(u64, bool)> {
        let after = self.functions.partition_point(|(addresses, _)| addresses.start <= address);
        let (addresses, offset) = self.functions[..after].last()?;
        if !addresses.contains(&address) {
            return None;
        }
        let pointer = match self.architecture {
            Architecture::X86_64 => gimli::X86_64::RBP,
            Architecture::I386 => gimli::X86::EBP,
            Architecture::Aarch64 => gimli::AArch64::X29,
            _ => return None,
        };
        let section = self.section()?;
        let entry = section.fde_from_offset(&self.bases, *offset, EhFrame::cie_from_offset).ok()?;
        let mut context = UnwindContext::new();
        let mut rows = entry.rows(&section, &self.bases, &mut context).ok()?;
        let (mut has_one_anywhere, mut is_in_long_row_without) = (false, false);
        while let Some(row) = rows.next_row().ok()? {
            let has_one = match row.cfa() {
                // On AArch64, gcc saves the register but goes on counting from the stack pointer.
                _ if self.architecture == Architecture::Aarch64 => {
                    matches!(row.register(pointer), Some(RegisterRule::Offset(_)))
                }
                CfaRule::RegisterAndOffset { register, .. } => *register == pointer,
                // A function that aligns its stack anew.
                CfaRule::Expression(_) => true,
            };
            let length = row.end_address().saturating_sub(row.start_address());
            has_one_anywhere |= has_one;
            is_in_long_row_without |=
                !has_one && row.contains(address) && length > LONGEST_PROLOGUE;
        }
        Some((addresses.start, has_one_anywhere && !is_in_long_row_without))
    }
}
