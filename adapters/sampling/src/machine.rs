//! What differs between x86-64 and aarch64.

use framehop::UnwindRegsNative;
use std::arch::{asm, naked_asm};
use std::mem::offset_of;

/// The registers that unwinding starts from.
#[derive(Clone, Copy)]
pub(crate) struct Registers {
    pub at: usize,
    pub rest: UnwindRegsNative,
}

#[cfg(target_arch = "x86_64")]
mod native {
    use super::*;

    /// `mov rax, 15; syscall`, as far as one word goes.
    pub const SIGNAL_RETURN: u64 = u64::from_le_bytes([0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f]);
    /// From the stack pointer there to the interrupted context.
    pub const SIGNAL_CONTEXT: usize = 0;
    const FIRST: usize = offset_of!(libc::ucontext_t, uc_mcontext.gregs);
    /// Where a context has the instruction, stack, frame and link register.
    pub const SAVED: [usize; 4] = [
        FIRST + 8 * libc::REG_RIP as usize,
        FIRST + 8 * libc::REG_RSP as usize,
        FIRST + 8 * libc::REG_RBP as usize,
        FIRST,
    ];

    impl Registers {
        pub fn new([at, stack, frame, _]: [u64; 4]) -> Self {
            Self {
                at: at as usize,
                rest: UnwindRegsNative::new(at, stack, frame),
            }
        }

        #[inline(always)]
        pub fn here() -> Self {
            let (at, stack, frame);
            // SAFETY: it only copies registers.
            unsafe {
                asm!("lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp",
                    out("rax") at, out("rcx") stack, out("rdx") frame, options(nomem, nostack));
            }
            Self::new([at, stack, frame, 0])
        }

        /// GCC aligns the stack of a function with wide vectors above its frame pointer, and saves
        /// the caller's stack pointer below. framehop cannot follow that and assumes a plain frame.
        pub fn undo_alignment(
            &mut self,
            before: &Self,
            mut read: impl FnMut(usize) -> Option<u64>,
        ) {
            let (frame, stack) = (before.rest.bp(), self.rest.sp());
            if stack != frame.wrapping_add(16) || stack % 32 != 0 {
                return;
            }
            for slot in 1..=6 {
                if let Some(saved) = read(frame.wrapping_sub(8 * slot) as usize)
                    && (16..=64).contains(&saved.wrapping_sub(stack))
                    && read(saved as usize - 8) == Some(self.at as u64)
                {
                    return self.rest.set_sp(saved);
                }
            }
        }
    }

    #[unsafe(naked)]
    pub unsafe extern "C" fn switch(work: *mut &mut dyn FnMut(), top: *mut u8) {
        naked_asm!(
            "push rbp", "mov rbp, rsp", "mov rsp, rsi", "call {}", "leave", "ret",
            sym run,
        );
    }
}

#[cfg(target_arch = "aarch64")]
mod native {
    use super::*;
    use framehop::aarch64::PtrAuthMask;

    /// `mov x8, #139; svc #0`.
    pub const SIGNAL_RETURN: u64 = 0xd400_0001_d280_1168;
    /// From the stack pointer there to the interrupted context.
    pub const SIGNAL_CONTEXT: usize = size_of::<libc::siginfo_t>();
    const FIRST: usize = offset_of!(libc::ucontext_t, uc_mcontext.regs);
    /// Where a context has the instruction, stack, frame and link register.
    pub const SAVED: [usize; 4] = [
        FIRST + 8 * 32,
        FIRST + 8 * 31,
        FIRST + 8 * 29,
        FIRST + 8 * 30,
    ];

    impl Registers {
        pub fn new([at, stack, frame, link]: [u64; 4]) -> Self {
            // Return addresses may be signed in the bits above the address space.
            let mask = PtrAuthMask(u64::MAX >> 16);
            Self {
                at: at as usize,
                rest: UnwindRegsNative::new_with_ptr_auth_mask(mask, link, stack, frame),
            }
        }

        #[inline(always)]
        pub fn here() -> Self {
            let (at, stack, frame, link);
            // SAFETY: it only copies registers.
            unsafe {
                asm!("adr x0, .", "mov x1, sp", "mov x2, x29", "mov x3, x30",
                    out("x0") at, out("x1") stack, out("x2") frame, out("x3") link,
                    options(nomem, nostack));
            }
            Self::new([at, stack, frame, link])
        }

        pub fn undo_alignment(&mut self, _: &Self, _: impl FnMut(usize) -> Option<u64>) {}
    }

    #[unsafe(naked)]
    pub unsafe extern "C" fn switch(work: *mut &mut dyn FnMut(), top: *mut u8) {
        naked_asm!(
            "stp x29, x30, [sp, #-16]!", "mov x29, sp", "mov sp, x1", "bl {}",
            "mov sp, x29", "ldp x29, x30, [sp], #16", "ret",
            sym run,
        );
    }
}

pub(crate) use native::{SAVED, SIGNAL_CONTEXT, SIGNAL_RETURN};

impl Registers {
    pub fn stack(&self) -> usize {
        self.rest.sp() as usize
    }

    pub fn of(context: &libc::ucontext_t) -> Self {
        let start = std::ptr::from_ref(context);
        // SAFETY: the offsets are those of words in the context.
        Self::new(SAVED.map(|offset| unsafe { start.byte_add(offset).cast::<u64>().read() }))
    }
}

extern "C" fn run(work: &mut &mut dyn FnMut()) {
    work();
}

/// Runs `work` on the stack that ends at `top`.
///
/// # Safety
/// That stack must be aligned, large enough and not in use.
pub(crate) unsafe fn on_stack(top: *mut u8, mut work: &mut dyn FnMut()) {
    // SAFETY: the caller's promise.
    unsafe { native::switch(&mut work, top) }
}
