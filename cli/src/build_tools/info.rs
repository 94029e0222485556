//! `scorep-info`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use partitur_config::{SETTINGS, Settings};

use super::installation::Installation;
use super::{answer, version};
use crate::settings;

const LIMITS: &str = "\
Functions, MPI, OpenMP, POSIX threads, I/O, allocations and regions that the source marks are recorded. \
SHMEM and accelerators are not.";

/// Describes this installation of partitur
#[derive(Parser)]
#[command(name = "scorep-info")]
enum Topic {
    /// Lists the settings
    ConfigVars {
        /// With what each does and its default, and those that have no effect
        #[arg(long, alias = "doxygen")]
        full: bool,
        /// As assignments of their current values
        #[arg(long, conflicts_with = "full")]
        values: bool,
    },
    /// Says what this installation can do
    ConfigSummary,
    /// Says what it cannot do
    OpenIssues,
    /// Prints the licence
    License,
    /// Says what LD_AUDIT must hold
    Ldaudit,
    /// Lists the library wrappers
    LibwrapSummary,
}

pub fn run(args: &[OsString]) -> Result<ExitCode> {
    let text = match Topic::try_parse_from(args)? {
        Topic::ConfigVars { full: true, .. } => settings::describe(&Settings::default(), true),
        Topic::ConfigVars { values: true, .. } => settings::current()?.to_cfg(),
        Topic::ConfigVars { .. } => SETTINGS
            .iter()
            .map(|setting| setting.variable() + "\n")
            .collect(),
        Topic::ConfigSummary => summary()?,
        Topic::OpenIssues => LIMITS.into(),
        Topic::License => {
            let file = Installation::find()?.prefix.join("share/partitur/LICENSE");
            std::fs::read_to_string(&file)
                .with_context(|| format!("cannot read {}", file.display()))?
        }
        Topic::Ldaudit => "partitur needs no LD_AUDIT.".into(),
        Topic::LibwrapSummary => "Library wrappers are not supported.".into(),
    };
    answer(&text)
}

/// Scripts search for the labels that Score-P's summary has.
fn summary() -> Result<String> {
    let prefix = Installation::find()?.prefix.display().to_string();
    let lines = [
        ("Prefix:", prefix.as_str()),
        ("Link mode:", "static=yes, shared=yes"),
        ("User instrumentation:", "yes, in C, C++, Fortran and Rust"),
        ("Pthread support:", "yes"),
        ("Metric perf support:", "yes"),
        ("Getrusage support:", "yes"),
        ("PAPI support:", "presets that perf can count"),
        ("Compiler instrumentation:", "yes, with GCC and Clang"),
        ("MPI support:", "yes"),
        ("OpenMP support:", "yes, through OMPT or libgomp"),
        ("POSIX I/O support:", "yes"),
        ("Memory tracking support:", "yes"),
        ("CUDA support:", "no"),
        ("Unwinding support:", "yes"),
    ];
    Ok(lines.iter().fold(version(), |text, (label, value)| {
        format!("{text}\n  {label:26}{value}")
    }))
}
