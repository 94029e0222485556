//! `partitur waits` and `partitur export` on real runs, against what OTF2's Python module reads.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use partitur_tests::{Exported, Mpi, Run, Scratch, Trace, shared};
use serde_json::Value;

fn job(scratch: &Scratch) -> Run {
    let program = scratch.compile_with(&Mpi::Open.command("mpicc"), "delays.c", &["-fopenmp"]);
    let job = Mpi::Open.launch(scratch, 2).arg(program);
    job.env("OMP_WAIT_POLICY", "passive")
        .env("SCOREP_METRIC_RUSAGE", "ru_minflt")
}

pub fn waits(scratch: &Scratch) -> Value {
    let command = scratch
        .command("partitur")
        .args(["waits", "--format", "json"]);
    serde_json::from_str(&command.arg(scratch.experiment()).ok().stdout).unwrap()
}

/// The waits of a trace in which every operation and barrier has found its partners.
#[track_caller]
pub fn soundly_analysed(scratch: &Scratch) -> Value {
    let result = waits(scratch);
    let mut warnings = result["warnings"].as_array().unwrap().iter();
    let is_of_machine = |kind| matches!(kind, Some("oversubscribed" | "busy_host"));
    assert_eq!(
        warnings.find(|it| !is_of_machine(it["kind"].as_str())),
        None
    );
    result
}

/// The longest wait of a kind in a region.
fn longest<'a>(result: &'a Value, kind: &str, region: &str) -> &'a Value {
    let mut waits = result["waits"].as_array().unwrap().iter();
    let wait =
        waits.find(|it| it["kind"] == kind && it["region"].as_str().unwrap().starts_with(region));
    wait.unwrap_or_else(|| panic!("no {kind} in {result:#}"))
}

fn export(scratch: &Scratch, format: &str, input: impl AsRef<OsStr>) -> std::path::PathBuf {
    let output = scratch.join(format);
    let command = scratch.command("partitur").args(["export", "--to", format]);
    let said = command.arg(input).arg(&output).ok().stderr;
    assert!(said.lines().all(|line| line.contains("core")), "{said}");
    output
}

/// Both exports must hold the same, and that must be what the trace holds.
fn check_exports(scratch: &Scratch, experiment: &Path, trace: &Trace) -> Exported {
    let exported = Exported::perfetto(export(scratch, "perfetto", experiment));
    assert_eq!(
        exported,
        Exported::parquet(export(scratch, "parquet", experiment))
    );
    let mut enters: Vec<_> = trace
        .of_kind("Enter")
        .map(|it| (it.region().unwrap(), it.seconds))
        .collect();
    let mut calls: Vec<_> = exported
        .calls
        .iter()
        .map(|it| (&*it.1, it.2 as f64 / 1e9))
        .collect();
    for list in [&mut enters, &mut calls] {
        list.sort_by(|a, b| a.partial_cmp(b).unwrap());
    }
    assert_eq!(calls.len(), enters.len());
    for (call, enter) in calls.iter().zip(&enters) {
        assert!(
            call.0 == enter.0 && (call.1 - enter.1).abs() < 1e-8,
            "{call:?} {enter:?}"
        );
    }
    let sends = trace.of_kind("MpiSend").chain(trace.of_kind("MpiIsend"));
    assert_eq!(exported.messages.len(), sends.count());
    exported
}

#[test]
fn planted_delays_are_found_and_exported() {
    let scratch = Scratch::new();
    job(&scratch).ok();
    let (result, trace) = (soundly_analysed(&scratch), scratch.trace());
    for (kind, region, cause) in [
        ("late_sender", "MPI_Recv", "before send"),
        ("late_receiver", "MPI_Ssend", "before \"receive\"; <b>"),
        ("wait_at_collective", "MPI_Allreduce", "before reduction"),
        ("wait_at_barrier", "!$omp barrier", "before barrier"),
        ("wait_for_lock", "omp_set_lock", "holding lock"),
        ("wait_for_lock", "!$omp ordered", "in order"),
        ("wait_for_task", "!$omp taskwait", "in task"),
        ("wait_at_finalize", "MPI_Finalize", "before the end"),
    ] {
        assert_eq!(longest(&result, kind, region)["cause_region"], cause);
        let mut shares = result["critical_path"].as_array().unwrap().iter();
        assert!(shares.any(|share| share["region"] == cause), "{cause}");
    }
    // A busy machine changes the delay, but not that it is the time between the two calls.
    let enter = |region| {
        trace
            .of_kind("Enter")
            .find(|it| it.region() == Some(region))
            .unwrap()
            .seconds
    };
    let late = longest(&result, "late_sender", "MPI_Recv");
    let expected = enter("MPI_Send") - enter("MPI_Recv");
    assert!(
        (late["seconds"].as_f64().unwrap() - expected).abs() < 1e-6,
        "{late} {expected}"
    );
    assert_eq!([&late["rank"], &late["cause_rank"]], [0, 1]);

    let exported = check_exports(&scratch, &scratch.experiment(), &trace);
    assert_eq!(exported.counters.len(), trace.of_kind("Metric").count());
    assert!(
        exported
            .counters
            .iter()
            .any(|it| it.0 == "MPI Rank 1/OMP thread 1/ru_minflt" && it.2 > 0.0)
    );
    assert_eq!(
        exported
            .messages
            .iter()
            .map(|it| (it.0, it.1))
            .collect::<Vec<_>>(),
        [(1, 4), (2, 4)]
    );

    let folded = fs::read_to_string(export(&scratch, "folded", scratch.experiment())).unwrap();
    let lines = folded.lines().map(|line| line.rsplit_once(' ').unwrap());
    let lines: Vec<_> = lines
        .map(|(stack, time)| (stack, time.parse::<f64>().unwrap() / 1e9))
        .collect();
    let (sum, expected) = (
        lines.iter().map(|line| line.1).sum::<f64>(),
        scratch
            .profile()
            .nodes
            .iter()
            .flat_map(|node| &node.exclusive["time"])
            .sum::<f64>(),
    );
    assert!((sum - expected).abs() < 1e-6, "{sum} {expected}");
    assert!(
        lines
            .iter()
            .any(|&(stack, time)| stack == "delays;before \"receive\": <b>" && time >= 0.29)
    );
}

#[test]
fn a_job_that_died_shows_where_it_was_stuck() {
    let scratch = Scratch::new();
    assert!(!job(&scratch).arg("die").run().status.success());
    let result = waits(&scratch);
    let stuck = longest(&result, "unfinished", "MPI_Recv");
    assert_eq!([&stuck["rank"], &stuck["cause_rank"]], [0, 1]);
    assert_eq!(stuck["cause_region"], "dying");
    assert!(
        result["warnings"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["kind"] == "unfinished")
    );
}

#[test]
fn scoreps_traces_are_exported() {
    for experiment in ["reference/mpi/scorep-6.0", "reference/openmp/scorep-6.0"]
        .into_iter()
        .filter_map(shared)
    {
        check_exports(
            &Scratch::new(),
            &experiment,
            &Trace::read(experiment.join("traces.otf2")),
        );
    }
}

#[test]
fn polling_for_a_late_sender_is_found() {
    let scratch = Scratch::new();
    job(&scratch)
        .env("SCOREP_METRIC_RUSAGE", "")
        .args(["only", "poll"])
        .ok();
    let result = waits(&scratch);
    // A machine that is busy enough makes pauses of the gaps.
    if !result["warnings"].to_string().contains("paused_polling") {
        assert_eq!(
            longest(&result, "late_sender", "MPI_Test")["cause_region"],
            "before test"
        );
    }
}
