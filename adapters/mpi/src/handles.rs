//! What we know about MPI's objects, by handle.
//!
//! Below `MPI_THREAD_MULTIPLE` the program keeps its MPI calls apart, and so the handlers: they
//! then need no lock.

use crate::abi::Handle;
use std::cell::UnsafeCell;
use std::iter::repeat_with;
use std::num::NonZeroUsize;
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

/// A place for each handle that has come up. Libraries use their handles again, so none is ever
/// given back; that makes this half the cost of a `HashMap`, and a request needs it twice.
struct Places<T> {
    /// Open addressing; a power of two, and at most half full.
    slots: Vec<(Option<NonZeroUsize>, T)>,
    used: usize,
}

impl<T: Default> Places<T> {
    /// The index of the slot that has `key`, or of the free one where it belongs.
    #[inline(always)]
    fn index(&self, key: NonZeroUsize) -> usize {
        let mask = self.slots.len().wrapping_sub(1);
        let mut index = spread(key.get()).rotate_left(self.slots.len().trailing_zeros()) & mask;
        while self
            .slots
            .get(index)
            .is_some_and(|(other, _)| other.is_some_and(|other| other != key))
        {
            index = (index + 1) & mask;
        }
        index
    }

    #[inline(always)]
    fn get(&mut self, handle: Handle) -> &mut T {
        let key = NonZeroUsize::MIN.saturating_add(handle.0);
        let mut index = self.index(key);
        if self
            .slots
            .get(index)
            .is_none_or(|(found, _)| found.is_none())
        {
            index = self.add(key);
        }
        &mut self.slots[index].1
    }

    #[cold]
    fn add(&mut self, key: NonZeroUsize) -> usize {
        self.used += 1;
        if 2 * self.used > self.slots.len() {
            let larger = repeat_with(Default::default)
                .take((2 * self.slots.len()).max(16))
                .collect();
            for slot in std::mem::replace(&mut self.slots, larger) {
                if let Some(index) = slot.0.map(|key| self.index(key)) {
                    self.slots[index] = slot;
                }
            }
        }
        let index = self.index(key);
        self.slots[index].0 = Some(key);
        index
    }
}

/// Fibonacci hashing: the top bits keep evenly spaced handles apart.
#[inline(always)]
fn spread(word: usize) -> usize {
    word.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[repr(align(64))]
struct Shard<T> {
    lock: Mutex<()>,
    places: UnsafeCell<Places<T>>,
}

/// A `T` for every handle, which begins as the default.
pub(crate) struct Handles<T>([Shard<T>; SHARDS]);

// SAFETY: `with` is the only way in.
unsafe impl<T: Send> Sync for Handles<T> {}

impl<T: Default> Handles<T> {
    pub const fn new() -> Self {
        Self(
            [const {
                Shard {
                    lock: Mutex::new(()),
                    places: UnsafeCell::new(Places {
                        slots: Vec::new(),
                        used: 0,
                    }),
                }
            }; SHARDS],
        )
    }

    /// `work` must not call MPI, nor come here again for this table.
    #[inline(always)]
    pub fn with<R>(&self, handle: Handle, work: impl FnOnce(&mut T) -> R) -> R {
        let (mut shard, mut _held) = (&self.0[0], None);
        if is_concurrent() {
            shard = &self.0[(spread(handle.0) >> 32) % SHARDS];
            _held = Some(shard.lock.lock().unwrap_or_else(PoisonError::into_inner));
        }
        // SAFETY: the lock or the program keeps other threads out, and no handler that comes here
        // runs in a call that has interrupted this one.
        work(unsafe { &mut *shard.places.get() }.get(handle))
    }
}

impl<T> Handles<Option<T>> {
    #[inline(always)]
    pub fn update<R>(&self, handle: Handle, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.with(handle, |known| known.as_mut().map(work))
    }

    pub fn insert(&self, handle: Handle, value: T) {
        self.with(handle, |known| *known = Some(value));
    }

    pub fn remove(&self, handle: Handle) -> Option<T> {
        self.with(handle, Option::take)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_handle_keeps_its_value_while_the_table_grows() {
        let table = Handles::<usize>::new();
        let handles = || {
            (0..20_000)
                .flat_map(|n| [n * 896, 0xac00_0001 + 2 * n])
                .map(Handle)
        };
        handles().for_each(|handle| table.with(handle, |value| *value += !handle.0));
        assert!(handles().all(|handle| table.with(handle, |value| *value == !handle.0)));
    }
}
