//! The ends that skip the exit handlers.

use crate::real;
use partitur_runtime::exit_at_once;
use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

unsafe extern "C" {
    fn __cxa_at_quick_exit(handler: extern "C" fn(), object: *mut c_void) -> c_int;
}

static QUICK_STATUS: AtomicI32 = AtomicI32::new(0);

/// Registered first, it runs after the program's handlers, whose regions are then measured too.
pub(crate) fn await_quick_exit() {
    extern "C" fn last() {
        exit_at_once(QUICK_STATUS.load(Relaxed));
    }
    // SAFETY: the library is never unloaded.
    unsafe { __cxa_at_quick_exit(last, std::ptr::null_mut()) };
}

fn end(real: Option<unsafe extern "C" fn(c_int) -> !>, status: c_int) -> ! {
    // SAFETY: any status will do.
    real.map_or_else(std::process::abort, |real| unsafe { real(status) })
}

#[unsafe(no_mangle)]
extern "C" fn _exit(status: c_int) -> ! {
    exit_at_once(status);
    end(real::_exit(), status)
}

#[unsafe(no_mangle)]
extern "C" fn _Exit(status: c_int) -> ! {
    exit_at_once(status);
    end(real::_exit(), status)
}

#[unsafe(no_mangle)]
extern "C" fn quick_exit(status: c_int) -> ! {
    QUICK_STATUS.store(status, Relaxed);
    end(real::quick_exit(), status)
}
