//! The harness of the end-to-end tests: an installed tree, scratch directories, real
//! compilers, and judges that read our output with other people's readers.
//!
//! ```no_run
//! use partitur_tests::Scratch;
//!
//! let scratch = Scratch::new();
//! let program = scratch.compile("greeting.c", &[]);
//! scratch.measure(&program).ok();
//! assert_eq!(scratch.profile().visits("greet"), 1);
//! assert_eq!(scratch.trace().enters("greet"), 1);
//! ```
//!
//! Everything here panics on failure, with what a reader of the test log needs.

mod judges;
mod mpi;
mod process;
mod scratch;
mod tree;

pub use judges::{CallNode, Event, Exported, Profile, Record, Trace, count_enters, otf2_print};
pub use mpi::Mpi;
pub use process::{Finished, Run, Running};
pub use scratch::Scratch;
pub use tree::{library, program_source, shared, tree, workspace};
