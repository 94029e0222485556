//! The functions that replace the program, and `daemon`, whose parent ends out of our sight.

use crate::real::{self, Texts};
use partitur_runtime::replace_process;
use std::arch::naked_asm;
use std::ffi::{c_char, c_int};

macro_rules! replacing {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> c_int {
            // SAFETY: the arguments are the caller's.
            real::$name().map_or_else(real::missing, |real| replace_process(|| unsafe { real($($argument),*) }))
        }
    )*};
}

replacing! {
    daemon(keeps_directory: c_int, keeps_streams: c_int);
    execve(path: *const c_char, arguments: Texts, environment: Texts);
    execv(path: *const c_char, arguments: Texts);
    execvp(file: *const c_char, arguments: Texts);
    execvpe(file: *const c_char, arguments: Texts, environment: Texts);
    fexecve(file: c_int, arguments: Texts, environment: Texts);
    execveat(directory: c_int, path: *const c_char, arguments: Texts, environment: Texts, flags: c_int);
}

/// Rust cannot define a variadic function. Each of these puts the arguments that came in registers
/// in front of those on the stack, which makes all but the first one array.
macro_rules! listing {
    ($($name:ident => $with_array:ident;)*) => {$(
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            naked_asm!(
                "pop r11", "push r9", "push r8", "push rcx", "push rdx", "push rsi",
                "mov rsi, rsp", "push r11", "call {}",
                "pop r11", "add rsp, 40", "push r11", "ret",
                sym $with_array,
            );
            #[cfg(target_arch = "aarch64")]
            naked_asm!(
                "stp x29, x30, [sp, #-80]!", "mov x29, sp", "str x1, [sp, #24]",
                "stp x2, x3, [sp, #32]", "stp x4, x5, [sp, #48]", "stp x6, x7, [sp, #64]",
                "add x1, sp, #24", "bl {}",
                "ldp x29, x30, [sp], #80", "ret",
                sym $with_array,
            );
        }
    )*};
}

listing! {
    execl => at_path;
    execlp => on_search_path;
    execle => with_environment;
}

unsafe extern "C" fn at_path(path: *const c_char, arguments: Texts) -> c_int {
    // SAFETY: the arguments are the caller's.
    unsafe { execv(path, arguments) }
}

unsafe extern "C" fn on_search_path(file: *const c_char, arguments: Texts) -> c_int {
    // SAFETY: the arguments are the caller's.
    unsafe { execvp(file, arguments) }
}

unsafe extern "C" fn with_environment(path: *const c_char, arguments: Texts) -> c_int {
    // SAFETY: the caller ends the arguments with a null pointer, which the environment follows.
    unsafe {
        let mut last = arguments;
        while !last.read().is_null() {
            last = last.add(1);
        }
        execve(path, arguments, last.add(1).read().cast())
    }
}
