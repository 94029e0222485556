//! The ways in which a process ends, and its own signal handlers.

use super::{Case, PROGRAMS, START, survivor};
use std::os::unix::process::ExitStatusExt;

#[test]
fn ordinary_ends_leave_a_finished_experiment() {
    for mishap in ["exit", "_exit", "_Exit", "quick_exit", "pthread_exit"] {
        for case in Case::both() {
            assert_eq!(case.meet(mishap).stderr, "");
            assert!(case.is_finished());
            case.results().have(&START).have(&[("late", 1)]).are_clean();
        }
    }
}

#[test]
fn exec_keeps_the_data_and_a_failed_one_goes_on() {
    for case in Case::both() {
        assert!(
            case.meet("exec")
                .stdout
                .ends_with("environment 2 3 4 5 6 7\n")
        );
        case.results().have(&START).have(&[("late", 1)]).are_clean();

        assert_eq!(case.meet("exec self").stderr, "");
        assert!(case.is_finished());
        case.results().have(&[("step", 2000)]).are_clean();
    }
}

#[test]
fn a_fatal_signal_costs_nothing_and_is_named() {
    for (mishap, slug, signal) in [
        ("abort", "crashed", "SIGABRT"),
        ("fault", "crashed", "SIGSEGV"),
        ("overflow", "crashed", "SIGSEGV"),
        ("thread overflow", "crashed", "SIGSEGV"),
        ("one shot", "crashed", "SIGSEGV"),
        ("SIGTERM", "unfinished", "SIGTERM"),
        ("SIGINT", "unfinished", "SIGINT"),
        ("raise again", "unfinished", "SIGTERM"),
        ("sigsuspend", "unfinished", "SIGALRM"),
    ] {
        for case in Case::both() {
            let finished = case.meet(mishap);
            assert!(
                finished.status.signal().is_some() && finished.stderr.is_empty(),
                "{finished}"
            );
            case.results()
                .have(&START)
                .warn(slug, signal)
                .warn(slug, "was in outer");
        }
    }
}

#[test]
fn an_abort_handler_that_returns_costs_nothing() {
    for case in Case::both() {
        assert_eq!(case.meet("abort handler").stdout, "handler\n");
        case.results().have(&START).warn("unfinished", "");
    }
}

#[test]
fn the_program_sees_only_its_own_handlers() {
    for case in Case::both() {
        case.meet("dispositions");
        case.results().have(&START).are_clean();
    }
}

#[test]
fn exit_in_a_handler_collects_only_where_that_is_safe() {
    for case in Case::both() {
        case.meet("exit asleep");
        assert!(case.is_finished());
        case.results().have(&START).are_clean();
        // Collecting would deadlock on the lock that the interrupted `calloc` holds.
        for _ in 0..5 {
            case.meet("exit in malloc");
        }
        case.results().have(&START).are_clean();
    }
}

#[test]
fn finishing_from_a_handler_may_interrupt_an_event() {
    for case in Case::both() {
        case.meet("finalize");
        assert!(case.is_finished());
        case.results().have(&START).are_clean();
    }
}

#[test]
fn the_static_library_saves_without_standing_in_for_anything() {
    for mishap in ["SIGTERM", "overflow", "raise early", "chain"] {
        for case in Case::both() {
            case.meet_with(&PROGRAMS[2], mishap);
            case.results().have(&START);
        }
    }
}

#[test]
fn a_rust_program_ends_in_its_own_way() {
    for (end, code, signal, message) in [
        ("exit", Some(3), None, ""),
        ("panic", None, Some(6), "giving up"),
        ("overflow", None, Some(6), "has overflowed its stack"),
        ("fault", None, Some(11), ""),
        ("terminate", None, Some(15), ""),
    ] {
        for case in Case::both() {
            let finished = case.measure(env!("CARGO_BIN_EXE_mortal")).arg(end).run();
            assert_eq!(
                (finished.status.code(), finished.status.signal()),
                (code, signal),
                "{finished}"
            );
            assert!(finished.stderr.contains(message), "{finished}");
            let results = case.results();
            assert_eq!(
                results
                    .have(&START)
                    .profile
                    .warnings()
                    .contains_key("unfinished"),
                signal.is_some()
            );
        }
    }
}

#[test]
fn an_unnamed_experiment_is_announced_by_a_dying_process() {
    for case in Case::both() {
        let run = case.command(survivor());
        let stderr = run.arg("abort").run().stderr;
        let directory = case.scratch.unnamed_experiments().remove(0);
        assert!(
            stderr.lines().count() == 1 && stderr.contains(directory.to_str().unwrap()),
            "{stderr}"
        );
        assert!(case.partitur("report").ok().stdout.contains("SIGABRT"));
    }
}
