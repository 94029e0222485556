//! Memory straight from the kernel, and typed views of it.
//!
//! Recording must not call the program's `malloc`. Nothing that is mapped here is ever unmapped,
//! which is what makes the `'static` references sound.

use crate::layout::{Buffer, Header, Location, Node, NodeCounter, Segment};
use nix::sys::mman::{MapFlags, MmapAdvise, ProtFlags, madvise, mmap, mmap_anonymous};
use std::cell::Cell;
use std::num::NonZeroUsize;
use std::os::fd::AsFd;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};

const READ_WRITE: ProtFlags = ProtFlags::PROT_READ.union(ProtFlags::PROT_WRITE);

/// A type that can live in fresh pages.
///
/// # Safety
/// All zeros must be a valid value.
pub unsafe trait Zeroable {}

macro_rules! zeroable {
    ($($type:ty),*) => {$(
        // SAFETY: it consists of atomic numbers, flags and of links, for which zero means none.
        unsafe impl Zeroable for $type {}
    )*};
}
zeroable!(
    AtomicU32,
    AtomicU64,
    Segment,
    Header,
    Location,
    Node,
    NodeCounter,
    Buffer
);
// SAFETY: a null link is an empty one.
unsafe impl<T> Zeroable for Link<T> {}
// SAFETY: Rust guarantees that `None` of a reference is zero.
unsafe impl<T> Zeroable for Cell<Option<&'static T>> {}

/// An atomic `Option<&'static T>`.
#[repr(transparent)]
pub struct Link<T>(AtomicPtr<T>);

impl<T: Sync> Default for Link<T> {
    fn default() -> Self {
        Self::empty()
    }
}

impl<T: Sync> Link<T> {
    /// A link to nothing.
    pub const fn empty() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// The target, as it was when the link was set.
    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: only `'static` references are stored. Acquire pairs with `set` and `push`.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    /// Whether this points at `target`.
    #[inline(always)]
    pub fn is(&self, target: &T) -> bool {
        ptr::eq(self.0.load(Relaxed), target)
    }

    /// Points this at `target`.
    #[inline(always)]
    pub fn set(&self, target: Option<&'static T>) {
        let target = target.map_or(ptr::null(), ptr::from_ref);
        self.0.store(target.cast_mut(), Release);
    }

    /// Points this at `target` unless it has one, and returns the one that it has then.
    pub fn set_if_empty(&self, target: &'static T) -> &'static T {
        let new = ptr::from_ref(target).cast_mut();
        let _ = (self.0).compare_exchange(ptr::null_mut(), new, Release, Relaxed);
        self.get().unwrap_or(target)
    }

    /// Puts `item` at the head of the list that starts here; `older` is its link to the rest.
    pub fn push(&self, item: &'static T, older: &Self) {
        // Acquire and Release: whoever sees the head also sees every item behind it.
        let _ = self.0.fetch_update(Release, Acquire, |head| {
            older.0.store(head, Relaxed);
            Some(ptr::from_ref(item).cast_mut())
        });
    }
}

/// Zeroed pages that nothing refers to yet. Taking from them hands each byte out once.
pub struct Pages {
    start: *mut u8,
    len: usize,
}

// SAFETY: it is the sole owner of plain memory.
unsafe impl Send for Pages {}

impl Default for Pages {
    fn default() -> Self {
        Self {
            start: NonNull::<Segment>::dangling().as_ptr().cast(),
            len: 0,
        }
    }
}

impl Pages {
    /// Pages that only this process sees.
    pub fn private(len: usize) -> Option<Self> {
        let size = NonZeroUsize::new(len)?;
        // SAFETY: the kernel picks the address, so no existing mapping changes.
        let start =
            unsafe { mmap_anonymous(None, size, READ_WRITE, MapFlags::MAP_PRIVATE) }.ok()?;
        Some(Self {
            start: start.as_ptr().expose_provenance() as *mut u8,
            len,
        })
    }

