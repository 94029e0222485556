//! System calls, made so that the measured program cannot tell.

use nix::errno::Errno;
use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use nix::unistd::Pid;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, old: *mut c_int) -> c_int;
}
const PTHREAD_CANCEL_DISABLE: c_int = 1;

/// The signals that our own writes can raise, and that would kill the program.
const RAISED_BY_WRITES: [Signal; 2] = [Signal::SIGPIPE, Signal::SIGXFSZ];

fn pending_signals() -> SigSet {
    let mut pending = *SigSet::empty().as_ref();
    // SAFETY: the set is initialised, and stays so.
    unsafe {
        libc::sigpending(&mut pending);
        SigSet::from_sigset_t_unchecked(pending)
    }
}

/// Runs `work` with no signal handler and no cancellation in between, and leaves neither a changed
/// `errno` nor a signal that it raised itself.
pub(crate) fn shielded<T>(work: impl FnOnce() -> T) -> T {
    let _shield = Shield::raise();
    work()
}

/// Whether the 8 bytes at `address` can be read. Call it [`shielded`].
pub(crate) fn can_read(address: usize) -> bool {
    // SAFETY: the kernel takes them for signals to block, which all are already, or fails.
    unsafe {
        libc::syscall(
            libc::SYS_rt_sigprocmask,
            libc::SIG_BLOCK,
            address,
            0_usize,
            8_usize,
        ) == 0
    }
}

struct Shield {
    errno: i32,
    cancel_state: c_int,
    mask: Option<SigSet>,
    pending: SigSet,
    is_nested: bool,
}

impl Shield {
    #[cold]
    fn raise() -> Self {
        let (errno, mut cancel_state) = (Errno::last_raw(), 0);
        // SAFETY: the pointer is to a local.
        unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut cancel_state) };
        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK).ok();
        Self {
            errno,
            cancel_state,
            mask,
            pending: pending_signals(),
            is_nested: crate::tls::Flag::Shielded.replace(true),
        }
    }
}

impl Drop for Shield {
    #[cold]
    fn drop(&mut self) {
        let pending = pending_signals();
        for signal in RAISED_BY_WRITES
            .into_iter()
            .filter(|&signal| pending.contains(signal) && !self.pending.contains(signal))
        {
            let at_once = libc::timespec {
                tv_sec: 0,
                tv_nsec: 0,
            };
            // SAFETY: the set and the time are valid, and no details are asked for.
            unsafe { libc::sigtimedwait(SigSet::from(signal).as_ref(), ptr::null_mut(), &at_once) };
        }

        // SAFETY: the state is the one that `raise` was given, and the old one may be ignored.
        unsafe { pthread_setcancelstate(self.cancel_state, ptr::null_mut()) };
        crate::tls::Flag::Shielded.replace(self.is_nested);
        // Last, because a handler that runs now may never return.
        let _ = self.mask.map(|mask| mask.thread_set_mask());
        Errno::set_raw(self.errno);
    }
}

/// The device and the inode of the standard error that the program started with.
static FIRST_STDERR: OnceLock<Option<(u64, u64)>> = OnceLock::new();

fn stderr_identity() -> Option<(u64, u64)> {
    let found = nix::sys::stat::fstat(std::io::stderr()).ok()?;
    Some((found.st_dev, found.st_ino))
}

pub(crate) fn note_stderr() {
    let _ = FIRST_STDERR.set(stderr_identity());
}

/// Writes to standard error without the lock and the buffer of Rust's `stderr`, unless the program
/// has given that descriptor to another file, which may hold its data.
pub(crate) fn write_stderr(bytes: &[u8]) {
    shielded(|| {
        if FIRST_STDERR
            .get()
            .is_none_or(|&first| first == stderr_identity())
        {
            // SAFETY: the pointer and the length are those of a slice.
            unsafe { libc::write(libc::STDERR_FILENO, bytes.as_ptr().cast(), bytes.len()) };
        }
    });
}

/// A number that no other living thread of the process has.
#[inline]
pub(crate) fn thread_id() -> usize {
    // SAFETY: it only reads the thread pointer.
    unsafe { libc::pthread_self() as usize }
}

/// Whether the process has this thread, which may have ended and not be gone yet.
pub(crate) fn has_thread(thread: Pid) -> bool {
    // SAFETY: signal 0 is not sent.
    unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread.as_raw(), 0) == 0 }
}

/// A thread loses its id just before its place in the process, both under a lock that this takes.
pub(crate) fn await_thread_list() {
    let _ = nix::sys::signal::killpg(Pid::from_raw(0), None);
}

/// The kernel's name for the calling thread, padded with zeros.
pub(crate) fn thread_name() -> [u8; 16] {
    let mut name = [0; 16];
    // SAFETY: the kernel writes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
    name
}

/// The calling thread's stack for signal handlers; empty if it has none.
pub(crate) fn signal_stack() -> libc::stack_t {
    let mut stack = libc::stack_t {
        ss_sp: ptr::null_mut(),
        ss_flags: 0,
        ss_size: 0,
    };
    // SAFETY: this only asks, into a local.
    unsafe { libc::sigaltstack(ptr::null(), &mut stack) };
    stack
}

