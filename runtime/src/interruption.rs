//! Whether the calling thread is in a signal handler, and what that handler has interrupted.

use crate::os::signal_stack;
use crate::{gate, objects, signals, tls};
use libc::{siginfo_t, ucontext_t};
use nix::sys::signal::SigSet;
use partitur_spool::is_crash;
use partitur_spool::memory::Pages;
use std::cell::Cell;
use std::ffi::c_int;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The code that may hold a lock of `malloc`, of the loader or of ours.
static DELICATE: OnceLock<[std::ops::Range<usize>; 5]> = OnceLock::new();
static REAL_MALLOC: AtomicUsize = AtomicUsize::new(0);

/// The latest handler that began on a thread and has not returned; it may have jumped away. From
/// the top: an address in its frame, flags and the signal. Zero for none.
#[derive(Clone, Copy)]
pub(crate) struct Mark(usize);

impl Mark {
    const SIGNAL: usize = 0xff;
    const UNBLOCKED: usize = 1 << 8;
    const DELICATE: usize = 1 << 9;
    const IN_EVENT: usize = 1 << 10;
    const FRAME_SHIFT: u32 = 16;

    fn current() -> Self {
        Self(tls::handler_mark())
    }

    fn has(self, flag: usize) -> bool {
        self.0 & flag != 0
    }

    fn fits(self, blocked: &libc::sigset_t) -> bool {
        self.0 != 0
            && (self.has(Self::UNBLOCKED) || contains(blocked, (self.0 & Self::SIGNAL) as c_int))
    }

    /// A jump out of the handler unblocks its signal, or at least leaves its frame.
    fn is_running(self) -> bool {
        if self.0 == 0 || !self.fits(&blocked_signals()) {
            return false;
        }
        let (frame, stack) = (self.0 >> Self::FRAME_SHIFT, signal_stack());
        if frame.wrapping_sub(stack.ss_sp.addr()) < stack.ss_size {
            stack.ss_flags & libc::SS_ONSTACK != 0
        } else {
            (&raw const stack).addr() < frame
        }
    }
}

fn contains(set: &libc::sigset_t, signal: c_int) -> bool {
    // SAFETY: the set is valid.
    unsafe { libc::sigismember(set, signal) == 1 }
}

fn blocked_signals() -> libc::sigset_t {
    *SigSet::thread_get_mask().unwrap_or(SigSet::all()).as_ref()
}

/// Says where the allocator is, if `malloc` itself is a stand-in of ours.
pub fn note_real_malloc(address: usize) {
    REAL_MALLOC.store(address, Relaxed);
}

pub(crate) fn prepare() {
    let loader = objects::loader_address();
    let functions = [
        libc::malloc as *const (),
        ptr::without_provenance(REAL_MALLOC.load(Relaxed)),
        libc::gnu_get_libc_version as *const (),
        prepare as *const (),
    ];
    let [allocator, behind, library, own] = functions.map(<*const ()>::addr);
    let extent =
        |address| objects::find_map(|object| object.contains(address).then(|| object.extent()));
    DELICATE.get_or_init(|| {
        [allocator, behind, library, own, loader].map(|address| extent(address).unwrap_or_default())
    });
}

/// The interrupted instruction, the register of a system call's result, and whether that call may
/// have been one that sends a signal to `sender`.
fn registers(context: &ucontext_t, sender: i64) -> (usize, i64, bool) {
    let machine = &context.uc_mcontext;
    #[cfg(target_arch = "x86_64")]
    {
        let [at, result, first] =
            [libc::REG_RIP, libc::REG_RAX, libc::REG_RDI].map(|name| machine.gregs[name as usize]);
        (at as usize, result, first == sender)
    }
    #[cfg(target_arch = "aarch64")]
    {
        let sends = [libc::SYS_kill, libc::SYS_tgkill].contains(&(machine.regs[8] as i64));
        (
            machine.pc as usize,
            machine.regs[0] as i64,
            sends && sender != 0,
        )
    }
}

pub(crate) fn is_delicate(info: &siginfo_t, context: &ucontext_t) -> bool {
    let is_sent = [libc::SI_USER, libc::SI_TKILL].contains(&info.si_code);
    // SAFETY: the field is a plain number for any signal.
    let (at, result, sends) = registers(context, unsafe { info.si_pid() }.into());
    let sleeps_or_raises = result == -i64::from(libc::EINTR) || (is_sent && sends && result == 0);
    !sleeps_or_raises
        && DELICATE
            .get()
            .is_none_or(|code| code.iter().any(|range| range.contains(&at)))
}

