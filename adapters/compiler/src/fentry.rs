//! GCC's hooks of `-mfentry` and `-minstrument-return=call`. They are called before a function's
//! prologue and after its epilogue, when its arguments or results are in the registers.
//!
//! Saving those costs more than a demoted call may. So each hook first tries the runtime's path for
//! such a call, repeated here in four registers; then its quick paths, with the argument registers
//! saved; and last its general path, with all of them saved.

use crate::registers::{call_preserving_arguments, preserving_vectors};
use partitur_runtime::hook_layout::*;
use partitur_runtime::{
    Hook, enter_function, leave_function, try_enter_function, try_leave_function,
};
use std::arch::naked_asm;
use std::ptr;

/// The instruction `pop r10`. A nested function saves its static chain around the entry hook.
const POP_CHAIN: u16 = 0x5a41;

/// `stack` is the hook's stack pointer.
extern "C" fn enter(stack: &[usize; 2]) {
    // SAFETY: the hook returns to there, and more of the function follows.
    let next = |stack: &[usize; 2]| unsafe { (stack[0] as *const u16).read_unaligned() };
    let hook = |stack: &[usize; 2]| Hook {
        function: stack[0],
        frame: ptr::from_ref(stack).addr() + if next(stack) == POP_CHAIN { 16 } else { 8 },
        site: 0,
        at: stack[1],
    };
    if !try_enter_function(&hook(stack)) {
        preserving_vectors(&|| enter_function(hook(stack)));
    }
}

extern "C" fn leave(stack: &[usize; 2]) {
    let hook = |stack| Hook {
        frame: ptr::from_ref::<[usize; 2]>(stack).addr() + 8,
        ..Hook::default()
    };
    if !try_leave_function(&hook(stack)) {
        preserving_vectors(&|| leave_function(hook(stack)));
    }
}

/// The name that `partitur cc` has GCC call. The C library has a `__fentry__` too, which would come
/// first for a plugin of a program that is not linked with us.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn partitur_fentry() {
    naked_asm!(
        ".cfi_startproc",
        "endbr64",
        // No function takes anything in r11.
        "mov r11, [rip + partitur_thread_word@GOTTPOFF]",
        "mov r11, fs:[r11]",
        "cmp r11, 1",
        "jbe 6f",
        "mov [rsp - 8], rax",
        "mov [rsp - 16], rcx",
        "mov [rsp - 24], rdx",
        "mov rdx, [r11 + {pass}]",
        "cmp rdx, {busy}",
        "je 5f",
        "mov qword ptr [r11 + {pass}], {busy}",
        "mov rax, [r11 + {generation}]",
        "mov rax, [rax]",
        "cmp rax, [r11 + {recording_at}]",
        "jne 4f",
        "lea rax, [rsp + 8]",
        "mov rcx, [rsp]",
        "cmp word ptr [rcx], {pop_chain}",
        "je 8f",
        "9:",
        "mov [rsp - 32], rax",
        "mov rcx, [r11 + {current_call}]",
        "cmp rax, [rcx + {frame}]",
        "jae 4f",
        // The call that the cache holds must be of this function, under the current node.
        "mov rcx, [rsp]",
        "add eax, ecx",
        "add eax, [rsp + 8]",
        "imul eax, eax, {hash_factor}",
        "shr eax, {hash_shift}",
        "shl eax, 3",
        "add rax, [r11 + {cache}]",
        "mov rax, [rax]",
        "test rax, rax",
        "jz 4f",
        "cmp rcx, [rax + {function}]",
        "jne 4f",
        "mov rcx, [r11 + {current_node}]",
        "cmp rcx, [rax + {owner}]",
        "jne 4f",
        // It must be demoted, and not due for a sample.
        "mov rcx, [rax + {count}]",
        "test rcx, rcx",
        "jz 3f",
        "cmp byte ptr [rax + {state}], {idle}",
        "jne 4f",
        "mov [rax + {outer_pass}], rdx",
        "mov rdx, [rcx + {visits}]",
        "cmp rdx, [rax + {sample_at}]",
        "jae 7f",
        "inc rdx",
        "mov [rcx + {visits}], rdx",
        "mov byte ptr [rax + {state}], {counted}",
        "mov rdx, [rsp - 32]",
        "mov [rax + {frame}], rdx",
        "mov rcx, [r11 + {current_call}]",
        "mov [rax + {outer}], rcx",
        "mov [r11 + {current_call}], rax",
        "mov rcx, [rax + {node}]",
        "mov [r11 + {current_node}], rcx",
        "mov qword ptr [r11 + {pass}], {general}",
        "2:",
        "mov rax, [rsp - 8]",
        "mov rcx, [rsp - 16]",
        "mov rdx, [rsp - 24]",
        "ret",
        // Or else it may be filtered out.
        "3:",
        "cmp dword ptr [rax + {region}], -1",
        "jne 4f",
        "mov [r11 + {pass}], rdx",
        "jmp 2b",
        "8:",
        "add rax, 8",
        "jmp 9b",
        "7:",
        "mov rdx, [rax + {outer_pass}]",
        "4:",
        "mov [r11 + {pass}], rdx",
        "5:",
        "mov rax, [rsp - 8]",
        "mov rcx, [rsp - 16]",
        "mov rdx, [rsp - 24]",
        "6:",
        call_preserving_arguments!("{enter}"),
        ".cfi_endproc",
        pass = const PASS,
        busy = const BUSY,
        general = const GENERAL,
        generation = const GENERATION,
        recording_at = const RECORDING_AT,
        current_call = const CURRENT_CALL,
        current_node = const CURRENT_NODE,
        cache = const CACHE,
        pop_chain = const POP_CHAIN,
        hash_factor = const HASH_FACTOR,
        hash_shift = const HASH_SHIFT,
        function = const FUNCTION,
        owner = const OWNER,
        region = const REGION,
        node = const NODE,
        state = const STATE,
        idle = const IDLE,
        counted = const COUNTED,
        frame = const FRAME,
        outer = const OUTER,
        outer_pass = const OUTER_PASS,
        count = const COUNT,
        sample_at = const SAMPLE_AT,
        visits = const VISITS,
        enter = sym enter,
    )
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn __fentry__() {
    naked_asm!("endbr64", "jmp {}@PLT", sym partitur_fentry)
}

