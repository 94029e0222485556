//! The hooks of `-finstrument-functions` and Clang's `-finstrument-functions-after-inlining`, which
//! are called like any C function.

use partitur_runtime::{
    Hook, enter_function, leave_function, try_enter_function, try_leave_function,
};
use std::arch::naked_asm;

macro_rules! hook {
    ($name:ident, $quick:ident, $general:ident) => {
        /// Adds the caller's stack pointer and the return address to the arguments.
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        extern "C" fn $name(function: usize, site: usize) {
            extern "C" fn record(function: usize, site: usize, frame: usize, at: usize) {
                #[cold]
                #[inline(never)]
                extern "C" fn general(function: usize, site: usize, frame: usize, at: usize) {
                    $general(Hook { function, frame, site, at });
                }
                // The first function of a thread may have no return address.
                let site = site.max(1);
                if !$quick(&Hook { function, frame, site, at }) {
                    general(function, site, frame, at);
                }
            }
            #[cfg(target_arch = "x86_64")]
            naked_asm!("endbr64", "lea rdx, [rsp + 8]", "mov rcx, [rsp]", "jmp {}", sym record);
            #[cfg(target_arch = "aarch64")]
            naked_asm!("bti c", "mov x2, sp", "mov x3, x30", "b {}", sym record);
        }
    };
}

hook!(__cyg_profile_func_enter, try_enter_function, enter_function);
hook!(__cyg_profile_func_exit, try_leave_function, leave_function);
