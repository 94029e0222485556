//! The job and its data come through every mishap of `survivor.c`, with either kind of spool.

mod ends;
mod kills;
mod live;
mod mpi;
mod processes;
mod surroundings;
mod threads;
mod wrapping;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use partitur_tests::{Finished, Profile, Run, count_enters, program_source, tree};

use crate::case::Case;

/// `survivor.c`: not measured, with the shared library, and with the static one.
static PROGRAMS: LazyLock<[PathBuf; 3]> = LazyLock::new(|| {
    let lib = tree().join("lib").display().to_string();
    let builds = [
        ("plain", vec![]),
        (
            "shared",
            vec![
                format!("-L{lib}"),
                format!("-Wl,-rpath,{lib}"),
                "-lpartitur".into(),
            ],
        ),
        (
            "static",
            vec![format!("{lib}/libpartitur.a"), "-ldl".into(), "-lm".into()],
        ),
    ];
    builds.map(|(name, libraries)| {
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("survivor-{name}"));
        Run::new("gcc")
            .args(["-pthread", "-w", "-o"])
            .args([&program, &program_source("survivor.c")])
            .arg(format!("-I{}", tree().join("include").display()))
            .args((name != "plain").then_some("-DSCOREP_USER_ENABLE"))
            .args(libraries)
            .ok();
        program
    })
});

fn survivor() -> &'static Path {
    &PROGRAMS[1]
}

impl Case {
    /// Runs a mishap, which must print and end as it does unmeasured.
    #[track_caller]
    fn meet_with(&self, program: &Path, mishap: &str) -> Finished {
        println!("{mishap}");
        // A shell starts its background jobs with SIGINT ignored.
        let start =
            |env: Run, program: &Path| env.arg("--default-signal").arg(program).arg(mishap).run();
        let plain = start(self.command("env"), &PROGRAMS[0]);
        assert_ne!(plain.status.code(), Some(99), "{plain}");
        let measured = start(self.measure("env"), program);
        assert_eq!(
            (measured.status, &measured.stdout),
            (plain.status, &plain.stdout),
            "{measured}"
        );
        measured
    }

    #[track_caller]
    fn meet(&self, mishap: &str) -> Finished {
        self.meet_with(survivor(), mishap)
    }

    fn is_finished(&self) -> bool {
        let experiment = self.scratch.experiment();
        experiment.join("profile.cubex").exists() && !experiment.join("partitur.spool").exists()
    }

    /// The results after the next command, which must find the trace sound.
    #[track_caller]
    fn results(&self) -> Results {
        self.partitur("check experiment").ok();
        assert!(self.is_finished());
        Results {
            profile: self.scratch.profile(),
            enters: count_enters(self.scratch.experiment()),
        }
    }
}

struct Results {
    profile: Profile,
    enters: BTreeMap<String, u64>,
}

impl Results {
    /// The profile and the trace both have exactly these visits.
    #[track_caller]
    fn have(&self, expected: &[(&str, u64)]) -> &Self {
        for &(region, visits) in expected {
            let found = (
                self.profile.visits(region),
                self.enters.get(region).copied().unwrap_or(0),
            );
            assert_eq!(
                found,
                (visits, visits),
                "{region}: {:?}",
                self.profile.warnings()
            );
        }
        self
    }

    #[track_caller]
    fn warn(&self, slug: &str, words: &str) -> &Self {
        let warnings = self.profile.warnings();
        assert!(
            warnings.get(slug).is_some_and(|text| text.contains(words)),
            "{slug}, {words}: {warnings:?}"
        );
        self
    }

    #[track_caller]
    fn are_clean(&self) {
        assert_eq!(self.profile.warnings(), BTreeMap::new());
    }
}

/// The visits that come before every mishap.
const START: [(&str, u64); 2] = [("outer", 1), ("step", 1000)];

#[track_caller]
fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(50));
    }
}
