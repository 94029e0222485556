//! What a sampled profile and trace hold.

use super::*;
use crate::replay::{assert_rebuilt, assert_samples_rebuilt};
use partitur_tests::{Mpi, otf2_print, program_source};

/// The line of `tree.c` that begins with `text`.
fn line_of(text: &str) -> i64 {
    let source = std::fs::read_to_string(program_source("sampling/tree.c")).unwrap();
    let place = source
        .lines()
        .position(|line| line.trim().starts_with(text));
    place.unwrap() as i64 + 1
}

#[test]
fn functions_and_marked_regions_share_one_tree() {
    let scratch = Scratch::new();
    let program = build(&scratch, "tree.c", &["-fomit-frame-pointer"]);
    assert_eq!(sample(&scratch, &program).arg("shares").ok().stderr, "");
    let profile = scratch.profile();
    assert_near(below(&profile, "main/heavy", "hits"), 300.0);
    assert_seconds(&profile, "main/heavy", 0.3);
    for caller in ["first", "second"] {
        let step = format!("main/{caller}/marked/step");
        assert_eq!(profile.node(&step).visits(), 1);
        assert_seconds(&profile, &format!("{step}/light"), 0.1);
        assert_seconds(&profile, &format!("{step}/folded"), 0.1);
    }
    // A sample can also hit the function just outside the region of its name.
    assert_eq!(profile.call_paths()["main/both"], 1);
    let folded = profile.node("main/first/marked/step/folded");
    assert!(folded.file.ends_with("tree.c") && folded.paradigm == "sampling");
    assert_eq!(
        (folded.line, folded.visits()),
        (line_of("INLINED void folded"), 0)
    );
    assert!(profile.node("main/sleeper/nap/[off CPU]").total("time") > 0.28);
    assert!(profile.node("main/reader/read/[kernel]").total("time") > 0.03);

    let trace = scratch.trace();
    assert_eq!(trace.of_kind("Enter").count(), 0);
    assert_eq!(trace.of_kind("CallingContextEnter").count(), 4);
    let samples = trace.of_kind("CallingContextSample").count();
    let hits: f64 = profile.nodes.iter().map(|node| node.total("hits")).sum();
    assert_eq!(samples as f64, hits);
    let definitions = otf2_print(scratch.experiment().join("traces.otf2"), &["-G"]);
    assert!(definitions.contains(&format!("tree.c:{}\"", line_of("heavy();"))));
    assert_sound(&scratch);
    assert_rebuilt(&scratch.experiment());

    let report = scratch.partitur("report --top 50");
    let report = report.arg(scratch.experiment()).ok().stdout;
    assert!(
        report
            .lines()
            .any(|it| it.contains("heavy") && it.contains('~')),
        "{report}"
    );
    let hottest = format!("tree.c:{} in heavy", line_of("KEPT void heavy"));
    assert!(report.contains(&hottest), "{report}");
}

#[test]
fn stacks_are_followed_through_threads_handlers_and_forks() {
    let scratch = Scratch::new();
    let program = build(&scratch, "tree.c", &["-finstrument-functions"]);
    sample(&scratch, &program).arg("stacks").ok();
    let profile = scratch.profile();
    for path in ["worker/light", "main/aligned/light", "main/worker/light"] {
        assert_seconds(&profile, path, 0.1);
    }
    let handler = profile
        .nodes
        .iter()
        .find(|it| it.path.ends_with("/handler/light"));
    assert!(handler.unwrap().path.starts_with("main/raiser/"));
    assert_seconds(&profile, "[incomplete stack]/deep", 0.1);
    assert_eq!(profile.visits("light"), 0, "hooks are ignored");
    assert_sound(&scratch);
}

#[test]
fn a_rust_program_is_sampled_through_the_command() {
    let scratch = Scratch::new();
    let program = env!("CARGO_BIN_EXE_random_events");
    let alone = sample(&scratch, program.as_ref()).arg("1").ok();
    assert!(alone.stderr.contains("partitur run --sample"));
    let run = scratch
        .measure("partitur")
        .args(["run", "--sample", program, "1"]);
    run.ok();
    let profile = scratch.profile();
    assert!(profile.visits("left") > 0);
    // What starts `main` and the threads is left out.
    for node in profile.nodes.iter().filter(|it| it.file == "walk.rs") {
        let path = node.path.strip_prefix("main/").unwrap_or(&node.path);
        assert!(path.starts_with("random_events::main"), "{path}");
    }
    assert!(
        profile
            .nodes
            .iter()
            .all(|it| !it.region.contains("partitur_runtime::"))
    );
    assert_sound(&scratch);
}

#[test]
fn allocations_count_for_the_function_that_makes_them() {
    let scratch = Scratch::new();
    let program = build(&scratch, "tree.c", &[]);
    let run = sample(&scratch, &program).env("SCOREP_MEMORY_RECORDING", "true");
    run.env("SCOREP_IO_POSIX", "true").ok();
    let allocated = scratch
        .profile()
        .node("main/toucher")
        .total("allocation_size");
    assert_eq!(allocated, f64::from(64 << 20));
    assert_sound(&scratch);
    assert_samples_rebuilt(&scratch.experiment());
}

#[test]
fn so_is_one_with_the_static_library() {
    let scratch = Scratch::new();
    let archive = partitur_tests::tree().join("lib/libpartitur.a");
    let flags = [archive.to_str().unwrap(), "-lm", "-Wl,--as-needed"];
    let program = build(&scratch, "tree.c", &flags);
    assert!(
        sample(&scratch, &program)
            .ok()
            .stderr
            .contains("partitur run --sample")
    );
    let run = scratch.measure("partitur").args(["run", "--sample"]);
    run.arg(&program).ok();
    assert_seconds(&scratch.profile(), "main/first/marked/step/light", 0.1);
}

