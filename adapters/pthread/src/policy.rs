//! Which calls are recorded.

use partitur_config::{INHERITED_EXPERIMENT, Pthread, Settings};
use partitur_interpose::Libraries;
use partitur_runtime::{Step, is_off, settings};
use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Libraries whose threads and locks are their own business: ours, those of languages, OpenMP,
/// MPI with its networks and launchers, GPU drivers, and allocators.
static PLUMBING: Libraries = Libraries::new(&[
    "libpartitur.so libc.so libpthread libgcc_s libunwind libgfortran libifcore \
    libgomp libomp libiomp libnvomp",
    Libraries::OF_JOBS,
]);

static IS_PRELOADED: AtomicBool = AtomicBool::new(false);

/// Allocates nothing, since it may run inside the program's allocator.
pub(crate) fn note_launch() {
    // SAFETY: the name is a C string, and so is any value; no other thread runs yet.
    let preloaded = unsafe {
        let value = libc::getenv(c"LD_PRELOAD".as_ptr());
        (!value.is_null()).then(|| CStr::from_ptr(value).to_bytes())
    };
    let name = b"libpartitur";
    let names_us = |list: &[u8]| list.windows(name.len()).any(|part| part == name);
    IS_PRELOADED.store(preloaded.is_some_and(names_us), Relaxed);
}

#[inline]
pub(crate) fn is_programs(caller: usize) -> bool {
    !PLUMBING.hold(caller)
}

/// A lock never starts the measurement or makes a location: its caller may be an allocator.
#[inline(always)]
pub(crate) fn records_locks() -> bool {
    let is_wanted = settings().is_some_and(|settings| match settings.pthread {
        Pthread::Auto => !IS_PRELOADED.load(Relaxed),
        choice => choice == Pthread::All,
    });
    is_wanted && Step::is_thread_measured()
}

pub(crate) fn records_thread_call(caller: usize) -> bool {
    settings().is_some_and(|settings| settings.pthread != Pthread::Off) && is_programs(caller)
}

/// A first thread starts the measurement, unless the library has merely come along in `LD_PRELOAD`
/// and there is no experiment to join.
pub(crate) fn records_creation(caller: usize) -> bool {
    static STARTS: OnceLock<bool> = OnceLock::new();
    let starts = || {
        let choice = Settings::from_env().0.pthread;
        let is_meant = choice != Pthread::Auto
            || !IS_PRELOADED.load(Relaxed)
            || std::env::var_os(INHERITED_EXPERIMENT).is_some();
        choice != Pthread::Off && is_meant
    };
    match settings() {
        Some(_) => records_thread_call(caller),
        None => !is_off() && is_programs(caller) && *STARTS.get_or_init(starts),
    }
}
