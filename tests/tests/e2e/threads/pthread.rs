//! POSIX threads.

use partitur_tests::{Scratch, library, shared};

use super::*;

const LINKED: &str = "partitur cc --nocompiler gcc";

#[test]
fn threads_are_followed_however_they_end() {
    let scratch = Scratch::new();
    let program = build(&scratch, LINKED, "lives.c");
    let profile = checked(&scratch, measure(&scratch, &program));
    let visits = [
        ("pthread_create", 25),
        ("pthread_join", 22),
        ("pthread_detach", 1),
        ("pthread_mutex_unlock", 3),
        ("pthread_cond_wait/pthread_mutex_unlock", 0),
    ];
    assert_visits(&profile, &visits);
    assert_eq!(profile.locations[1], "Pthread thread 1 (by itself)");
    assert_eq!(profile.locations[3], "Pthread thread 3 (by another)");
    let trace = scratch.trace();
    let counts = [
        "ThreadCreate",
        "ThreadEnd",
        "ThreadWait",
        "ThreadAcquireLock",
    ];
    assert_eq!(
        counts.map(|kind| trace.of_kind(kind).count()),
        [23, 23, 22, 4]
    );
}

#[test]
fn a_preloaded_library_records_locks_on_request() {
    let scratch = Scratch::new();
    let program = build(&scratch, "gcc", "lives.c");
    for (choice, locks) in [("auto", 0), ("all", 2)] {
        let run = preload(&scratch, &program).env("PARTITUR_PTHREAD", choice);
        run.ok();
        let visits = [("pthread_join", 22), ("pthread_mutex_lock", locks)];
        assert_visits(&scratch.profile(), &visits);
    }
}

#[test]
fn a_bystander_with_threads_leaves_no_experiment() {
    let scratch = Scratch::new();
    let program = build(&scratch, "gcc", "lives.c");
    let run = with_defaults(scratch.command(program));
    let run = run.env("LD_PRELOAD", library());
    assert_eq!(run.ok().stderr, "");
    assert!(scratch.unnamed_experiments().is_empty());
}

#[test]
fn events_are_those_of_scorep() {
    let Some(reference) = shared("reference/pthread") else {
        return;
    };
    let scratch = Scratch::new();
    let program = build(&scratch, "partitur cc gcc", reference.join("pthread.c"));
    let profile = checked(&scratch, measure(&scratch, &program));
    assert_visits(&profile, &[("worker/add/pthread_mutex_lock", 6)]);
    let kinds = "Enter ThreadCreate ThreadBegin ThreadEnd ThreadWait ThreadAcquireLock \
        ThreadReleaseLock";
    assert_events_as_in(&reference, &scratch, &Vec::from_iter(kinds.split(' ')));
}

#[test]
fn the_locks_of_fortrans_output_are_not_the_programs() {
    let scratch = Scratch::new();
    let source = scratch.write("app.f90", "print *, 1\nprint *, 2\nend\n");
    let program = build(&scratch, "partitur cc gfortran", source);
    let profile = checked(&scratch, measure(&scratch, &program));
    let paths = Vec::from_iter(profile.call_paths().into_keys());
    assert!(paths.contains(&"main/MAIN__"), "{paths:?}");
    assert!(!paths.concat().contains("pthread"), "{paths:?}");
}
