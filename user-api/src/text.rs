//! Formatting that leaves the program's allocator alone where it can.

use arrayvec::ArrayString;
use std::fmt::{Arguments, Write};

/// Gives `text` to `reader` as a string. Only a long one is allocated.
#[inline]
pub fn written<T>(text: Arguments, reader: impl FnOnce(&str) -> T) -> T {
    let mut short = ArrayString::<256>::new();
    if short.write_fmt(text).is_ok() {
        return reader(&short);
    }
    // Not `to_string`, which panics if the user's `Display` fails.
    let mut long = String::new();
    let _ = long.write_fmt(text);
    reader(&long)
}
