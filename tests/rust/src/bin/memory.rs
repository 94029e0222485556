//! A program that records its allocations: small ones from an arena, which `malloc` never sees.

#![allow(unsafe_code)]

use partitur::{Allocator, instrument};
use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};

static ARENA: [AtomicU8; 1 << 16] = [const { AtomicU8::new(0) }; _];
static USED: AtomicUsize = AtomicUsize::new(0);

struct Packed;

#[global_allocator]
static ALLOCATOR: Allocator<Packed> = Allocator::new(Packed);

// SAFETY: each byte of the arena is given out once, and the system's allocator does the rest.
unsafe impl GlobalAlloc for Packed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let is_tiny = layout.size() < 8 && layout.align() == 1;
        let start = is_tiny.then(|| USED.fetch_add(layout.size(), Relaxed));
        match start.and_then(|start| ARENA.get(start..start + layout.size())) {
            Some(bytes) => bytes.as_ptr().cast_mut().cast(),
            // SAFETY: the caller's promise.
            None => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !ARENA.as_ptr_range().contains(&block.cast_const().cast()) {
            // SAFETY: the caller's promise.
            unsafe { System.dealloc(block, layout) }
        }
    }
}

#[instrument]
fn grow() -> Vec<u8> {
    let mut bytes = black_box(vec![0; 1000]);
    bytes.reserve_exact(4000);
    bytes
}

#[instrument(parameters(ratio = 0.5))]
fn tiny() {
    let [first, second] = black_box([Box::new([1_u8; 3]), Box::new([2; 3])]);
    drop(first);
    Box::leak(second);
}

#[instrument]
fn frugal(round: u32) {
    let _named = partitur::region!("round {round}");
}

fn main() {
    let bytes = grow();
    tiny();
    (0..20).for_each(frugal);
    // This thread enters no region.
    std::thread::spawn(|| drop(bytes)).join().unwrap();
}
