//! What adapters need to stand in for the functions of another library: entry points that share
//! their code, the way to the real functions, and regions named after them.
//!
//! ```
//! use partitur_interpose::loader;
//!
//! assert!(loader::function(c"getpid").is_some());
//! assert!(loader::function(c"no such function").is_none());
//! ```

mod entry;
mod libraries;
#[allow(unsafe_code)]
pub mod loader;
mod region;
#[allow(unsafe_code)]
mod stand_in;
#[allow(unsafe_code)]
mod symbols;

pub use entry::Word;
pub use libraries::Libraries;
pub use region::{CallRegion, is_in_library};
pub use stand_in::{Hook, Onward, Registers, StandIn};
pub use symbols::Symbols;
