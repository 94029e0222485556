//! Entry points that are one jump to the real function, until an adapter diverts them.
//!
//! They serve functions that every program calls and few runs record. A jump leaves all registers
//! and the stack alone, so it suits any signature, and no frame of ours is ever seen.

use crate::loader::{self, Address};
use std::arch::naked_asm;
use std::ffi::CStr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Relaxed, Release};

/// One exported function, with what its adapter knows about it. See [`stand_ins`](crate::stand_ins).
#[repr(C)]
pub struct StandIn<T> {
    /// Where the entry point jumps, with this struct's address in a scratch register.
    target: AtomicPtr<()>,
    hook: AtomicPtr<()>,
    real: AtomicPtr<()>,
    name: &'static CStr,
    /// The adapter's own.
    pub data: T,
}

/// The argument registers of a call, laid out as a `va_list` expects them.
#[repr(C, align(16))]
pub struct Registers {
    /// The first arguments that are numbers or pointers.
    pub words: [usize; if cfg!(target_arch = "x86_64") { 6 } else { 8 }],
    vectors: [u128; 8],
    scratch: [usize; 3],
    /// The return address. The arguments on the stack follow it.
    pub caller: usize,
}

/// How a call goes on after a [`Hook`].
#[repr(C)]
pub struct Onward {
    result: usize,
    function: Option<Address>,
}

impl Onward {
    /// It returns `result`.
    pub fn answer(result: usize) -> Self {
        Self {
            result,
            function: None,
        }
    }

    /// It jumps to `function`, with the registers and the stack that it came with.
    pub fn jump(function: Address) -> Self {
        Self {
            result: 0,
            function: Some(function),
        }
    }
}

/// Looks at a call of any signature.
pub type Hook<T> = extern "C-unwind" fn(&Registers, &'static StandIn<T>) -> Onward;

impl<T> StandIn<T> {
    #[doc(hidden)]
    pub const fn new(name: &'static str, data: T, first: &[*const ()]) -> Self {
        let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else {
            panic!("the name must end with its only zero");
        };
        Self {
            target: AtomicPtr::new(match first {
                [function] => function.cast_mut(),
                _ => unbound as *mut (),
            }),
            hook: AtomicPtr::new(std::ptr::null_mut()),
            real: AtomicPtr::new(std::ptr::null_mut()),
            name,
            data,
        }
    }

    /// The symbol.
    pub fn name(&self) -> &'static CStr {
        self.name
    }

    /// The function that a call would reach without us, or one that fails with `ENOSYS`.
    ///
    /// The first call asks the loader, which a signal handler must not do and which clears
    /// `dlerror`. So call this in a constructor for every function that is sure to exist.
    #[inline(always)]
    pub fn real(&self) -> Address {
        Address::new(self.real.load(Relaxed).expose_provenance()).unwrap_or_else(|| self.bind())
    }

    #[cold]
    fn bind(&self) -> Address {
        extern "C" fn missing() -> isize {
            // SAFETY: it is the calling thread's own.
            unsafe { *libc::__errno_location() = libc::ENOSYS };
            -1
        }
        // SAFETY: as above.
        let errno = unsafe { *libc::__errno_location() };
        let found = loader::function(self.name);
        let real = found.map_or(missing as *mut (), |it| it.get() as *mut ());
        self.real.store(real, Relaxed);
        let _ = (self.target).compare_exchange(unbound as *mut (), real, Relaxed, Relaxed);
        // SAFETY: as above.
        unsafe { *libc::__errno_location() = errno };
        Address::new(real.expose_provenance()).unwrap_or(Address::MIN)
    }

    /// Sends calls straight to the real function again.
    pub fn pass_through(&self) {
        self.target.store(self.real().get() as *mut (), Release);
    }

    /// Sends calls to `function`.
    ///
    /// # Safety
    /// It must have the signature of the real function.
    pub unsafe fn divert(&self, function: *const ()) {
        self.target.store(function.cast_mut(), Release);
    }

    /// Sends calls to `function`, which many stand-ins may share. After the call's own arguments
    /// it gets two [`Word`](crate::Word)s: the address of this stand-in, and the return address.
    ///
    /// # Safety
    /// It must take those, and the real function must take no floating-point arguments.
    pub unsafe fn divert_with_words(&self, function: *const ()) {
        self.hook.store(function.cast_mut(), Relaxed);
        self.target.store(with_words as *mut (), Release);
    }

    /// Shows calls to `hook`. This suits variadic functions, and those that must keep their stack.
    pub fn divert_to_hook(&self, hook: Hook<T>) {
        self.hook.store(hook as *mut (), Relaxed);
        self.target.store(hooked as *mut (), Release);
    }
}

extern "C-unwind" fn bind(_: &Registers, stand_in: &'static StandIn<()>) -> Onward {
    Onward::jump(stand_in.real())
}

#[unsafe(naked)]
extern "C" fn unbound() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("lea r10, [rip + {}]", "jmp {}", sym bind, sym call_hook);
    #[cfg(target_arch = "aarch64")]
    naked_asm!("adrp x9, {0}", "add x9, x9, :lo12:{0}", "b {1}", sym bind, sym call_hook);
}

#[unsafe(naked)]
extern "C" fn hooked() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("mov r10, [r11 + 8]", "jmp {}", sym call_hook);
    #[cfg(target_arch = "aarch64")]
    naked_asm!("ldr x9, [x16, 8]", "b {}", sym call_hook);
}

