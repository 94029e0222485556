//! The image that holds a partitur measurement while it is recorded.
//!
//! A running program writes its [`Spool`] in place. [`Image`] reads one back, whether it was
//! copied from memory at exit or left on disk by a process that was killed. [`layout`] has the
//! bytes.
//!
//! ```
//! use partitur_spool::{Definition, Image, Journal, Spool};
//!
//! let spool = Spool::in_memory()?;
//! Journal::new(spool).append(&Definition::String(b"hello").to_entry(), 0);
//!
//! let mut bytes = Vec::new();
//! spool.copy_to(&mut bytes)?;
//! assert_eq!(Image::parse(&bytes)?.definitions, [Definition::String(b"hello")]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod code;
pub mod counter;
mod definition;
mod entry;
mod fate;
pub mod image;
pub mod io;
mod journal;
pub mod layout;
mod live;
mod loss;
#[allow(unsafe_code)]
pub mod memory;
mod process;
pub mod ranks;
mod store;

pub use code::Code;
pub use definition::{Definition, Kind, Metric, NONE, Region, ValueType};
pub use entry::{Entry, NUMBERS};
pub use fate::{Fate, is_crash, signal_name};
pub use image::{Image, ImageError};
pub use journal::{Journal, StoredEntry};
pub use live::read_live;
pub use loss::Loss;
pub use process::{Liveness, ProcessName};
pub use store::{Arena, Spool};

/// The id of MPI-IO among the I/O paradigms, which OTF2 has no mapping tables for.
pub const MPI_IO: u8 = 0;

/// The folder of an experiment that holds its spools until they are collected.
pub const SPOOL_FOLDER: &str = "partitur.spool";
