//! The arguments of an MPI call.

use std::ffi::CStr;
use std::ptr;

/// One argument, as it was in a register or on the stack: the upper half of an `int` is undefined.
///
/// The accessors follow pointers of the program. That is sound as long as a handler reads only what
/// the MPI standard makes the caller provide, and outputs only after the call has succeeded. A null
/// pointer reads as zero, and is left for the library to complain about.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[repr(transparent)]
pub(crate) struct Argument(pub usize);

impl Argument {
    /// Points to memory of our own, which must outlive the use of the argument.
    pub fn to<T>(values: &mut [T]) -> Self {
        Self(values.as_mut_ptr().expose_provenance())
    }

    #[inline(always)]
    pub fn int(self) -> i32 {
        self.0 as i32
    }

    /// Points `bytes` further.
    #[inline(always)]
    pub fn offset(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    /// An element of the array of integers that this points to.
    #[inline(always)]
    pub fn element<T: Copy + Default>(self, index: usize) -> T {
        if self.0 == 0 {
            return T::default();
        }
        // SAFETY: see the type.
        unsafe {
            ptr::with_exposed_provenance::<T>(self.0)
                .add(index)
                .read_unaligned()
        }
    }

    /// The `int` that this points to.
    #[inline(always)]
    pub fn int_behind(self) -> i32 {
        self.element(0)
    }

    pub fn set_int(self, value: i32) {
        if self.0 != 0 {
            // SAFETY: see the type.
            unsafe { ptr::with_exposed_provenance_mut::<i32>(self.0).write_unaligned(value) }
        }
    }

    /// The string that this points to.
    pub fn text(&self) -> &[u8] {
        if self.0 == 0 {
            return &[];
        }
        // SAFETY: see the type.
        unsafe { CStr::from_ptr(ptr::with_exposed_provenance(self.0)) }.to_bytes()
    }
}
