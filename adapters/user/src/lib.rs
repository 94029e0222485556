//! Score-P's user API for C and Fortran. The crate has no Rust interface: linking it provides the
//! symbols that the headers in `library/include` declare.
//!
//! A handle holds the runtime's number and never a pointer, so a bad one does no harm.
//!
//! ```no_run
//! use partitur_adapter_user as _;
//! use std::ffi::c_char;
//!
//! unsafe extern "C" {
//!     fn SCOREP_User_RegionByNameBegin(name: *const c_char, kind: u32, file: *const c_char, line: u32);
//!     fn SCOREP_User_RegionByNameEnd(name: *const c_char);
//! }
//!
//! unsafe {
//!     SCOREP_User_RegionByNameBegin(c"solve".as_ptr(), 0, c"main.c".as_ptr(), 7);
//!     SCOREP_User_RegionByNameEnd(c"solve".as_ptr());
//! }
//! ```

#[allow(unsafe_code)]
mod c;
#[allow(unsafe_code)]
mod fortran;
mod handle;
mod metric;
mod parameter;
mod region;
#[allow(unsafe_code)]
mod text;
mod topology;
