//! Memory recording.

mod allocators;
mod amounts;

use std::path::{Path, PathBuf};

use partitur_tests::{Profile, Run, Scratch, program_source};

const PEAK: &str = "maximum_heap_memory_allocated";
const SUMS: [&str; 4] = [
    "allocations",
    "allocation_size",
    "deallocation_size",
    "bytes_leaked",
];

/// Keeps the compiler from dropping a block that nobody uses.
const AS_WRITTEN: [&str; 3] = ["-O0", "-fno-builtin", "-w"];

fn build(scratch: &Scratch, source: &str) -> PathBuf {
    scratch.compile(format!("memory/{source}"), &AS_WRITTEN)
}

/// Builds a program that is not linked with partitur.
fn build_plain(scratch: &Scratch, compiler: &str, source: &str, flags: &[&str]) {
    let command = scratch.command(compiler).args(AS_WRITTEN);
    let command = command.arg(program_source("memory").join(source));
    command.args(flags).ok();
}

fn record(scratch: &Scratch, program: impl AsRef<Path>) -> Run {
    let run = scratch.measure(program.as_ref());
    run.env("SCOREP_MEMORY_RECORDING", " Yes\r")
}

fn run_with_memory(scratch: &Scratch) -> Run {
    scratch.measure("partitur").args(["run", "--memory"])
}

/// The profile of a run that must cause no warning.
#[track_caller]
fn profile_of(scratch: &Scratch, run: Run) -> Profile {
    assert_eq!(run.ok().stderr, "");
    scratch.profile()
}

/// The blocks, and the bytes allocated, freed and leaked.
#[track_caller]
fn sums(profile: &Profile, path: &str) -> [u64; 4] {
    let values = &profile.node(path).stored;
    SUMS.map(|metric| values.get(metric).map_or(0.0, |it| it.iter().sum()) as u64)
}

fn totals(profile: &Profile) -> [u64; 4] {
    let rows = |metric| {
        profile
            .nodes
            .iter()
            .filter_map(move |it| it.stored.get(metric))
    };
    SUMS.map(|metric| rows(metric).flatten().sum::<f64>() as u64)
}

/// The levels of the curve, as `otf2-print` reads them, in a trace that `partitur check` passes.
fn curve(scratch: &Scratch) -> Vec<u64> {
    scratch.partitur("check experiment").ok();
    let printed = scratch
        .command("otf2-print")
        .arg("experiment/traces.otf2")
        .ok();
    let lines = printed
        .stdout
        .lines()
        .filter(|it| it.contains("\"Host Memory\""));
    let level = |line: &str| line.trim_end_matches(')').rsplit(' ').next()?.parse().ok();
    lines.map(|line| level(line).unwrap()).collect()
}

#[track_caller]
fn assert_family(profile: &Profile) {
    const MIB: u64 = 1 << 20;
    for (path, expected) in [
        ("malloc", [3, 1008, 8, 0]),
        ("calloc", [1, 3000, 0, 0]),
        ("realloc", [2, MIB + 10, 1000, 0]),
        ("reallocarray", [1, 70, 10, 70]),
        ("aligned", [4, 4772, 4772, 0]),
        ("strdup", [1, 9, 0, 9]),
        ("free", [0, 0, MIB + 3000, 0]),
    ] {
        assert_eq!(sums(profile, path), expected, "{path}");
    }
}
