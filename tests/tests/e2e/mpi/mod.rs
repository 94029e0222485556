//! MPI programs under Open MPI and MPICH.

mod events;
mod jobs;
mod languages;
mod listing;
mod table;

use partitur_tests::{Finished, Scratch};

/// Has `partitur check` judge the trace, remarks included, and returns what it says.
#[track_caller]
fn check(scratch: &Scratch) -> String {
    scratch.partitur("check --strict experiment").ok().stdout
}

/// Returns the standard output of a job that has nothing to complain of.
#[track_caller]
fn quiet(finished: Finished) -> String {
    assert!(!finished.stderr.contains("partitur"), "{finished}");
    finished.stdout
}
