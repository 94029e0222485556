//! Turns partitur spools into a profile and a trace.
//!
//! A process that ends ([`end_process`]), the ranks of a job that ends ([`end_job`]) and the command
//! that finishes a dead job's experiment ([`recover`]) run the same code over the same images:
//! `local` reads one process, `merge` makes many look like one, and `output` writes the files.
//!
//! ```
//! # use partitur_spool::{ProcessName, SPOOL_FOLDER};
//! # let scratch = tempfile::tempdir()?;
//! # let (experiment, spools) = (scratch.path(), scratch.path().join(SPOOL_FOLDER));
//! # let dead = ProcessName { host: "node".into(), started: 1, pid: 1, program: 0 };
//! # std::fs::create_dir(&spools)?;
//! # std::fs::copy("tests/killed.image", dead.image(&spools))?;
//! let job_is_dead = true;
//! let recovery = partitur_collect::recover(experiment, job_is_dead)?;
//! assert_eq!(recovery.processes, 1);
//! # Ok::<(), std::io::Error>(())
//! ```

mod claim;
mod clock;
mod experiment;
mod job;
mod live;
mod local;
mod lock;
mod merge;
mod naming;
mod output;
pub mod sampled;
mod spools;

pub use claim::Claim;
pub use clock::ticks_per_second;
pub use experiment::{Recording, Recovery, end_process, recover};
pub use job::{
    Communicator, barrier, broadcast, end_job, simulate_job, tree_children, tree_parent,
};
pub use live::{ProcessView, ThreadView, has_ended, snapshot, watch};
pub use naming::{Found, Names};
pub use output::{metric_type, ranges};
pub use spools::note_signal;

const CREATOR: &str = concat!("partitur ", env!("CARGO_PKG_VERSION"));
const PROFILE: &str = "profile.cubex";
/// The name of the OTF2 archive.
const TRACE: &str = "traces";
/// The index of the location that holds a process's asynchronous metrics.
const METRIC_LOCATION: u32 = i32::MAX as u32;
/// The spool folder while it is removed: half of it must never be taken for the whole.
const SPENT_FOLDER: &str = "partitur.spool.spent";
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

/// As in Score-P, a main thread's id is its rank.
fn location_id(rank: u32, index: u32) -> partitur_otf2::LocationId {
    partitur_otf2::LocationId(u64::from(index) << 32 | u64::from(rank))
}
