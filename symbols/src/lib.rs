//! Turns addresses in ELF files into function names and source lines.
//!
//! Addresses are the file's own, as `nm` shows them, whatever address it was loaded at.
//!
//! ```
//! use partitur_symbols::{Modules, function_name};
//!
//! let mut modules = Modules::new();
//! let program = modules.get(&std::env::current_exe()?, b"")?;
//! if let Some(symbol) = program.symbol(0x12345) {
//!     println!("{}", function_name(symbol, "").escape_ascii());
//! }
//! assert_eq!(function_name(b"_Z5solvei.isra.0", "a.cpp"), b"solve(int)");
//! # Ok::<(), std::io::Error>(())
//! ```

#[allow(unsafe_code)]
mod file;
mod frames;
mod lines;
mod module;
mod names;

pub use frames::Frame;
pub use lines::Source;
pub use module::{Module, Modules};
pub use names::{function_name, is_cpp, is_outlined, source_symbol};
