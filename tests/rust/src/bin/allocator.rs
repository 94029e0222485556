//! A program whose global allocator is instrumented, which partitur itself allocates from too.

#![allow(unsafe_code)]

use partitur::{Metric, instrument};
use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;

static ALLOCATED: Metric<usize> = Metric::new("allocated", "bytes");

struct Measured;

#[global_allocator]
static ALLOCATOR: Measured = Measured;

#[instrument]
// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Measured {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.record(layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    #[instrument(name = ["free"][0], parameters(align = layout.align()))]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Enough to fill the trace's buffers several times, which starts the writer thread.
#[instrument]
fn churn() {
    for _ in 0..50_000 {
        drop(black_box(Box::new([0_u8; 100])));
    }
}

/// Defining regions and parameters must not show as the program's allocations.
#[instrument(parameters(ratio = 0.5))]
fn frugal(round: u32) {
    let _named = partitur::region!("round {round}");
}

fn main() {
    let other = std::thread::spawn(churn);
    churn();
    (0..200).for_each(frugal);
    other.join().unwrap();
}
