//! Records OpenMP constructs in programs as the compiler has left them.
//!
//! LLVM's and Intel's runtimes tell a tool what they do, through OMPT. GCC's has no such interface,
//! so `gomp` stands in for the functions that GCC's code calls. The lock routines of both are
//! recorded that way too, since OMPT does not say when a test of a lock has failed.
//!
//! ```sh
//! partitur run --trace ./app
//! ```

mod construct;
#[allow(unsafe_code)]
mod gomp;
#[allow(unsafe_code)]
mod ompt;
mod steps;
mod tasks;

use partitur_config::Settings;
use std::sync::OnceLock;

#[inline]
fn is_wanted() -> bool {
    static WANTED: OnceLock<bool> = OnceLock::new();
    // The runtime reports what is wrong with the settings.
    !partitur_runtime::is_off() && *WANTED.get_or_init(|| Settings::from_env().0.openmp)
}