/// A handler of the program is about to run. Returns what [`end`] takes.
#[inline(always)]
pub(crate) fn begin(
    signal: c_int,
    flags: c_int,
    info: Option<&siginfo_t>,
    context: Option<&ucontext_t>,
) -> Mark {
    let outer = Mark::current();
    let in_event =
        tls::recorder().is_some_and(|recorder| recorder.pass.load(Relaxed) == gate::BUSY);
    let delicate = in_event
        || is_crash(signal)
        || flags & libc::SA_ONSTACK != 0
        || info.zip(context).is_none_or(|(info, context)| {
            is_delicate(info, context)
                || (outer.has(Mark::DELICATE) && outer.fits(&context.uc_sigmask))
        });
    let flag = |is_set: bool, flag: usize| usize::from(is_set) * flag;
    tls::set_handler_mark(
        (&raw const outer).addr() << Mark::FRAME_SHIFT
            | flag(flags & libc::SA_NODEFER != 0, Mark::UNBLOCKED)
            | flag(delicate, Mark::DELICATE)
            | flag(in_event, Mark::IN_EVENT)
            | signal as usize,
    );
    outer
}

pub(crate) fn end(outer: Mark) {
    tls::set_handler_mark(outer.0);
}

/// Whether a handler is known to run that may have interrupted `malloc` or an event, or that has
/// only a small stack.
pub(crate) fn forbids_malloc() -> bool {
    let mark = Mark::current();
    mark.has(Mark::DELICATE) && mark.is_running()
}

/// The same, also for handlers that we do not stand in front of. Those block their own signal.
pub(crate) fn may_forbid_malloc() -> bool {
    let blocked = blocked_signals();
    // Every Rust program has handlers for faults, and some of its threads block all signals.
    let suspects = (1..=libc::SIGRTMAX()).filter(|&signal| contains(&blocked, signal));
    let mut suspects = suspects.filter(|&signal| !is_crash(signal));
    forbids_malloc() || suspects.any(|signal| signals::foreign_handler(signal).is_some())
}

/// Whether a handler has interrupted an event of this thread, and has not returned.
pub(crate) fn has_interrupted_event() -> bool {
    Mark::current().has(Mark::IN_EVENT)
}

/// Whether no handler can be running on this thread. If so, earlier ones are forgotten.
pub(crate) fn all_handlers_are_gone() -> bool {
    let may_run = |signal, blocked: &_| {
        signals::foreign_handler(signal)
            .is_some_and(|flags| flags & libc::SA_NODEFER != 0 || contains(blocked, signal))
    };
    let blocked = blocked_signals();
    let are_gone = !Mark::current().is_running()
        && !(1..=libc::SIGRTMAX()).any(|signal| may_run(signal, &blocked));
    if are_gone {
        end(Mark(0));
    }
    are_gone
}

/// Room for a handler after the thread's own stack has overflowed.
#[derive(Default)]
pub(crate) struct SpareStack(Cell<Option<*mut u8>>);

impl SpareStack {
    const SIZE: usize = 128 << 10;
    /// Rust's own is too small for a second signal, and its handler raises one.
    const ENOUGH: usize = 32 << 10;

    fn set(start: *mut u8, flags: c_int) {
        let stack = libc::stack_t {
            ss_sp: start.cast(),
            ss_flags: flags,
            ss_size: Self::SIZE,
        };
        // SAFETY: the pages are never unmapped, and serve one thread at a time.
        unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
    }

    /// Gives it to the calling thread, unless that has a good one.
    pub fn lend(&self) {
        if signals::is_armed() && signal_stack().ss_size < Self::ENOUGH {
            let fresh = || {
                Some(
                    Pages::private(Self::SIZE)?
                        .take_bytes(Self::SIZE)?
                        .as_mut_ptr(),
                )
            };
            self.0.set(self.0.get().or_else(fresh));
            self.0.get().inspect(|&start| Self::set(start, 0));
        }
    }

    /// Takes it from the calling thread.
    pub fn take_back(&self) {
        if self
            .0
            .get()
            .is_some_and(|start| signal_stack().ss_sp == start.cast())
        {
            Self::set(ptr::null_mut(), libc::SS_DISABLE);
        }
    }
}
