//! Lets the program handle and block our signal as if it were its own, while the samples go on.
//!
//! Were the signal really blocked, the thread would have no samples, and `sigwait` would hand one of
//! ours to the program.

use crate::signal::SIGNAL;
use crate::thread::Thread;
use libc::{SIG_BLOCK, SIG_DFL, SIG_IGN, SIG_SETMASK, SIG_UNBLOCK};
use libc::{c_int, sighandler_t, siginfo_t, sigset_t, ucontext_t};
use partitur_interpose::Word;
use partitur_interpose::loader::{self, Address};
use std::ffi::CStr;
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

const BIT: u64 = 1 << (SIGNAL - 1);

fn bits(set: &sigset_t) -> u64 {
    // SAFETY: a set begins with the kernel's word.
    unsafe { ptr::from_ref(set).cast::<u64>().read() }
}

fn set_of(bits: u64) -> sigset_t {
    // SAFETY: as in `bits`; the rest is empty.
    unsafe {
        let mut set: sigset_t = mem::zeroed();
        ptr::from_mut(&mut set).cast::<u64>().write(bits);
        set
    }
}

fn change_mask(how: c_int, bits: u64) -> u64 {
    let mut old = 0u64;
    // SAFETY: both sets are words, as the last argument says.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, how, &bits, &mut old, 8) };
    old
}

pub(crate) fn is_blocked() -> bool {
    change_mask(SIG_BLOCK, 0) & BIT != 0
}

pub(crate) fn unblock() {
    change_mask(SIG_UNBLOCK, BIT);
}

fn remember(action: &libc::sigaction) {
    FLAGS.store(action.sa_flags, Relaxed);
    MASK.store(bits(&action.sa_mask), Relaxed);
    // Release: pairs with `pass_on`.
    HANDLER.store(action.sa_sigaction, Release);
}

/// Our handler has taken the place of `action`.
pub(crate) fn begin(action: &libc::sigaction) {
    remember(action);
    own_action();
}

pub(crate) fn own_action() {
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
        return;
    }
    if FLAGS.load(Relaxed) & libc::SA_RESETHAND != 0 {
        HANDLER.store(SIG_DFL, Relaxed);
    }
    // SAFETY: the caller's promise. The program's handler takes the first argument, or all three.
    unsafe {
        if let Some(context) = context.as_ref() {
            change_mask(
                SIG_SETMASK,
                bits(&context.uc_sigmask) | MASK.load(Relaxed) | BIT,
            );
        }
        mem::transmute::<sighandler_t, Handler>(handler)(SIGNAL, info, context);
    }
}

struct Function {
    /// Ends with a zero byte.
    name: &'static str,
    real: AtomicUsize,
}

impl Function {
    const fn new(name: &'static str) -> Self {
        Self {
            name,
            real: AtomicUsize::new(0),
        }
    }

    #[cold]
    fn find(&self) -> usize {
        let name = CStr::from_bytes_until_nul(self.name.as_bytes()).unwrap_or_default();
        let real = loader::next(name).map_or(0, Address::get);
        self.real.store(real, Relaxed);
        real
    }
}

partitur_interpose::entry_points! {
    FUNCTIONS: Function = Function::new, set_mask;

    pthread_sigmask();
    sigprocmask();
}

/// The loader must not be asked later, from a signal handler.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn at_load() {
        FUNCTIONS.iter().for_each(|function| _ = function.find());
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
    let function = &FUNCTIONS[entry.get() - FUNCTIONS.as_ptr().addr()];
    let real = Address::new(function.real.load(Relaxed)).or_else(|| Address::new(function.find()));
    let Some(real) = real else {
        return libc::ENOSYS;
    };
    let thread = Thread::current();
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
