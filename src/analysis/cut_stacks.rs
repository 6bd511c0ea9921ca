//! Which stacks seem to have lost their outer frames, why, and what would mend it.

use std::collections::BTreeMap;

use super::groups::heaviest_first;
use super::stacks::Stacks;
use crate::profile::{
    CodeClass, Diagnostic, DiagnosticKind, FunctionKind, Id, Language, Library, LibraryId,
    NOTABLE_SHARE_OF_STACKS, Phrase, StackId, StackWalk, Table, Value, is_c_runtime, phrase,
};

/// How many frames Linux records by default.
const LINUX_DEPTH: u32 = 127;
/// How many Go records in a CPU profile.
const GO_CPU_DEPTH: u32 = 64;
/// In its other profiles, before Go 1.23 and since.
const GO_DEPTHS: [u32; 2] = [32, 128];
const V8_DEPTH: u32 = 255;
/// A recorder or a reader may leave out a few of the frames that count towards a limit.
const DEPTH_TOLERANCE: u32 = 7;
/// A thread's first frames may have no name.
const OUTERMOST: u32 = 3;
/// How many libraries a warning names.
const NAMES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    /// The walk could not get past a native function.
    BrokenChain,
    NativeDepth,
    GoDepth(u32),
    V8Depth,
    BranchRecords,
}

#[derive(Clone, Copy, Default)]
struct Depth {
    frames: u32,
    /// Without the inlined ones.
    calls: u32,
}

pub fn diagnose(stacks: &Stacks) -> Option<Diagnostic> {
    Evidence::new(stacks).warning()
}

struct Evidence<'a> {
    stacks: &'a Stacks<'a>,
    depths: Table<StackId, Depth>,
    deepest: Depth,
}

impl<'a> Evidence<'a> {
    fn new(stacks: &'a Stacks<'a>) -> Self {
        let (mut depths, mut deepest) = (Table::<StackId, Depth>::default(), Depth::default());
        let is_call = stacks.profile.frames.map(|frame| frame.inline_depth == 0);
        for stack in stacks.tree.ids() {
            let above = stacks.tree.parent(stack).map_or(Depth::default(), |parent| depths[parent]);
            let calls = above.calls + u32::from(is_call[stacks.tree.key(stack)]);
            depths.push(Depth { frames: above.frames + 1, calls });
            deepest.frames = deepest.frames.max(above.frames + 1);
            deepest.calls = deepest.calls.max(calls);
        }
        Self { stacks, depths, deepest }
    }

    fn warning(&self) -> Option<Diagnostic> {
        let recording = &self.stacks.profile.recording;
        if recording.is_unwound || self.deepest.frames == 0 {
            return None;
        }
        let absent = "The samples have no call stacks, so each total is just the self weight.";
        let absent = Diagnostic::new(DiagnosticKind::Stacks, absent).with_share(1.0);
        match recording.stack_walk {
            StackWalk::Omitted => Some(
                absent.with_remedy("Record them with `perf record --call-graph dwarf` or `-g`."),
            ),
            StackWalk::Unknown if self.deepest.calls <= 1 => {
                let mut roots = self.stacks.tree.children(None).map(|it| self.stacks.function(it));
                let first = roots.next()?;
                roots.any(|other| other != first).then_some(absent)
            }
            _ => self.warning_of_cuts(),
        }
    }

