//! What counters add to a pair of events, as multiples of the floor F.
//!
//! Each figure is the CPU time of a whole process, start and end included, divided by its pairs.

use std::hint::black_box;
use std::process::{Command, ExitCode};

use partitur_benches::{children_cpu_time, median};

const ROUNDS: usize = 5;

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

#[partitur::instrument]
#[inline(never)]
fn measured() {
    black_box(());
}

#[inline(never)]
fn plain() {
    black_box(());
}

#[allow(unsafe_code)]
fn ticks() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(target_arch = "aarch64")]
    {
        let ticks;
        // SAFETY: Linux lets every process read the virtual counter.
        unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks) };
        ticks
    }
}

/// Nanoseconds per pair in a process of its own; `None` if a counter does not work here.
fn time(work: &str, case: &Case) -> Option<f64> {
    let folder = tempfile::tempdir().unwrap();
    let before = children_cpu_time();
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--child", work, &case.pairs.to_string()])
        .env(
            "PARTITUR_EXPERIMENT_DIRECTORY",
            folder.path().join("experiment"),
        )
        .env("PARTITUR_ENABLE_TRACING", case.is_traced.to_string())
        .env("PARTITUR_METRIC_PERF", case.perf)
        .env("PARTITUR_METRIC_RUSAGE", case.rusage)
        .output()
        .unwrap();
    assert!(output.status.success());
    let nanoseconds = (children_cpu_time() - before).as_nanos() as f64;
    output
        .stderr
        .is_empty()
        .then_some(nanoseconds / case.pairs as f64)
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().collect();
    if let [_, flag, work, pairs] = &arguments[..]
        && flag == "--child"
    {
        let pairs = 0..pairs.parse::<u64>().unwrap();
        match work.as_str() {
            "floor" => pairs.for_each(|_| {
                let start = ticks();
                plain();
                black_box(ticks() - start);
            }),
            _ => pairs.for_each(|_| measured()),
        }
        return ExitCode::SUCCESS;
    }

    let floor = median((0..ROUNDS).filter_map(|_| time("floor", &CASES[0])));
    println!(
        "F = {floor:.1} ns\n{:38}{:>8}{:>8}{:>8}",
        "counters", "ns", "x F", "target"
    );
    let mut status = ExitCode::SUCCESS;
    for case in &CASES {
        let counters = [case.perf, case.rusage].concat();
        let counters = if counters.is_empty() {
            "none"
        } else {
            &counters
        };
        let name = format!(
            "{counters}{}",
            if case.is_traced { ", with a trace" } else { "" }
        );
        let Some(times) = (0..ROUNDS)
            .map(|_| time("regions", case))
            .collect::<Option<Vec<_>>>()
        else {
            println!("{name:38}{:>16}", "not available");
            continue;
        };
        let time = median(times);
        let target = case
            .target
            .map_or(String::new(), |target| format!("{target:8.1}"));
        let is_missed = case.target.is_some_and(|target| time / floor > target);
        println!(
            "{name:38}{time:8.1}{:8.2}{target}{}",
            time / floor,
            if is_missed { "  MISSED" } else { "" }
        );
        if is_missed {
            status = ExitCode::FAILURE;
        }
    }
    status
}
