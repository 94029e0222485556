//! Builds as users have them, against the installed commands and package files.

mod commands;
mod packaging;
mod python;
mod systems;

use std::collections::BTreeMap;

use partitur_tests::{Finished, Scratch, program_source};

/// A scratch directory with a copy of `tests/programs/build`.
fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .command("cp")
        .arg("-r")
        .arg(program_source("build/."))
        .arg(".")
        .ok();
    scratch
}

/// Runs lines as a user would type them.
#[track_caller]
fn shell(scratch: &Scratch, script: &str) -> Finished {
    scratch.command("sh").args(["-ec", script]).ok()
}

/// Runs a build of the project's program, which has to find the library by itself.
#[track_caller]
fn assert_measures(scratch: &Scratch, program: &str) {
    assert_eq!(scratch.measure(scratch.join(program)).ok().stderr, "");
    assert_eq!(
        scratch.profile().call_paths(),
        BTreeMap::from([("app", 1), ("app/solve", 2)])
    );
}
