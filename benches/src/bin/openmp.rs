//! What measuring adds to OpenMP constructs and POSIX threads, beside the floor F.
//!
//! `cargo xtask bench openmp [TEXT...]` runs the rows whose names contain any `TEXT`.
//!
//! A figure is the measured process less the plain one, start-up and writing included, for each
//! round of its loop. That is CPU time, except for a team of two: its threads spin while they wait,
//! so it takes wall time, and needs two idle cores.

use partitur_benches::programs::{Program, Workshop, cost_of, succeed};
use partitur_benches::{is_wanted, library, median_of_each, verdict};
use std::path::Path;
use std::process::Command;

const RUNS: usize = 5;

struct Work {
    name: &'static str,
    argument: &'static str,
    rounds: u64,
    /// How the name of a region begins, and how often each round visits it.
    visits: (&'static str, u64),
    /// In F, for a profile and with a trace.
    targets: Option<[f64; 2]>,
}

const fn work(
    name: &'static str,
    argument: &'static str,
    rounds: u64,
    region: &'static str,
) -> Work {
    Work {
        name,
        argument,
        rounds,
        visits: (region, 1),
        targets: None,
    }
}

const WORKS: [Work; 7] = [
    Work {
        visits: ("!$omp parallel", 2),
        targets: Some([12.0, 15.0]),
        ..work("empty region, two threads", "parallel", 300_000, "")
    },
    work(
        "empty region, one thread",
        "alone",
        300_000,
        "!$omp parallel",
    ),
    work("empty task", "task", 1_000_000, "!$omp task"),
    work("critical", "critical", 1_000_000, "!$omp critical sblock"),
    work("set and unset a lock", "lock", 1_000_000, "omp_set_lock"),
    work(
        "lock and unlock a mutex",
        "mutex",
        1_000_000,
        "pthread_mutex_lock",
    ),
    work("create and join a thread", "create", 2_000, "pthread_join"),
];

/// The nanoseconds of one round. With `tracing`, the program is measured and its profile checked.
fn run(workshop: &Workshop, program: &Path, work: &Work, tracing: Option<bool>) -> f64 {
    let mut command = workshop.command(program);
    command.args([work.argument, &work.rounds.to_string()]);
    if let Some(tracing) = tracing {
        command.env("LD_PRELOAD", library());
        command.env("PARTITUR_PTHREAD", "all");
        command.env("SCOREP_ENABLE_TRACING", tracing.to_string());
    }
    let (cost, (region, visits)) = (cost_of(&mut command), work.visits);
    if tracing.is_some() {
        // Setting up makes at most one more.
        let counted = workshop.visits_of(|name| name.starts_with(region));
        assert!((0..=1).contains(&counted.wrapping_sub(visits * work.rounds)));
    }
    let time = if visits > 1 { cost.wall } else { cost.cpu };
    time.as_nanos() as f64 / work.rounds as f64
}

fn main() {
    let workshop = Workshop::default();
    let floor = workshop.build(Program::UnmeasuredRust, "floor");
    println!(
        "{:36}{:>5}{:>9}{:>16}{:>22}",
        "ns and F added", "F", "plain", "profile", "with a trace"
    );
    for compiler in ["gcc", "clang"] {
        let program = workshop.join(compiler);
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/threads.c");
        succeed(
            Command::new(compiler)
                .args(["-O2", "-g", "-fopenmp", source, "-o"])
                .arg(&program),
        );
        for work in &WORKS {
            let name = format!("{compiler}: {}", work.name);
            let is_repeat = compiler != "gcc" && work.visits.0.starts_with("pthread");
            if is_repeat || !is_wanted(&name) {
                continue;
            }
            let runs = [(); RUNS].map(|()| {
                let [plain, profile, trace] = [None, Some(false), Some(true)]
                    .map(|mode| run(&workshop, &program, work, mode));
                [workshop.floor(&floor), plain, profile, trace]
            });
            let [floor, plain, measured @ ..] = median_of_each(&runs);
            print!("{name:36}{floor:5.1}{plain:9.1}");
            for (mode, cost) in measured.into_iter().enumerate() {
                let (added, most) = (cost - plain, work.targets.map(|targets| targets[mode]));
                let target = verdict(added / floor, most);
                print!("{added:9.1} {:6.1} {target:5}", added / floor);
            }
            println!();
        }
    }
}
