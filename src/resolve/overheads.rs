//! Recognises allocation, collection, locks, copying and the recorder's own work.

use rayon::prelude::*;
use regex::bytes::RegexSet;

use crate::profile::{
    CategoryRole, EXTERNAL_CATEGORY, FunctionId, Overhead, Owner, PROFILER_CATEGORY, Profile, Table,
};

/// Each pattern holds from the start of a name, less the prefixes of glibc's aliases. The first that
/// fits decides. Sleeping, as on a condition variable or a bare futex, is no cost of locks.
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
/// What writing a line to a log file runs through, besides locks.
const LOG_WRITING: &str = r"(write|fwrite|fflush|fputc|putc|futex_wake)$|IO_|std::(ostream|__ostream_insert|basic_streambuf|basic_ostream|num_put)|std::ostreambuf_iterator";

pub fn classify(profile: &mut Profile) {
    let patterns = NAMES.iter().map(|(_, pattern)| *pattern).chain([LOG_WRITING]);
    let patterns = RegexSet::new(patterns.map(|it| format!("(?-u)^(?:{it})")))
        .expect("the patterns are valid");
    let first_match = |id: FunctionId| {
        // A program may well have a `free` of its own.
        let is_own = profile.classes[id].owner == Owner::Program
            && profile.functions[id].definition.source.is_some();
        if is_own || profile.is_javascript(id) {
            return None;
        }
        let name = profile.function_name(id).trim_start_matches('_');
        let name = name.trim_start_matches("GI_").trim_start_matches('_');
        patterns.matches(name.trim_start_matches("libc_").as_bytes()).iter().next()
    };
    let matches: Vec<_> =
        Vec::from_iter(profile.functions.ids()).into_par_iter().map(first_match).collect();
    let matches: Table<FunctionId, _> = matches.into_iter().collect();
    profile.overheads = profile.frames.map(|frame| {
        let matched = matches[frame.function];
        let by_name = matched.and_then(|index| Some(NAMES.get(index)?.0));
        let Some(category) = frame.category.map(|id| profile.categories[id]) else {
            return by_name;
        };
        let name = &profile.strings[category.name];
        // A script's own files and locks are reached through a native call.
        let writes_log = profile.recording.logs_while_running
            && name != EXTERNAL_CATEGORY
            && (matched == Some(NAMES.len()) || by_name == Some(Overhead::Locks));
        match category.role {
            CategoryRole::GarbageCollection => Some(Overhead::Collection),
            _ if writes_log || name == PROFILER_CATEGORY => Some(Overhead::Recorder),
            CategoryRole::Parsing | CategoryRole::Compilation => Some(Overhead::Compilation),
            _ => by_name,
        }
    });
}
