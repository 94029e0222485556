//! What starting and finishing a measurement adds to a program, and how much memory long runs take.

use partitur_benches::median;
use partitur_benches::programs::{CALLS_PER_ROUND, Cost, Program, Workshop, cost_of, succeed};
use std::time::Duration;

const RUNS: usize = 101;
const TARGET_MS: f64 = 1.5;

/// The name; the workload's variant, shape, threads and millions of calls; whether it is traced.
#[rustfmt::skip]
const LONG_RUNS: [(&str, &str, &str, u64, u64, bool); 7] = [
    ("trace of 2 million pairs", "plain", "tree", 1, 2, true),
    ("trace of 20 million pairs", "plain", "tree", 1, 20, true),
    ("trace of 20 million pairs on two threads", "plain", "tree", 2, 20, true),
    ("1 million instances of a dynamic region", "dynamic", "hot", 1, 1, false),
    ("10 million instances of a dynamic region", "dynamic", "hot", 1, 10, false),
    ("1 million instances of 48 nested ones", "dynamic", "tree", 1, 1, false),
    ("10 million instances of 48 nested ones", "dynamic", "tree", 1, 10, false),
];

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
    for (name, variant, shape, threads, millions, tracing) in LONG_RUNS {
        let rounds = (millions * 1_000_000_u64).div_ceil(CALLS_PER_ROUND * threads);
        let peak = |executable, spool| {
            let mut command = workshop.command("time");
            command.args(["-f", "%M"]).arg(executable);
            command.args([variant, shape, &threads.to_string(), &rounds.to_string()]);
            command.env("PARTITUR_SPOOL", spool);
            command.env("SCOREP_ENABLE_TRACING", tracing.to_string());
            // A warning about folded instances may come first.
            let said = succeed(&mut command);
            said.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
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
    let workshop = Workshop::default();
    added_time(&workshop);
    peak_memory(&workshop);
}
