//! The runtime, driven from C by `script.c`, with a mapped and with a copied spool.

mod directory;
mod long_runs;
mod mistakes;
mod rebuild;
mod rewinds;
mod switching;
mod threads;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use partitur_tests::{Profile, Run, Scratch, Trace};

use crate::case::Case;

/// The program that runs scripts. Its source lists their words.
fn interpreter() -> &'static Path {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        let (scratch, kept) = (
            Scratch::new(),
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("script"),
        );
        // Not `fs::copy`: another test's child could inherit the open file, and keep it from running.
        scratch
            .command("install")
            .args([&scratch.compile("script.c", &[]), &kept])
            .ok();
        kept
    });
    &PROGRAM
}

impl Case {
    /// Runs `script` with a profile and a trace.
    fn script(&self, script: &str) -> Run {
        self.measure(interpreter()).arg(script)
    }

    /// Runs `script` with the default settings.
    fn plain(&self, script: &str) -> Run {
        self.command(interpreter()).arg(script)
    }

    /// The profile and the trace, which must tell the same story.
    #[track_caller]
    fn profile_and_trace(&self) -> (Profile, Trace) {
        let (profile, trace) = (self.scratch.profile(), self.scratch.trace());
        rebuild::assert_equal(&profile, &trace);
        self.partitur("check experiment").ok();
        (profile, trace)
    }
}

/// Runs a program that must succeed without a word on stderr.
#[track_caller]
fn quietly(run: Run) -> String {
    let finished = run.ok();
    assert_eq!(finished.stderr, "");
    finished.stdout
}

/// Runs a script that ends with `exit=3`, and returns its only line on stderr.
#[track_caller]
fn with_one_warning(run: Run) -> String {
    let finished = run.run();
    assert_eq!(finished.status.code(), Some(3), "{finished}");
    assert_eq!(finished.stderr.lines().count(), 1, "{finished}");
    assert!(
        finished.stderr.starts_with("partitur: warning: "),
        "{finished}"
    );
    finished.stderr
}

/// A location's events in the words of a script.
fn story(trace: &Trace, location: usize) -> String {
    let events = trace
        .events
        .iter()
        .filter(|event| event.location == location);
    let words = events.filter_map(|event| match event.kind.as_str() {
        "Enter" => Some(format!("+{}", event.region()?)),
        "Leave" => Some(format!("-{}", event.region()?)),
        "MeasurementOnOff" => Some(event.fields["measurement_mode"].as_str()?.to_lowercase()),
        _ => None,
    });
    words.collect::<Vec<_>>().join(" ")
}

/// The count of one kind of loss, on which the profile and the trace must agree.
#[track_caller]
fn lost(profile: &Profile, trace: &Trace, slug: &str) -> u64 {
    let count = &profile.attributes[&format!("partitur::count::{slug}")];
    assert_eq!(
        count,
        &trace.properties[&format!("PARTITUR::COUNT::{}", slug.to_uppercase())]
    );
    count.parse().unwrap()
}

/// The names in a directory, sorted.
fn listing(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}
