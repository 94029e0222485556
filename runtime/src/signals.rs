//! Stands between the kernel and the program for the signals that end a process.
//!
//! The program's handlers run as before. Where it has none, the spool is saved first and the
//! signal then takes its course.

use crate::{interruption, rescue};
use libc::{
    SA_ONSTACK, SA_RESETHAND, SA_SIGINFO, SIG_DFL, SIG_IGN, sighandler_t, siginfo_t, ucontext_t,
};
use nix::errno::Errno;
use nix::sys::signal::Signal;
use partitur_spool::is_crash;
use std::ffi::c_int;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicUsize};
use std::{mem, process, ptr};

unsafe extern "C" {
    /// The C library's own, which the shared library does not stand in for.
    fn __sigaction(signal: c_int, new: *const libc::sigaction, old: *mut libc::sigaction) -> c_int;
}

/// A handler may throw, or end its thread.
type Handler = unsafe extern "C-unwind" fn(c_int, *mut siginfo_t, *mut ucontext_t);

/// The flags in which the kernel's action can differ from the program's.
const OUR_FLAGS: c_int = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;

/// By signal: the handler and the flags that the program believes it has, while ours is installed.
static PROGRAM: [(AtomicUsize, AtomicI32); 32] =
    [const { (AtomicUsize::new(SIG_DFL), AtomicI32::new(0)) }; _];
/// The process that the table describes. A child of `vfork` shares the table, not the handlers.
static OWNER: AtomicU32 = AtomicU32::new(0);
/// There is a measurement to save.
static ARMED: AtomicBool = AtomicBool::new(false);
/// Every change and every question of the program passes through [`Disposition`].
static HIDDEN: AtomicBool = AtomicBool::new(false);

fn is_fatal(number: c_int) -> bool {
    use Signal::*;
    Signal::try_from(number).is_ok_and(|signal| {
        !matches!(
            signal,
            SIGKILL | SIGCHLD | SIGCONT | SIGSTOP | SIGTSTP | SIGTTIN | SIGTTOU | SIGURG | SIGWINCH
        )
    })
}

fn ours() -> sighandler_t {
    on_signal as Handler as sighandler_t
}

fn default_action() -> libc::sigaction {
    // SAFETY: all zeros are SIG_DFL with an empty mask.
    unsafe { mem::zeroed() }
}

/// Sets the kernel's action, if one is given, and returns the earlier one.
fn exchange(signal: c_int, new: Option<&libc::sigaction>) -> libc::sigaction {
    let (mut old, errno) = (default_action(), Errno::last_raw());
    // SAFETY: each handler that we set is ours, or one that the kernel has just had.
    unsafe { __sigaction(signal, new.map_or(ptr::null(), ptr::from_ref), &mut old) };
    Errno::set_raw(errno);
    old
}

/// The flags of the signal's handler, if it has one that runs without our knowledge.
pub(crate) fn foreign_handler(signal: c_int) -> Option<c_int> {
    let action = exchange(signal, None);
    let own = [SIG_DFL, SIG_IGN, ours(), crate::stacks::handler()];
    (!own.contains(&action.sa_sigaction)).then_some(action.sa_flags)
}

/// Puts our handler in front of the signal's present action, if that is `wanted`.
fn adopt(signal: c_int, wanted: impl Fn(sighandler_t) -> bool) {
    let mut action = exchange(signal, None);
    let handler = action.sa_sigaction;
    let is_needless =
        [SIG_IGN, ours()].contains(&handler) || (handler == SIG_DFL && !ARMED.load(Relaxed));
    if is_needless || !wanted(handler) || OWNER.load(Relaxed) != process::id() {
        return;
    }
    let program = &PROGRAM[signal as usize];
    program.1.store(action.sa_flags, Relaxed);
    // Release: pairs with `Disposition::of`.
    program.0.store(handler, Release);
    action.sa_sigaction = ours();
    action.sa_flags |= SA_SIGINFO;
    if handler == SIG_DFL {
        action.sa_flags &= !(SA_RESETHAND | SA_ONSTACK);
        action.sa_flags |= SA_ONSTACK * c_int::from(signal == libc::SIGSEGV);
    }
    let replaced = exchange(signal, Some(&action));
    // Another thread has set an action meanwhile, and that one counts.
    if ![handler, ours()].contains(&replaced.sa_sigaction) {
        exchange(signal, Some(&replaced));
    }
}

