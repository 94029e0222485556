//! Lets the program set and read its signal handlers without seeing or displacing ours.

use crate::real;
use libc::{SIG_ERR, c_int, sighandler_t};
use partitur_adapter_sampling as sampling;
use partitur_runtime::Disposition;

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(
    signal: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> c_int {
    // SAFETY: the arguments are the caller's.
    unsafe { sampling::set_action(signal, new, old, |new| set_action(signal, new, old)) }
}

unsafe fn set_action(
    signal: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> c_int {
    let before = Disposition::of(signal);
    // SAFETY: the arguments are the caller's, and success has filled `old` unless it is null.
    unsafe {
        let result = real::sigaction().map_or_else(real::missing, |real| real(signal, new, old));
        if let (0, Some(old)) = (result, old.as_mut()) {
            before.correct(old);
        }
        if result == 0 && !new.is_null() {
            before.was_changed();
        }
        result
    }
}

macro_rules! setting_handler {
    ($($name:ident => $real:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(signal: c_int, handler: sighandler_t) -> sighandler_t {
            if let Some(old) = sampling::keeps_handler(signal, handler) {
                return old;
            }
            let before = Disposition::of(signal);
            // SAFETY: the arguments are the caller's.
            let old = real::$real().map_or(SIG_ERR, |real| unsafe { real(signal, handler) });
            before.was_changed();
            before.handler(old)
        }
    )*};
}

setting_handler! {
    signal => signal;
    bsd_signal => signal;
    ssignal => signal;
    sysv_signal => sysv_signal;
    __sysv_signal => sysv_signal;
    sigset => sigset;
}
