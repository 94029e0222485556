//! Memory for reading symbols. A function's first call may come from a signal handler that has
//! interrupted `malloc`, or from inside the program's own allocator.

use crate::heap::unseen;
use crate::os::thread_id;
use dlmalloc::Dlmalloc;
use partitur_symbols::Modules;
use std::alloc::{GlobalAlloc, Layout, System};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::time::Duration;

/// The process id of the thread that holds the heap, or 0.
static LOCK: AtomicU32 = AtomicU32::new(0);
/// That thread.
static HOLDER: AtomicUsize = AtomicUsize::new(0);
static mut HEAP: Dlmalloc = Dlmalloc::new();
static mut MODULES: Modules = Modules::new();

/// The global allocator of partitur's libraries: the system's, except while symbols are read.
pub struct Allocator;

impl Allocator {
    #[inline]
    fn private_heap() -> Option<*mut Dlmalloc> {
        let holder = HOLDER.load(Relaxed);
        (holder != 0 && holder == thread_id()).then_some(&raw mut HEAP)
    }
}

macro_rules! forward {
    ($private:ident($($argument:expr),*) else $system:expr) => {
        // SAFETY: the caller's promises are passed on, and only the holder touches the heap.
        unsafe { Self::private_heap().map_or_else(|| unseen(|| $system), |heap| (*heap).$private($($argument),*)) }
    };
}

// SAFETY: a block goes back to the heap that it came from: see `with_modules`.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        forward!(malloc(layout.size(), layout.align()) else System.alloc(layout))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        forward!(calloc(layout.size(), layout.align()) else System.alloc_zeroed(layout))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        forward!(free(block, layout.size(), layout.align()) else System.dealloc(block, layout))
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        forward!(realloc(block, layout.size(), layout.align(), size) else System.realloc(block, layout, size))
    }
}

/// Runs `work` alone and on the private heap. Signals must be blocked.
///
/// What `work` allocates must be freed by it or live in the modules, and it must free nothing else.
pub(crate) fn with_modules(work: impl FnOnce(&mut Modules) -> u32) -> Option<u32> {
    let me = std::process::id();
    let (mut earlier, mut pause) = (LOCK.swap(me, Acquire), Duration::from_micros(20));
    while earlier == me {
        std::thread::sleep(pause);
        // Hundreds of threads that ask often would keep the holder from its core.
        pause = (pause + pause / 4).min(Duration::from_millis(50));
        earlier = LOCK.swap(me, Acquire);
    }
    let (heap, modules) = (&raw mut HEAP, &raw mut MODULES);
    if earlier != 0 {
        // SAFETY: we hold the lock. A fork has left both half changed, so neither is dropped.
        unsafe {
            heap.write(Dlmalloc::new());
            modules.write(Modules::new());
        }
    }
    HOLDER.store(thread_id(), Relaxed);
    // SAFETY: we hold the lock.
    let result = catch_unwind(AssertUnwindSafe(|| work(unsafe { &mut *modules }))).ok();
    HOLDER.store(0, Relaxed);
    LOCK.store(0, Release);
    result
}

/// In a forked child, where a new thread can get the id of one that held the heap.
pub(crate) fn forget_holder() {
    HOLDER.store(0, Relaxed);
}
