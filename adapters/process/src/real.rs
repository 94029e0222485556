//! The functions that calls would reach without us.

use libc::{c_char, c_int, c_void, sighandler_t};
use partitur_interpose::loader::{self, Address, Next};

/// A list of texts that ends with a null pointer.
pub(crate) type Texts = *const *const c_char;

macro_rules! real {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        $(
            pub(crate) fn $name() -> Option<unsafe extern "C" fn($($argument),*) -> $result> {
                static NEXT: Next = Next::named(concat!(stringify!($name), "\0"));
                // SAFETY: this is the C library's signature.
                unsafe { std::mem::transmute::<Option<Address>, Option<_>>(NEXT.get()) }
            }
        )*

        /// The loader must not be asked later, from a signal handler.
        fn find_all() {
            $($name();)*
        }
    };
}

real! {
    _exit(c_int) -> !;
    quick_exit(c_int) -> !;
    daemon(c_int, c_int) -> c_int;
    execve(*const c_char, Texts, Texts) -> c_int;
    execv(*const c_char, Texts) -> c_int;
    execvp(*const c_char, Texts) -> c_int;
    execvpe(*const c_char, Texts, Texts) -> c_int;
    fexecve(c_int, Texts, Texts) -> c_int;
    execveat(c_int, *const c_char, Texts, Texts, c_int) -> c_int;
    sigaction(c_int, *const libc::sigaction, *mut libc::sigaction) -> c_int;
    signal(c_int, sighandler_t) -> sighandler_t;
    sysv_signal(c_int, sighandler_t) -> sighandler_t;
    sigset(c_int, sighandler_t) -> sighandler_t;
    unshare(c_int) -> c_int;
    setns(c_int, c_int) -> c_int;
    capset(*mut c_void, *const c_void) -> c_int;
}

/// The answer for a function that this C library lacks.
pub(crate) fn missing() -> c_int {
    // SAFETY: it is the calling thread's own.
    unsafe { *libc::__errno_location() = libc::ENOSYS };
    -1
}

/// Ahead of the constructors that may start the measurement, which must know of this one.
#[used]
#[unsafe(link_section = ".init_array.00200")]
static AT_LOAD: extern "C" fn() = at_load;

extern "C" fn at_load() {
    find_all();
    // A library that is loaded late stands in for nothing.
    if loader::next(c"sigaction").is_some_and(|real| Some(real) != loader::first(c"sigaction")) {
        partitur_runtime::hide_signal_handlers();
        crate::exit::await_quick_exit();
    }
}
