//! What one thread needs to be sampled.

use crate::machine::{self, Registers};
use crate::process::{Process, process};
use crate::sources::Sources;
use crate::unwind::{Extent, Unwinder};
use crate::{gaps, mask};
use libc::{c_int, c_void};
use partitur_runtime::stacks::{self, IsOpen, Take};
use partitur_runtime::warn;
use partitur_spool::memory::{self, Link, Pages};
use std::cell::{Cell, UnsafeCell};
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Instant;
use std::{mem, ptr};

unsafe extern "C" {
    static __libc_stack_end: *const c_void;
}

/// Only the pages that are used take memory.
const SPARE_STACK: usize = 512 << 10;
/// What unwinding and recording may need of a stack.
const ROOM: usize = if cfg!(debug_assertions) { 384 } else { 96 } << 10;
/// At most this lies between `__libc_stack_end` and the frame of `__libc_start_main`.
const START_FRAME: usize = 48;

/// As many as there were threads at one time.
static THREADS: Link<Thread> = Link::empty();

pub(crate) struct Thread {
    pub sources: Sources,
    /// Whether the program believes that it has blocked our signal.
    pub is_masked: Cell<bool>,
    /// Set while our own code changes the mask, which lets in a sample that was held back.
    pub is_unshielding: Cell<bool>,
    /// When the latest sample was done.
    pub rested_since: Cell<Option<Instant>>,
    extent: UnsafeCell<Extent>,
    /// Made at the first use. No `RefCell`: a handler of the program may jump out of a borrow.
    unwinder: UnsafeCell<Option<Unwinder>>,
    spare_stack: Range<*mut u8>,
    is_taken: AtomicBool,
    older: Link<Thread>,
}

// SAFETY: only the thread that has set `is_taken` touches the cells.
unsafe impl Sync for Thread {}

/// The calling thread's stack. `outermost` is an address in the frame that calls the program.
fn own_extent(outermost: usize) -> Extent {
    // SAFETY: the calls fill locals, and the loader has set the variable before anything runs.
    unsafe {
        if libc::gettid() == libc::getpid() {
            let (top, mut limit) = (__libc_stack_end.addr(), mem::zeroed());
            libc::getrlimit(libc::RLIMIT_STACK, &mut limit);
            return Extent {
                range: top - limit.rlim_cur.min(1 << 30) as usize..top & !7,
                outermost: top - START_FRAME,
            };
        }
        let (mut attributes, mut start, mut size) = (mem::zeroed(), ptr::null_mut(), 0);
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
            libc::pthread_attr_destroy(&mut attributes);
        }
        Extent {
            range: start.addr()..(start.addr() + size) & !7,
            outermost,
        }
    }
}

fn signal_stack(new: Option<&libc::stack_t>) -> libc::stack_t {
    // SAFETY: a new stack is a spare one, which is never unmapped and serves one thread at a time.
    unsafe {
        let mut old = mem::zeroed();
        libc::sigaltstack(new.map_or(ptr::null(), ptr::from_ref), &mut old);
        old
    }
}