/// A tail call may follow, so this keeps every register, like the entry hook.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn __return__() {
    naked_asm!(
        ".cfi_startproc",
        "endbr64",
        "mov [rsp - 8], rdi",
        "mov [rsp - 16], rsi",
        "mov [rsp - 24], rcx",
        "mov rdi, [rip + partitur_thread_word@GOTTPOFF]",
        "mov rdi, fs:[rdi]",
        "cmp rdi, 1",
        "jbe 4f",
        "cmp qword ptr [rdi + {pass}], {busy}",
        "je 4f",
        // A signal handler returns to the same innermost call, though it may have opened it.
        "mov rsi, [rdi + {current_call}]",
        "lea rcx, [rsp + 8]",
        "cmp rcx, [rsi + {frame}]",
        "jb 2f",
        "jne 4f",
        "mov rcx, [rdi + {pass}]",
        "mov qword ptr [rdi + {pass}], {busy}",
        "cmp byte ptr [rsi + {state}], {counted}",
        "jne 3f",
        "mov byte ptr [rsi + {state}], {idle}",
        "mov rcx, [rsi + {owner}]",
        "mov [rdi + {current_node}], rcx",
        "mov rcx, [rsi + {outer}]",
        "mov [rdi + {current_call}], rcx",
        "mov rcx, [rsi + {outer_pass}]",
        "mov [rdi + {pass}], rcx",
        "2:",
        "mov rdi, [rsp - 8]",
        "mov rsi, [rsp - 16]",
        "mov rcx, [rsp - 24]",
        "ret",
        "3:",
        "mov [rdi + {pass}], rcx",
        "4:",
        "mov rdi, [rsp - 8]",
        "mov rsi, [rsp - 16]",
        "mov rcx, [rsp - 24]",
        call_preserving_arguments!("{leave}"),
        ".cfi_endproc",
        pass = const PASS,
        busy = const BUSY,
        current_call = const CURRENT_CALL,
        current_node = const CURRENT_NODE,
        owner = const OWNER,
        state = const STATE,
        idle = const IDLE,
        counted = const COUNTED,
        frame = const FRAME,
        outer = const OUTER,
        outer_pass = const OUTER_PASS,
        leave = sym leave,
    )
}
