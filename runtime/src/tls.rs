//! The thread-local words: the recorder, the mark of a signal handler, and some flags.

#[cfg(not(feature = "initial-exec-tls"))]
mod word {
    thread_local!(static WORD: std::cell::Cell<*const ()> = const { std::cell::Cell::new(std::ptr::null()) });

    #[inline(always)]
    pub fn get() -> *const () {
        WORD.get()
    }

    pub fn set(value: *const ()) {
        WORD.set(value);
    }

    pub fn with_mark<T>(work: impl FnOnce(&std::cell::Cell<usize>) -> T) -> T {
        thread_local!(static MARK: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });
        MARK.with(work)
    }

    #[inline(always)]
    pub fn with_flags<T>(work: impl FnOnce(&std::cell::Cell<usize>) -> T) -> T {
        thread_local!(static FLAGS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });
        FLAGS.with(work)
    }
}

/// In a shared library `thread_local!` costs a call per access, which may even call `malloc`.
#[cfg(feature = "initial-exec-tls")]
mod word {
    use std::arch::{asm, global_asm};

    global_asm!(
        ".pushsection .tbss,\"awT\",@nobits",
        ".balign 8",
        ".globl partitur_thread_word",
        ".hidden partitur_thread_word",
        "partitur_thread_word: .zero 24",
        ".popsection",
    );

    #[inline(always)]
    fn address() -> *mut *const () {
        let address;
        // SAFETY: this is the ABI's initial-exec sequence for the symbol above.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!(
                "mov {0}, qword ptr fs:[0]",
                "add {0}, qword ptr [rip + partitur_thread_word@GOTTPOFF]",
                out(reg) address,
                options(nostack, readonly, pure),
            );
            #[cfg(target_arch = "aarch64")]
            asm!(
                "adrp {0}, :gottprel:partitur_thread_word",
                "ldr {0}, [{0}, :gottprel_lo12:partitur_thread_word]",
                "mrs {1}, tpidr_el0",
                "add {0}, {0}, {1}",
                out(reg) address,
                out(reg) _,
                options(nostack, readonly, pure),
            );
        }
        address
    }

    #[inline(always)]
    pub fn get() -> *const () {
        // SAFETY: the word is this thread's own.
        unsafe { address().read() }
    }

    pub fn set(value: *const ()) {
        // SAFETY: as in `get`.
        unsafe { address().write(value) }
    }

    pub fn with_mark<T>(work: impl FnOnce(&std::cell::Cell<usize>) -> T) -> T {
        // SAFETY: the second word is this thread's own too.
        work(unsafe { &*address().add(1).cast() })
    }

    #[inline(always)]
    pub fn with_flags<T>(work: impl FnOnce(&std::cell::Cell<usize>) -> T) -> T {
        // SAFETY: and so is the third.
        work(unsafe { &*address().add(2).cast() })
    }
}

use crate::recorder::Recorder;
use std::ptr;

const INTERNAL: *const () = ptr::without_provenance(1);

/// The calling thread's recorder.
#[inline(always)]
pub(crate) fn recorder() -> Option<&'static Recorder> {
    let word = word::get();
    // SAFETY: any other value was stored by `set_recorder` on this thread.
    (word.addr() > INTERNAL.addr()).then(|| unsafe { &*word.cast() })
}

pub(crate) fn set_recorder(recorder: Option<&'static Recorder>) {
    word::set(recorder.map_or(ptr::null(), |recorder| ptr::from_ref(recorder).cast()));
}

/// Whether the calling thread must not be recorded. Our own work can reach marked code, such as
/// the program's allocator.
#[inline(always)]
pub(crate) fn is_internal() -> bool {
    word::get() == INTERNAL
}

pub(crate) fn mark_internal() {
    word::set(INTERNAL);
}

/// Runs `work` without recording what it calls.
pub(crate) fn internally<T>(work: impl FnOnce() -> T) -> T {
    let before = word::get();
    mark_internal();
    let result = work();
    word::set(before);
    result
}

/// See [`crate::interruption::Mark`].
pub(crate) fn handler_mark() -> usize {
    word::with_mark(std::cell::Cell::get)
}

pub(crate) fn set_handler_mark(mark: usize) {
    word::with_mark(|word| word.set(mark));
}

/// What can be true of a thread, with or without a recorder.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    /// It is in [`crate::os::shielded`], so what it calls is our own work.
    Shielded = 1,
    /// It has called `vfork` or the like, so this may be the child.
    MayBeChild = 2,
    /// It is in [`crate::heap::unseen`], or inside an allocator.
    Unseen = 1 << 4,
}

impl Flag {
    #[inline(always)]
    pub fn is_set(self) -> bool {
        word::with_flags(|flags| flags.get() & self as usize != 0)
    }

    /// Returns what it was.
    #[inline(always)]
    pub fn replace(self, is_set: bool) -> bool {
        let (bit, was_set) = (self as usize, self.is_set());
        word::with_flags(|flags| flags.set(flags.get() & !bit | (usize::from(is_set) * bit)));
        was_set
    }
}
