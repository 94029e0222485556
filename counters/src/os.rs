//! System calls other than perf's, and the state that a forked child must not inherit.

use std::os::fd::RawFd;
use std::ptr::{self, NonNull};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use std::{mem, thread};

/// An error number of the operating system.
pub(crate) type Errno = i32;

pub(crate) fn errno() -> Errno {
    // SAFETY: the C library gives each thread a valid place for errno.
    unsafe { *libc::__errno_location() }
}

/// Runs `work` and puts the program's `errno` back.
pub(crate) fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    let saved = errno();
    let result = work();
    // SAFETY: the C library gives each thread a valid place for errno.
    unsafe { *libc::__errno_location() = saved };
    result
}

/// Whose events are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Thread,
    Process,
}

pub(crate) fn no_usage() -> libc::rusage {
    // SAFETY: the structure holds only integers.
    unsafe { mem::zeroed() }
}

#[inline]
pub(crate) fn read_usage(target: Target, usage: &mut libc::rusage) -> bool {
    let who = match target {
        Target::Thread => libc::RUSAGE_THREAD,
        Target::Process => libc::RUSAGE_SELF,
    };
    // SAFETY: `usage` is a valid place for the result.
    unsafe { libc::getrusage(who, usage) == 0 }
}

/// Nanoseconds on a processor.
#[inline]
pub(crate) fn cpu_time(target: Target) -> Option<u64> {
    nanoseconds(match target {
        Target::Thread => libc::CLOCK_THREAD_CPUTIME_ID,
        Target::Process => libc::CLOCK_PROCESS_CPUTIME_ID,
    })
}

#[inline]
pub(crate) fn monotonic_time() -> Option<u64> {
    nanoseconds(libc::CLOCK_MONOTONIC)
}

#[inline]
fn nanoseconds(clock: libc::clockid_t) -> Option<u64> {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is a valid place for the result.
    let status = unsafe { libc::clock_gettime(clock, &mut time) };
    (status == 0).then(|| time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

pub(crate) fn page_size() -> usize {
    // SAFETY: sysconf has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Private memory that reads as zeros.
pub(crate) fn map_zeros(length: usize) -> Result<NonNull<u8>, Errno> {
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    map(
        length,
        protection,
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
        -1,
    )
}

/// The start of a file, for reading only.
pub(crate) fn map_shared(file: RawFd, length: usize) -> Result<NonNull<u8>, Errno> {
    map(length, libc::PROT_READ, libc::MAP_SHARED, file)
}

fn map(length: usize, protection: i32, flags: i32, file: RawFd) -> Result<NonNull<u8>, Errno> {
    // SAFETY: the kernel picks an unused address.
    let start = unsafe { libc::mmap(ptr::null_mut(), length, protection, flags, file, 0) };
    NonNull::new(start.cast())
        .filter(|_| start != libc::MAP_FAILED)
        .ok_or_else(errno)
}

pub(crate) fn descriptor_limit() -> u64 {
    let mut limit = libc::rlimit {
        rlim_cur: 1024,
        rlim_max: 1024,
    };
    // SAFETY: `limit` is a valid place for the result, and stays as it is on failure.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    limit.rlim_cur
}

/// State that reads as zero in a forked child.
struct Wiped {
    generation: AtomicU64,
    opening: AtomicU32,
}

/// The kernel wipes the page however the child is made, also without fork handlers. Before
/// Linux 4.14 it cannot, and a fork handler does.
fn wiped() -> &'static Wiped {
    static ORDINARY: Wiped = Wiped {
        generation: AtomicU64::new(0),
        opening: AtomicU32::new(0),
    };
    static WIPED: OnceLock<&Wiped> = OnceLock::new();

    extern "C" fn wipe() {
        ORDINARY.generation.store(0, Relaxed);
        ORDINARY.opening.store(0, Relaxed);
    }

    WIPED.get_or_init(|| {
        // SAFETY: a fresh page is aligned, is a valid `Wiped` as zeros, and is never unmapped.
        // The handler only stores to atomics.
        unsafe {
            if let Ok(page) = map_zeros(page_size())
                && libc::madvise(page.as_ptr().cast(), page_size(), libc::MADV_WIPEONFORK) == 0
            {
                return page.cast().as_ref();
            }
            libc::pthread_atfork(None, None, Some(wipe));
            &ORDINARY
        }
    })
}

/// Tells a process from its forked children, in which perf's mappings do not exist.
#[derive(Clone, Copy)]
pub(crate) struct Generation {
    current: &'static AtomicU64,
    own: u64,
}

impl Generation {
    pub(crate) fn current() -> Self {
        // A child inherits this, so its number differs from those of all its ancestors.
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let current = &wiped().generation;
        let fresh = NEXT.fetch_add(1, Relaxed);
        let own = current
            .compare_exchange(0, fresh, Relaxed, Relaxed)
            .err()
            .unwrap_or(fresh);
        Self { current, own }
    }

    /// False in a child that was forked after this value was made.
    #[inline]
    pub(crate) fn is_current(self) -> bool {
        self.current.load(Relaxed) == self.own
    }
}

/// Runs `open`, which briefly takes a descriptor from the program's range. Only a few threads do
/// so at a time, or thousands that start together could use up the program's descriptors.
pub(crate) fn taking_turns<T>(open: impl FnOnce() -> T) -> T {
    const AT_ONCE: u32 = 8;
    // Not a lock: a thread that never returns its turn delays the others, and stops nobody.
    const PATIENCE: u32 = 1000;
    let opening = &wiped().opening;
    let take = || opening.fetch_update(Relaxed, Relaxed, |n| (n < AT_ONCE).then_some(n + 1));
    let has_turn = (0..PATIENCE).any(|_| {
        let taken = take().is_ok();
        if !taken {
            thread::sleep(Duration::from_millis(1));
        }
        taken
    });
    let result = open();
    if has_turn {
        opening.fetch_sub(1, Relaxed);
    }
    result
}
