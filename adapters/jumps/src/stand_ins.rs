//! The functions of the C library and the unwinder that we stand in for.

use partitur_runtime::{note_unload, unwind_functions};
use std::ffi::{CStr, c_int, c_void};
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

unsafe extern "C" {
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
}

/// A function of a library that we depend on ourselves, and so always follows us.
struct Real(&'static CStr, AtomicPtr<c_void>);

impl Real {
    const fn named(name: &'static CStr) -> Self {
        Self(name, AtomicPtr::new(ptr::null_mut()))
    }

    /// # Safety
    /// `F` must be the function's type.
    unsafe fn get<F>(&self) -> F {
        let mut address = self.1.load(Relaxed);
        // SAFETY: the name is a C string, and the rest is the caller's promise.
        unsafe {
            if address.is_null() {
                address = partitur_runtime::heap::unseen(|| {
                    libc::dlsym(libc::RTLD_NEXT, self.0.as_ptr())
                });
                self.1.store(address, Relaxed);
            }
            std::mem::transmute_copy(&address)
        }
    }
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
    ($($name:ident $real:ident $text:literal)*) => {
        $(
            static $real: Real = Real::named($text);

            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name(buffer: *const usize, value: c_int) -> ! {
                // SAFETY: the program's call is passed on as it is, and nothing here needs dropping.
                unsafe {
                    // Should the scrambling change, the next hook finds out instead.
                    let target = stack_pointer(buffer);
                    if target >> 48 == 0 {
                        unwind_functions(target);
                    }
                    $real.get::<unsafe extern "C" fn(*const usize, c_int) -> !>()(buffer, value)
                }
            }
        )*

        /// Signal handlers jump, and must not be the first to ask the loader.
        extern "C" fn find_jumps() {
            // SAFETY: nothing is called.
            $(unsafe { $real.get::<*const c_void>() };)*
        }
    };
}

jumps! {
    longjmp LONGJMP c"longjmp"
    _longjmp PLAIN_LONGJMP c"_longjmp"
    siglongjmp SIGLONGJMP c"siglongjmp"
    __longjmp_chk CHECKED_LONGJMP c"__longjmp_chk"
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = find_jumps;

/// Every language calls this last before an exception lands in a frame, to be caught or to run
/// destructors.
#[unsafe(no_mangle)]
unsafe extern "C" fn _Unwind_SetIP(context: *mut c_void, landing_pad: usize) {
    static REAL: Real = Real::named(c"_Unwind_SetIP");
    // SAFETY: the context is the unwinder's, and the call is passed on as it is.
    unsafe {
        unwind_functions(_Unwind_GetCFA(context));
        REAL.get::<unsafe extern "C" fn(*mut c_void, usize)>()(context, landing_pad);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn dlclose(handle: *mut c_void) -> c_int {
    static REAL: Real = Real::named(c"dlclose");
    // SAFETY: the call is passed on as it is.
    let result = unsafe { REAL.get::<unsafe extern "C" fn(*mut c_void) -> c_int>()(handle) };
    note_unload();
    result
}