#[unsafe(naked)]
extern "C" fn with_words() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        "movq xmm0, r11",
        "movq xmm1, qword ptr [rsp]",
        "jmp qword ptr [r11 + 8]"
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "fmov d0, x16",
        "fmov d1, x30",
        "ldr x17, [x16, 8]",
        "br x17"
    );
}

/// Makes [`Registers`] on the stack, and calls the hook in the second scratch register.
#[unsafe(naked)]
extern "C" fn call_hook() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc; sub rsp, 200; .cfi_def_cfa_offset 208",
        "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx; mov [rsp + 24], rcx",
        "mov [rsp + 32], r8; mov [rsp + 40], r9; mov [rsp + 176], rax",
        ".irp n,0,1,2,3,4,5,6,7; movups [rsp + 48 + 16 * \\n], xmm\\n; .endr",
        "mov rdi, rsp; mov rsi, r11; call r10",
        "test rdx, rdx; jnz 2f",
        "add rsp, 200; .cfi_def_cfa_offset 8; ret",
        "2: .cfi_def_cfa_offset 208; mov r11, rdx",
        "mov rdi, [rsp]; mov rsi, [rsp + 8]; mov rdx, [rsp + 16]; mov rcx, [rsp + 24]",
        "mov r8, [rsp + 32]; mov r9, [rsp + 40]; mov rax, [rsp + 176]",
        ".irp n,0,1,2,3,4,5,6,7; movups xmm\\n, [rsp + 48 + 16 * \\n]; .endr",
        "add rsp, 200; .cfi_def_cfa_offset 8; jmp r11; .cfi_endproc",
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc; sub sp, sp, 224; .cfi_def_cfa_offset 224",
        "stp x29, x30, [sp, 208]; .cfi_offset x29, -16; .cfi_offset x30, -8",
        "stp x0, x1, [sp]; stp x2, x3, [sp, 16]; stp x4, x5, [sp, 32]; stp x6, x7, [sp, 48]",
        "stp q0, q1, [sp, 64]; stp q2, q3, [sp, 96]; stp q4, q5, [sp, 128]; stp q6, q7, [sp, 160]",
        "str x8, [sp, 192]; add x29, sp, 208; mov x0, sp; mov x1, x16; blr x9",
        "ldp x29, x30, [sp, 208]; cbnz x1, 2f",
        "add sp, sp, 224; ret",
        "2: mov x17, x1; ldr x8, [sp, 192]",
        "ldp x0, x1, [sp]; ldp x2, x3, [sp, 16]; ldp x4, x5, [sp, 32]; ldp x6, x7, [sp, 48]",
        "ldp q0, q1, [sp, 64]; ldp q2, q3, [sp, 96]; ldp q4, q5, [sp, 128]; ldp q6, q7, [sp, 160]",
        "add sp, sp, 224; br x17; .cfi_endproc",
    );
}

const _: () = assert!(
    size_of::<Registers>()
        == if cfg!(target_arch = "x86_64") {
            208
        } else {
            224
        }
);

impl Registers {
    /// The `va_list` of a variadic call that has `fixed` words before its `...`. Both ABIs pass
    /// it as a pointer to this.
    pub fn rest(&self, fixed: usize) -> [usize; 4] {
        let start = std::ptr::from_ref(self).expose_provenance();
        let on_stack = start + size_of::<Self>();
        let offsets = |words: i32, vectors: i32| words as u32 as usize | (vectors as usize) << 32;
        if cfg!(target_arch = "x86_64") {
            [offsets(8 * fixed as i32, 48), on_stack, start, 0]
        } else {
            let left = offsets(8 * fixed as i32 - 64, -128);
            [on_stack, start + 64, start + 192, left]
        }
    }
}

/// Exports each name as a [`StandIn`] with its data. `static $table` holds them, and `enum $place`
/// their places in it. `name: function` is diverted from the start, before any constructor has run.
///
/// The symbols have no version, so they answer for every version of a name and lead to the default
/// one. Leave out functions whose versions differ in more than the library that holds them.
#[macro_export]
macro_rules! stand_ins {
    ($visibility:vis $table:ident, $place:ident: $type:ty; $($($name:ident $(: $first:path)?),+ => $data:expr;)*) => {
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, PartialEq, Eq)]
        $visibility enum $place { $($($name,)+)* }

        $visibility static $table: [$crate::StandIn<$type>; [$($($place::$name,)+)*].len()] =
            [$($($crate::StandIn::new(concat!(stringify!($name), "\0"), $data, &[$($first as *const ())?]),)+)*];

        $($(const _: () = {
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            extern "C" fn $name() {
                #[cfg(target_arch = "x86_64")]
                std::arch::naked_asm!(
                    "lea r11, [rip + {table} + {offset}]",
                    "jmp qword ptr [r11]",
                    table = sym $table,
                    offset = const $place::$name as usize * size_of::<$crate::StandIn<$type>>(),
                );
                #[cfg(target_arch = "aarch64")]
                std::arch::naked_asm!(
                    "adrp x16, {table} + {offset}",
                    "add x16, x16, :lo12:{table} + {offset}",
                    "ldr x17, [x16]",
                    "br x17",
                    table = sym $table,
                    offset = const $place::$name as usize * size_of::<$crate::StandIn<$type>>(),
                );
            }
        };)+)*
    };
}
