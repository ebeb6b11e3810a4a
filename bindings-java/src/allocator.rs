//! A message is made on one thread and freed on another, which glibc's allocator is slow at, and mimalloc is not.
//! Huge blocks stay with the system, which grows them in place and takes them back at once.

use std::alloc::{GlobalAlloc, Layout, System};

use libmimalloc_sys::mi_malloc;
use mimalloc::MiMalloc;

const HUGE: usize = 2 << 20;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

struct BySize;

// SAFETY: a block's size picks its allocator, and a block that changes sides is moved.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on, and mimalloc aligns every block to a word.
        unsafe {
            match layout.size() {
                HUGE.. => System.alloc(layout),
                size if layout.align() <= align_of::<usize>() => mi_malloc(size).cast(),
                _ => MiMalloc.alloc(layout),
            }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { if layout.size() < HUGE { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) } }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { if layout.size() < HUGE { MiMalloc.dealloc(block, layout) } else { System.dealloc(block, layout) } }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above; a move copies no more than both blocks hold.
        unsafe {
            match (layout.size() < HUGE, size < HUGE) {
                (true, true) => MiMalloc.realloc(block, layout, size),
                (false, false) => System.realloc(block, layout, size),
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
