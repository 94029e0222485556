//! The functions of the C library and the unwinder that we stand in for.

use partitur_interpose::loader::Next;
use partitur_runtime::{note_unload, unwind_functions};
use std::ffi::{c_int, c_void};
use std::ptr;

unsafe extern "C" {
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
}

/// A function of a library that we depend on ourselves, and so is always there.
///
/// # Safety
/// `F` must be its type.
unsafe fn real<F>(next: &Next) -> F {
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute_copy(&next.get()) }
}

/// The stack pointer in a `jmp_buf`, which glibc scrambles with random bytes from the kernel.
///
/// # Safety
/// `buffer` must have been filled by `setjmp`.
unsafe fn stack_pointer(buffer: *const usize) -> usize {
    let (place, rotation) = if cfg!(target_arch = "x86_64") {
        (6, 17)
    } else {
        (13, 0)
    };
    // SAFETY: the kernel gives every process 16 random bytes.
    unsafe {
        let random: *const usize =
            ptr::with_exposed_provenance(libc::getauxval(libc::AT_RANDOM) as usize);
        buffer.add(place).read().rotate_right(rotation) ^ random.add(1).read_unaligned()
    }
}

macro_rules! jumps {
    ($($name:ident $real:ident)*) => {
        $(
            static $real: Next = Next::named(concat!(stringify!($name), "\0"));

            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name(buffer: *const usize, value: c_int) -> ! {
                // SAFETY: the program's call is passed on as it is, and nothing here needs dropping.
                unsafe {
                    // Should the scrambling change, the next hook finds out instead.
                    let target = stack_pointer(buffer);
                    if target >> 48 == 0 {
                        unwind_functions(target);
                    }
                    real::<unsafe extern "C" fn(*const usize, c_int) -> !>(&$real)(buffer, value)
                }
            }
        )*

        /// Signal handlers jump, and must not be the first to ask the loader.
        extern "C" fn find_jumps() {
            $($real.get();)*
        }
    };
}

jumps! {
    longjmp LONGJMP
    _longjmp PLAIN_LONGJMP
    siglongjmp SIGLONGJMP
    __longjmp_chk CHECKED_LONGJMP
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = find_jumps;

/// Every language calls this last before an exception lands in a frame, to be caught or to run
/// destructors.
#[unsafe(no_mangle)]
unsafe extern "C" fn _Unwind_SetIP(context: *mut c_void, landing_pad: usize) {
    static REAL: Next = Next::named("_Unwind_SetIP\0");
    // SAFETY: the context is the unwinder's, and the call is passed on as it is.
    unsafe {
        unwind_functions(_Unwind_GetCFA(context));
        real::<unsafe extern "C" fn(*mut c_void, usize)>(&REAL)(context, landing_pad);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn dlclose(handle: *mut c_void) -> c_int {
    static REAL: Next = Next::named("dlclose\0");
    // SAFETY: the call is passed on as it is.
    let result = unsafe { real::<unsafe extern "C" fn(*mut c_void) -> c_int>(&REAL)(handle) };
    note_unload();
    result
}
