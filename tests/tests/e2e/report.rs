//! `report`, `diff` and `score` on real runs.

use std::fs;
use std::path::{Path, PathBuf};

use partitur_tests::{Mpi, Run, Scratch, program_source, shared};
use serde_json::Value;

fn build(scratch: &Scratch, compiler: &str, source: &Path) -> PathBuf {
    let program = scratch.join("app");
    let compiler = scratch
        .command("partitur")
        .args(["cc", "--user"])
        .args(compiler.split(' '));
    compiler
        .args(["-O1", "-g", "-fopenmp", "-o"])
        .args([&program, source])
        .ok();
    program
}

fn workloads(scratch: &Scratch, compiler: &str) -> PathBuf {
    build(scratch, compiler, &program_source("report/workloads.c"))
}

fn with_threads(run: Run) -> Run {
    run.env("PARTITUR_PTHREAD", "auto")
        .env("OMP_WAIT_POLICY", "passive")
}

#[track_caller]
fn json(scratch: &Scratch, line: &str) -> Value {
    let command = scratch.command("partitur").args(line.split(' '));
    command
        .args(["--format", "json"])
        .ok()
        .stdout
        .parse()
        .unwrap()
}

fn finding<'a>(report: &'a Value, kind: &str) -> &'a Value {
    let mut findings = report["findings"].as_array().unwrap().iter();
    findings
        .find(|it| it["kind"] == kind)
        .unwrap_or_else(|| panic!("no {kind} in {report}"))
}

fn first_core() -> String {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status
        .split("Cpus_allowed_list:")
        .nth(1)
        .unwrap()
        .trim_start();
    allowed
        .split(|c: char| !c.is_ascii_digit())
        .next()
        .unwrap()
        .into()
}

