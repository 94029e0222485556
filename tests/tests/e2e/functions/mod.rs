//! Functions that the compiler has instrumented.

mod demotion;
mod names;
mod nesting;

use std::collections::BTreeMap;
use std::path::PathBuf;

use partitur_tests::{Profile, Scratch, program_source};

/// One build for each kind of hook.
const BUILDS: [&str; 3] = ["gcc", "clang", "gcc -finstrument-functions"];

#[track_caller]
fn shell(scratch: &Scratch, script: &str) -> String {
    let run = scratch.command("sh").args(["-ec", script]);
    let done = run.env("SOURCES", program_source("functions")).ok();
    assert_eq!(done.stderr, "");
    done.stdout
}

/// Builds a file of `tests/programs/functions` with `partitur cc`.
#[track_caller]
fn build(scratch: &Scratch, compiler: &str, source: &str) -> PathBuf {
    shell(
        scratch,
        &format!("partitur cc {compiler} -O2 \"$SOURCES/{source}\" -o app"),
    );
    scratch.join("app")
}

/// Runs scenarios of `calls.c`, which must go without a warning and give a sound trace.
#[track_caller]
fn record(scratch: &Scratch, words: &str) -> Profile {
    let run = scratch.measure(scratch.join("app")).args(words.split(' '));
    assert_eq!(run.ok().stderr, "");
    shell(scratch, "partitur check experiment");
    scratch.profile()
}

/// The functions and marked regions at and below `top`, as `path visits` from there on.
fn below(profile: &Profile, top: &str) -> String {
    let mut paths = BTreeMap::<&str, u64>::new();
    let is_own = |paradigm: &str| ["compiler", "user"].contains(&paradigm);
    for node in profile.nodes.iter().filter(|node| is_own(&node.paradigm)) {
        if let Some(path) = node.path.strip_prefix(top) {
            *paths.entry(path).or_default() += node.visits();
        }
    }
    let paths = paths
        .iter()
        .map(|(path, visits)| format!("{path} {visits}"));
    paths.collect::<Vec<_>>().join(", ").trim().into()
}
