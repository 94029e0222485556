//! The calls that our threads would spoil.

use crate::real;
use libc::{CLONE_NEWNS, CLONE_NEWTIME, CLONE_NEWUSER, CLONE_SIGHAND, CLONE_THREAD, CLONE_VM};
use partitur_runtime::without_own_threads;
use std::ffi::{c_int, c_void};

/// Our threads stay where they can: none can start once the process has a new namespace for pids.
fn alone_if(is_needed: bool, call: impl FnOnce() -> Option<c_int>) -> c_int {
    let call = || call().unwrap_or_else(real::missing);
    if is_needed {
        without_own_threads(call)
    } else {
        call()
    }
}

#[unsafe(no_mangle)]
extern "C" fn unshare(flags: c_int) -> c_int {
    let is_needed = flags & (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM) != 0;
    // SAFETY: the argument is the caller's.
    alone_if(is_needed, || Some(unsafe { real::unshare()?(flags) }))
}

#[unsafe(no_mangle)]
extern "C" fn setns(file: c_int, kinds: c_int) -> c_int {
    let is_needed = kinds == 0 || kinds & (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWTIME) != 0;
    // SAFETY: the arguments are the caller's.
    alone_if(is_needed, || Some(unsafe { real::setns()?(file, kinds) }))
}

/// It changes one thread, and the C library aborts if a later `setuid` then fails in only some.
/// Threads that start afterwards inherit the change.
#[unsafe(no_mangle)]
unsafe extern "C" fn capset(header: *mut c_void, data: *const c_void) -> c_int {
    // SAFETY: the arguments are the caller's.
    alone_if(true, || Some(unsafe { real::capset()?(header, data) }))
}
