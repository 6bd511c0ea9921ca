//! Recognises allocation, collection, locks, copying and the recorder's own work.

use rayon::prelude::*;
use regex::bytes::RegexSet;
use rustc_hash::FxHashSet;

use crate::profile::{
    CategoryRole, EXTERNAL_CATEGORY, FunctionId, Overhead, PROFILER_CATEGORY, Profile, Table,
};

/// Each pattern is matched at the start of a name, without the prefixes of glibc's aliases, and the
/// first match decides. Sleeping on a condition variable or a bare futex does not count as locking.
const NAMES: [(Overhead, &str); 21] = [
    (Overhead::Recorder, r"runtime/pprof\.(profileWriter|\(\*profileBuilder\))|jdk[./]jfr[./]"),
    (
        Overhead::Recorder,
        r"v8::internal::(V8FileLogger|Logger|LogFile|PerfJitLogger|LinuxPerf\w+Logger)::",
    ),
    (
        Overhead::Collection,
        r"runtime\.(gcBgMarkWorker|gcAssistAlloc|gcDrain|gcStart|bgsweep|bgscavenge|wbBufFlush|gcWriteBarrier|GC$)",
    ),
    (
        Overhead::Collection,
        r"\(garbage collector\)|v8::internal::Heap::CollectGarbage|js::gc::GCRuntime::collect|js::Nursery::collect",
    ),
    (
        Overhead::Collection,
        r"(gc_collect_main|PyGC_Collect|gc_marks|gc_sweep)\b|G1(ParScanThreadState|CMTask|ConcurrentMark)::|PSPromotionManager::",
    ),
    (
        Overhead::Allocation,
        r"(je_|rjem_|tc_|mi_|int_)?(malloc|calloc|realloc|free|cfree|posix_memalign|aligned_alloc)($|[@(.])",
    ),
    (
        Overhead::Allocation,
        r"(malloc_consolidate|unlink_chunk|tcache_(get|put)|sysmalloc)\b|operator (new|delete)|Rtl(Allocate|ReAllocate|Free)Heap",
    ),
    (
        Overhead::Allocation,
        r"(rustc::)?_*(rust|rdl)_(alloc|dealloc|realloc)|alloc::alloc::|<?alloc::raw_vec::.*(grow|allocate|reserve)",
    ),
    (Overhead::Allocation, r"runtime\.(mallocgc|newobject|newarray|makeslice|growslice|makemap)"),
    (
        Overhead::Allocation,
        r"Py(Object|Mem)_(Malloc|Realloc|Free)$|MemAllocator::allocate|v8::internal::Runtime_AllocateIn",
    ),
    (
        Overhead::Copying,
        r"(memcpy|memmove|mempcpy|bcopy|platform_memmove)($|[_@(])|(rep_movs_alternative|copy_user_\w+|copy_(to|from)_user)$",
    ),
    (
        Overhead::Copying,
        r"runtime\.(memmove|typedmemmove|typedslicecopy|duffcopy|concatstring|slicebytetostring|stringtoslicebyte)",
    ),
    (
        Overhead::Copying,
        r"<(alloc|std|hashbrown)::.* as core::clone::Clone>::clone|alloc::slice::.*to_vec|core::(ptr|intrinsics)::copy",
    ),
    (
        Overhead::Copying,
        r"std::_Rb_tree<.*>::_M_copy[<(]|std::_Hashtable<.*>::_M_assign[<(]|std::__uninitialized_copy_a<",
    ),
    (
        Overhead::Copying,
        r"deepcopy($| \()|java[./]util[./]Arrays\.copyOf|j(byte|short|int|long)_(disjoint_)?arraycopy",
    ),
    (
        Overhead::Locks,
        r"pthread_(mutex_(un|try|timed)?lock|rwlock_(rd|wr|un)lock|spin_lock)|lll_(un)?lock|psynch_mutex|os_unfair_lock",
    ),
    (
        Overhead::Locks,
        r"(raw_spin_(un)?lock|native_queued_spin_lock)|Rtl(EnterCriticalSection|AcquireSRWLock)|take_gil$",
    ),
    (Overhead::Locks, r"(internal/)?sync\.\(\*(RW)?Mutex\)\.|runtime\.(lock2|unlock2)$"),
    (
        Overhead::Locks,
        r"<?(std::(sync|sys)::[\w:]*(Mutex|RwLock)|parking_lot::raw_\w+::Raw\w+)\b.*::(lock|unlock|read|write)|std::mutex::(un)?lock",
    ),
    (
        Overhead::Locks,
        r"java[./]util[./]concurrent[./]locks[./]Reentrant\w*Lock[.$]|ObjectMonitor::(enter|exit|TrySpin)",
    ),
    (
        Overhead::Compilation,
        r"CompileBroker::compiler_thread_loop|v8::internal::(Compiler::Compile|Runtime_CompileLazy)",
    ),
];
/// The functions that a write to a log file runs through. Locks are not among them: the
/// engine takes the same ones to wake its helper threads.
const LOG_WRITING: &str = r"(write|fwrite|fflush|fputc|putc)$|IO_|std::(ostream|__ostream_insert|basic_streambuf|basic_ostream|num_put)|std::ostreambuf_iterator";

