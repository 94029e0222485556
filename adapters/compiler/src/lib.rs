//! The hooks that compilers put at the beginning and the end of functions.
//!
//! ```sh
//! clang -finstrument-functions-after-inlining app.c -lpartitur
//! gcc -fprofile -mfentry -minstrument-return=call app.c -lpartitur
//! gcc -finstrument-functions app.c -lpartitur
//! ```

#[cfg(target_arch = "x86_64")]
mod demoted;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod fentry;
#[allow(unsafe_code)]
mod portable;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod registers;