fn event_bytes(experiment: &Path) -> f64 {
    let files = fs::read_dir(experiment.join("traces"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = files.filter(|file| file.extension().is_some_and(|it| it == "evt"));
    files
        .map(|file| fs::metadata(file).unwrap().len() as f64)
        .sum()
}

#[track_caller]
fn assert_within_a_tenth(estimate: &Value, real: f64, case: &str) {
    let ratio = estimate["bytes"].as_f64().unwrap() / real;
    eprintln!("{case}: estimated {ratio:.3} of {real} bytes");
    assert!((0.9..=1.1).contains(&ratio), "{case}: {ratio} of {real}");
}

/// Scores a run without a trace, and holds that against the same run with one.
#[track_caller]
fn check_estimate(scratch: &Scratch, case: &str, run: impl Fn() -> Run) {
    let score = || {
        run().env("SCOREP_ENABLE_TRACING", "false").ok();
        json(scratch, "score experiment")["trace"].take()
    };
    let trace = || {
        run().ok();
        event_bytes(&scratch.experiment())
    };
    // Interruptions can put a function's demotion off, which only ever makes either of them larger.
    let (mut estimate, mut real) = (score(), trace());
    for _ in 0..4 {
        match estimate["bytes"].as_f64().unwrap() / real {
            ..0.9 => real = trace(),
            0.9..=1.1 => break,
            _ => estimate = score(),
        }
    }
    assert_within_a_tenth(&estimate, real, case);
}

#[test]
fn the_size_of_serial_and_threaded_traces_is_foreseen() {
    for (compiler, cases) in [
        (
            "gcc",
            &["calls", "parameters", "mutexes", "forks", "tasks"][..],
        ),
        ("clang", &["forks", "tasks"]),
    ] {
        let scratch = Scratch::new();
        let app = workloads(&scratch, compiler);
        for case in cases {
            check_estimate(&scratch, &format!("{compiler} {case}"), || {
                with_threads(scratch.measure(&app)).arg(case)
            });
        }
    }
}

#[test]
fn the_size_of_traces_with_counters_and_files_is_foreseen() {
    let scratch = Scratch::new();
    let app = workloads(&scratch, "gcc");
    for (case, setting, value) in [
        ("calls", "PARTITUR_DEMOTION", "false"),
        ("parameters", "SCOREP_METRIC_RUSAGE", "ru_minflt,ru_utime"),
        ("files", "SCOREP_IO_POSIX", "true"),
        ("parameters", "SCOREP_ENABLE_UNWINDING", "true"),
    ] {
        check_estimate(&scratch, setting, || {
            scratch.measure(&app).env(setting, value).arg(case)
        });
    }
}

#[test]
fn the_size_of_mpi_traces_is_foreseen() {
    let scratch = Scratch::new();
    let app = workloads(&scratch, "mpicc.openmpi -DWITH_MPI");
    for case in ["halo", "blocking", "windows", "forks"] {
        check_estimate(&scratch, case, || {
            with_threads(Mpi::Open.launch(&scratch, 2))
                .arg(&app)
                .arg(case)
        });
    }
    // Two runs would differ in their samples.
    for case in ["halo", "blocking"] {
        let job = Mpi::Open
            .launch(&scratch, 2)
            .env("SCOREP_ENABLE_UNWINDING", "true");
        job.arg(&app).arg(case).ok();
        let score = json(&scratch, "score experiment");
        assert_within_a_tenth(&score["trace"], event_bytes(&scratch.experiment()), case);
    }
}

#[test]
fn the_size_of_scoreps_trace_is_foreseen() {
    let Some(trace) = shared("samples/tracer-stencil4d-32") else {
        return;
    };
    let score = json(&Scratch::new(), &format!("score {}", trace.display()));
    assert_within_a_tenth(&score["trace"], event_bytes(&trace), "stencil4d");
    for program in ["mpi", "openmp", "pthread", "user-c"] {
        let run = shared(&format!("reference/{program}/scorep-6.0")).unwrap();
        let score = json(&Scratch::new(), &format!("score {}", run.display()));
        assert_within_a_tenth(&score["trace"], event_bytes(&run), program);
    }
}

#[test]
fn a_generated_filter_does_what_it_promises() {
    let scratch = Scratch::new();
    let app = workloads(&scratch, "gcc");
    scratch.measure(&app).arg("parameters").ok();
    let criteria = "timepervisit=1000000,visits=100";
    let said = scratch
        .command("scorep-score")
        .args(["-r", "-g", criteria, "experiment/profile.cubex"])
        .ok()
        .stdout;
    assert!(
        said.contains("initial_scorep.filter excludes 1 region."),
        "{said}"
    );
    assert_eq!(
        json(&scratch, "score -f initial_scorep.filter experiment")["trace"]["visits"],
        3
    );

    let filtered = scratch
        .measure(&app)
        .env("SCOREP_FILTERING_FILE", "initial_scorep.filter");
    assert_eq!(filtered.arg("parameters").ok().stderr, "");
    let report = json(&scratch, "report experiment");
    let mut regions = Vec::from_iter(
        report["regions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["region"].as_str().unwrap()),
    );
    regions.sort_unstable();
    assert_eq!(regions, ["app", "main", "parameters"]);
}

#[test]
fn the_slow_thread_is_named_and_so_are_too_few_cores() {
    let scratch = Scratch::new();
    let app = workloads(&scratch, "gcc");
    with_threads(scratch.measure("taskset"))
        .args(["-c", &first_core()])
        .arg(&app)
        .arg("uneven_threads")
        .ok();

    for input in ["experiment", "experiment/traces.otf2"] {
        let report = json(&scratch, &format!("report {input}"));
        let found = finding(&report, "thread_imbalance");
        assert!(found["thread"] == 2 && found["region"] == "work", "{found}");
        assert!(found["file"].as_str().unwrap().ends_with("workloads.c") && found["line"].is_u64());
        let warning = report["warnings"][0]["message"].as_str().unwrap();
        assert!(warning.starts_with("3 threads shared 1 core"), "{warning}");
        assert_eq!(report["overhead"]["calibrated"], true);
    }
}

#[test]
fn another_job_on_the_same_core_is_a_reason_for_distrust() {
    let scratch = Scratch::new();
    let source = "#include <time.h>\nint main(void) { while (clock() < CLOCKS_PER_SEC * 0.4); }";
    let app = build(&scratch, "gcc", &scratch.write("spin.c", source));
    let on_core = |run: Run| run.args(["-c", &first_core()]);
    let rival =
        on_core(scratch.command("taskset")).args(["sh", "-c", "ulimit -t 60; while :; do :; done"]);
    let _rival = rival.spawn();
    on_core(scratch.measure("taskset")).arg(app).ok();

    for input in ["experiment", "experiment/traces.otf2"] {
        let report = json(&scratch, &format!("report {input}"));
        let warning = report["warnings"][0]["message"].as_str().unwrap();
        assert!(
            warning.starts_with("A process waited for a core"),
            "{warning}"
        );
    }
}

#[test]
fn the_slow_rank_and_the_crashed_one_are_named() {
    let scratch = Scratch::new();
    let app = workloads(&scratch, "mpicc.openmpi -DWITH_MPI");
    Mpi::Open
        .launch(&scratch, 3)
        .arg(&app)
        .arg("uneven_ranks")
        .ok();
    let report = json(&scratch, "report experiment");
    let found = finding(&report, "rank_imbalance");
    assert!(found["rank"] == 1 && found["region"] == "work", "{found}");
    assert!(report["split"]["mpi_startup_seconds"].as_f64() > Some(0.0));

    assert!(
        !Mpi::Open
            .launch(&scratch, 3)
            .arg(&app)
            .arg("crash")
            .run()
            .status
            .success()
    );
    let text = scratch
        .command("partitur")
        .args(["report", "experiment"])
        .ok()
        .stdout;
    assert!(
        text.starts_with("warning: Rank 1 was ended by SIGABRT"),
        "{text}"
    );
}

#[test]
fn diff_follows_moved_lines_into_another_directory() {
    let scratch = Scratch::new();
    let source = fs::read_to_string(program_source("report/workloads.c")).unwrap();
    for (version, text) in [
        ("old", source.clone()),
        (
            "new",
            "\n\n\n".to_owned() + &source.replace("i < 1500", "i < 1000"),
        ),
    ] {
        let app = build(
            &scratch,
            "gcc",
            &scratch.write(&format!("{version}-build/workloads.c"), text),
        );
        with_threads(scratch.measure(&app))
            .env("SCOREP_EXPERIMENT_DIRECTORY", version)
            .arg("forks")
            .ok();
    }
    let diff = json(&scratch, "diff old new --metric visits");
    let paths = diff["call_paths"].as_array().unwrap();
    assert!(paths.iter().all(|path| path["status"] == "both"), "{diff}");
    assert!(
        paths[0]["self_before"] == 3000.0 && paths[0]["self_after"] == 2000.0,
        "{diff}"
    );
}

#[test]
fn the_balance_of_plain_threads_leaves_out_waiting_that_has_no_region() {
    let scratch = Scratch::new();
    let app = build(&scratch, "gcc", &program_source("report/pool.c"));
    scratch.measure(&app).ok();
    for input in ["experiment", "experiment/traces.otf2"] {
        let report = json(&scratch, &format!("report {input}"));
        let efficiency = &report["efficiency"];
        // A machine that gives the threads less than a quarter of a core gets none.
        if !efficiency.is_null() || report["split"]["seconds"].as_f64() < Some(2.0) {
            assert_eq!(efficiency["plain_threads"], 2, "{report}");
            let balance = efficiency["load_balance"].as_f64().unwrap();
            assert!((balance - 250.0 / 400.0).abs() < 0.05, "{balance}");
        }
    }
}

#[test]
fn what_the_main_thread_runs_beside_others_is_no_serial_code() {
    let scratch = Scratch::new();
    let app = build(&scratch, "gcc", &program_source("report/late_start.c"));
    scratch.measure(&app).ok();
    let profile = partitur_cube::Reader::open(scratch.join("experiment/profile.cubex")).unwrap();
    let seats = profile.definitions().attribute("partitur::seats").unwrap();
    let serial: f64 = seats.split('/').next().unwrap().parse().unwrap();
    assert!((50e6..150e6).contains(&serial), "{seats}");
}
