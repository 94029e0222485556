//! Stands in for the functions of MPI, and tells the runtime what they do.
//!
//! It is built without `mpi.h`: every argument of an MPI function is one machine word, and `abi`
//! says at run time what the words mean. `table` lists the functions, `entry` turns each line into
//! entry points, and `call` takes every call from there to a handler and to the real function.
//!
//! Only C arguments are ever read. A Fortran entry point begins the visit and calls the library's
//! own Fortran layer, which converts handles, sentinels and array descriptors and calls the C
//! function; that call arrives here too, and ends the visit.
//!
//! ```sh
//! mpirun -n 8 partitur run --trace ./app
//! ```

mod abi;
mod accesses;
#[allow(unsafe_code)]
mod argument;
mod attributes;
#[allow(unsafe_code)]
mod call;
mod collectives;
mod communicators;
mod completion;
#[allow(unsafe_code)]
mod entry;
mod files;
mod function;
#[allow(unsafe_code)]
mod handles;
#[allow(unsafe_code)]
mod library;
mod life;
mod mpi;
mod operation;
mod point_to_point;
#[allow(unsafe_code)]
mod probes;
mod requests;
#[allow(unsafe_code)]
mod table;
mod transport;
mod volumes;
mod windows;

use partitur_interpose::loader;
