//! What reading and writing allocate.

#![allow(unsafe_code)]

use std::alloc::{self, GlobalAlloc, System};
use std::cell::Cell;

use partitur_otf2::*;

use crate::support::*;

thread_local! {
    /// How often this thread has allocated, and how many bytes.
    static ALLOCATED: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: alloc::Layout) -> *mut u8 {
        let (calls, bytes) = ALLOCATED.get();
        ALLOCATED.set((calls + 1, bytes + layout.size()));
        // SAFETY: the caller upholds the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: alloc::Layout) {
        // SAFETY: the caller upholds the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The number of allocations that `work` makes, and their total size.
pub fn allocated_by(work: impl FnOnce()) -> (usize, usize) {
    ALLOCATED.set((0, 0));
    work();
    ALLOCATED.get()
}

#[test]
fn memory_does_not_grow_with_the_trace() {
    let [short, long] = [20_000, 200_000].map(|events| {
        let (_directory, layout) = scratch();
        let writing = allocated_by(|| drop(random_archive(&layout, &[events; 2], 9)));
        let (archive, mut count) = (Archive::open(layout.anchor()).unwrap(), 0);
        let reading = allocated_by(|| {
            archive
                .events(LocationId(0))
                .unwrap()
                .for_each(|_| count += 1)
                .unwrap();
            archive
                .merged_events(&[0, 1].map(LocationId))
                .for_each(|_| count += 1)
                .unwrap();
        });
        assert_eq!(count, 3 * events);
        (writing, reading)
    });
    assert_eq!(short, long);
}

#[test]
fn blocks_are_encoded_and_written_without_allocating() {
    let (file, mut buffer) = (tempfile::tempfile().unwrap(), [0; 100]);
    let record = || {
        let event = Event::ProgramBegin {
            name: StringId(1),
            arguments: &[StringId(2)],
        };
        let len = block::encode(
            &mut buffer,
            1,
            &[Attribute::new(AttributeId(0), 1.0)],
            &event,
        )
        .unwrap();
        let next = block::Position::START.advanced(len as u64, 1);
        block::write_block(&file, CHUNK, block::Position::START, &buffer[..len], 1).unwrap();
        block::write_block(&file, CHUNK, next, &buffer[..len], 1).unwrap();
        block::finish(&file, CHUNK, next).unwrap();
    };
    assert_eq!(allocated_by(record), (0, 0));
}