    fn warning_of_cuts(&self) -> Option<Diagnostic> {
        let profile = self.stacks.profile;
        let (mut causes, libraries) = self.cuts();
        // The reader had the unwind tables, and has said better where chains break.
        if profile.recording.diagnostics.iter().any(|it| it.kind == DiagnosticKind::Stacks) {
            causes.remove(&Cause::BrokenChain);
        }
        let cut: f64 = causes.values().sum();
        let all: f64 = self.stacks.own.values().iter().map(|weight| weight.abs()).sum();
        if cut <= all * NOTABLE_SHARE_OF_STACKS {
            return None;
        }
        let problem = phrase!(
            "At least {} of the stacks seem to be cut short, so outer functions have too little \
             total weight.",
            Value::Share(cut / all)
        );
        let libraries = heaviest_first(libraries, |&(_, weight)| weight).into_iter();
        let names = libraries.filter(|&(_, weight)| weight >= cut / 20.0);
        let names = names.map(|(library, _)| &profile.libraries[library]);
        let &(cause, _) = heaviest_first(causes, |&(_, weight)| weight).first()?;
        let remedy = self.remedy(cause, names.collect());
        Some(
            Diagnostic::new(DiagnosticKind::Stacks, problem)
                .with_remedy(remedy)
                .with_share(cut / all),
        )
    }

    /// The weight of the cut stacks by cause, and that of the broken chains by where they end.
    fn cuts(&self) -> (BTreeMap<Cause, f64>, BTreeMap<LibraryId, f64>) {
        let (stacks, profile, tree) = (self.stacks, self.stacks.profile, &self.stacks.tree);
        let (whole, doubtful): (Vec<_>, Vec<_>) = tree
            .children(None)
            .partition(|&root| reaches(stacks, root, OUTERMOST, |it| it.starts_threads));
        let (mut causes, mut libraries) = (BTreeMap::new(), BTreeMap::new());
        let mut called = BTreeMap::new();
        for root in doubtful {
            let function = stacks.function(root);
            let library = profile.library_of(stacks.frame(root));
            if (library.is_some() && profile.recording.native_code_has_no_callers)
                || reaches(stacks, root, OUTERMOST, |it| it.is_entry_point)
            {
                continue;
            }
            let (is_callee, is_called_by_others) = *called.entry(function).or_insert_with(|| {
                let nodes = stacks.of_function(function).iter().copied();
                let has_caller = |node| tree.parent(node).is_some();
                (nodes.clone().any(has_caller), stacks.outermost(nodes).any(has_caller))
            });
            // Without symbols, a thread's start cannot be told from any other function.
            let may_be_start = profile.functions[function].kind == FunctionKind::Unnamed
                && library.is_some_and(|library| {
                    let name = &profile.libraries[library].name;
                    is_c_runtime(name) || name.starts_with("[kernel")
                });
            // Only where other stacks show that this system's starts are known by name.
            let is_no_start = !whole.is_empty() && library.is_some() && !may_be_start;
            let root_facts = Root {
                language: match profile.recording.stack_walk {
                    StackWalk::Unknown => profile.classes[function].language,
                    _ => Language::Native,
                },
                is_callee,
                is_false: is_called_by_others || is_no_start,
                may_be_start,
            };
            for stack in tree.subtree(root).map(StackId::new) {
                let weight = stacks.own[stack].abs();
                if weight > 0.0
                    && let Some(cause) = self.cause(root_facts, self.depths[stack])
                {
                    *causes.entry(cause).or_insert(0.0) += weight;
                    if let (Cause::BrokenChain, Some(library)) = (cause, library) {
                        *libraries.entry(library).or_insert(0.0) += weight;
                    }
                }
            }
        }
        (causes, libraries)
    }

