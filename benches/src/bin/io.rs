//! What an I/O call gains, beside the floor F: while I/O is not asked for, in a profile, and with a
//! trace.
//!
//! `cargo xtask bench io [TEXT...]` runs the rows whose names contain any `TEXT`. A figure is the
//! CPU time of the process less that of the plain one, start-up and writing included, for each call.

use partitur_analysis::io::Files;
use partitur_benches::programs::{Program, Workshop, cost_of, succeed};
use partitur_benches::{is_wanted, library, median, verdict};
use std::path::Path;
use std::process::Command;

const RUNS: usize = 5;
/// In F.
const TARGET: f64 = 3.0;

/// The name, the program's argument, the rounds, and the calls in each.
const WORKS: [(&str, &str, u64, u64); 10] = [
    ("write", "write", 2_000_000, 1),
    ("write, 500 files, 16 sizes", "spread", 2_000_000, 1),
    ("pread", "pread", 2_000_000, 1),
    ("writev", "writev", 2_000_000, 1),
    ("lseek", "lseek", 2_000_000, 1),
    ("fwrite", "fwrite", 2_000_000, 1),
    ("fputc", "fputc", 2_000_000, 1),
    ("fprintf", "fprintf", 2_000_000, 1),
    ("open, close", "open", 500_000, 2),
    ("open, close, ever new names", "anew", 200_000, 2),
];

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Plain,
    NotAsked,
    Profile,
    Trace,
}
use Mode::*;

/// The nanoseconds of the process, which makes at least `calls` calls.
fn run(workshop: &Workshop, program: &Path, mode: Mode, work: (&str, u64), calls: u64) -> f64 {
    let mut command = workshop.command(program);
    command.args([work.0, &work.1.to_string()]);
    if mode != Plain {
        command.env("LD_PRELOAD", library());
    }
    let is_recorded = matches!(mode, Profile | Trace);
    if is_recorded {
        command.env("SCOREP_IO_POSIX", "true");
        command.env("SCOREP_ENABLE_TRACING", (mode == Trace).to_string());
    }
    let cost = cost_of(&mut command);
    if is_recorded {
        let files = Files::of_profile(workshop.profile().definitions()).files;
        let counted = files
            .iter()
            .map(|it| it.read.calls + it.write.calls + it.other.calls);
        // Setting up makes some more.
        assert!((calls..calls + 1000).contains(&counted.sum()));
    }
    cost.cpu.as_nanos() as f64
}

fn main() {
    let workshop = Workshop::default();
    let (floor, program) = (
        workshop.build(Program::UnmeasuredRust, "floor"),
        workshop.join("io"),
    );
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/io.c");
    succeed(
        Command::new("gcc")
            .args(["-O2", "-fno-builtin", source, "-o"])
            .arg(&program),
    );
    let modes = [Plain, NotAsked, Profile, Trace];

    println!(
        "{:28}{:>5}{:>8}{:>11}{:>18}{:>20}",
        "ns and F added to a call", "F", "plain", "not asked", "profile", "with a trace"
    );
    for (name, argument, rounds, calls) in WORKS.into_iter().filter(|it| is_wanted(it.0)) {
        let (work, calls) = ((argument, rounds), rounds * calls);
        let runs = [(); RUNS]
            .map(|()| modes.map(|mode| run(&workshop, &program, mode, work, calls) / calls as f64));
        let floor = median((0..3).map(|_| workshop.floor(&floor)));
        let added = |mode: Mode| median(runs.map(|run| run[mode as usize] - run[0]));
        let plain = median(runs.map(|run| run[0]));
        print!("{name:28}{floor:5.1}{plain:8.1}{:11.1}", added(NotAsked));
        for added in [Profile, Trace].map(added) {
            let floors = added / floor;
            print!("{added:10.1}{floors:5.1} {}", verdict(floors, Some(TARGET)));
        }
        println!();
    }
    if is_wanted("start-up") {
        let runs = [(); 101].map(|()| modes.map(|mode| run(&workshop, &program, mode, ("", 0), 0)));
        let [plain, loaded, profile, trace] =
            modes.map(|mode| median(runs.map(|run| run[mode as usize])) / 1e3);
        println!(
            "start-up in µs: {plain:.0} plain, {loaded:.0} with the library, {profile:.0} for a profile, {trace:.0} with a trace"
        );
    }
}