    /// Pages of a spool file, which must be allocated on disk, zero, and mapped nowhere else.
    pub(crate) fn of_file(file: impl AsFd, offset: i64, len: usize) -> Option<Self> {
        let size = NonZeroUsize::new(len)?;
        // SAFETY: as in `private`. The file is ours, and is never truncated.
        let start =
            unsafe { mmap(None, size, READ_WRITE, MapFlags::MAP_SHARED, file, offset) }.ok()?;
        Some(Self {
            start: start.as_ptr().expose_provenance() as *mut u8,
            len,
        })
    }

    /// Keeps the kernel from reading ahead, which would fill pages that a quiet thread never uses.
    pub(crate) fn expect_sparse_use(&self) {
        if let Some(start) = NonNull::new(self.start.cast()) {
            // SAFETY: this advice changes no content.
            let _ = unsafe { madvise(start, self.len, MmapAdvise::MADV_RANDOM) };
        }
    }

    /// Bytes not yet taken.
    pub fn remaining(&self) -> usize {
        self.len
    }

    fn take_raw<T>(&mut self, count: usize) -> Option<*mut T> {
        let bytes = size_of::<T>().checked_mul(count)?;
        let start = self.start.cast::<T>();
        self.len = self.len.checked_sub(bytes).filter(|_| start.is_aligned())?;
        self.start = self.start.wrapping_add(bytes);
        Some(start)
    }

    /// The next `len` bytes, to be taken later.
    pub(crate) fn split_off(&mut self, len: usize) -> Option<Self> {
        Some(Self {
            start: self.take_raw(len)?,
            len,
        })
    }

    /// The next `count` values, if they fit and are aligned.
    pub fn take_slice<T: Zeroable>(&mut self, count: usize) -> Option<&'static [T]> {
        // SAFETY: the range is mapped for good, aligned, zero, and handed out only here.
        Some(unsafe { slice::from_raw_parts(self.take_raw(count)?, count) })
    }

    /// The next value, if it fits and is aligned.
    pub fn take<T: Zeroable>(&mut self) -> Option<&'static T> {
        self.take_slice(1)?.first()
    }

    /// The next `len` bytes.
    pub fn take_bytes(&mut self, len: usize) -> Option<&'static mut [u8]> {
        // SAFETY: as in `take_slice`.
        Some(unsafe { slice::from_raw_parts_mut(self.take_raw(len)?, len) })
    }

    /// Moves `value` in, for good.
    pub fn place<T>(&mut self, value: T) -> Option<&'static T> {
        let slot = self.take_raw::<T>(1)?;
        // SAFETY: as in `take_slice`; the slot is written before it is borrowed.
        unsafe {
            slot.write(value);
            Some(&*slot)
        }
    }
}

/// Like `Box::leak`, without `malloc`.
pub fn leak<T>(value: T) -> Option<&'static T> {
    Pages::private(size_of::<T>())?.place(value)
}

/// `count` zeroed values in pages of their own.
pub fn zeroed<T: Zeroable>(count: usize) -> Option<&'static [T]> {
    Pages::private(size_of::<T>().checked_mul(count)?)?.take_slice(count)
}

/// The values that follow `record` in its mapping.
///
/// # Safety
/// `count` values of `U` must have been taken from the same pages right after `record`.
unsafe fn following<T, U>(record: &'static T, count: usize) -> &'static [U] {
    let after = ptr::with_exposed_provenance(ptr::from_ref(record).addr() + size_of::<T>());
    // SAFETY: the caller's promise; the mapping's provenance was exposed when it was made.
    unsafe { slice::from_raw_parts(after, count) }
}

impl Node {
    /// This node's counters.
    ///
    /// # Safety
    /// `count` must not exceed the `counters` that the node was made with.
    #[inline(always)]
    pub unsafe fn counters(&'static self, count: usize) -> &'static [NodeCounter] {
        // SAFETY: `Arena::node` takes that many right after the node.
        unsafe { following(self, count) }
    }
}

impl Segment {
    /// Everything after the header, for copying while the owner goes on.
    pub(crate) fn body(&'static self) -> &'static [AtomicU64] {
        let words = (self.size.load(Relaxed) as usize - size_of::<Self>()) / 8;
        // SAFETY: `Segments::add` sets `size` to the length of the mapping.
        unsafe { following(self, words) }
    }
}
