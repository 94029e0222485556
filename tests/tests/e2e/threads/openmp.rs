//! Both of OpenMP's runtimes.

use std::fs;

use partitur_tests::{Mpi, Profile, Scratch, program_source, shared};

use super::*;

const COMPILERS: [&str; 2] = ["gcc", "clang"];

/// Runs a scenario of `openmp.c` as each compiler builds it.
fn with_both(options: &str, scenario: &str, judge: impl Fn(&Scratch, Profile)) {
    for compiler in COMPILERS {
        println!("{compiler}");
        let scratch = Scratch::new();
        let compiler = format!("partitur cc {options} {compiler} -O1 -fopenmp");
        let program = build(&scratch, &compiler, "openmp.c");
        let profile = checked(&scratch, measure(&scratch, &program).arg(scenario));
        judge(&scratch, profile);
    }
}

#[test]
fn constructs_are_counted_and_have_their_lines() {
    let source = fs::read_to_string(program_source("threads/openmp.c")).unwrap();
    let line = 1 + source.lines().position(|it| it.contains("whole")).unwrap();
    with_both("--nocompiler", "constructs", |scratch, profile| {
        let region = profile.node(&format!("!$omp parallel @openmp.c:{line}"));
        assert_eq!((&*region.role, &*region.paradigm), ("parallel", "openmp"));
        assert_eq!(region.stored["visits"], [1.0; 3]);
        let visits = [
            ("parallel", 5),
            ("parallel/for/do", 8),
            ("for/do/ordered/ordered sblock", 6),
            ("parallel/sections", 3),
            ("parallel/single", 3),
            ("critical/critical sblock/critical/critical sblock", 3),
            ("parallel/omp_test_lock", 3),
            ("parallel/omp_unset_nest_lock", 6),
        ];
        assert_visits(&profile, &visits);
        let mut names = profile.locations;
        names.sort();
        assert_eq!(names, ["Master thread", "OMP thread 1", "OMP thread 2"]);
        let trace = scratch.trace();
        assert_eq!(trace.of_kind("ThreadTeamEnd").count(), 5);
        assert!(trace.of_kind("ThreadAcquireLock").count() >= 15);
        crate::waits::soundly_analysed(scratch);
    });
}

/// The worker's wait is in the barrier, and the serial second after it is not.
fn assert_waiting_is_apart(profile: &Profile) {
    let [_, region, barrier, ..] = &profile.nodes[..] else {
        panic!("{:?}", profile.call_paths());
    };
    assert_eq!(short(&barrier.path), "parallel/implicit barrier");
    let (whole, waiting) = (&region.stored["time"], &barrier.stored["time"]);
    assert!(whole[0] - waiting[0] >= 0.29, "{whole:?} {waiting:?}");
    // A new worker can enter the region before the thread that forked it.
    assert!(whole[1] < whole[0] + 0.25, "{whole:?}");
    assert!(waiting[1] > whole[1] / 2.0, "{whole:?} {waiting:?}");
}

#[test]
fn the_closing_barrier_holds_waiting_and_no_more() {
    with_both("--nocompiler", "imbalance", |_, profile| {
        assert_waiting_is_apart(&profile);
    });
}

#[test]
fn waiting_for_the_values_of_a_single_is_waiting_at_a_barrier() {
    with_both("--nocompiler", "copying", |scratch, profile| {
        assert_visits(&profile, &[("single/single sblock/making", 1)]);
        let waits = crate::waits::soundly_analysed(scratch);
        let longest = waits["waits"].as_array().unwrap().iter().take(2);
        let mut causes = Vec::from_iter(longest.map(|it| it["cause_region"].as_str()));
        causes.sort();
        assert_eq!(causes, [Some("making"), Some("using")], "{waits:#}");
    });
}

#[test]
fn a_killed_run_still_ends_its_workers_with_their_team() {
    let scratch = Scratch::new();
    let compiler = "partitur cc --nocompiler gcc -fopenmp";
    let program = build(&scratch, compiler, "openmp.c");
    measure(&scratch, &program).arg("killed").run();
    scratch.partitur("recover experiment").ok();
    assert_waiting_is_apart(&scratch.profile());
    assert_eq!(scratch.trace().of_kind("ThreadTeamEnd").count(), 4);
}

#[test]
fn a_run_that_is_killed_in_a_task_leaves_a_sound_trace() {
    let scratch = Scratch::new();
    let program = build(&scratch, "partitur cc gcc -fopenmp", "openmp.c");
    measure(&scratch, &program).arg("abandoned").run();
    scratch.partitur("recover experiment").ok();
    scratch.partitur("check experiment").ok();
    assert_visits(&scratch.profile(), &[("task", 2)]);
}

