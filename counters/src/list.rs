//! A short list in pages of its own. The program's `malloc` may be the function that a signal
//! interrupted, and its threads' stacks may be too small for arrays of the largest size.

use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};
use std::slice;

use crate::{MAX_COUNTERS, os};

/// Holds up to [`MAX_COUNTERS`] items, and maps its memory when the first one comes.
pub(crate) struct List<T> {
    start: NonNull<T>,
    len: usize,
}

// SAFETY: it owns its items, as a `Vec` does.
unsafe impl<T: Send> Send for List<T> {}

impl<T> List<T> {
    const BYTES: usize = MAX_COUNTERS * size_of::<T>();

    pub const fn new() -> Self {
        Self {
            start: NonNull::dangling(),
            len: 0,
        }
    }

    /// `None` if the list is full or there is no memory.
    pub fn push(&mut self, item: T) -> Option<()> {
        if self.len == MAX_COUNTERS {
            return None;
        }
        if self.len == 0 {
            self.start = os::map_zeros(Self::BYTES).ok()?.cast();
        }
        // SAFETY: the place is within the mapping, aligned and unused.
        unsafe { self.start.add(self.len).write(item) };
        self.len += 1;
        Some(())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the first `len` places hold items.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for List<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T> Drop for List<T> {
    fn drop(&mut self) {
        if self.len > 0 {
            // SAFETY: the items and the mapping are ours, and are not used again.
            unsafe {
                ptr::drop_in_place::<[T]>(&mut **self);
                libc::munmap(self.start.as_ptr().cast(), Self::BYTES);
            }
        }
    }
}