#[test]
fn a_killed_program_keeps_its_samples() {
    let scratch = Scratch::new();
    let program = build(&scratch, "tree.c", &[]);
    sample(&scratch, &program).arg("killed").run();
    let recover = scratch.partitur("recover");
    recover.arg(scratch.experiment()).ok();
    assert_seconds(&scratch.profile(), "main/first/marked/step/folded", 0.1);
    assert_sound(&scratch);
}

#[test]
fn other_events_count_beside_the_timer_and_the_counters() {
    let scratch = Scratch::new();
    let program = build(&scratch, "tree.c", &[]);
    let run = sample(&scratch, &program)
        .env(
            "SCOREP_SAMPLING_EVENTS",
            "perf_page-faults@1;timer@2000;clock",
        )
        .env("SCOREP_SAMPLING_SEP", ";")
        .env("SCOREP_METRIC_RUSAGE", "ru_minflt");
    assert!(run.ok().stderr.contains("\"clock\", because it is none of"));
    let profile = scratch.profile();
    assert_eq!(warnings(&profile), ["sampling_events"]);
    assert!(profile.node("main/toucher").total("perf_page-faults") >= 15.0);
    assert_eq!(
        profile.attributes["partitur::estimated::perf_page-faults"],
        "true"
    );
    assert_near(below(&profile, "main/first", "hits"), 100.0);
    assert_sound(&scratch);
}

#[test]
fn the_critical_path_gives_no_function_the_time_of_a_sleep() {
    for start in [sample, sample_without_perf] {
        let scratch = Scratch::new();
        let program = build(&scratch, "tree.c", &[]);
        start(&scratch, &program).arg("sleeps").ok();
        let waits = crate::waits::waits(&scratch);
        let seconds = |region: &str| {
            let shares = waits["critical_path"].as_array().unwrap().iter();
            let shares = shares.filter(|it| it["region"] == region);
            shares
                .map(|it| it["seconds"].as_f64().unwrap())
                .sum::<f64>()
        };
        // A few dozen ticks on a busy machine are a rough measure, but each sleep adds 0.3 s.
        assert!((0.1..0.5).contains(&seconds("heavy")), "{waits:#}");
        assert!((0.01..0.25).contains(&seconds("light")), "{waits:#}");
        // The samples of one long system call all come at its end.
        assert!(seconds("[kernel]") > 0.02, "{waits:#}");
        assert!(seconds("[off CPU]") > 0.5, "{waits:#}");
    }
}

#[test]
fn time_is_sampled_where_perf_is_denied() {
    let scratch = Scratch::new();
    let program = build(&scratch, "tree.c", &[]);
    sample_without_perf(&scratch, &program).arg("shares").ok();
    let profile = scratch.profile();
    assert_seconds(&profile, "main/heavy", 0.3);
    assert!(profile.node("main/sleeper/nap/[off CPU]").total("time") > 0.25);
    assert_sound(&scratch);
}

#[test]
fn mpi_and_openmp_lie_below_their_callers() {
    for compiler in ["gcc", "clang"] {
        let scratch = Scratch::new();
        let (program, source) = (scratch.join("hybrid"), program_source("sampling/hybrid.c"));
        let build = scratch.command("mpicc.openmpi").env("OMPI_CC", compiler);
        let build = build.args(["-O1", "-g", "-fopenmp", "-o"]);
        build.args([&program, &source]).ok();
        let launch = Mpi::Open
            .launch(&scratch, 2)
            .env("OMP_WAIT_POLICY", "passive");
        launch
            .args(["partitur", "run", "--sample"])
            .arg(&program)
            .ok();

        let profile = scratch.profile();
        assert_eq!(profile.node("main/exchange/MPI_Allreduce").visits(), 4);
        let parallel = "main/solve/!$omp parallel @hybrid.c:9";
        assert_eq!(profile.node(parallel).visits(), 8);
        assert_seconds(&profile, &format!("{parallel}/kernel"), 0.32);
        let chores = profile.nodes.iter().filter(|it| it.region == "chore");
        assert!(
            chores
                .clone()
                .all(|it| it.path.ends_with("task @hybrid.c:13/chore"))
        );
        assert_near(chores.map(|it| it.total("time")).sum(), 0.16);
        assert!(
            profile
                .nodes
                .iter()
                .all(|it| !it.path.contains("MPI_Init_thread/"))
        );
        assert_sound(&scratch);
        assert_samples_rebuilt(&scratch.experiment());
    }
}

#[test]
fn a_job_with_one_sampled_rank_has_calling_contexts_throughout() {
    let scratch = Scratch::new();
    let program = Mpi::Open.compile(&scratch, "sampling/hybrid.c", &["-O1", "-g", "-fopenmp"]);
    let launch = Mpi::Open.measure(&scratch, 1, &program);
    let launch = launch.args([":", "-n", "1", "partitur", "run", "--sample"]);
    launch.arg(&program).env("OMP_WAIT_POLICY", "passive").ok();

    let profile = scratch.profile();
    assert!(warnings(&profile).contains(&"unsampled_processes"));
    assert_eq!(profile.node("MPI_Allreduce").visits(), 2);
    assert_eq!(profile.node("main/exchange/MPI_Allreduce").visits(), 2);
    assert_sound(&scratch);
    assert_samples_rebuilt(&scratch.experiment());
}
