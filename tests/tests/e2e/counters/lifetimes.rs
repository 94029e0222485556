//! Counters while threads, processes and descriptors come and go.

use partitur_tests::{Run, Scratch};

use super::{built, case, checked_trace, count, readings};

fn limited(scratch: &Scratch, descriptors: u32, which: &str) -> Run {
    scratch.measure("sh").args([
        "-c",
        &format!("ulimit -n {descriptors}; exec ./counters {which}"),
    ])
}

#[test]
fn five_thousand_short_threads_all_get_values() {
    let scratch = built();
    let run = limited(&scratch, 256, "short_threads").env("SCOREP_ENABLE_TRACING", "false");
    let run = run.env(
        "SCOREP_METRIC_PERF",
        "page-faults,context-switches,task-clock",
    );
    assert_eq!(scratch.unprivileged(run).ok().stderr, "");
    let profile = scratch.profile();
    let work = &profile.node("work").stored;
    assert_eq!(
        work["page-faults"]
            .iter()
            .filter(|&&faults| faults >= 3.0)
            .count(),
        5000
    );
    assert_eq!(
        work["task-clock"]
            .iter()
            .filter(|&&time| time > 0.0)
            .count(),
        5000
    );
    assert_eq!(
        profile.node("").stored["page-faults"][1..],
        work["page-faults"][1..]
    );
}

#[test]
fn nothing_survives_exec() {
    let scratch = built();
    let run = case(&scratch, "exec")
        .env("SCOREP_METRIC_PERF", "page-faults")
        .env("SCOREP_METRIC_PERF_PER_PROCESS", "faults:u");
    let stdout = run.ok().stdout;
    assert!(
        stdout.contains("/dev/null")
            && stdout.contains("[stack]")
            && !stdout.contains("perf_event"),
        "{stdout}"
    );
}

#[test]
fn a_closed_counter_is_counted_as_lost_and_the_programs_files_are_left_alone() {
    let scratch = built();
    let run = limited(&scratch, 256, "close").env("SCOREP_METRIC_PERF", "page-faults");
    let finished = run.env("SCOREP_METRIC_PERF_PER_PROCESS", "faults:u").ok();
    assert_eq!(finished.stdout, "offset 0\n");
    assert!(
        finished.stderr.contains("\"faults:u\"") && finished.stderr.lines().count() == 1,
        "{finished}"
    );
    let profile = scratch.profile();
    assert_eq!(profile.attributes["partitur::count::lost_counters"], "1");
    assert_eq!(count(&profile, "main/after", "page-faults"), 100.0);
    assert_eq!(readings(&checked_trace(&scratch), "after").len(), 2);
}

#[test]
fn a_forked_child_counts_for_itself() {
    let scratch = built();
    assert_eq!(
        case(&scratch, "fork")
            .env("SCOREP_METRIC_PERF", "page-faults")
            .ok()
            .stderr,
        ""
    );
    assert_eq!(
        scratch.profile().node("main/parent/child").stored["page-faults"],
        [0.0, 600.0]
    );
    let child = readings(&checked_trace(&scratch), "child");
    assert_eq!(child[1][0] - child[0][0], 600.0);
}

#[test]
fn a_killed_run_keeps_the_counts_up_to_its_last_event() {
    let scratch = built();
    let run = case(&scratch, "kill")
        .env("SCOREP_METRIC_PERF", "page-faults")
        .env("PARTITUR_SPOOL", "mapped");
    assert!(!run.run().status.success());
    scratch.partitur("recover experiment").ok();
    assert_eq!(
        count(&scratch.profile(), "main/doomed", "page-faults"),
        250.0
    );
    let doomed = readings(&checked_trace(&scratch), "doomed");
    assert_eq!(doomed[1][0] - doomed[0][0], 250.0);
}
