//! Turns partitur spools into a profile and a trace.
//!
//! A process that ends ([`end_process`]) and the command that finishes a dead job's experiment
//! ([`recover`]) run the same code over the same images.
//!
//! ```no_run
//! let recovery = partitur_collect::recover("my-experiment".as_ref(), false)?;
//! println!("{} processes", recovery.processes);
//! # Ok::<(), std::io::Error>(())
//! ```

mod call_tree;
mod claim;
mod definitions;
mod events;
mod experiment;
mod lock;
mod metrics;
mod profile;
mod run;
mod spools;
mod topologies;
mod trace;
mod warnings;

pub use claim::Claim;
pub use experiment::{Recovery, end_process, recover};
pub use metrics::metric_type;

const CREATOR: &str = concat!("partitur ", env!("CARGO_PKG_VERSION"));
const PROFILE: &str = "profile.cubex";
/// The name of the OTF2 archive.
const TRACE: &str = "traces";
/// The file that holds an experiment's settings, and marks a directory as one.
pub const SETTINGS_FILE: &str = "scorep.cfg";

/// A user's bytes as text that every reader accepts. Different names stay different.
fn text(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks();
    chunks
        .map(|chunk| {
            format!(
                "{}{}",
                chunk.valid().replace('\0', "\\x00"),
                chunk.invalid().escape_ascii()
            )
        })
        .collect()
}

/// Takes a file that is not there as removed.
fn unless_absent(result: std::io::Result<()>) -> std::io::Result<()> {
    result.or_else(|error| {
        if error.kind() == std::io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}