fn own_table() {
    extern "C" fn in_child() {
        OWNER.store(process::id(), Relaxed);
    }
    if OWNER.swap(process::id(), Relaxed) == 0 {
        interruption::prepare();
        // SAFETY: this object stays loaded: it is the shared library, or has won the election.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

/// Takes the fatal signals if the spool needs that. One that is mapped does not, but gains the
/// cause and the time of the end where the program cannot tell.
pub(crate) fn arm(is_mapped: bool) {
    // The kernel lets no default action end the first process of a container.
    let is_wanted = (!is_mapped || HIDDEN.load(Relaxed)) && process::id() != 1;
    if is_wanted && !ARMED.swap(true, Relaxed) {
        own_table();
        (1..32)
            .filter(|&signal| is_fatal(signal))
            .for_each(|signal| adopt(signal, |_| true));
    }
}

pub(crate) fn is_armed() -> bool {
    ARMED.load(Relaxed)
}

/// Says that from now on all calls of `sigaction` and its relatives go through [`Disposition`].
pub fn hide_signal_handlers() {
    own_table();
    HIDDEN.store(true, Relaxed);
}

/// What the program believes about one signal. For those who stand in for `sigaction`: take it
/// before the real call, and let it correct that call's answer.
#[derive(Clone, Copy)]
pub struct Disposition {
    signal: c_int,
    handler: sighandler_t,
    flags: c_int,
}

impl Disposition {
    /// Any number may be given.
    pub fn of(signal: c_int) -> Self {
        let (handler, flags) = PROGRAM.get(signal as usize).unwrap_or(&PROGRAM[0]);
        Self {
            signal,
            handler: handler.load(Acquire),
            flags: flags.load(Relaxed),
        }
    }

    /// The handler to show to the program when the kernel has `handler`.
    pub fn handler(self, handler: sighandler_t) -> sighandler_t {
        if handler == ours() {
            self.handler
        } else {
            handler
        }
    }

    /// The same for a whole action.
    pub fn correct(self, action: &mut libc::sigaction) {
        if action.sa_sigaction == ours() {
            action.sa_sigaction = self.handler;
            action.sa_flags = action.sa_flags & !OUR_FLAGS | self.flags & OUR_FLAGS;
        }
    }

    /// The program has set a new action.
    pub fn was_changed(self) {
        if is_fatal(self.signal) && HIDDEN.load(Relaxed) {
            adopt(self.signal, |_| true);
        }
    }
}

unsafe extern "C-unwind" fn on_signal(
    signal: c_int,
    info: *mut siginfo_t,
    context: *mut ucontext_t,
) {
    let program = Disposition::of(signal);
    if program.handler == SIG_DFL {
        // SAFETY: passed on as given.
        return unsafe { take_course(signal, info, context) };
    }
    // A handler that gives the signal back to its default is about to die of it.
    let adopt_default = || adopt(signal, |handler| handler == SIG_DFL);
    if program.flags & SA_RESETHAND != 0 {
        adopt_default();
    }
    // SAFETY: the kernel, or a handler that chains to this one, passes these or null. The program's
    // handler takes the first of the three arguments, or all.
    unsafe {
        let outer = interruption::begin(signal, program.flags, info.as_ref(), context.as_ref());
        mem::transmute::<sighandler_t, Handler>(program.handler)(signal, info, context);
        interruption::end(outer);
    }
    if !HIDDEN.load(Relaxed) {
        adopt_default();
    }
    if signal == libc::SIGABRT {
        // If it came from `abort`, the C library now ends the process behind our back.
        rescue::in_case_of_death(signal);
    }
}

/// Saves the spool, and has the signal end the process when the handler returns.
///
/// # Safety
/// The arguments must be those of a signal handler.
unsafe fn take_course(signal: c_int, info: *mut siginfo_t, context: *mut ucontext_t) {
    // A later handler has called ours as the one before it. It would not have called SIG_DFL.
    let is_chained = foreign_handler(signal).is_some();
    if is_chained && !is_crash(signal) {
        return;
    }
    rescue::before_death(signal);
    exchange(signal, Some(&default_action()));
    // SAFETY: unless chained, the pointers are the kernel's.
    unsafe {
        // With its first details, so that a core file shows the fault and not this handler.
        if is_chained
            || libc::syscall(
                libc::SYS_rt_tgsigqueueinfo,
                libc::getpid(),
                libc::gettid(),
                signal,
                info,
            ) != 0
        {
            libc::raise(signal);
        }
        if !is_chained {
            // It may have come in through `sigsuspend`, whose caller blocks it.
            libc::sigdelset(&raw mut (*context).uc_sigmask, signal);
        }
    }
}
