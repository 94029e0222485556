//! Entry points that are only a jump to code that many of them share.
//!
//! They serve functions without floating-point arguments, which leaves those registers free to say
//! which function is meant and who has called it.

/// An address in a floating-point register.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Word(f64);

impl Word {
    /// The address.
    #[inline(always)]
    pub fn get(self) -> usize {
        self.0.to_bits() as usize
    }
}

/// Exports `$symbol`, which jumps to `$target` with its own arguments and two [`Word`]s: the address
/// of the static `$data` plus `$offset`, which is below 4096, and the return address.
#[macro_export]
macro_rules! entry_point {
    ($symbol:ident, $data:path, $offset:expr, $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        extern "C" fn $symbol() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!(
                "lea r11, [rip + {data} + {offset}]",
                "movq xmm0, r11",
                "movq xmm1, qword ptr [rsp]",
                "jmp {target}",
                data = sym $data,
                offset = const $offset,
                target = sym $target,
            );
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!(
                "adrp x16, {data}",
                "add x16, x16, :lo12:{data}",
                "add x16, x16, {offset}",
                "fmov d0, x16",
                "fmov d1, x30",
                "b {target}",
                data = sym $data,
                offset = const $offset,
                target = sym $target,
            );
        }
    };
}

/// Defines `static $table`, with `$new(name, arguments..)` for each function, and entry points that
/// pass `$target` the table's address plus their place in it.
#[macro_export]
macro_rules! entry_points {
    ($table:ident: $type:ty = $new:path, $target:path; $($name:ident($($argument:expr),*);)*) => {
        #[allow(non_camel_case_types)]
        enum Place { $($name),* }

        static $table: [$type; [$(Place::$name),*].len()] =
            [$($new(concat!(stringify!($name), "\0"), $($argument),*)),*];

        $($crate::entry_point!($name, $table, Place::$name as usize, $target);)*
    };
}
