//! The hooks of `-finstrument-functions` and Clang's `-finstrument-functions-after-inlining`, which
//! are called like any C function.

#[cfg(target_arch = "x86_64")]
use crate::demoted::{enter_demoted, hook_asm, leave_demoted};
use partitur_runtime::{
    Hook, enter_function, leave_function, try_enter_function, try_leave_function,
};

/// What a call puts on the stack.
const RETURN_ADDRESS: usize = if cfg!(target_arch = "x86_64") { 8 } else { 0 };

#[inline(always)]
fn hook(function: usize, site: usize, stack: usize, at: usize) -> Hook {
    // The first function of a thread may have no return address.
    let (site, frame) = (site.max(1), stack + RETURN_ADDRESS);
    Hook {
        function,
        frame,
        site,
        at,
        stack,
    }
}

macro_rules! hook {
    ($name:ident, $demoted:expr, $quick:ident, $general:ident) => {
        /// Adds the stack pointer and the return address to the arguments.
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        extern "C" fn $name(function: usize, site: usize) {
            extern "C" fn record(function: usize, site: usize, stack: usize, at: usize) {
                #[cold]
                #[inline(never)]
                extern "C" fn general(function: usize, site: usize, stack: usize, at: usize) {
                    $general(hook(function, site, stack, at));
                }
                if !$quick(&hook(function, site, stack, at)) {
                    general(function, site, stack, at);
                }
            }
            #[cfg(target_arch = "x86_64")]
            hook_asm!($demoted, "mov rdx, rsp", "mov rcx, [rsp]", "jmp {record}"; record = sym record);
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!("bti c", "mov x2, sp", "mov x3, x30", "b {}", sym record);
        }
    };
}

hook!(
    __cyg_profile_func_enter,
    // A function may be called from several sites with the same stack pointer.
    enter_demoted!("rdi", "rsi", "mov [rax + {site}], rsi\nret"),
    try_enter_function,
    enter_function
);
hook!(
    __cyg_profile_func_exit,
    // An inlined function has the same stack pointer.
    leave_demoted!("cmp rdi, [rax + {function}]\njne 8f", "ret", ""),
    try_leave_function,
    leave_function
);
