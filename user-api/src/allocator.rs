//! Recording what a Rust program allocates.

use crate::runtime::observe;
use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;

/// A global allocator that records what another one allocates, by call path, when
/// `SCOREP_MEMORY_RECORDING` is true.
///
/// ```no_run
/// #[global_allocator]
/// static ALLOCATOR: partitur::Allocator = partitur::Allocator::new(std::alloc::System);
/// ```
///
/// It needs no shared library, and under `partitur run --memory` each block still counts once.
/// Without the feature `record` it is just the allocator inside.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Allocator<A = System>(A);

impl<A> Allocator<A> {
    /// Leaves the work to `inner`.
    pub const fn new(inner: A) -> Self {
        Self(inner)
    }

    /// The allocator that does the work.
    pub const fn inner(&self) -> &A {
        &self.0
    }
}

/// Runs `call`, and gives its very pointer.
#[inline(always)]
fn observed(old: *mut u8, size: usize, call: impl FnOnce() -> *mut u8) -> *mut u8 {
    let mut block = ptr::null_mut();
    observe(old.addr(), size, || {
        block = call();
        block.addr()
    });
    block
}

// SAFETY: each call is made once, as it came, to an allocator that keeps the same promises.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Allocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        observed(ptr::null_mut(), layout.size(), || unsafe {
            self.0.alloc(layout)
        })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        observed(ptr::null_mut(), layout.size(), || unsafe {
            self.0.alloc_zeroed(layout)
        })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        observed(block, size, || unsafe {
            self.0.realloc(block, layout, size)
        })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        observe(block.addr(), 0, || {
            // SAFETY: the caller's promise.
            unsafe { self.0.dealloc(block, layout) };
            0
        });
    }
}
