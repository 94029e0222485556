//! Reads memory that may not be there. Unwinding follows whatever it finds on a stack.

use std::ops::Range;
use std::{ptr, slice};

/// No page is smaller.
pub(crate) const PAGE: usize = 4096;

/// The kernel reads the set before it looks at what to do with it, and then refuses to do anything.
fn is_readable(address: usize) -> bool {
    let (page, none) = (address & !(PAGE - 1), 0usize);
    // SAFETY: with -1 for its action the call changes nothing; `errno` is the thread's own.
    unsafe {
        let errno = libc::__errno_location();
        let before = *errno;
        let result = libc::syscall(libc::SYS_rt_sigprocmask, -1, page, none, 8);
        let is_refused = result == -1 && *errno == libc::EINVAL;
        *errno = before;
        is_refused
    }
}

/// The bytes of `range` if they can be read now. They stay so only while their owner is in use.
pub(crate) fn bytes(range: Range<usize>) -> Option<&'static [u8]> {
    let mut pages = (range.start & !(PAGE - 1)..range.end).step_by(PAGE);
    // SAFETY: the kernel has just read each page.
    (range.start >= PAGE && range.start < range.end && pages.all(is_readable))
        .then(|| unsafe { trusted(range) })
}

/// # Safety
/// The range must be readable for as long as the bytes are used.
pub(crate) unsafe fn trusted(range: Range<usize>) -> &'static [u8] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(range.start), range.len()) }
}

/// The words of a stack that is being unwound.
pub(crate) struct Words {
    /// The part of the thread's own stack that is in use.
    live: Range<usize>,
    /// The latest page that was found readable elsewhere, as on the stack of a coroutine.
    page: usize,
}

impl Words {
    /// For the calling thread, which has the stack `own` and was at `pointer`.
    pub fn new(own: &Range<usize>, pointer: usize) -> Self {
        let mut words = Self {
            live: 0..0,
            page: usize::MAX,
        };
        words.move_to(own, pointer);
        words
    }

    /// The frames go on at `pointer`, where a signal has interrupted the thread.
    pub fn move_to(&mut self, own: &Range<usize>, pointer: usize) {
        if own.contains(&pointer) {
            self.live = pointer & !(PAGE - 1)..own.end;
        }
    }

    #[inline]
    pub fn read(&mut self, address: usize) -> Option<u64> {
        if !address.is_multiple_of(8) {
            return None;
        }
        if !self.live.contains(&address) && address / PAGE != self.page {
            bytes(address..address.checked_add(8)?)?;
            self.page = address / PAGE;
        }
        // SAFETY: the word is aligned, and on the thread's stack or in a page that can be read.
        Some(unsafe { ptr::with_exposed_provenance::<u64>(address).read_volatile() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mapped_memory_is_read() {
        let word = Box::new(7u64);
        let mut words = Words::new(&(0..0), 0);
        assert_eq!(
            words.read(ptr::from_ref(&*word).expose_provenance()),
            Some(7)
        );
        for address in [0, 8, PAGE, 1 << 62, usize::MAX - 7] {
            assert_eq!(words.read(address), None);
        }
    }
}
