//! How the C library tells us that the process or a thread begins, forks or ends.

use crate::lifecycle;
use std::ffi::{OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = at_load;
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_UNLOAD: extern "C" fn() = at_unload;

/// Ends with a zero byte. Not a `PathBuf`: the program's allocator may not be ready at load time.
static FIRST_DIRECTORY: OnceLock<[u8; libc::PATH_MAX as usize]> = OnceLock::new();
static THREAD_KEY: OnceLock<libc::pthread_key_t> = OnceLock::new();
static INSTALLED: AtomicBool = AtomicBool::new(false);
static UNLOADING: AtomicBool = AtomicBool::new(false);

extern "C" fn at_load() {
    if !INSTALLED.load(Relaxed) {
        lifecycle::note_birth();
    }
    let (mut path, errno) = ([0; _], nix::errno::Errno::last_raw());
    // SAFETY: the length is the array's.
    if !unsafe { libc::getcwd(path.as_mut_ptr().cast(), size_of_val(&path)) }.is_null() {
        let _ = FIRST_DIRECTORY.set(path);
    }
    crate::os::note_stderr();
    crate::loader_lock::watch_forks();
    nix::errno::Errno::set_raw(errno);
}

/// The working directory that the program started in, which relative settings refer to.
pub(crate) fn first_directory() -> PathBuf {
    let first = FIRST_DIRECTORY
        .get()
        .and_then(|path| path.split(|&byte| byte == 0).next());
    first.map_or_else(
        || std::env::current_dir().unwrap_or_default(),
        |path| OsStr::from_bytes(path).into(),
    )
}

extern "C" fn at_unload() {
    UNLOADING.store(true, Relaxed);
    if INSTALLED.load(Relaxed) {
        finish_at_exit();
    }
}

/// Finishes before the exit handlers that are registered so far. Registered while destructors run,
/// it comes after all of them, so that their regions are measured too.
pub(crate) fn finish_at_exit() {
    extern "C" fn at_exit(status: c_int, _: *mut c_void) {
        lifecycle::finish(Some(status));
    }
    // SAFETY: the handler stays mapped: `instances::elect` has made this object permanent.
    if unsafe { on_exit(at_exit, ptr::null_mut()) } != 0 {
        lifecycle::finish(None);
    }
}

/// Has `handler` run before the exit handlers that are registered so far.
pub(crate) fn at_exit(handler: extern "C" fn()) {
    // SAFETY: as in `finish_at_exit`.
    unsafe { libc::atexit(handler) };
}

/// Called once, when the measurement starts.
pub(crate) fn install() {
    // A linker takes from an archive only what something refers to.
    std::hint::black_box((&AT_LOAD, &AT_UNLOAD));
    extern "C" fn in_child() {
        lifecycle::forget_parent();
    }
    let mut key = 0;
    // SAFETY: as in `finish_at_exit`, for both handlers.
    unsafe {
        libc::pthread_atfork(None, None, Some(in_child));
        if libc::pthread_key_create(&mut key, Some(at_thread_exit)) == 0 {
            let _ = THREAD_KEY.set(key);
        }
    }
    INSTALLED.store(true, Relaxed);
    if UNLOADING.load(Relaxed) {
        finish_at_exit();
    }
}

/// Has the calling thread's location ended with the thread.
pub(crate) fn watch_thread() {
    set_round(1);
}

fn set_round(round: usize) {
    if let Some(&key) = THREAD_KEY.get() {
        // SAFETY: the key is valid, and the value is only a number.
        unsafe { libc::pthread_setspecific(key, ptr::without_provenance(round)) };
    }
}

/// POSIX promises four rounds of key destructors. Waiting for the third keeps the regions of other
/// destructors in this location, even if one of them made it.
extern "C" fn at_thread_exit(round: *mut c_void) {
    if round.addr() < 3 {
        set_round(round.addr() + 1)
    } else {
        lifecycle::detach()
    }
}
