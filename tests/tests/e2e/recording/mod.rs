//! The runtime, driven from C by `script.c`, with a mapped and with a copied spool.

mod directory;
mod long_runs;
mod mistakes;
mod rebuild;
mod rewinds;
mod switching;
mod threads;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use partitur_tests::{Profile, Run, Scratch, Trace};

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

/// One test's directory, and the kind of spool that it tries.
struct Scenario {
    scratch: Scratch,
    spool: &'static str,
}

impl Scenario {
    fn new(spool: &'static str) -> Self {
        println!("with a {spool} spool");
        Self {
            scratch: Scratch::new(),
            spool,
        }
    }

    fn both() -> impl Iterator<Item = Self> {
        ["mapped", "copied"].into_iter().map(Self::new)
    }

    /// Runs `script` with a profile and a trace.
    fn script(&self, script: &str) -> Run {
        self.scratch
            .measure(interpreter())
            .env("PARTITUR_SPOOL", self.spool)
            .arg(script)
    }

    /// Runs `script` with the default settings.
    fn plain(&self, script: &str) -> Run {
        self.scratch
            .command(interpreter())
            .env("PARTITUR_SPOOL", self.spool)
            .arg(script)
    }

    /// The profile and the trace, which must tell the same story.
    #[track_caller]
    fn results(&self) -> (Profile, Trace) {
        let (profile, trace) = (self.scratch.profile(), self.scratch.trace());
        rebuild::assert_equal(&profile, &trace);
        self.scratch
            .command("partitur")
            .args(["check", "experiment"])
            .ok();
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

/// How often `otf2-print` shows each region entered, for traces too long for Python.
fn count_enters(scratch: &Scratch) -> BTreeMap<String, u64> {
    let count = r#"set -o pipefail; otf2-print -Werror experiment/traces.otf2 | awk -F'"' '
        /^ENTER/ { entered[$2]++ } /^LEAVE/ { left[$2]++ }
        END { for (name in entered) { print name, entered[name]; bad += entered[name] != left[name] } exit bad }'"#;
    let counts = quietly(scratch.command("bash").args(["-c", count]));
    let pairs = counts.lines().map(|line| line.split_once(' ').unwrap());
    pairs
        .map(|(name, count)| (name.into(), count.parse().unwrap()))
        .collect()
}

/// A seeded source of scripts.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    fn pick<'a>(&mut self, words: &[&'a str]) -> &'a str {
        words[self.below(words.len())]
    }
}