#[test]
fn workers_of_nested_and_resized_teams_are_under_the_fork() {
    with_both("--nocompiler", "teams", |_, profile| {
        let inner = "solve/parallel/outer/parallel/inner";
        assert_visits(&profile, &[("solve", 1), ("outer", 12), (inner, 24)]);
    });
}

#[test]
fn nested_teams_may_come_and_go_quickly() {
    with_both("--nocompiler", "churn", |scratch, profile| {
        assert_visits(&profile, &[("parallel/parallel/inner", 5000)]);
        crate::waits::soundly_analysed(scratch);
    });
}

#[test]
fn recursive_tasks_make_few_call_paths() {
    with_both("--nocompiler", "recursion", |_, profile| {
        assert_visits(&profile, &[("task", 1218), ("taskwait", 609)]);
        assert!(profile.nodes.len() < 80, "{:#?}", profile.call_paths());
    });
}

#[test]
fn functions_go_on_after_the_tasks_that_interrupt_them() {
    for compiler in COMPILERS {
        let scratch = Scratch::new();
        let compiler = format!("partitur cc {compiler} -fopenmp");
        let program = build(&scratch, &compiler, "openmp.c");
        assert_eq!(measure(&scratch, &program).arg("recursion").ok().stderr, "");
        check_trace(&scratch);
        let profile = scratch.profile();
        let visits = [("task/fibonacci", 1218), ("fibonacci/taskwait", 609)];
        assert_visits(&profile, &visits);
        let is_placed = |path: &&str| path.starts_with("main");
        assert!(profile.call_paths().keys().all(is_placed));
        assert!(profile.nodes.len() < 100, "{:#?}", profile.call_paths());
    }
}

#[test]
fn every_kind_of_task_computes_the_same() {
    with_both("--nocompiler", "tasks", |_, profile| {
        let visits = [("task", 39), ("task/moving", 10), ("taskloop", 1)];
        assert_visits(&profile, &visits);
    });
}

#[test]
fn a_worker_may_wait_for_dependences_in_its_second_team() {
    with_both("--nocompiler", "undeferred", |_, profile| {
        assert_visits(&profile, &[("task", 8)]);
    });
}

#[test]
fn a_league_of_teams_leaves_nothing_open() {
    with_both("--nocompiler", "league", |_, profile| {
        assert_eq!(profile.node("after").visits(), 2);
    });
}

#[test]
fn cancelled_constructs_end() {
    with_both("--nocompiler", "cancellation", |_, profile| {
        assert_visits(&profile, &[("parallel", 6), ("parallel/for/do", 6)]);
    });
}

#[test]
fn a_cancelled_untied_task_completes_once() {
    with_both("--nocompiler", "withdrawn", |scratch, _| {
        let trace = scratch.trace();
        for kind in ["ThreadTaskCreate", "ThreadTaskComplete"] {
            assert_eq!(trace.of_kind(kind).count(), 400, "{kind}");
        }
    });
}

#[test]
fn teams_are_left_out_while_recording_is_off() {
    with_both("--nocompiler", "pauses", |scratch, profile| {
        assert_visits(&profile, &[("parallel", 6), ("task", 2 * 1218)]);
        assert_eq!(scratch.trace().of_kind("ThreadFork").count(), 2);
    });
}

#[test]
fn a_forked_child_has_teams_of_its_own() {
    let scratch = Scratch::new();
    let program = build(&scratch, "gcc -fopenmp", "openmp.c");
    let profile = checked(&scratch, preload(&scratch, &program).arg("child"));
    assert_visits(&profile, &[("parallel", 4)]);
}

#[test]
fn gccs_code_on_llvms_runtime_is_recorded_once() {
    let scratch = Scratch::new();
    let compiler =
        "gcc -fopenmp -Wl,--no-as-needed -l:libomp.so.5 -Wl,--unresolved-symbols=ignore-all";
    let program = build(&scratch, compiler, "openmp.c");
    let profile = checked(&scratch, preload(&scratch, &program).arg("recursion"));
    assert_visits(&profile, &[("parallel", 3), ("task", 1218)]);
}

