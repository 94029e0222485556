//! Sanitizers see our calls of the C library and nothing else that we do, and so find faults where
//! there are none.

use crate::lifecycle;
use crate::message::say;
use std::arch::asm;
use std::ffi::{c_char, c_int};

type Annotation = extern "C" fn(*const c_char, c_int);

/// A weak reference, because asking the loader would wait for a thread that is in `dlopen`.
macro_rules! if_linked {
    ($name:literal as $type:ty) => {{
        let address: usize;
        // SAFETY: it reads the symbol's slot, which is null or a function of that type.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!(
                concat!(".weak ", $name),
                concat!("mov {0}, qword ptr [rip + ", $name, "@GOTPCREL]"),
                out(reg) address,
            );
            #[cfg(target_arch = "aarch64")]
            asm!(
                concat!(".weak ", $name),
                concat!("adrp {0}, :got:", $name),
                concat!("ldr {0}, [{0}, :got_lo12:", $name, "]"),
                out(reg) address,
            );
            std::mem::transmute::<usize, Option<$type>>(address)
        }
    }};
}

/// Runs `work`, which must not unwind, with its reads and writes ignored by ThreadSanitizer.
pub(crate) fn unwatched(work: impl FnOnce()) {
    if_linked!("AnnotateIgnoreReadsBegin" as Annotation).inspect(|begin| begin(c"".as_ptr(), 0));
    work();
    if_linked!("AnnotateIgnoreReadsEnd" as Annotation).inspect(|end| end(c"".as_ptr(), 0));
}

/// For the shared library's constructor. MemorySanitizer takes all that we write for uninitialised,
/// and would end the program.
pub fn stay_off_under_memory_sanitizer() {
    if let (Some(disable), Some(enable)) = (
        if_linked!("__msan_scoped_disable_interceptor_checks" as extern "C" fn()),
        if_linked!("__msan_scoped_enable_interceptor_checks" as extern "C" fn()),
    ) {
        lifecycle::stay_off();
        disable();
        say(format_args!(
            "warning: nothing is measured, because the program is built with MemorySanitizer"
        ));
        enable();
    }
}
