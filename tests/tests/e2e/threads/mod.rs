//! OpenMP and POSIX threads.

mod openmp;
mod pthread;

use std::path::{Path, PathBuf};

use partitur_tests::{Profile, Run, Scratch, program_source, tree};

/// Builds a program of `tests/programs/threads`. With `partitur cc` in front it is linked to us.
#[track_caller]
fn build(scratch: &Scratch, compiler: &str, source: impl AsRef<Path>) -> PathBuf {
    let source = program_source(Path::new("threads").join(source));
    let (mut words, program) = (compiler.split(' '), scratch.join("app"));
    let compiler = scratch.command(words.next().unwrap()).args(words);
    compiler
        .args(["-g", "-pthread", "-I"])
        .args([&tree().join("include"), &source])
        .arg("-o")
        .arg(&program)
        .ok();
    program
}

fn with_defaults(run: Run) -> Run {
    run.env("PARTITUR_PTHREAD", "auto")
        .env("OMP_WAIT_POLICY", "passive")
        .env("OMP_CANCELLATION", "true")
        .env("KMP_TEAMS_THREAD_LIMIT", "8")
}

fn measure(scratch: &Scratch, program: &Path) -> Run {
    with_defaults(scratch.measure(program))
}

fn preload(scratch: &Scratch, program: &Path) -> Run {
    measure(scratch, Path::new("partitur"))
        .arg("run")
        .arg(program)
}

#[track_caller]
fn check_trace(scratch: &Scratch) {
    let check = scratch.partitur("check --strict");
    let found = check.arg(scratch.experiment()).run();
    let findings = Vec::from_iter(found.stdout.lines().filter(|line| line.contains("]: ")));
    let is_pause = matches!(findings[..], [only] if only.starts_with("remark [gap]"));
    assert!(found.status.success() || is_pause, "{}", found.stdout);
}

/// The profile of a run that has no warning, and whose trace is sound and says the same.
#[track_caller]
fn checked(scratch: &Scratch, run: Run) -> Profile {
    assert_eq!(run.ok().stderr, "");
    check_trace(scratch);
    crate::replay::assert_rebuilt(&scratch.experiment());
    scratch.profile()
}

/// A call path without the places of its constructs.
fn short(path: &str) -> String {
    let names = path
        .split("!$omp ")
        .map(|part| match part.split_once(" @") {
            Some((name, rest)) => format!("{name}{}", rest.find('/').map_or("", |at| &rest[at..])),
            None => part.into(),
        });
    names.collect()
}

/// Compares the visits of all call paths with each of these ends.
#[track_caller]
fn assert_visits(profile: &Profile, expected: &[(&str, u64)]) {
    for &(end, visits) in expected {
        let paths = profile.call_paths();
        let is_meant = |path: &str| format!("/{}", short(path)).ends_with(&format!("/{end}"));
        let found = paths.iter().filter(|(path, _)| is_meant(path));
        let found: u64 = found.map(|(_, visits)| visits).sum();
        assert_eq!(found, visits, "{end} in {paths:#?}");
    }
}

/// Compares how often the trace has each kind of event with Score-P's trace of the same program.
#[track_caller]
fn assert_events_as_in(reference: &Path, scratch: &Scratch, kinds: &[&str]) {
    let theirs = partitur_tests::Trace::read(reference.join("scorep-6.0/traces.otf2"));
    let ours = scratch.trace();
    for kind in kinds {
        let [ours, theirs] = [&ours, &theirs].map(|trace| trace.of_kind(kind).count());
        assert!(ours == theirs && ours > 0, "{kind}: {ours}, not {theirs}");
    }
}