#[test]
fn cxx_threads_fork_teams_whose_tasks_copy_objects() {
    for compiler in ["g++ -O2 -fopenmp", "clang++ -O2 -fopenmp"] {
        let scratch = Scratch::new();
        let program = build(&scratch, compiler, "objects.cpp");
        let profile = checked(&scratch, preload(&scratch, &program));
        let visits = [("parallel", 4), ("task", 8), ("pthread_create", 2)];
        assert_visits(&profile, &visits);
    }
}

#[test]
fn fortran_is_recorded_unless_switched_off() {
    let scratch = Scratch::new();
    let program = build(&scratch, "gfortran -O2 -fopenmp", "sums.f90");
    let profile = checked(&scratch, preload(&scratch, &program));
    assert_visits(&profile, &[("parallel/for/do/omp_set_lock", 10)]);

    let scratch = Scratch::new();
    preload(&scratch, &program)
        .env("PARTITUR_OPENMP", "false")
        .ok();
    assert!(!scratch.experiment().join("profile.cubex").exists());
}

#[test]
fn another_tool_gets_its_turn_when_openmp_is_switched_off() {
    let scratch = Scratch::new();
    let tool = r#"#include <stdio.h>
        void *ompt_start_tool(unsigned version, const char *name) { puts("asked"); return 0; }"#;
    scratch.write("tool.c", tool);
    let flags = ["-shared", "-fPIC", "tool.c", "-o", "libtool.so"];
    scratch.command("gcc").args(flags).ok();
    let source = scratch.write("team.c", "int main(void) {\n#pragma omp parallel\n;}");
    let compiler = "clang -fopenmp -Wl,--no-as-needed,-rpath,$ORIGIN -L. -ltool";
    let program = build(&scratch, compiler, source);
    let run = preload(&scratch, &program).env("PARTITUR_OPENMP", "false");
    assert_eq!(run.ok().stdout, "asked\n");
}

#[test]
fn each_plugin_keeps_its_own_copy_of_libgomp() {
    let scratch = Scratch::new();
    let found = scratch.command("gcc").arg("-print-file-name=libgomp.so.1");
    let mut library = fs::read(found.ok().stdout.trim()).unwrap();
    let name = library.windows(13).position(|it| it == b"libgomp.so.1\0");
    library[name.unwrap()..][..12].copy_from_slice(b"libgomp-1.so");
    scratch.write("libgomp-1.so", library);
    let own_copy = "-Wl,--no-as-needed -L. -lgomp-1 -Wl,--as-needed,-rpath,$ORIGIN";
    for (flags, file) in [("-O1", "usual.so"), (own_copy, "bundled.so")] {
        let compiler = format!("gcc -shared -fPIC -fopenmp -Wl,-z,now {flags}");
        fs::rename(build(&scratch, &compiler, "plugin.c"), scratch.join(file)).unwrap();
    }
    let host = build(&scratch, "gcc -DHOST", "plugin.c");
    let run = preload(&scratch, &host).args(["./usual.so", "./bundled.so"]);
    assert_visits(&checked(&scratch, run), &[("parallel/critical", 6)]);
    crate::waits::soundly_analysed(&scratch);
}

#[test]
fn ranks_have_teams_and_no_helper_threads() {
    let scratch = Scratch::new();
    let program = Mpi::Open.compile(&scratch, "threads/hybrid.c", &["-g", "-fopenmp"]);
    with_defaults(Mpi::Open.measure(&scratch, 2, program)).ok();
    check_trace(&scratch);
    let profile = scratch.profile();
    let visits = [("parallel", 5), ("parallel/MPI_Allreduce", 2)];
    assert_visits(&profile, &visits);
    assert_eq!(profile.locations.len(), 5, "{:?}", profile.locations);
    assert_eq!(scratch.trace().of_kind("ThreadTeamBegin").count(), 5);
}

#[test]
fn events_are_those_of_scorep() {
    let Some(reference) = shared("reference/openmp") else {
        return;
    };
    for compiler in ["gcc -fopenmp", "clang -fopenmp"] {
        let scratch = Scratch::new();
        let program = build(&scratch, compiler, reference.join("openmp.c"));
        let profile = checked(&scratch, preload(&scratch, &program));
        assert_eq!(profile.visits("!$omp parallel @openmp.c:14"), 2);
        assert_eq!(profile.visits("!$omp task @openmp.c:30"), 4);
        let kinds = "ThreadFork ThreadJoin ThreadTeamBegin ThreadTeamEnd ThreadTaskCreate \
            ThreadTaskComplete";
        assert_events_as_in(&reference, &scratch, &Vec::from_iter(kinds.split(' ')));
    }
}
