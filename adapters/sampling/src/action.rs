//! Lets the program handle our signal as if it were its own, while the samples go on.

use crate::mask::{self, BIT, bits, set_of};
use crate::signal::SIGNAL;
use libc::{SIG_DFL, SIG_IGN, SIG_SETMASK, c_int, sighandler_t, siginfo_t, ucontext_t};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, AtomicUsize};
use std::{mem, process, ptr};

/// The action that the program believes the signal to have. The mask is the kernel's 64 bits.
static HANDLER: AtomicUsize = AtomicUsize::new(SIG_DFL);
static FLAGS: AtomicI32 = AtomicI32::new(0);
static MASK: AtomicU64 = AtomicU64::new(0);
/// The process that it belongs to, or 0. A child of `vfork` shares the memory, not the action.
static OWNER: AtomicU32 = AtomicU32::new(0);

/// By signal: whether we have added ours to the mask of its handler.
static GUARDED: [AtomicBool; 65] = [const { AtomicBool::new(false) }; _];

fn remember(action: &libc::sigaction) {
    FLAGS.store(action.sa_flags, Relaxed);
    MASK.store(bits(&action.sa_mask), Relaxed);
    // Release: pairs with `pass_on`.
    HANDLER.store(action.sa_sigaction, Release);
}

/// Our handler has taken the place of `action`.
pub(crate) fn begin(action: &libc::sigaction) {
    remember(action);
    own();
}

/// The calling process has the action from now on.
pub(crate) fn own() {
    OWNER.store(process::id(), Relaxed);
}

/// Stands between the program's `sigaction` and `real`, which is given the new action.
///
/// # Safety
/// The pointers must be null or valid, and `real` must fill `old` if it succeeds.
pub unsafe fn set_action(
    signal: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
    real: impl FnOnce(*const libc::sigaction) -> c_int,
) -> c_int {
    if OWNER.load(Relaxed) == 0 || OWNER.load(Relaxed) != process::id() {
        return real(new);
    }
    // SAFETY: the caller's promise. The two pointers may be the same.
    unsafe {
        let mut new = new.as_ref().copied();
        if signal == SIGNAL {
            if let Some(old) = old.as_mut() {
                *old = mem::zeroed();
                old.sa_sigaction = HANDLER.load(Relaxed);
                old.sa_flags = FLAGS.load(Relaxed);
                old.sa_mask = set_of(MASK.load(Relaxed));
            }
            new.inspect(remember);
            return 0;
        }
        // A stack for signals seldom has room for a second one.
        let is_exposed = |it: &&mut libc::sigaction| {
            it.sa_flags & libc::SA_ONSTACK != 0 && bits(&it.sa_mask) & BIT == 0
        };
        let guarded = new.as_mut().filter(is_exposed);
        let is_guarded = guarded
            .map(|it| libc::sigaddset(&mut it.sa_mask, SIGNAL))
            .is_some();
        let result = real(new.as_ref().map_or(ptr::null(), ptr::from_ref));
        if let (0, Some(guard)) = (result, GUARDED.get(signal as usize)) {
            if let Some(old) = old.as_mut().filter(|_| guard.load(Relaxed)) {
                libc::sigdelset(&mut old.sa_mask, SIGNAL);
            }
            new.inspect(|_| guard.store(is_guarded, Relaxed));
        }
        result
    }
}

/// Does what `signal` and its relatives would, if the signal is ours, and gives the earlier handler.
pub fn keeps_handler(signal: c_int, handler: sighandler_t) -> Option<sighandler_t> {
    const SIG_HOLD: sighandler_t = 2;
    (signal == SIGNAL && OWNER.load(Relaxed) == process::id()).then(|| match handler {
        SIG_HOLD | libc::SIG_ERR => HANDLER.load(Relaxed),
        _ => {
            FLAGS.store(libc::SA_RESTART, Relaxed);
            MASK.store(0, Relaxed);
            HANDLER.swap(handler, Release)
        }
    })
}

/// Runs the program's handler for a signal that is not a sample.
///
/// # Safety
/// The arguments must be those of a signal handler.
pub(crate) unsafe fn pass_on(info: *mut siginfo_t, context: *mut ucontext_t) {
    type Handler = unsafe extern "C-unwind" fn(c_int, *mut siginfo_t, *mut ucontext_t);
    let handler = HANDLER.load(Acquire);
    if [SIG_DFL, SIG_IGN].contains(&handler) {
        // SAFETY: the caller's promise.
        if let Some((info, context)) = unsafe { info.as_ref().zip(context.as_mut()) } {
            mask::keep_pending_if_blocked(info, context);
        }
        return;
    }
    if FLAGS.load(Relaxed) & libc::SA_RESETHAND != 0 {
        HANDLER.store(SIG_DFL, Relaxed);
    }
    // SAFETY: the caller's promise. The program's handler takes the first argument, or all three.
    unsafe {
        if let Some(context) = context.as_ref() {
            mask::change(
                SIG_SETMASK,
                bits(&context.uc_sigmask) | MASK.load(Relaxed) | BIT,
            );
        }
        mem::transmute::<sighandler_t, Handler>(handler)(SIGNAL, info, context);
    }
}
