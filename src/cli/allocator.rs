//! A report is millions of small strings, and the system's allocator takes a tenth of the run for them.

use std::time::Duration;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// After a shorter time of reading, there is too little to give back.
const LONG_READING: Duration = Duration::from_secs(3);
const SMALLEST_GAP_KIB: std::ffi::c_long = 64;

/// By default, only gaps of 2 MiB go back to the system.
pub fn configure() {
    mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_min_size, SMALLEST_GAP_KIB);
}

/// A reader's buffers leave gaps between the samples' columns, which add a third to a large profile's
/// memory, and which are too small for the analysis to use.
pub fn after_reading(elapsed: Duration) {
    if elapsed >= LONG_READING {
        rayon::broadcast(|_| mimalloc::collect(true));
        mimalloc::collect(true);
        // From here on, freed memory goes back at once. That is slower, but little work is left.
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    }
}
