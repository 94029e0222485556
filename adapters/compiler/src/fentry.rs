//! GCC's hooks of `-mfentry` and `-minstrument-return=call`. They are called before a function's
//! prologue and after its epilogue, when its arguments or results are in the registers.
//!
//! So each saves as little as it can: three registers for a demoted call, the argument registers
//! for the runtime's quick paths, and all of them only for its general path.

use crate::demoted::{enter_demoted, hook_asm, leave_demoted};
use crate::registers::{call_preserving_arguments, preserving_vectors};
use partitur_runtime::{
    Hook, enter_function, leave_function, try_enter_function, try_leave_function,
};
use std::arch::naked_asm;
use std::ptr;

/// The instruction `pop r10`. A nested function saves its static chain around the entry hook.
const POP_CHAIN: u16 = 0x5a41;

/// `stack` is the hook's stack pointer.
#[inline(always)]
fn entry(stack: &[usize; 2]) -> Hook {
    let ([function, caller], stack) = (*stack, ptr::from_ref(stack).addr());
    // SAFETY: the hook returns to there, and more of the function follows.
    let is_nested = unsafe { (function as *const u16).read_unaligned() } == POP_CHAIN;
    Hook {
        function,
        frame: stack + if is_nested { 16 } else { 8 },
        site: 0,
        at: caller,
        stack,
    }
}

#[inline(always)]
fn exit(stack: usize) -> Hook {
    Hook {
        function: 0,
        frame: stack + 8,
        site: 0,
        at: 0,
        stack,
    }
}

extern "C" fn enter(stack: &[usize; 2]) {
    if !try_enter_function(&entry(stack)) {
        preserving_vectors(&move || enter_function(entry(stack)));
    }
}

extern "C" fn leave(stack: usize) {
    if !try_leave_function(&exit(stack)) {
        preserving_vectors(&move || leave_function(exit(stack)));
    }
}

/// Takes back the registers that wait below the stack pointer, where no signal handler writes.
macro_rules! restore {
    () => {
        "mov rax, [rsp - 8]\nmov rcx, [rsp - 16]\n"
    };
    (r11) => {
        concat!(restore!(), "mov r11, [rsp - 24]\n")
    };
}

/// The name that `partitur cc` has GCC call. The C library has a `__fentry__` too, which would come
/// first for a plugin of a program that is not linked with us.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn partitur_fentry() {
    hook_asm!(
        // No function takes anything in r11.
        "mov [rsp - 8], rax",
        "mov [rsp - 16], rcx",
        enter_demoted!("[rsp]", "[rsp + 8]", concat!(restore!(), "ret")),
        restore!(),
        call_preserving_arguments!("{enter}");
        enter = sym enter,
    )
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn __fentry__() {
    naked_asm!("endbr64", "jmp {}@PLT", sym partitur_fentry)
}

/// A tail call may follow, so this keeps arguments too.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn __return__() {
    hook_asm!(
        "mov [rsp - 8], rax",
        "mov [rsp - 16], rcx",
        "mov [rsp - 24], r11",
        leave_demoted!(
            "",
            concat!(restore!(r11), "ret"),
            // A function inside the current call was filtered out, unless its entry is waiting.
            "cmp qword ptr [r11 + {pass}], {busy}
             je 9f
             lea rcx, [rsp + 8]
             cmp rcx, [rax + {frame}]
             jb 3b"
        ),
        restore!(r11),
        call_preserving_arguments!("{leave}");
        leave = sym leave,
    )
}
