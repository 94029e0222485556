//! What starting and finishing a measurement adds to a program, and how much memory long runs take.

use nix::sys::resource::{UsageWho, getrusage};
use partitur_benches::median;
use partitur_benches::programs::{CALLS_PER_ROUND, Cost, Program, Workshop, cost_of};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

const RUNS: usize = 101;
const TARGET_MS: f64 = 1.5;
/// The first argument with which this program runs another and notes its peak memory.
const WATCH: &str = "--watch";

/// Each run makes one round of calls, some microseconds' worth.
fn added_time(workshop: &Workshop) {
    println!(
        "{:28}{:8}{:>9}{:>9}",
        "added ms (at most 1.5)", "spool", "CPU", "wall"
    );
    let spools = ["mapped", "copied"];
    for (tool, program, plain, spools) in [
        ("Rust", Program::Rust, Program::UnmeasuredRust, &spools[..]),
        ("C", Program::C, Program::UnmeasuredC, &spools),
        ("Score-P", Program::ScoreP, Program::UnmeasuredC, &["-"]),
    ] {
        if let Some(variable) = program.needs().filter(|_| !program.is_available()) {
            println!("{tool:28}not run: {variable} is not set");
            continue;
        }
        let executables = [plain, program].map(|program| workshop.build(program, "plain"));
        for (work, tracing) in [("profile", "false"), ("profile and trace", "true")] {
            for spool in spools {
                let run = |executable| {
                    let mut command = workshop.command(executable);
                    command.args(["plain", "hot", "1", "1"]);
                    command.envs([
                        ("PARTITUR_SPOOL", *spool),
                        ("SCOREP_ENABLE_TRACING", tracing),
                    ]);
                    cost_of(&mut command)
                };
                let runs = Vec::from_iter((0..RUNS).map(|_| executables.each_ref().map(run)));
                assert_eq!(workshop.visits(), CALLS_PER_ROUND);
                let added = |time: fn(&Cost) -> Duration| {
                    let [plain, measured] = [0, 1]
                        .map(|side| median(runs.iter().map(|run| time(&run[side]).as_secs_f64())));
                    1e3 * (measured - plain)
                };
                let (cpu, wall) = (added(|cost| cost.cpu), added(|cost| cost.wall));
                let is_miss = program != Program::ScoreP && cpu.max(wall) > TARGET_MS;
                let (name, mark) = (format!("{tool}, {work}"), if is_miss { " !" } else { "" });
                println!("{name:28}{spool:8}{cpu:9.2}{wall:9.2}{mark}");
            }
        }
    }
}

fn peak_memory(workshop: &Workshop) {
    let plain = workshop.build(Program::UnmeasuredRust, "plain");
    let measured = workshop.build(Program::Rust, "plain");
    println!(
        "\n{:44}{:>9}{:>9}{:>9}",
        "added peak MiB", "mapped", "copied", "on disk"
    );
    for (name, variant, shape, threads, millions, tracing) in [
        ("trace of 2 million pairs", "plain", "tree", 1, 2, true),
        ("trace of 20 million pairs", "plain", "tree", 1, 20, true),
        (
            "trace of 20 million pairs on two threads",
            "plain",
            "tree",
            2,
            20,
            true,
        ),
        (
            "1 million instances of a dynamic region",
            "dynamic",
            "hot",
            1,
            1,
            false,
        ),
        (
            "10 million instances of a dynamic region",
            "dynamic",
            "hot",
            1,
            10,
            false,
        ),
        (
            "1 million instances of 48 nested ones",
            "dynamic",
            "tree",
            1,
            1,
            false,
        ),
        (
            "10 million instances of 48 nested ones",
            "dynamic",
            "tree",
            1,
            10,
            false,
        ),
    ] {
        let rounds = (millions * 1_000_000_u64).div_ceil(CALLS_PER_ROUND * threads);
        let peak = |executable, spool| {
            let (mut command, note) = (workshop.command(env::current_exe().unwrap()), "../peak");
            command.args([WATCH, note]).arg(executable);
            command.args([variant, shape, &threads.to_string(), &rounds.to_string()]);
            command.env("PARTITUR_SPOOL", spool);
            command.env("SCOREP_ENABLE_TRACING", tracing.to_string());
            assert!(command.output().unwrap().status.success(), "{command:?}");
            let kibibytes = fs::read_to_string(workshop.join("peak")).unwrap();
            kibibytes.parse::<f64>().unwrap() / 1024.0
        };
        let base = peak(&plain, "auto");
        let [mapped, copied] = ["mapped", "copied"].map(|spool| {
            let added = peak(&measured, spool) - base;
            assert_eq!(workshop.visits(), CALLS_PER_ROUND * threads * rounds);
            added
        });
        let disk = workshop.bytes_written() as f64 / f64::from(1 << 20);
        println!("{name:44}{mapped:9.1}{copied:9.1}{disk:9.1}");
    }
}

fn main() {
    // The kernel tells only the largest peak among a process's children, so each gets a parent.
    if let [_, first, note, executable, arguments @ ..] = &Vec::from_iter(env::args())[..]
        && first == WATCH
    {
        assert!(
            Command::new(executable)
                .args(arguments)
                .status()
                .unwrap()
                .success()
        );
        let peak = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss();
        return fs::write(note, peak.to_string()).unwrap();
    }
    let workshop = Workshop::default();
    added_time(&workshop);
    peak_memory(&workshop);
}
