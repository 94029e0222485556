//! Limits, disks and clocks that turn against the measurement.

use super::{Case, START, survivor};
use partitur_tests::{library, program_source};

#[test]
fn the_program_keeps_its_descriptors_and_its_directory() {
    for mishap in ["close all", "chdir"] {
        for case in Case::both() {
            assert_eq!(case.meet(mishap).stderr, "");
            case.results()
                .have(&START)
                .have(&[("busy", 100_000)])
                .are_clean();
        }
    }
}

#[test]
fn a_program_may_make_calls_that_need_it_to_have_one_thread() {
    for mishap in ["namespaces", "capabilities"] {
        for case in Case::both() {
            assert_eq!(case.meet(mishap).stderr, "");
            let results = case.results();
            results.have(&START).have(&[("busy", 100_000)]).are_clean();
        }
    }
}

#[test]
fn a_program_may_use_up_its_descriptors_and_its_address_space() {
    for mishap in ["ulimit -n", "ulimit -v"] {
        for case in Case::both() {
            case.meet(mishap);
            case.results().have(&START).have(&[("busy", 100_000)]);
        }
    }
}

#[test]
fn a_file_size_limit_cuts_the_trace_and_not_the_profile() {
    for case in Case::both() {
        assert!(
            case.meet("ulimit -f")
                .stderr
                .contains("the profile goes on")
        );
        let results = case.results();
        assert_eq!(
            results
                .warn("lost_events", "too large")
                .profile
                .visits("busy"),
            100_000
        );
        assert!((100..101_001).contains(&results.enters.values().sum::<u64>()));
    }
}

#[test]
fn a_full_disk_leaves_room_for_the_profile_and_a_valid_trace() {
    // The trace fills the disk; or something else does, once the trace has begun.
    let filler = "(until [ -e disk/run/partitur.spool/*.reserve ]; do sleep 0.01; done; cat /dev/zero >disk/filler) &";
    for other in ["", filler] {
        for case in Case::both() {
            let script = format!(
                "mkdir disk; mount -t tmpfs -o size=8m none disk || exit; {other} $0 long || exit; wait; cp -r disk/run experiment"
            );
            let run = case
                .measure("unshare")
                .args(["-rm", "sh", "-c", &script])
                .arg(survivor());
            let stderr = run
                .env("SCOREP_EXPERIMENT_DIRECTORY", "disk/run")
                .env("SCOREP_TOTAL_MEMORY", "200k")
                .ok()
                .stderr;
            assert!(
                stderr.contains("the profile goes on") && case.is_finished(),
                "{stderr}"
            );
            let results = case.results();
            assert_eq!(
                results.warn("lost_events", "").profile.visits("busy"),
                400_000
            );
            assert!(results.enters["step"] == 1000 && results.enters["busy"] < 400_000);
        }
    }
}

#[test]
fn a_directory_that_is_removed_costs_only_the_events_that_were_in_it() {
    for case in Case::both() {
        case.meet("remove");
        assert!(case.scratch.experiment().join("scorep.cfg").exists());
        assert_eq!(
            case.results()
                .warn("damaged_events", "removed")
                .profile
                .visits("busy"),
            100_000
        );
    }
}

#[test]
fn a_slow_disk_and_a_clock_that_steps_back_lose_nothing() {
    for case in Case::both() {
        let source = program_source("bad_machine.c");
        case.scratch
            .command("gcc")
            .args(["-shared", "-fPIC", "-o", "bad.so"])
            .arg(source)
            .arg("-ldl")
            .ok();
        let run = case
            .measure(survivor())
            .arg("chdir")
            .env("LD_PRELOAD", case.scratch.join("bad.so"));
        run.env("SCOREP_TIMER", "clock_gettime")
            .env("SCOREP_TOTAL_MEMORY", "100k")
            .ok();
        let results = case.results();
        results.have(&START).have(&[("busy", 100_000)]).are_clean();
        assert!(results.profile.visits("TRACE BUFFER FLUSH") > 0);
        assert!(
            results
                .profile
                .nodes
                .iter()
                .all(|node| (0.0..120.0).contains(&node.total("time")))
        );
    }
}

#[test]
fn the_library_may_be_loaded_late_and_closed() {
    for case in Case::both() {
        case.scratch
            .command("gcc")
            .arg(program_source("late_load.c"))
            .args(["-pthread", "-ldl"])
            .ok();
        case.measure("./a.out").arg(library()).ok();
        case.results().have(&[("loaded", 1)]).are_clean();
    }
}

#[test]
fn no_message_goes_to_a_file_that_has_taken_the_place_of_stderr() {
    for case in Case::both() {
        let run = case.command(survivor());
        run.arg("close stderr").ok();
        assert_eq!(case.scratch.unnamed_experiments().len(), 1);
        assert_eq!(std::fs::read(case.scratch.join("own")).unwrap(), b"");
    }
}
