//! Programs behave as they do alone, and their counts stay right.

use super::*;

fn hazard(name: &str) -> (Scratch, Run) {
    let scratch = Scratch::new();
    let program = build(&scratch, "gcc -O1 -w -pthread", "hazards.c");
    let run = measure(&scratch, program).arg(name);
    (scratch, run)
}

#[track_caller]
fn passed(name: &str) -> (Scratch, Bytes) {
    let (scratch, run) = hazard(name);
    assert_eq!(run.ok().stderr, "");
    let bytes = local(checked(&scratch));
    (scratch, bytes)
}

#[test]
fn errors_and_short_reads_are_untouched() {
    assert_eq!(passed("errors").1, table([("file", 6, 10)]));
}

#[test]
fn handlers_interrupt_calls_and_jump_out_of_them() {
    let (scratch, bytes) = passed("signals");
    assert_eq!(bytes, table([("(pipe)", 0, 0), ("log", 0, 3)]));
    let profile = scratch.profile();
    assert_eq!(
        [
            profile.node("read").visits(),
            profile.node("read/write").visits()
        ],
        [3, 3]
    );
}

#[test]
fn threads_are_cancelled_and_left_behind_inside_calls() {
    let (scratch, bytes) = passed("cancellation");
    assert_eq!(bytes["log"], [0, 14]);
    assert_eq!(scratch.profile().node("write").visits(), 5);
}

#[test]
fn children_have_descriptors_of_their_own() {
    let (scratch, bytes) = passed("children");
    assert_eq!(bytes, table([("child", 0, 76), ("parent", 0, 7)]));
    // The parent, the child that writes, `echo` and `true`.
    assert_eq!(scratch.profile().locations.len(), 4);
}

#[test]
fn threads_share_streams_and_take_each_others_numbers() {
    let own = [
        ("own0", 0, 800),
        ("own1", 0, 800),
        ("own2", 0, 800),
        ("shared", 0, 6000),
    ];
    assert_eq!(passed("threads").1, table(own));
}

#[test]
fn past_the_limit_files_count_together() {
    let (scratch, run) = hazard("many");
    run.arg("13000").ok();
    let bytes = checked(&scratch);
    assert_eq!(bytes.len(), 11_001);
    assert_eq!(bytes.values().map(|it| it[1]).sum::<u64>(), 13_000);
    assert_eq!(
        bytes.keys().filter(|path| path.ends_with("/*")).count(),
        1000
    );
    assert_eq!(bytes["(others)"], [0, 2000]);
}

#[test]
fn a_killed_job_keeps_its_files() {
    let (scratch, run) = hazard("killed");
    assert!(
        !run.env("SCOREP_ENABLE_TRACING", "false")
            .env("PARTITUR_SPOOL", "mapped")
            .run()
            .status
            .success()
    );
    assert_eq!(
        bytes_of(&scratch, &recorded(&scratch)),
        table([("file", 0, 77)])
    );
}
