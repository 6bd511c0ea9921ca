//! A report is millions of small strings, and the system's allocator takes a tenth of the run for them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::Range;

use mimalloc::MiMalloc;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

/// mimalloc adds up to 128 KiB to a block of these sizes. Each thread's samples are such blocks,
/// so that would add a fifth to a large profile.
const FOR_SYSTEM: Range<usize> = 96 << 10..2 << 20;
const SMALLEST_GAP_KIB: std::ffi::c_long = 64;
const PURGE_DELAY_MS: std::ffi::c_long = 100;

/// By default, only gaps of 2 MiB go back to the system, and only after longer than most runs take.
pub fn configure() {
    mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_min_size, SMALLEST_GAP_KIB);
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MS);
}

struct BySize;

fn is_for_system(size: usize) -> bool {
    FOR_SYSTEM.contains(&size)
}

// SAFETY: Each call is passed on with its caller's guarantees. A block's size never changes without
// `realloc`, so the block always goes back to the allocator that it came from.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match is_for_system(layout.size()) {
            true => unsafe { System.alloc(layout) },
            false => unsafe { MiMalloc.alloc(layout) },
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        match is_for_system(layout.size()) {
            true => unsafe { System.alloc_zeroed(layout) },
            false => unsafe { MiMalloc.alloc_zeroed(layout) },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match is_for_system(layout.size()) {
            true => unsafe { System.dealloc(block, layout) },
            false => unsafe { MiMalloc.dealloc(block, layout) },
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match (is_for_system(layout.size()), is_for_system(size)) {
            (true, true) => unsafe { System.realloc(block, layout, size) },
            (false, false) => unsafe { MiMalloc.realloc(block, layout, size) },
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}

#[test]
fn a_vector_keeps_its_content_as_it_moves_between_the_allocators() {
    let mut numbers = Vec::new();
    (0..1_000_000u32).for_each(|number| numbers.push(number));
    for length in [1_000_000, 100_000, 50_000, 1000] {
        numbers.truncate(length);
        numbers.shrink_to_fit();
        assert!(numbers.iter().copied().eq(0..length as u32));
    }
}