impl Thread {
    #[inline]
    pub fn current() -> Option<&'static Self> {
        // SAFETY: the key's values are null or threads, which live for good.
        unsafe {
            libc::pthread_getspecific(process()?.key)
                .cast::<Self>()
                .as_ref()
        }
    }

    fn extent(&self) -> &Extent {
        // SAFETY: it changes only before the thread is `current`.
        unsafe { &*self.extent.get() }
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        std::iter::successors(THREADS.get(), |thread| thread.older.get())
    }

    fn take() -> Option<&'static Self> {
        // Acquire: pairs with `end`.
        let is_free = |it: &&Self| !it.is_taken.load(Relaxed) && !it.is_taken.swap(true, Acquire);
        Self::all().find(is_free).or_else(|| {
            let stack = Pages::private(SPARE_STACK)?.take_bytes(SPARE_STACK)?;
            let thread = memory::leak(Self {
                sources: Sources::default(),
                is_masked: false.into(),
                is_unshielding: false.into(),
                rested_since: None.into(),
                extent: UnsafeCell::default(),
                unwinder: None.into(),
                spare_stack: stack.as_mut_ptr_range(),
                is_taken: true.into(),
                older: Link::empty(),
            })?;
            THREADS.push(thread, &thread.older);
            Some(thread)
        })
    }

    fn spare_as_signal_stack(&self, flags: c_int) -> libc::stack_t {
        libc::stack_t {
            ss_sp: self.spare_stack.start.cast(),
            ss_flags: flags,
            ss_size: SPARE_STACK,
        }
    }

    /// For the calling thread. `outermost` is as in [`Extent`], and `is_masked` says whether the
    /// thread believes to have inherited our signal blocked.
    pub fn begin(process: &Process, outermost: usize, is_masked: bool) {
        let is_masked = is_masked || mask::is_blocked();
        let thread = stacks::internally(|| {
            let thread = Self::take()?;
            // SAFETY: nothing refers to it between two threads.
            unsafe { *thread.extent.get() = own_extent(outermost) };
            thread.is_masked.set(is_masked);
            // The kernel's frame for a signal takes kilobytes, which a small stack may not have.
            if signal_stack(None).ss_flags & libc::SS_DISABLE != 0 {
                signal_stack(Some(&thread.spare_as_signal_stack(0)));
            }
            // SAFETY: the key is valid.
            unsafe { libc::pthread_setspecific(process.key, ptr::from_ref(thread).cast()) };
            thread.sources.open(&process.plan);
            Some(thread)
        });
        static HAS_WARNED: AtomicBool = AtomicBool::new(false);
        if thread.is_some_and(|thread| thread.sources.are_open()) {
            mask::unblock();
        } else if !HAS_WARNED.swap(true, Relaxed) {
            let text = format_args!(
                "a thread is not sampled, because the kernel has no timer or no memory for it; its work may be shown as [off CPU]"
            );
            warn("unsampled_threads", text);
        }
    }

    pub fn end(&self, process: &Process) {
        gaps::check_thread(&process.plan, &self.sources, &warn);
        stacks::internally(|| {
            self.sources.close();
            // SAFETY: the key is valid.
            unsafe { libc::pthread_setspecific(process.key, ptr::null()) };
            if signal_stack(None).ss_sp == self.spare_stack.start.cast() {
                signal_stack(Some(&self.spare_as_signal_stack(libc::SS_DISABLE)));
            }
            self.is_taken.store(false, Release);
        });
    }

    /// Runs `work` where it has enough stack.
    #[inline]
    pub fn with_room(&self, mut work: impl FnMut()) {
        let here = Registers::here().stack();
        let own = &self.extent().range;
        let spare = self.spare_stack.start.addr()..self.spare_stack.end.addr();
        if spare.contains(&here) || (own.contains(&here) && here - own.start >= ROOM) {
            work()
        } else {
            // SAFETY: only this thread uses the spare stack, and it is not on it.
            unsafe { machine::on_stack(self.spare_stack.end, &mut work) }
        }
    }

    /// Passes the stack from `registers` on to `take`, below the frame `leaf` if there is one.
    pub fn unwind(&self, registers: Registers, leaf: Option<u32>, is_open: IsOpen, take: Take) {
        // SAFETY: the runtime asks for a stack only while the thread's recorder is busy, and
        // nothing that interrupts a busy recorder unwinds.
        let unwinder = unsafe { &mut *self.unwinder.get() };
        if unwinder.is_none() {
            stacks::with_private_heap(|| *unwinder = Some(Unwinder::new()));
        }
        let placeholders = [leaf, process().map(|it| it.plan.placeholders.incomplete)];
        if let Some(unwinder) = unwinder {
            take(unwinder.unwind(registers, self.extent(), is_open, placeholders));
        }
    }
}
