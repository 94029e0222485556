//! Strings as C and Fortran pass them.

use partitur_runtime::{bad_call, warn};
use std::ffi::{CStr, c_char};
use std::slice;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// A caller's string, which is not looked at until it is needed.
pub trait Text: Copy {
    /// `None` for a null pointer or an absent argument.
    fn bytes(&self) -> Option<&[u8]>;

    /// The bytes of a string that may be left out.
    fn or_empty(&self) -> &[u8] {
        self.bytes().unwrap_or_default()
    }

    /// The bytes of a string that must be there. If it is not, the warning calls it `what`.
    #[inline(always)]
    fn required(&self, what: &str) -> Option<&[u8]> {
        self.bytes().or_else(|| missing(what))
    }

    /// [`Text::required`] for the name of something that is being defined.
    fn new_name(&self, what: &str) -> Option<&[u8]> {
        self.required(what).inspect(|name| warn_of_encoding(name))
    }
}

/// Reports that `what` is a null pointer.
#[cold]
pub fn missing<T>(what: &str) -> Option<T> {
    bad_call(format_args!("{what} is a null pointer"));
    None
}

/// A name in another encoding is still measured, but looks different in the output.
#[cold]
pub fn warn_of_encoding(name: &[u8]) {
    static WARNED: AtomicBool = AtomicBool::new(false);
    if str::from_utf8(name).is_err() && !WARNED.swap(true, Relaxed) {
        let shown = name[..name.len().min(200)].escape_ascii();
        warn(
            "encoding",
            format_args!(
                "the name \"{shown}\" is not UTF-8; such names are recorded with escapes for their other bytes"
            ),
        );
    }
}

/// A `const char*`. Only a foreign caller can make one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CText(*const c_char);

impl Text for CText {
    #[inline(always)]
    fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: the caller passes null or a string that ends with a zero and outlives the call.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }
}

/// The address of a `character(*)` argument. Only a foreign caller can make one.
#[repr(transparent)]
pub struct Characters(*const u8);

/// Its length, which follows the declared arguments. Compilers pass an `int` or a `size_t`, and
/// the low half is right for both.
#[repr(transparent)]
pub struct Length(i32);

/// A Fortran string.
#[derive(Clone, Copy)]
pub struct FortranText(*const u8, i32);

impl Characters {
    /// Joins a string with the hidden length that belongs to it.
    #[inline(always)]
    pub fn with(self, length: Length) -> FortranText {
        FortranText(self.0, length.0)
    }
}

impl Text for FortranText {
    /// Without the padding of a variable, and without a `c_null_char`.
    #[inline(always)]
    fn bytes(&self) -> Option<&[u8]> {
        let length = usize::try_from(self.1).unwrap_or(0);
        // SAFETY: the compiler passes the address and the length of a string that outlives the call.
        let mut text =
            (!self.0.is_null()).then(|| unsafe { slice::from_raw_parts(self.0, length) })?;
        while let [rest @ .., b' ' | 0] = text {
            text = rest;
        }
        Some(text)
    }
}
