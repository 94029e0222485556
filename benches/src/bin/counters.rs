//! What counters add to a pair of events, as multiples of the floor F.
//!
//! `cargo xtask bench counters [TEXT...]` runs the rows whose names contain any `TEXT`.
//!
//! Each figure is the CPU time of a whole process, start and end included, divided by its pairs.

use std::path::Path;
use std::process::Command;

use partitur_benches::programs::{CALLS_PER_ROUND, Program, Workshop, cost_of, succeed};
use partitur_benches::{is_wanted, median_of_each, verdict};

const RUNS: usize = 5;

struct Case {
    perf: &'static str,
    rusage: &'static str,
    is_traced: bool,
    pairs: u64,
    /// In multiples of F.
    target: Option<f64>,
}

const fn case(perf: &'static str, pairs: u64, target: Option<f64>) -> Case {
    Case {
        perf,
        rusage: "",
        is_traced: false,
        pairs,
        target,
    }
}

const MANY: u64 = 20_000_000;
const FEW: u64 = 1_000_000;

const CASES: [Case; 12] = [
    case("", MANY, None),
    case("page-faults", MANY, Some(2.5)),
    case("context-switches", MANY, None),
    case("task-clock", FEW, None),
    case("page-faults,context-switches", MANY, Some(60.0)),
    case("task-clock,page-faults", FEW, Some(60.0)),
    case("task-clock,cpu-clock", FEW, Some(60.0)),
    case("cycles,instructions", FEW, None),
    case("msr/tsc/", FEW, None),
    Case {
        rusage: "ru_utime",
        ..case("", FEW, None)
    },
    Case {
        is_traced: true,
        ..case("", MANY / 4, None)
    },
    Case {
        is_traced: true,
        ..case("page-faults", MANY / 4, None)
    },
];

impl Case {
    fn name(&self) -> String {
        let counters = [self.perf, self.rusage].concat();
        let none = if counters.is_empty() { "none" } else { "" };
        let trace = if self.is_traced { ", with a trace" } else { "" };
        format!("{counters}{none}{trace}")
    }

    fn command(&self, workshop: &Workshop, program: &Path, rounds: u64) -> Command {
        let mut command = workshop.command(program);
        command
            .args(["plain", "hot", "1", &rounds.to_string()])
            .env("PARTITUR_ENABLE_TRACING", self.is_traced.to_string())
            .env("PARTITUR_METRIC_PERF", self.perf)
            .env("PARTITUR_METRIC_RUSAGE", self.rusage);
        command
    }

    /// The nanoseconds of one pair in one run, whose visits are checked.
    fn run(&self, workshop: &Workshop, program: &Path) -> f64 {
        let rounds = self.pairs / CALLS_PER_ROUND;
        let cost = cost_of(&mut self.command(workshop, program, rounds));
        let pairs = rounds * CALLS_PER_ROUND;
        assert_eq!(workshop.visits(), pairs);
        cost.cpu.as_nanos() as f64 / pairs as f64
    }
}

fn main() {
    let workshop = Workshop::default();
    let floor = workshop.build(Program::UnmeasuredRust, "floor");
    let program = workshop.build(Program::Rust, "plain");
    println!("{:38}{:>5}{:>8}{:>8}", "counters", "F", "ns", "x F");
    for case in CASES.iter().filter(|case| is_wanted(&case.name())) {
        let name = case.name();
        if !succeed(&mut case.command(&workshop, &program, 1)).is_empty() {
            println!("{name:38}{:>21}", "not available");
            continue;
        }
        let runs = [(); RUNS].map(|()| [workshop.floor(&floor), case.run(&workshop, &program)]);
        let [floor, time] = median_of_each(&runs);
        let verdict = verdict(time / floor, case.target);
        println!(
            "{name:38}{floor:5.1}{time:8.1}{:8.2} {verdict}",
            time / floor
        );
    }
}