/// Starts a detached thread that takes no signals. Unlike `std::thread`, it runs nothing before
/// `run`, so not the program's allocator either.
pub(crate) fn spawn<T: Sync>(
    run: extern "C" fn(&'static T) -> usize,
    argument: &'static T,
) -> bool {
    let mut thread = MaybeUninit::uninit();
    // SAFETY: the two function types have the same ABI, and the argument lives for good. The
    // thread's id is read only after it was written.
    shielded(|| unsafe {
        let run: extern "C" fn(*mut c_void) -> *mut c_void = std::mem::transmute(run);
        libc::pthread_create(
            thread.as_mut_ptr(),
            ptr::null(),
            run,
            ptr::from_ref(argument).cast_mut().cast(),
        ) == 0
            && libc::pthread_detach(thread.assume_init()) == 0
    })
}

/// Runs `work` on a thread that has descriptors of its own and none of the program's, so neither
/// can close, reuse or use up the other's. Signals must be blocked. Without a thread to be had,
/// the caller does the work; before Linux 5.9 the descriptors stay shared.
pub(crate) fn apart<T: Send>(work: impl FnOnce() -> T + Send) -> std::thread::Result<T> {
    extern "C" fn run(job: *mut c_void) -> *mut c_void {
        crate::tls::mark_internal();
        // SAFETY: only this thread's copy of the table is emptied, and nothing here uses it yet. The
        // job is the one below, whose owner waits for this thread.
        unsafe {
            libc::syscall(
                libc::SYS_close_range,
                0,
                u32::MAX,
                libc::CLOSE_RANGE_UNSHARE,
            );
            crate::sanitizer::unwatched(&mut *job.cast::<&mut dyn FnMut()>());
        }
        ptr::null_mut()
    }
    let (mut work, mut result) = (Some(work), None);
    let mut job: &mut dyn FnMut() =
        &mut || result = work.take().map(|work| catch_unwind(AssertUnwindSafe(work)));
    let mut thread = MaybeUninit::uninit();
    // SAFETY: the job outlives the thread, whose id is read only after it was written.
    unsafe {
        if libc::pthread_create(thread.as_mut_ptr(), ptr::null(), run, (&raw mut job).cast()) == 0 {
            libc::pthread_join(thread.assume_init(), ptr::null_mut());
        } else {
            job();
        }
    }
    result.unwrap_or_else(|| Err(Box::new(())))
}

/// Runs `work`, which opens a few files and prints nothing, even if the program has used up its
/// descriptors.
pub(crate) fn with_descriptors<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let spare = [(); 4]
        .map(|()| nix::sys::eventfd::EventFd::from_flags(nix::sys::eventfd::EfdFlags::EFD_CLOEXEC));
    let are_scarce = spare
        .into_iter()
        .any(|found| matches!(found, Err(Errno::EMFILE)));
    if are_scarce {
        apart(work).unwrap_or_else(|panic| resume_unwind(panic))
    } else {
        work()
    }
}

/// A word with a page to itself, whatever the size of pages.
#[cfg_attr(target_arch = "x86_64", repr(align(4096)))]
#[cfg_attr(target_arch = "aarch64", repr(align(65536)))]
pub(crate) struct OwnPage(pub AtomicU64);

impl OwnPage {
    /// Has the kernel, from Linux 4.14 on, give each child a zero. It must have begun as zero.
    pub fn wipe_in_children(&'static self) {
        let page = ptr::from_ref(self).cast_mut().cast();
        // SAFETY: nothing else is in these pages, and zero is a valid word.
        unsafe { libc::madvise(page, size_of::<Self>(), libc::MADV_WIPEONFORK) };
    }
}

/// A word that threads can sleep on.
#[derive(Default)]
pub(crate) struct Futex {
    pub word: AtomicU32,
}

impl Futex {
    fn call(&self, operation: c_int, value: u32, timeout: *const libc::timespec) {
        let errno = Errno::last_raw();
        // SAFETY: the word is alive, and the timeout is null or a local of the caller.
        unsafe {
            libc::syscall(
                libc::SYS_futex,
                self.word.as_ptr(),
                operation | libc::FUTEX_PRIVATE_FLAG,
                value,
                timeout,
            )
        };
        Errno::set_raw(errno);
    }

    /// Sleeps if the word is still `seen`. May wake for no reason.
    pub fn wait(&self, seen: u32, at_most: Duration) {
        let timeout = libc::timespec {
            tv_sec: at_most.as_secs().min(u32::MAX.into()) as _,
            tv_nsec: at_most.subsec_nanos().into(),
        };
        self.call(libc::FUTEX_WAIT, seen, &timeout);
    }

    pub fn wake_all(&self) {
        self.call(libc::FUTEX_WAKE, i32::MAX as u32, ptr::null());
    }
}

/// Sets a bit for each core that the calling thread may run on, or none if that is unknown.
pub(crate) fn usable_cores(words: &mut [u64]) {
    // SAFETY: the kernel writes no more than the given size, and any bits are valid words.
    unsafe {
        libc::syscall(
            libc::SYS_sched_getaffinity,
            0,
            size_of_val(words),
            words.as_mut_ptr(),
        )
    };
}
