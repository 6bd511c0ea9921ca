//! Which stacks seem to have lost their outer frames, and why.

use std::collections::BTreeMap;

use super::groups::heaviest_first;
use super::stacks::Stacks;
use crate::profile::{FunctionKind, Id, LibraryId, StackId};

/// Linux records 127 frames by default, of which the reader may have left some out.
const NEAR_DEPTH_LIMIT: u32 = 120;
/// A thread's first frames may have no name.
const OUTERMOST: u32 = 3;

#[derive(Default)]
pub struct CutStacks {
    pub weight: f64,
    /// The part that is as deep as a recorder goes.
    pub too_deep: f64,
    /// Where the others break off, the heaviest first.
    pub libraries: Vec<LibraryId>,
}

/// Whether a system starts its processes or threads in a function of this name.
pub fn starts_threads(name: &str) -> bool {
    const PREFIXES: [&str; 6] = [
        "__libc_start_",
        "_dl_start",
        "__clone",
        "__GI___clone",
        "ret_from_fork",
        "secondary_startup",
    ];
    const NAMES: [&str; 12] = [
        "_start",
        "start",
        "clone",
        "clone3",
        "start_thread",
        "thread_start",
        "start_wqthread",
        "_pthread_start",
        "__start_context",
        "common_startup_64",
        "RtlUserThreadStart",
        "BaseThreadInitThunk",
    ];
    NAMES.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Without symbols, a thread's start in one of these cannot be told from any other function.
fn may_start_threads(library: &str) -> bool {
    ["libc.", "libc-", "libpthread", "ld-", "[kernel"].iter().any(|it| library.starts_with(it))
}

impl CutStacks {
    pub(super) fn new(stacks: &Stacks) -> Self {
        let (profile, tree) = (stacks.profile, &stacks.tree);
        let (whole, doubtful): (Vec<_>, Vec<_>) =
            tree.children(None).partition(|&root| reaches_start(stacks, root, OUTERMOST));
        let (mut cut, mut libraries) = (Self::default(), BTreeMap::new());
        let mut called_elsewhere = BTreeMap::new();
        for root in doubtful {
            let function = stacks.function(root);
            let library = stacks
                .frame(root)
                .code
                .map(|code| code.library)
                .or(profile.functions[function].library);
            // V8 logs only JavaScript callers, so native code outside any script stands alone.
            if library.is_some() && profile.recording.format == "V8 log" {
                continue;
            }
            let is_called_elsewhere = *called_elsewhere.entry(function).or_insert_with(|| {
                let mut outermost = stacks.outermost(stacks.of_function(function).iter().copied());
                outermost.any(|call| tree.parent(call).is_some())
            });
            // Only where other stacks show that this system's starts are known by name.
            let is_no_start = !whole.is_empty()
                && library.is_some_and(|library| {
                    profile.functions[function].kind != FunctionKind::Unnamed
                        || !may_start_threads(&profile.libraries[library].name)
                });
            if !is_called_elsewhere && !is_no_start {
                continue;
            }
            let (weight, too_deep) = (stacks.total[root].abs(), weight_near_limit(stacks, root));
            cut.weight += weight;
            cut.too_deep += too_deep;
            if let Some(library) = library.filter(|_| weight > too_deep) {
                *libraries.entry(library).or_insert(0.0) += weight - too_deep;
            }
        }
        libraries.retain(|_, weight| *weight >= cut.weight / 20.0);
        let libraries = heaviest_first(libraries, |&(_, weight)| weight);
        Self { libraries: libraries.into_iter().map(|(library, _)| library).collect(), ..cut }
    }
}

fn reaches_start(stacks: &Stacks, stack: StackId, frames: u32) -> bool {
    let mut callees = stacks.tree.children(Some(stack));
    starts_threads(stacks.profile.function_name(stacks.function(stack)))
        || (frames > 1 && callees.any(|callee| reaches_start(stacks, callee, frames - 1)))
}

fn weight_near_limit(stacks: &Stacks, root: StackId) -> f64 {
    let (mut depths, mut weight) = (Vec::<u32>::new(), 0.0);
    for stack in stacks.tree.subtree(root).map(StackId::new) {
        let above = stacks.tree.parent(stack).map_or(0, |it| depths[it.index() - root.index()]);
        let depth = above + u32::from(stacks.frame(stack).inline_depth == 0);
        weight += if depth >= NEAR_DEPTH_LIMIT { stacks.own[stack].abs() } else { 0.0 };
        depths.push(depth);
    }
    weight
}
