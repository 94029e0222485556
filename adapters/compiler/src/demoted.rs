//! A demoted call on x86-64, in assembly: the runtime's own path would spend more on saving
//! registers than such a call may cost.
//!
//! The runtime arms a call for the place where it has last seen it: this stack pointer, inside that
//! call and under that node. In the same place again, entering counts it and makes it the current
//! call, and leaving goes back. Each changes the recorder with a single store, so a signal handler
//! finds it whole. Anything else is for the runtime.

/// `naked_asm!` with the names that the macros below use.
macro_rules! hook_asm {
    ($($line:expr),+; $($operands:tt)*) => {{
        use partitur_runtime::hook_layout::*;
        std::arch::naked_asm!(
            "/* {pass} {busy} {generation} {recording_at} {current_call} {current_node} {cache} */",
            "/* {hash_factor} {hash_shift} {function} {region} {frame} {site} {outer} {base} */",
            "/* {entry_stack} {exit_stack} {until_sample} {count} {visits} */",
            ".cfi_startproc",
            "endbr64",
            $($line,)+
            ".cfi_endproc",
            pass = const PASS,
            busy = const BUSY,
            generation = const GENERATION,
            recording_at = const RECORDING_AT,
            current_call = const CURRENT_CALL,
            current_node = const CURRENT_NODE,
            cache = const CACHE,
            hash_factor = const HASH_FACTOR,
            hash_shift = const HASH_SHIFT,
            function = const FUNCTION,
            region = const REGION,
            frame = const FRAME,
            site = const SITE,
            outer = const OUTER,
            base = const BASE,
            entry_stack = const ENTRY_STACK,
            exit_stack = const EXIT_STACK,
            until_sample = const UNTIL_SAMPLE,
            count = const COUNT,
            visits = const VISITS,
            $($operands)*
        )
    }};
}
pub(crate) use hook_asm;

/// Enters the function at `$function`, called from `$caller`, and runs `$done` with its call in rax.
/// Or it runs `$done` for a filtered function, or else falls through. Changes rax, rcx and r11.
#[rustfmt::skip]
macro_rules! enter_demoted {
    ($function:literal, $caller:literal, $done:expr) => { concat!(
        "mov r11, [rip + partitur_thread_word@GOTTPOFF]\n",
        "mov r11, fs:[r11]\n",
        "cmp r11, 1\n",
        "jbe 9f\n",
        "mov rax, [r11 + {generation}]\n",
        "mov rax, [rax]\n",
        "inc rax\n",
        "cmp rax, [r11 + {pass}]\n",
        "jne 4f\n",
        "2:\n",
        "mov rcx, ", $function, "\n",
        "lea eax, [rsp + rcx]\n",
        "add rax, ", $caller, "\n",
        "imul eax, eax, {hash_factor}\n",
        "shr eax, {hash_shift}\n",
        "shl eax, 3\n",
        "add rax, [r11 + {cache}]\n",
        "mov rax, [rax]\n",
        "test rax, rax\n",
        "jz 9f\n",
        "cmp rsp, [rax + {entry_stack}]\n",
        "jne 9f\n",
        "cmp rcx, [rax + {function}]\n",
        "jne 9f\n",
        "mov rcx, [r11 + {current_call}]\n",
        "cmp rcx, [rax + {outer}]\n",
        "jne 9f\n",
        "mov rcx, [r11 + {current_node}]\n",
        "cmp rcx, [rax + {base}]\n",
        "jne 9f\n",
        "mov rcx, [rax + {count}]\n",
        "dec qword ptr [rax + {until_sample}]\n",
        "js 5f\n",
        "inc qword ptr [rcx + {visits}]\n",
        "mov [r11 + {current_call}], rax\n",
        "3:\n",
        $done, "\n",
        // Since the last demoted call, another event may have given the fast path back.
        "4:\n",
        "lea rcx, [rax - 1]\n",
        "cmp rcx, [r11 + {recording_at}]\n",
        "jne 9f\n",
        "cmp rcx, [r11 + {pass}]\n",
        "jne 9f\n",
        "mov [r11 + {pass}], rax\n",
        "jmp 2b\n",
        "5:\n",
        "cmp dword ptr [rax + {region}], -1\n",
        "je 3b\n",
        "9:",
    ) };
}
pub(crate) use enter_demoted;

/// Leaves the current call if it is armed and `$check` does not jump to 8, and runs `$done`. Or it
/// runs `$other` with the recorder in r11 and that call in rax, or falls through. Changes rcx too.
#[rustfmt::skip]
macro_rules! leave_demoted {
    ($check:literal, $done:expr, $other:literal) => { concat!(
        "mov r11, [rip + partitur_thread_word@GOTTPOFF]\n",
        "mov r11, fs:[r11]\n",
        "cmp r11, 1\n",
        "jbe 9f\n",
        "mov rax, [r11 + {current_call}]\n",
        "cmp rsp, [rax + {exit_stack}]\n",
        "jne 8f\n",
        $check, "\n",
        "mov rcx, [rax + {outer}]\n",
        "mov [r11 + {current_call}], rcx\n",
        // A signal handler may have opened the call just before that store.
        "cmp rsp, [rax + {exit_stack}]\n",
        "jne 7f\n",
        "3:\n",
        $done, "\n",
        "7:\n",
        "mov [r11 + {current_call}], rax\n",
        "8:\n",
        $other, "\n",
        "9:",
    ) };
}
pub(crate) use leave_demoted;