pub fn classify(profile: &mut Profile) {
    let patterns = NAMES.iter().map(|(_, pattern)| *pattern).chain([LOG_WRITING]);
    let patterns = RegexSet::new(patterns.map(|it| format!("(?-u)^(?:{it})")))
        .expect("the patterns are valid");
    let recognise = |id: FunctionId| {
        // A program may well have a `free` of its own.
        if profile.is_own_source(id) || profile.is_javascript(id) {
            return (None, false);
        }
        let name = profile.function_name(id).trim_start_matches('_');
        let name = name.trim_start_matches("GI_").trim_start_matches('_');
        let first = patterns.matches(name.trim_start_matches("libc_").as_bytes()).iter().next();
        let overhead = first.and_then(|index| Some(NAMES.get(index)?.0));
        let writes = first == Some(NAMES.len());
        (overhead, writes || overhead == Some(Overhead::Recorder))
    };
    let (by_name, may_write_log): (Vec<_>, Vec<_>) =
        Vec::from_iter(profile.functions.ids()).into_par_iter().map(recognise).unzip();
    if profile.recording.logs_while_running {
        recategorise_log_writing(profile, &Table::from_iter(may_write_log));
    }
    let by_category = profile.categories.map(|category| match category.role {
        CategoryRole::GarbageCollection => Some(Overhead::Collection),
        CategoryRole::Parsing | CategoryRole::Compilation => Some(Overhead::Compilation),
        _ => (&profile.strings[category.name] == PROFILER_CATEGORY).then_some(Overhead::Recorder),
    });
    let by_name: Table<FunctionId, _> = Table::from_iter(by_name);
    profile.overheads = (profile.frames)
        .map(|frame| frame.category.and_then(|it| by_category[it]).or(by_name[frame.function]));
}

/// V8 writes its log in the middle of other work, and most versions record the state of that work,
/// such as compiling. These frames get the profiler's category, so that charts and findings agree.
fn recategorise_log_writing(profile: &mut Profile, may_write_log: &Table<FunctionId, bool>) {
    let profiler = profile.add_category(PROFILER_CATEGORY, CategoryRole::Other);
    let stays = profile.categories.map(|category| {
        // A script reaches its own files through a native call.
        &profile.strings[category.name] == EXTERNAL_CATEGORY
            || matches!(category.role, CategoryRole::GarbageCollection | CategoryRole::Idle)
    });
    // What is inlined into such a function has its address, and writes the log whatever its name.
    let writing = profile.frames.iter().filter(|(_, frame)| may_write_log[frame.function]);
    let addresses = FxHashSet::from_iter(writing.filter_map(|(_, frame)| frame.code));
    for id in profile.frames.ids() {
        let frame = &mut profile.frames[id];
        let writes =
            may_write_log[frame.function] || frame.code.is_some_and(|it| addresses.contains(&it));
        if writes && frame.category.is_some_and(|it| !stays[it]) {
            frame.category = Some(profiler);
        }
    }
}
