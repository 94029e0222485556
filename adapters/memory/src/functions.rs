//! The functions of allocators, and what records each.

use partitur_runtime::heap;
use std::ffi::{CStr, c_int};
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

/// No function has more arguments, and each takes and gives words. `operator new` may throw.
pub(crate) type Code = unsafe extern "C-unwind" fn(usize, usize, usize) -> usize;

/// What the arguments and the result mean.
#[derive(Clone, Copy)]
enum Shape {
    /// Gives a block whose size is the argument at this place.
    Allocate(usize),
    /// Like `calloc`.
    AllocateArray,
    /// Like `posix_memalign`.
    AllocateInto,
    /// Like `strdup`.
    CopyText,
    Reallocate,
    ReallocateArray,
    /// Frees the first argument.
    Free,
}

pub(crate) struct Function {
    pub name: &'static CStr,
    /// Records a call, and makes it.
    pub recorder: Code,
    real: AtomicUsize,
}

impl Function {
    /// Must precede any call of the recorder.
    pub fn set_real(&self, address: usize) {
        self.real.store(address, Release);
        if ptr::eq(self, &FUNCTIONS[Place::malloc as usize]) {
            heap::note_real_malloc(address);
        }
    }

    #[inline(always)]
    pub fn real(&self) -> usize {
        self.real.load(Acquire)
    }
}

#[inline(always)]
unsafe fn record(function: &Function, shape: Shape, arguments: [usize; 3]) -> usize {
    let [first, second, third] = arguments;
    // SAFETY: `set_real` was given the function of this name, and these are its caller's arguments.
    let call =
        || unsafe { std::mem::transmute::<usize, Code>(function.real())(first, second, third) };
    match shape {
        Shape::Allocate(place) => heap::allocate(arguments[place], call),
        Shape::AllocateArray => heap::allocate(first.saturating_mul(second), call),
        Shape::Reallocate => heap::reallocate(first, second, call),
        Shape::ReallocateArray => heap::reallocate(first, second.saturating_mul(third), call),
        Shape::AllocateInto => {
            let mut error = 0;
            heap::allocate(third, || {
                error = call();
                // SAFETY: a call that succeeds has written the address there.
                let block = || unsafe { *ptr::with_exposed_provenance(first) };
                if error as c_int == 0 { block() } else { 0 }
            });
            error
        }
        Shape::CopyText => match heap::unseen(call) {
            0 => 0,
            // SAFETY: the copy ends with a zero.
            copy => heap::allocate(
                unsafe { libc::strlen(ptr::with_exposed_provenance(copy)) } + 1,
                || copy,
            ),
        },
        Shape::Free => {
            heap::release(first);
            call()
        }
    }
}

macro_rules! functions {
    ($($shape:expr => $($name:ident),+;)*) => {
        /// Indices into [`FUNCTIONS`].
        #[allow(non_camel_case_types)]
        pub(crate) enum Place { $($($name,)+)* }

        pub(crate) static FUNCTIONS: [Function; [$($(Place::$name,)+)*].len()] = [$($({
            unsafe extern "C-unwind" fn recorder(first: usize, second: usize, third: usize) -> usize {
                use Shape::*;
                // SAFETY: this is called in place of the function.
                unsafe { record(&FUNCTIONS[Place::$name as usize], $shape, [first, second, third]) }
            }
            let Ok(name) = CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()) else {
                panic!("a name has no zero")
            };
            Function { name, recorder, real: AtomicUsize::new(0) }
        },)+)*];
    };
}

functions! {
    Allocate(0) => malloc, valloc, pvalloc;
    Allocate(1) => aligned_alloc, memalign;
    AllocateArray => calloc;
    AllocateInto => posix_memalign;
    Reallocate => realloc;
    ReallocateArray => reallocarray;
    Free => free;

    // The C and C++ libraries build the rest on the above. Other allocators have their own.
    // `new` and `new[]`: plain, nothrow, aligned, and both.
    Allocate(0) => _Znwm, _ZnwmRKSt9nothrow_t, _ZnwmSt11align_val_t, _ZnwmSt11align_val_tRKSt9nothrow_t,
        _Znam, _ZnamRKSt9nothrow_t, _ZnamSt11align_val_t, _ZnamSt11align_val_tRKSt9nothrow_t;
    // `delete` and `delete[]`: the same, sized, and sized and aligned.
    Free => _ZdlPv, _ZdlPvRKSt9nothrow_t, _ZdlPvSt11align_val_t, _ZdlPvSt11align_val_tRKSt9nothrow_t,
        _ZdlPvm, _ZdlPvmSt11align_val_t,
        _ZdaPv, _ZdaPvRKSt9nothrow_t, _ZdaPvSt11align_val_t, _ZdaPvSt11align_val_tRKSt9nothrow_t,
        _ZdaPvm, _ZdaPvmSt11align_val_t;
    CopyText => strdup, strndup;
    Free => free_sized, free_aligned_sized, dallocx, sdallocx;
}

/// The first so many of [`FUNCTIONS`] are those that we export.
pub(crate) const EXPORTED: usize = Place::free as usize + 1;
