//! Keeps the registers of a function that does not expect to be calling anything.

use std::arch::asm;
use std::mem::MaybeUninit;

/// Moves the vector registers that hold arguments, as far as our own code can change them: SSE
/// instructions leave the upper parts alone.
#[cfg(not(target_feature = "avx"))]
macro_rules! vectors {
    (save) => {
        "movaps [rsp + 16 * \\n], xmm\\n"
    };
    (restore) => {
        "movaps xmm\\n, [rsp + 16 * \\n]"
    };
}
#[cfg(all(target_feature = "avx", not(target_feature = "avx512f")))]
macro_rules! vectors {
    (save) => {
        "vmovups [rsp + 32 * \\n], ymm\\n"
    };
    (restore) => {
        "vmovups ymm\\n, [rsp + 32 * \\n]"
    };
}
#[cfg(target_feature = "avx512f")]
macro_rules! vectors {
    (save) => {
        "vmovups [rsp + 64 * \\n], zmm\\n"
    };
    (restore) => {
        "vmovups zmm\\n, [rsp + 64 * \\n]"
    };
}
pub(crate) use vectors;

/// Assembly that calls `$function` with the stack pointer and then returns. It keeps whatever can
/// hold an argument, a result or the target of a tail call.
#[rustfmt::skip]
macro_rules! call_preserving_arguments {
    ($function:literal) => { concat!(
        "push rbp\n",
        ".cfi_adjust_cfa_offset 8\n",
        ".cfi_rel_offset rbp, 0\n",
        "mov rbp, rsp\n",
        ".cfi_def_cfa_register rbp\n",
        ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n",
        "push \\register\n",
        ".endr\n",
        "sub rsp, 512\n",
        "and rsp, -16\n",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n",
        $crate::registers::vectors!(save), "\n",
        ".endr\n",
        "lea rdi, [rbp + 8]\n",
        "call ", $function, "\n",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n",
        $crate::registers::vectors!(restore), "\n",
        ".endr\n",
        "lea rsp, [rbp - 72]\n",
        ".irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp\n",
        "pop \\register\n",
        ".endr\n",
        ".cfi_def_cfa rsp, 8\n",
        ".cfi_restore rbp\n",
        "ret",
    ) };
}
pub(crate) use call_preserving_arguments;

/// The x87, SSE, AVX and AVX-512 parts of the processor's state, and the room that they take.
const PARTS: u32 = 0b1110_0111;
#[repr(C, align(64))]
struct State([MaybeUninit<u8>; 2688]);

/// Runs `work`, which may call the C library: its string functions clear the upper parts of the
/// vector registers.
#[cold]
#[inline(never)]
pub(crate) fn preserving_vectors(work: &dyn Fn()) {
    let mut state = MaybeUninit::<State>::uninit();
    let state = state.as_mut_ptr();
    if is_x86_feature_detected!("xsave") {
        // SAFETY: the area is aligned and large enough, and its header is zero where `xsave` leaves
        // it alone. A `long double` result waits on the x87 stack, which `work` must find empty.
        unsafe {
            asm!(
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "mov [{0} + 512 + 8 * \\n], rdx",
                ".endr",
                "xsave64 [{0}]",
                "emms",
                in(reg) state, in("eax") PARTS, in("rdx") 0_u64,
            );
            work();
            asm!("xrstor64 [rdi]", in("rdi") state, in("eax") PARTS, in("edx") 0, clobber_abi("C"));
        }
    } else {
        // Without `xsave` there are no upper parts.
        work();
    }
}
