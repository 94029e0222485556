//! Lets the program block our signal as if it were its own, while the samples go on.
//!
//! Were the signal really blocked, the thread would have no samples, and `sigwait` would hand one of
//! ours to the program.

use crate::signal::SIGNAL;
use crate::thread::Thread;
use libc::{SIG_BLOCK, SIG_SETMASK, SIG_UNBLOCK, c_int, siginfo_t, sigset_t, ucontext_t};
use partitur_interpose::Word;
use partitur_interpose::loader::{self, Address, Next};
use partitur_runtime::stacks;
use std::{mem, ptr};

pub(crate) const BIT: u64 = 1 << (SIGNAL - 1);

pub(crate) fn bits(set: &sigset_t) -> u64 {
    // SAFETY: a set begins with the kernel's word.
    unsafe { ptr::from_ref(set).cast::<u64>().read() }
}

pub(crate) fn set_of(bits: u64) -> sigset_t {
    // SAFETY: as in `bits`; the rest is empty.
    unsafe {
        let mut set: sigset_t = mem::zeroed();
        ptr::from_mut(&mut set).cast::<u64>().write(bits);
        set
    }
}

/// Changes the kernel's mask, and gives the earlier one.
pub(crate) fn change(how: c_int, bits: u64) -> u64 {
    let mut old = 0u64;
    // SAFETY: both sets are words, as the last argument says.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, how, &bits, &mut old, 8) };
    old
}

pub(crate) fn is_blocked() -> bool {
    change(SIG_BLOCK, 0) & BIT != 0
}

pub(crate) fn unblock() {
    change(SIG_UNBLOCK, BIT);
}

/// For a signal of the program's own that has no handler. If the thread has blocked it, then
/// `sigwait` or a `signalfd` is meant to get it. So it becomes pending again, and the thread, whose
/// mask must be true from now on, has no more samples.
pub(crate) fn keep_pending_if_blocked(info: &siginfo_t, context: &mut ucontext_t) {
    let Some(thread) = Thread::current().filter(|thread| thread.is_masked.take()) else {
        return;
    };
    stacks::internally(|| {
        thread.sources.close();
        // SAFETY: all pointers are to references, or to locals of the kernel's layout.
        unsafe {
            libc::sigaddset(&mut context.uc_sigmask, SIGNAL);
            // A last sample may be pending.
            let (at_once, none) = (mem::zeroed::<libc::timespec>(), 0usize);
            libc::syscall(libc::SYS_rt_sigtimedwait, &BIT, none, &at_once, 8);
            let (process, own) = (libc::getpid(), libc::gettid());
            let result = match info.si_code {
                libc::SI_TKILL => {
                    libc::syscall(libc::SYS_rt_tgsigqueueinfo, process, own, SIGNAL, info)
                }
                _ => libc::syscall(libc::SYS_rt_sigqueueinfo, process, SIGNAL, info),
            };
            // Only the main thread may give the process a signal in another's name.
            if result != 0 {
                libc::kill(process, SIGNAL);
            }
        }
    });
}

partitur_interpose::entry_points! {
    FUNCTIONS: Next = Next::named, set_mask;

    pthread_sigmask();
    sigprocmask();
}

/// The loader must not be asked later, from a signal handler.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn at_load() {
        FUNCTIONS.iter().for_each(|function| _ = function.get());
    }
    at_load
};

unsafe extern "C-unwind" fn set_mask(
    how: c_int,
    new: *const sigset_t,
    old: *mut sigset_t,
    entry: Word,
    from: Word,
) -> c_int {
    type Real = unsafe extern "C-unwind" fn(c_int, *const sigset_t, *mut sigset_t) -> c_int;
    let Some(real) = FUNCTIONS[entry.get() - FUNCTIONS.as_ptr().addr()].get() else {
        return libc::ENOSYS;
    };
    let thread = Thread::current().filter(|thread| thread.sources.are_open());
    // SAFETY: this is the signature of both functions, and the arguments are the caller's.
    unsafe {
        let real = mem::transmute::<Address, Real>(real);
        let Some(thread) = thread else {
            return real(how, new, old);
        };
        // Our own cold work holds locks that a sample may need.
        if Address::new(from.get()).is_some_and(loader::is_ours) {
            thread.is_unshielding.set(true);
            let result = real(how, new, old);
            thread.is_unshielding.set(false);
            return result;
        }
        let (was_masked, wanted) = (thread.is_masked.get(), new.as_ref().map(bits));
        let spared = if how == SIG_UNBLOCK { 0 } else { BIT };
        let set = wanted.map(|bits| set_of(bits & !spared));
        let result = real(how, set.as_ref().map_or(ptr::null(), ptr::from_ref), old);
        if result != 0 {
            return result;
        }
        if was_masked && !old.is_null() {
            libc::sigaddset(old, SIGNAL);
        }
        thread
            .is_masked
            .set(match wanted.map(|bits| bits & BIT != 0) {
                Some(true) => how != SIG_UNBLOCK,
                Some(false) if how == SIG_SETMASK => false,
                _ => was_masked,
            });
        0
    }
}
