//! Stands in for the C library's functions on descriptors and streams, and so records the files of
//! C, C++, Fortran, Rust and whatever else calls them.
//!
//! `table` lists the functions. Unless I/O is asked for, each is one jump to the real one. Else it
//! leads through `call` to a handler in `opening`, `transfers`, `streams`, `control` or
//! `asynchronous`. `descriptors` knows the file behind each number, and `names` what it is called.
//!
//! ```sh
//! partitur run --io tar -cf sources.tar src
//! partitur report
//! ```

#[allow(unsafe_code)]
mod asynchronous;
#[allow(unsafe_code)]
mod call;
mod control;
mod descriptors;
mod flags;
mod names;
mod opening;
#[allow(unsafe_code)]
mod os;
mod streams;
#[allow(unsafe_code)]
mod table;
mod transfers;

pub use table::start_if_asked;
