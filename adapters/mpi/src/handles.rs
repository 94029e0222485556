//! What we know about MPI's objects, by handle.
//!
//! Below `MPI_THREAD_MULTIPLE` the program keeps its MPI calls apart, and so the handlers: they
//! then need no lock.

use crate::abi::Handle;
use foldhash::fast::FixedState;
use std::cell::UnsafeCell;
use std::collections::HashMap;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, PoisonError};

/// Threads that work on different objects seldom meet in one shard.
const SHARDS: usize = 32;

static IS_CONCURRENT: AtomicBool = AtomicBool::new(true);

/// Called before any handler runs.
pub(crate) fn set_concurrent(is_concurrent: bool) {
    IS_CONCURRENT.store(is_concurrent, Relaxed);
}

#[inline(always)]
pub(crate) fn is_concurrent() -> bool {
    IS_CONCURRENT.load(Relaxed)
}

type Map<T> = HashMap<Handle, T, FixedState>;

#[repr(align(64))]
struct Shard<T> {
    lock: Mutex<()>,
    map: UnsafeCell<Map<T>>,
}

pub(crate) struct Handles<T>([Shard<T>; SHARDS]);

// SAFETY: `with` is the only way in.
unsafe impl<T: Send> Sync for Handles<T> {}

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Self(
            [const {
                Shard {
                    lock: Mutex::new(()),
                    map: UnsafeCell::new(Map::with_hasher(FixedState::with_seed(0))),
                }
            }; SHARDS],
        )
    }

    /// Gives `work` the map that `handle` belongs in. It must call neither MPI nor this function.
    #[inline(always)]
    pub fn with<R>(&self, handle: Handle, work: impl FnOnce(&mut Map<T>) -> R) -> R {
        let shard =
            &self.0[handle.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - SHARDS.ilog2())];
        let _held =
            is_concurrent().then(|| shard.lock.lock().unwrap_or_else(PoisonError::into_inner));
        // SAFETY: the lock or the program keeps other threads out, and no handler that comes here
        // runs in a call that has interrupted this one.
        work(unsafe { &mut *shard.map.get() })
    }

    #[inline(always)]
    pub fn update<R>(&self, handle: Handle, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.with(handle, |map| map.get_mut(&handle).map(work))
    }

    pub fn insert(&self, handle: Handle, value: T) {
        self.with(handle, |map| map.insert(handle, value));
    }

    pub fn remove(&self, handle: Handle) -> Option<T> {
        self.with(handle, |map| map.remove(&handle))
    }
}

/// Counts from 1, with an atomic instruction only where threads can meet.
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    #[inline(always)]
    pub fn latest(&self) -> u64 {
        // Acquire and AcqRel: the numbers order our steps around the library's own.
        self.0.load(Acquire)
    }

    #[inline(always)]
    pub fn next(&self) -> u64 {
        if is_concurrent() {
            return self.0.fetch_add(1, AcqRel) + 1;
        }
        let next = self.0.load(Relaxed) + 1;
        self.0.store(next, Relaxed);
        next
    }
}
