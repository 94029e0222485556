//! The instrumentation options of Score-P 6 to 9, which `scorep` and `scorep-config` share.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use partitur_config::closest;

/// What Score-P can record and partitur cannot: the name in `--NAME` and
/// `--noNAME`, and what it stands for.
const MISSING: [(&str, &str); 14] = [
    ("shmem", "SHMEM calls"),
    ("openmp", "OpenMP constructs with the static library"),
    ("pomp", "POMP directives"),
    ("io", "I/O calls with the static library"),
    ("memory", "allocations with the static library"),
    ("cuda", "CUDA"),
    ("hip", "HIP"),
    ("openacc", "OpenACC"),
    ("opencl", "OpenCL"),
    ("kokkos", "Kokkos"),
    ("libwrap", "wrapped libraries"),
    ("pdt", "functions found by PDT"),
    ("cobi", "functions found by Cobi"),
    ("online-access", "phases for online access"),
];

/// Those of [`MISSING`] that only the static library lacks.
const SHARED_ONLY: &[&str] = &["openmp", "memory", "io"];

/// Options about how Score-P does its work, where partitur has nothing to choose.
const WITHOUT_EFFECT: [&str; 18] = [
    "as-needed",
    "no-as-needed",
    "build-check",
    "compiler-arg",
    "compiler-plugin-arg",
    "config",
    "disable-preprocessing",
    "filter-list",
    "instrument-filter",
    "keep-files",
    "linktime-wrapping",
    "llvm-filter",
    "mpi",
    "mutex",
    "opari",
    "preprocess",
    "pthread",
    "score-p-filter",
];

const OTHERS: [&str; 6] = ["compiler", "user", "static", "dynamic", "mpp", "thread"];

#[derive(Default)]
pub struct Options {
    /// Whether the macros of the user API are switched on.
    pub user: bool,
    /// Whether every function gets hooks, if an option has said.
    pub functions: Option<bool>,
    pub link_statically: bool,
    /// For each missing feature that came up, whether it is wanted.
    wanted: BTreeMap<&'static str, bool>,
}

impl Options {
    /// The defaults of `partitur cc`.
    pub fn of_partitur() -> Self {
        Self {
            user: true,
            ..Self::default()
        }
    }

    /// The defaults under Score-P's names, which are Score-P's.
    pub fn of_scorep() -> Self {
        Self::default()
    }

    /// Takes one option. `own` are the caller's other options, for a spelling hint.
    pub fn take(&mut self, option: &str, own: &[&str]) -> Result<()> {
        let text = option.strip_prefix("--").unwrap_or_default();
        let (name, value) = text.split_once(['=', ':']).unwrap_or((text, ""));
        let (positive, on) = match name.strip_prefix("no") {
            Some(rest) if !WITHOUT_EFFECT.contains(&name) => (rest, false),
            _ => (name, true),
        };
        match (positive, value.split(':').next().unwrap_or_default()) {
            ("user", _) => self.user = on,
            ("compiler", _) => self.functions = Some(on),
            ("static", _) => self.link_statically = on,
            ("dynamic", _) => self.link_statically = !on,
            ("mpp", paradigm @ ("none" | "mpi" | "shmem")) => {
                self.wanted.insert("shmem", paradigm == "shmem");
            }
            ("mpp", _) => bail!("{option}: choose --mpp=none, --mpp=mpi or --mpp=shmem"),
            // Every thread is measured, whoever starts it.
            ("thread", paradigm @ ("none" | "pthread" | "omp")) => {
                self.wanted.insert("openmp", paradigm == "omp");
            }
            ("thread", _) => {
                bail!("{option}: choose --thread=none, --thread=pthread or --thread=omp")
            }
            ("io", _) if !matches!(value.rsplit(':').next(), Some("" | "none" | "posix")) => {
                bail!("{option}: choose --io=none or --io=posix")
            }
            _ if WITHOUT_EFFECT.contains(&positive) => {}
            _ => match MISSING.iter().find(|(name, _)| *name == positive) {
                Some((name, _)) => _ = self.wanted.insert(name, on && value != "none"),
                None => bail!("unknown option {option}; {}", hint(option, own)),
            },
        }
        Ok(())
    }

    /// Counts a feature as wanted, as Score-P would by itself, unless an option has decided.
    pub fn assume(&mut self, feature: &'static str) {
        self.wanted.entry(feature).or_insert(true);
    }

    /// The one line that tells a user what the program will not record, if they expect more.
    pub fn note(&self) -> Option<String> {
        let (options, things): (Vec<_>, Vec<_>) = MISSING
            .iter()
            .filter(|(name, _)| self.wanted.get(name) == Some(&true))
            .filter(|(name, _)| !SHARED_ONLY.contains(name) || self.link_statically)
            .map(|(name, what)| (format!("--no{name}"), *what))
            .unzip();
        (!things.is_empty()).then(|| {
            format!(
                "partitur: not supported, and so not recorded: {}. To drop this note: {}",
                things.join(", "),
                options.join(" ")
            )
        })
    }
}

fn hint(option: &str, own: &[&str]) -> String {
    let shared = MISSING
        .iter()
        .map(|(name, _)| name)
        .chain(&WITHOUT_EFFECT)
        .chain(&OTHERS);
    let known: Vec<_> = shared
        .flat_map(|name| [name.to_string(), format!("no{name}")])
        .collect();
    let typed = option
        .trim_start_matches('-')
        .split('=')
        .next()
        .unwrap_or_default();
    match closest(
        typed,
        known.iter().map(String::as_str).chain(own.iter().copied()),
    ) {
        Some(meant) => format!("did you mean --{meant}?"),
        None => "see --help".into(),
    }
}

/// The part of the help that the commands share.
pub fn help() -> String {
    let list = |names: Vec<&str>| {
        let layout = textwrap::Options::new(80)
            .initial_indent("  ")
            .subsequent_indent("  ");
        let layout = layout.word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::fill(&format!("--{}", names.join(" --")), layout)
    };
    let missing = MISSING
        .iter()
        .map(|(name, _)| *name)
        .filter(|name| !SHARED_ONLY.contains(name))
        .chain(["mpp=shmem"]);
    let accepted =
        WITHOUT_EFFECT
            .into_iter()
            .chain(["mpp=none|mpi", "openmp", "thread=none|pthread|omp"]);
    format!(
        "  --user, --nouser     Switch the macros of SCOREP_User.h on or off. The default\n\
         \x20                      is on for `partitur cc`, and off under Score-P's names\n\
         \x20 --nocompiler         Leave out the hooks that measure every function\n\
         \x20 --memory, --nomemory Both need nothing built in: allocations are recorded\n\
         \x20                      when SCOREP_MEMORY_RECORDING is true\n\
         \x20 --io[=none|posix]    The same for POSIX and C stream I/O, with SCOREP_IO_POSIX\n\
         \x20 --static, --dynamic  Link the static library, or the shared one (the default)\n\n\
         Not supported; a note at link time says so, unless --noNAME is given:\n{}\n\n\
         Accepted, with no effect:\n{}",
        list(missing.collect()),
        list(accepted.collect())
    )
}
