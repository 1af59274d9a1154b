//! An allocator for instances that live for one call.
//!
//! Growing memory costs the host system calls, and is a large part of a short call's time. So the first allocations
//! come from a static arena and are never freed. A policy that needs more gets the standard allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};

const SIZE: usize = 128 << 10;

struct Arena {
    bytes: UnsafeCell<[u8; SIZE]>,
    used: Cell<usize>,
}

// SAFETY: this is compiled only for wasm32 without atomics, which has one thread.
unsafe impl Sync for Arena {}

#[global_allocator]
static ARENA: Arena = Arena { bytes: UnsafeCell::new([0; SIZE]), used: Cell::new(0) };

// SAFETY: each block from the arena is aligned, lies within it, and is handed out once.
unsafe impl GlobalAlloc for Arena {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let base = self.bytes.get().cast::<u8>();
        let start = (base.addr() + self.used.get()).next_multiple_of(layout.align()) - base.addr();
        if start > SIZE || layout.size() > SIZE - start {
            // SAFETY: the caller's promises about the layout are passed on.
            return unsafe { System.alloc(layout) };
        }
        self.used.set(start + layout.size());
        base.wrapping_add(start)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if block.addr().wrapping_sub(self.bytes.get().addr()) >= SIZE {
            // SAFETY: a block outside the arena came from `System`, with this layout.
            unsafe { System.dealloc(block, layout) }
        }
    }
}
