//! Questions to the kernel and looks into the C library, which change nothing, not even `errno`.

use partitur_spool::memory::Zeroable;
use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicUsize};

// SAFETY: it consists of atomic numbers and of a link.
unsafe impl Zeroable for crate::descriptors::Descriptor {}

pub(crate) fn errno() -> i32 {
    // SAFETY: it is the calling thread's own.
    unsafe { *libc::__errno_location() }
}

/// The result of `ask`, unless it is negative.
fn quietly(ask: impl FnOnce() -> i64) -> Option<usize> {
    let (before, result) = (errno(), ask());
    // SAFETY: as in `errno`.
    unsafe { *libc::__errno_location() = before };
    result.try_into().ok()
}

/// Writes the working directory into `buffer`, and returns its length.
pub(crate) fn working_directory(buffer: &mut [u8]) -> Option<usize> {
    let (start, room) = (buffer.as_mut_ptr(), buffer.len());
    // SAFETY: the pointer and the length are those of a slice.
    quietly(|| unsafe { libc::syscall(libc::SYS_getcwd, start, room) })?.checked_sub(1)
}

/// The same for the kernel's name of what a descriptor leads to.
pub(crate) fn name_of(descriptor: i32, buffer: &mut [u8]) -> Option<usize> {
    let mut link = [0; 40];
    write!(&mut link[..], "/proc/thread-self/fd/{descriptor}").ok()?;
    let (start, room) = (buffer.as_mut_ptr().cast(), buffer.len());
    // SAFETY: zeros follow the link's name, and the pointer and the length are those of a slice.
    let read = || unsafe { libc::readlink(link.as_ptr().cast(), start, room) } as i64;
    quietly(read).filter(|&length| length < room)
}

/// The flags that `open` would take to make the descriptor, unless there is none.
pub(crate) fn flags_of(descriptor: i32) -> Option<i32> {
    // SAFETY: both commands only ask.
    let ask =
        |command: i32| quietly(|| unsafe { libc::syscall(libc::SYS_fcntl, descriptor, command) });
    let closes = ask(libc::F_GETFD)? as i32 & libc::FD_CLOEXEC != 0;
    Some(ask(libc::F_GETFL)? as i32 | if closes { libc::O_CLOEXEC } else { 0 })
}

/// The descriptor of a `DIR` that the program has passed.
pub(crate) fn descriptor_of_directory(directory: usize) -> Option<i32> {
    // SAFETY: the real function would follow the pointer too.
    (directory != 0).then(|| unsafe { libc::dirfd(directory as *mut _) })
}

/// The beginning of glibc's `FILE`. It cannot change, because `getc_unlocked` and `putc_unlocked`
/// are compiled into programs. Other threads may be writing it.
#[repr(C)]
pub(crate) struct File {
    flags: AtomicI32,
    /// The position, the end and the start of what is to be read.
    pub reading: [AtomicUsize; 3],
    /// The start and the position of what is to be written.
    pub writing: [AtomicUsize; 2],
    others: [AtomicUsize; 8],
    descriptor: AtomicI32,
}

unsafe extern "C" {
    static stdin: AtomicUsize;
    static stdout: AtomicUsize;
}

impl File {
    const IS_WRITING: i32 = 0x800;
    const HAS_DESCRIPTOR: i32 = 0x2000;

    /// The stream that the program has passed or been given. Drop it before the stream is closed.
    #[inline(always)]
    pub fn at(address: usize) -> Option<&'static Self> {
        // SAFETY: the real function follows the pointer too.
        unsafe { (address as *const Self).as_ref() }
    }

    #[inline(always)]
    pub fn standard(is_input: bool) -> Option<&'static Self> {
        // SAFETY: the C library has set both.
        Self::at(unsafe { if is_input { &stdin } else { &stdout } }.load(Relaxed))
    }

    /// Negative for a stream in memory, or one with the program's own functions.
    #[inline(always)]
    pub fn descriptor(&self) -> i32 {
        match self.flags.load(Relaxed) & Self::HAS_DESCRIPTOR {
            0 => -1,
            _ => self.descriptor.load(Relaxed),
        }
    }

    #[inline(always)]
    pub fn is_writing(&self) -> bool {
        self.flags.load(Relaxed) & Self::IS_WRITING != 0
    }

    /// The offset in the file, which the stream knows right after a seek.
    pub fn offset(&self) -> Option<u64> {
        let stream = std::ptr::from_ref(self).cast_mut().cast();
        // SAFETY: it is a stream.
        quietly(|| unsafe { libc::ftello(stream) }).map(|offset| offset as u64)
    }
}

/// A number that no other running thread has.
#[inline(always)]
pub(crate) fn this_thread() -> usize {
    // SAFETY: it only reads the thread pointer.
    unsafe { libc::pthread_self() as usize }
}
