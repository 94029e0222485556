//! Sampled call stacks. The programs count processor time, so a busy machine changes no figure.

mod gaps;
mod launch;
mod stress;
mod trees;

use std::path::{Path, PathBuf};

use partitur_tests::{Profile, Run, Scratch};

fn build(scratch: &Scratch, source: &str, flags: &[&str]) -> PathBuf {
    scratch.compile(format!("sampling/{source}"), &[&["-g"], flags].concat())
}

/// Samples `program` for a profile and a trace.
fn sample(scratch: &Scratch, program: &Path) -> Run {
    scratch
        .measure(program)
        .env("SCOREP_ENABLE_UNWINDING", "true")
}

/// The same where perf events are denied.
fn sample_without_perf(scratch: &Scratch, program: &Path) -> Run {
    let denied = scratch.join("denied");
    let source = partitur_tests::program_source("sampling/denied.c");
    scratch
        .command("gcc")
        .arg("-o")
        .args([&denied, &source])
        .ok();
    sample(scratch, &denied).arg(program)
}

/// A metric of the call path and all below it.
fn below(profile: &Profile, path: &str, metric: &str) -> f64 {
    profile.node(path);
    let inside = |it: &str| it == path || it.starts_with(&format!("{path}/"));
    let nodes = profile.nodes.iter().filter(|node| inside(&node.path));
    nodes.flat_map(|node| &node.exclusive[metric]).sum()
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    let range = 0.7 * expected..1.3 * expected;
    assert!(range.contains(&found), "{found} is not near {expected}");
}

#[track_caller]
fn assert_seconds(profile: &Profile, path: &str, expected: f64) {
    assert_near(profile.node(path).total("time"), expected);
}

fn warnings(profile: &Profile) -> Vec<&str> {
    profile.warnings().into_keys().collect()
}

/// `partitur check` and OTF2's own reader accept the trace.
#[track_caller]
fn assert_sound(scratch: &Scratch) {
    let check = scratch.partitur("check");
    let said = check.arg(scratch.experiment()).ok().stdout;
    assert!(said.contains("0 faults"), "{said}");
    partitur_tests::otf2_print(scratch.experiment().join("traces.otf2"), &["--silent"]);
}
