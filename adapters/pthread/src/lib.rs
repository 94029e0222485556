//! Stands in for the functions of POSIX threads, and so records `std::thread` too.
//!
//! `table` lists them, `policy` says which calls are the program's and wanted, and `threads` and
//! `locks` record those. Any other call goes straight to the C library.
//!
//! ```sh
//! PARTITUR_PTHREAD=all partitur run --trace ./app
//! ```

mod locks;
#[allow(unsafe_code)]
mod policy;
#[allow(unsafe_code)]
mod table;
#[allow(unsafe_code)]
mod threads;
