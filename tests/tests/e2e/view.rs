//! `partitur view`. What is on its pages is checked in Chromium, by the tests in `cli/page/tests`.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use partitur_tests::{Finished, Mpi, Run, Scratch, shared, workspace};

fn view(scratch: &Scratch, arguments: &[&str]) -> Run {
    scratch.command("partitur").arg("view").args(arguments)
}

#[track_caller]
fn refused(scratch: &Scratch, arguments: &[&str], reason: &str) {
    let Finished { status, stderr, .. } = view(scratch, arguments).run();
    assert!(
        status.code() == Some(1) && stderr.contains(reason),
        "{stderr}"
    );
}

fn in_chromium(scratch: &Scratch, tests: &str) {
    let tests = workspace().join("cli/page/tests").join(tests);
    let node = scratch.command("node").arg(tests);
    node.limit(Duration::from_secs(600)).ok();
}

fn compile(scratch: &Scratch) -> PathBuf {
    scratch.compile_with(&Mpi::Open.command("mpicc"), "viewed.c", &["-fopenmp"])
}

fn greeting() -> Scratch {
    let scratch = Scratch::new();
    scratch.measure(scratch.compile("greeting.c", &[])).ok();
    scratch
}

#[test]
fn a_hybrid_run_shows_in_every_view() {
    let scratch = Scratch::new();
    let job = Mpi::Open.measure(&scratch, 4, compile(&scratch));
    job.env("SCOREP_MEMORY_RECORDING", "true")
        .env("SCOREP_IO_POSIX", "true")
        .env("SCOREP_METRIC_RUSAGE", "ru_minflt")
        .env("OMP_WAIT_POLICY", "passive")
        .ok();
    assert_eq!(view(&scratch, &[]).ok().stdout, "experiment.html\n");
    view(
        &scratch,
        &["experiment/profile.cubex", "-o", "profile.html"],
    )
    .ok();
    view(&scratch, &["experiment/traces.otf2", "-o", "trace.html"]).ok();
    view(&scratch, &["--rank", "1-2", "-o", "ranks.html"]).ok();
    in_chromium(&scratch, "hybrid.js");
}

#[test]
fn a_large_trace_is_summarised_and_a_window_is_not() {
    let scratch = Scratch::new();
    scratch.measure(compile(&scratch)).arg("650000").ok();
    view(&scratch, &[]).ok();
    in_chromium(&scratch, "large.js");
}

#[test]
fn sampled_functions_show_in_the_timeline() {
    let scratch = Scratch::new();
    let run = scratch.measure("partitur").args(["run", "--sample"]);
    run.arg(compile(&scratch)).arg("0").ok();
    view(&scratch, &[]).ok();
    in_chromium(&scratch, "sampled.js");
}

#[test]
fn other_tools_experiments_open() {
    let Some(folder) = shared("") else { return };
    let scratch = Scratch::new();
    for experiment in [
        "reference/mpi/scorep-6.0",
        "reference/openmp/scorep-6.0",
        "reference/user-c/scorep-6.0",
        "samples/pycubexr-bt-mz",
        "samples/pycubexr-values",
        "samples/tracer-stencil4d-32",
        "samples/otf1-hello-world/hello_world.otf",
    ] {
        let page = format!("{}.html", experiment.split('/').nth(1).unwrap());
        view(&scratch, &["-o", &page])
            .arg(folder.join(experiment))
            .ok();
    }
    in_chromium(&scratch, "foreign.js");
}

#[test]
fn only_an_earlier_page_is_replaced() {
    let scratch = greeting();
    let notes = scratch.write("notes.html", "<p>mine</p>");
    refused(&scratch, &["-o", "notes.html"], "is no page of partitur's");
    assert_eq!(fs::read_to_string(notes).unwrap(), "<p>mine</p>");
    refused(&scratch, &["-o", "experiment"], "is a directory");
    refused(
        &scratch,
        &["-o", "absent/a.html"],
        "cannot write absent/a.html",
    );

    view(&scratch, &["--to", "1s", "-o", "page.html"]).ok();
    view(&scratch, &["-o", "page.html"]).ok();
    let piped = view(&scratch, &["-o", "-"]).ok().stdout;
    assert!(piped == fs::read_to_string(scratch.join("page.html")).unwrap());
    let closed = "set -o pipefail; partitur view -o - | true";
    assert_eq!(scratch.command("bash").args(["-c", closed]).ok().stderr, "");
}

#[test]
fn a_wrong_part_is_refused() {
    let scratch = greeting();
    refused(
        &scratch,
        &["--from", "1000s"],
        "name no part of the trace, which lasts",
    );
    refused(
        &scratch,
        &["--from", "2ms", "--to", "1ms"],
        "--from is later than --to",
    );
    refused(&scratch, &["--rank", "3"], "there is no rank 3");
    refused(
        &scratch,
        &["experiment/profile.cubex", "--to", "1s"],
        "has a profile but no trace",
    );
    refused(&scratch, &["absent"], "cannot open absent");
    assert!(!scratch.join("experiment.html").exists());
}

#[test]
fn a_damaged_trace_gives_a_page_that_says_so() {
    let scratch = greeting();
    for (file, page) in [
        ("traces/0.evt", "events.html"),
        ("traces.def", "definitions.html"),
    ] {
        let file = scratch.experiment().join(file);
        fs::write(&file, &fs::read(&file).unwrap()[..40]).unwrap();
        refused(&scratch, &["-o", page], "the page shows what could be read");
    }
    refused(&scratch, &["experiment/traces.otf2"], "traces.def");
    in_chromium(&scratch, "damaged.js");
}
