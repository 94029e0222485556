//! `partitur diff`.

use std::path::Path;

use crate::calling::{command, fails, json, succeeds};
use crate::profiles::{Job, assert_near, each};

fn job(solve: f64, output: f64) -> Job {
    Job::new(1, 1)
        .path("MPI_Init", &[10.0 * output])
        .path("solve", &[solve])
        .path("output", &[output])
}

fn status(directory: &Path, line: &str) -> Option<i32> {
    command(directory, line).output().unwrap().status.code()
}

#[test]
fn paths_are_matched_by_name_wherever_their_code_lies() {
    let directory = tempfile::tempdir().unwrap();
    let old = Job::new(1, 1)
        .path("solve", &[1.0])
        .path(" !$omp for @/a/app.c:10", &[2.0])
        .path(" !$omp for @/a/app.c:20", &[3.0])
        .path("old", &[0.5]);
    let mut new = Job::new(1, 1)
        .path("new", &[0.25])
        .path("solve", &[1.0])
        .path(" !$omp for @/b/app.c:20", &[2.0])
        .path(" !$omp for @/b/app.c:30", &[4.0]);
    new.definitions.regions[0].name = "app-v2".into();
    old.write(&directory.path().join("a"));
    new.write(&directory.path().join("b"));

    let expected = "Before: a
After:  b
Run time: 6.50 s → 7.25 s (+11.5%). One run a side cannot tell this from noise.

The self time of each call path, on the thread that has the most:
 change      by  before   after  call path
+1.00 s  +33.3%  3.00 s  4.00 s  app-v2 > solve > !$omp for @/b/app.c:30
-500 ms    gone  500 ms       0  app-v2 > old
+250 ms     new       0  250 ms  app-v2 > new
--all shows 3 more call paths.
";
    assert_eq!(
        succeeds(&mut command(directory.path(), "diff a b")),
        expected
    );
    let csv = succeeds(&mut command(
        directory.path(),
        "diff a b --format csv --top 1",
    ));
    assert!(
        csv.ends_with(",both,3.0,4.0,1.0,,,3.0,4.0,1.0,1.0\n"),
        "{csv}"
    );
}

#[test]
fn several_runs_tell_change_from_noise_and_a_threshold_sets_the_status() {
    let directory = tempfile::tempdir().unwrap();
    let here = directory.path();
    for (side, runs) in [
        ("base", [(10.0, 1.0), (10.1, 1.6), (9.9, 0.4)]),
        ("noisy", [(10.0, 3.0), (10.1, 0.5), (9.9, 2.5)]),
        ("slow", [(13.0, 1.0), (13.1, 1.6), (12.9, 0.7)]),
    ] {
        for (number, (solve, output)) in runs.into_iter().enumerate() {
            job(solve, output).write(&here.join(format!("{side}/{number}")));
        }
    }
    let slow = json(here, "diff base/0 base/1 base/2 --vs slow");
    assert_near(&slow["run"]["change"], 3.1);
    assert_eq!(
        each(&slow["call_paths"], "significant"),
        [true, false, false]
    );
    assert_eq!(slow["call_paths"][0]["region"], "solve");
    assert!(
        succeeds(&mut command(here, "diff base noisy"))
            .contains("(+9.1%). That is within the noise")
    );

    for (line, expected) in [
        ("base slow --threshold 5", 3),
        ("base slow --threshold 30%", 0),
        ("base slow", 0),
        ("slow base --threshold 5", 0),
        ("base noisy --threshold 5", 0),
        ("base/0 noisy/0 --threshold 5", 3),
        ("base slow --threshold 5 --region output", 0),
        ("base slow --threshold 0 --metric visits", 0),
        ("base slow --threshold nan", 2),
    ] {
        assert_eq!(
            status(here, &format!("diff {line}")),
            Some(expected),
            "{line}"
        );
    }
}

#[test]
fn a_run_that_died_passes_no_threshold_and_errors_say_what_to_do() {
    let directory = job(10.0, 1.0).saved();
    let here = directory.path();
    job(1.0, 1.0)
        .attribute("partitur::warning::crashed", "Rank 0 crashed.")
        .write(&here.join("dead"));
    assert!(
        succeeds(&mut command(here, "diff run dead")).starts_with("warning: dead: Rank 0 crashed.")
    );
    fails(here, "diff run dead --threshold 5", "a run is incomplete");
    fails(here, "diff run", "name two experiments");
    fails(here, "diff run run run", "--vs");
    fails(here, "diff run absent", "cannot open absent");
    fails(
        here,
        "diff run dead --metric cycles",
        "run: there is no metric",
    );
}

#[test]
fn rows_that_end_alike_keep_the_caller_that_tells_them_apart() {
    let job = |time| {
        let halo = |job: Job, step| {
            job.path(step, &[1.0])
                .path(" halo", &[1.0])
                .path("  send", &[time])
        };
        let mut job = halo(halo(Job::new(1, 1), "advect"), "diffuse");
        job.definitions.regions[0].name = "a_program_with_a_long_name".into();
        job
    };
    let directory = job(0.01).saved();
    job(1.0).write(&directory.path().join("new"));
    let text = succeeds(command(directory.path(), "diff run new").env("COLUMNS", "62"));
    for step in ["advect", "diffuse"] {
        let row = format!("×100  10.0 ms  1.00 s  … > {step} > halo > send\n");
        assert!(text.contains(&row), "{text}");
    }
}
