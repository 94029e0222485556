//! Who waited for whom, and the critical path.

mod outcome;

pub use outcome::*;