    /// Why a stack of this depth is cut, if it is.
    fn cause(&self, root: Root, depth: Depth) -> Option<Cause> {
        let is_near = |depth: u32, limit: u32| depth.abs_diff(limit) <= DEPTH_TOLERANCE;
        // A limit explains a stack only if no other stack passes it.
        let is_at = |limit| is_near(depth.frames, limit) && is_near(self.deepest.frames, limit);
        let walk = self.stacks.profile.recording.stack_walk;
        match root.language {
            Language::Interpreted | Language::Java => None,
            Language::JavaScript => (root.is_callee && is_at(V8_DEPTH)).then_some(Cause::V8Depth),
            Language::Go => {
                let limit = GO_DEPTHS.into_iter().chain([GO_CPU_DEPTH]).find(|&it| is_at(it))?;
                let is_full = depth.frames >= limit;
                // Outside CPU profiles, Go hides the runtime's frames after it has counted them.
                let is_cut = if limit == GO_CPU_DEPTH { is_full } else { root.is_callee };
                is_cut.then_some(Cause::GoDepth(limit))
            }
            Language::Native if walk == StackWalk::BranchRecords => {
                let is_full = depth.calls == self.deepest.calls && depth.calls > 8;
                (root.is_false || (is_full && root.is_callee)).then_some(Cause::BranchRecords)
            }
            Language::Native => {
                let is_deep = depth.calls + DEPTH_TOLERANCE >= LINUX_DEPTH;
                let is_at_limit = root.is_callee
                    && is_near(depth.calls, LINUX_DEPTH)
                    && is_near(self.deepest.calls, LINUX_DEPTH);
                let stands_alone =
                    walk == StackWalk::Perf && depth.calls <= 1 && !root.may_be_start;
                if is_at_limit || (is_deep && root.is_false) {
                    Some(Cause::NativeDepth)
                } else {
                    (root.is_false || stands_alone).then_some(Cause::BrokenChain)
                }
            }
        }
    }

    fn remedy(&self, cause: Cause, libraries: Vec<&Library>) -> Phrase {
        let is_perf = self.stacks.profile.recording.stack_walk == StackWalk::Perf;
        let record = match is_perf {
            true => "use `perf record --call-graph dwarf`",
            false => "record with deeper or DWARF stacks",
        };
        let names = Value::list(libraries.iter().map(|it| Value::name(&it.name)), NAMES);
        match cause {
            Cause::BrokenChain if libraries.is_empty() => {
                phrase!("Build with frame pointers, or {}.", record)
            }
            Cause::BrokenChain if libraries.iter().all(|library| library.is_system()) => {
                phrase!("They break off in {}, which your build does not change: {}.", names, record)
            }
            Cause::BrokenChain => {
                phrase!("They break off in {}: build with frame pointers, or {}.", names, record)
            }
            Cause::NativeDepth if is_perf || self.deepest.calls <= LINUX_DEPTH + DEPTH_TOLERANCE => {
                "Most are as deep as the recorder goes: for perf, raise `sysctl \
                 kernel.perf_event_max_stack`, and give `perf script` a larger --max-stack.".into()
            }
            Cause::NativeDepth => "Most are very deep: raise the recorder's limit on depth.".into(),
            Cause::GoDepth(GO_CPU_DEPTH) => phrase!(
                "Go's CPU profiler keeps only the innermost {} frames, and has no setting for more. \
                 On Linux, `perf record -g` goes deeper.",
                GO_CPU_DEPTH
            ),
            Cause::GoDepth(limit) => phrase!(
                "Go kept only the innermost {} frames. Since Go 1.23, GODEBUG=profstackdepth=1024 \
                 keeps more.",
                limit
            ),
            Cause::V8Depth => phrase!("V8 keeps only the innermost {} frames.", V8_DEPTH),
            Cause::BranchRecords => {
                "`--call-graph lbr` keeps only the latest calls, 32 on most processors. Record with \
                 `perf record --call-graph dwarf`.".into()
            }
        }
    }
}

/// What is known of a stack's outermost function.
#[derive(Clone, Copy)]
struct Root {
    /// A runtime knows all of its frames, so only a limit on depth cuts them.
    language: Language,
    /// Somewhere it has a caller, if only itself.
    is_callee: bool,
    /// Other stacks show that threads do not start in it.
    is_false: bool,
    may_be_start: bool,
}

/// Whether a function whose class fits is on a path of so many frames that starts at a node.
fn reaches(stacks: &Stacks, stack: StackId, frames: u32, fits: fn(CodeClass) -> bool) -> bool {
    let mut callees = stacks.tree.children(Some(stack));
    fits(stacks.profile.classes[stacks.function(stack)])
        || (frames > 1 && callees.any(|callee| reaches(stacks, callee, frames - 1, fits)))
}
