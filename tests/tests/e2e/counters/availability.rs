//! Counters that a machine or a user may lack.

use std::fs;
use std::io::Write;

use partitur_tests::{Scratch, tree};

use super::{built, case, checked_trace, count, members};

#[test]
fn a_counter_that_cannot_count_is_named_once_and_absent() {
    let scratch = built();
    let run = case(&scratch, "naps")
        .env(
            "SCOREP_METRIC_PERF",
            "cycles,nonsense,cpu-migrations,context-switches,task-clock",
        )
        .env("SCOREP_METRIC_PAPI", "PAPI_TOT_INS,PAPI_FP_OPS")
        .env("SCOREP_METRIC_RUSAGE", "ru_nswap");
    let stderr = scratch.unprivileged(run).ok().stderr;
    let (profile, trace) = (scratch.profile(), checked_trace(&scratch));
    assert_eq!(members(&trace), profile.metrics[4..]);
    // Which of the first three work depends on the machine.
    for name in [
        "cycles",
        "cpu-migrations",
        "PAPI_TOT_INS",
        "nonsense",
        "PAPI_FP_OPS",
        "ru_nswap",
    ] {
        let warnings = stderr
            .lines()
            .filter(|line| line.contains(&format!("'{name}' is left out: ")))
            .count();
        let is_noted = profile
            .attributes
            .values()
            .any(|text| text.contains(&format!("'{name}'")));
        let is_absent = !profile.metrics.iter().any(|metric| metric == name);
        assert_eq!(
            (warnings, is_noted),
            (usize::from(is_absent), is_absent),
            "{name}: {stderr}"
        );
    }
    assert!(
        ["nonsense", "PAPI_FP_OPS", "ru_nswap"]
            .iter()
            .all(|name| stderr.contains(name))
    );

    // Perf's own event would read zero here. A busy machine adds to the fifty naps.
    assert!((48.0..1000.0).contains(&count(&profile, "main/nap", "context-switches")));
    let on_processor = count(&profile, "main/nap", "task-clock") / 1e9;
    assert!(on_processor > 0.0 && on_processor < count(&profile, "main/nap", "time") / 2.0);
}

#[test]
fn more_counters_than_the_pmu_holds_are_marked_as_estimates() {
    let scratch = built();
    // The number of modifiers makes each name a counter of its own.
    let names: Vec<String> = (1..=32)
        .map(|n| format!("branches:{}", "u".repeat(n)))
        .collect();
    let stderr = case(&scratch, "spin")
        .env("SCOREP_METRIC_PERF", names.join(","))
        .ok()
        .stderr;
    let profile = scratch.profile();
    if stderr.contains("no hardware counters") {
        let _ = writeln!(
            std::io::stderr(),
            "SKIPPED, for want of a PMU: multiplexing"
        );
        return assert_eq!(profile.metrics.len(), 4);
    }
    for name in &names {
        assert!(
            (1.3e8..3e8).contains(&count(&profile, "main/spin", name)),
            "{name}"
        );
        assert_eq!(
            profile.attributes[&format!("partitur::estimated::{name}")],
            "true"
        );
    }
    assert_eq!(
        checked_trace(&scratch).properties["PARTITUR::ESTIMATED::BRANCHES_U"],
        "true"
    );
}

#[test]
fn the_command_lists_what_works_and_how_to_unlock_the_rest() {
    let scratch = Scratch::new();
    fs::copy(tree().join("bin/partitur"), scratch.join("partitur")).unwrap();
    let list = |word: &[&str]| {
        scratch
            .unprivileged(
                scratch
                    .command(scratch.join("partitur"))
                    .arg("counters")
                    .args(word),
            )
            .run()
    };
    let all = list(&[]).stdout;
    let line = |name: &str| {
        all.lines()
            .find(|line| line.starts_with(&format!("  {name} ")))
    };
    assert!(
        line("page-faults").unwrap().contains("cheap")
            && line("ru_utime").unwrap().contains("system call")
    );
    assert!(
        line("cpu-migrations").is_some() || all.contains("kernel.perf_event_paranoid=1"),
        "{all}"
    );
    assert!(
        line("cycles").is_some() || all.contains("virtual PMU"),
        "{all}"
    );

    let some = list(&["FAULTS"]).stdout;
    assert!(
        some.contains("ru_minflt") && !some.contains("task-clock"),
        "{some}"
    );
    assert!(!list(&["no such counter"]).status.success());
}
