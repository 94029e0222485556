//! Hardware counters. Without a PMU, these tests check the refusal and skip the rest.

use std::hint::black_box;
use std::io::{self, Write};

use partitur_counters::{Access, Plan, Reason, ThreadCounters};

use crate::plan;

const ROUNDS: u64 = 20_000_000;

fn hardware(names: &str) -> Option<Plan> {
    let plan = plan(names, "");
    let Some(refusal) = plan.refusals().first() else {
        return Some(plan);
    };
    assert!(
        matches!(refusal.reason, Reason::NoPmu | Reason::NeverCounts),
        "{refusal}"
    );
    // Straight to the stream, past the test harness's capture.
    let _ = writeln!(io::stderr(), "SKIPPED, for want of a PMU: {refusal}");
    None
}

fn spin(counters: &mut ThreadCounters, rounds: u64) -> Vec<u64> {
    let before = counters.read().to_vec();
    for round in 0..rounds {
        black_box(round);
    }
    counters
        .read()
        .iter()
        .zip(before)
        .map(|(after, before)| after - before)
        .collect()
}

#[test]
fn instructions_grow_with_the_work() {
    let Some(plan) = hardware("instructions,cycles") else {
        return;
    };
    let mut counters = ThreadCounters::open(&plan);
    let (once, twice) = (spin(&mut counters, ROUNDS), spin(&mut counters, 2 * ROUNDS));
    assert!(once[0] >= ROUNDS && once[1] > 0);
    assert!(
        twice[0].abs_diff(2 * once[0]) < once[0] / 20,
        "{once:?} {twice:?}"
    );
    assert_eq!(counters.lost(), 0);
}

#[test]
fn the_register_is_read_directly_where_the_kernel_allows() {
    let Some(plan) = hardware("instructions") else {
        return;
    };
    let switches = [
        "/sys/bus/event_source/devices/cpu/rdpmc",
        "/proc/sys/kernel/perf_user_access",
    ];
    let is_on = |file: &&str| std::fs::read_to_string(file).is_ok_and(|text| text.trim() != "0");
    let mut counters = ThreadCounters::open(&plan);
    if switches.iter().any(is_on) {
        assert_eq!(counters.access(0), Some(Access::Register));
    } else if switches.iter().any(|file| std::fs::exists(file).unwrap()) {
        assert_eq!(counters.access(0), Some(Access::SystemCall));
    }
    let mut previous = 0;
    for _ in 0..1_000_000 {
        let value = counters.read()[0];
        assert!(
            (previous..previous + (1 << 30)).contains(&value),
            "{value} after {previous}"
        );
        previous = value;
    }
}

#[test]
fn more_counters_than_registers_are_scaled_and_marked() {
    let Some(single) = hardware("branches") else {
        return;
    };
    let exact = spin(&mut ThreadCounters::open(&single), 5 * ROUNDS)[0];
    // The number of modifiers makes each name a counter of its own.
    let names: Vec<_> = (1..=32)
        .map(|n| format!("branches:{}", "u".repeat(n)))
        .collect();
    let mut counters = ThreadCounters::open(&plan(&names.join(","), ""));
    for estimate in spin(&mut counters, 5 * ROUNDS) {
        assert!(
            estimate.abs_diff(exact) < exact / 3,
            "{estimate} for {exact}"
        );
    }
    assert_ne!(counters.estimated(), 0);
}
