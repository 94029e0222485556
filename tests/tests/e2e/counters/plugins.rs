//! Metric plugins.

use std::path::Path;

use partitur_tests::{Run, Scratch, Trace, program_source, tree, workspace};

use super::{built, case, checked_trace, count, members, readings};

fn library(scratch: &Scratch, compiler: &str, source: &Path, name: &str, flags: &[&str]) {
    let command = scratch
        .command(compiler)
        .args(["-shared", "-fPIC", "-pthread", &format!("-DNAME={name}")])
        .args(flags);
    command
        .arg("-I")
        .arg(tree().join("include"))
        .arg(source)
        .arg(format!("-olib{name}.so"))
        .ok();
}

/// The plugin whose metric `calls` counts its requests.
fn counting(scratch: &Scratch, name: &str, sync: &str, per: &str) {
    let flags = [
        format!("-DSYNC=SCOREP_METRIC_{sync}"),
        format!("-DPER=SCOREP_METRIC_{per}"),
    ];
    let source = workspace().join("counters/tests/counters/plugin.c");
    library(scratch, "gcc", &source, name, &[&flags[0], &flags[1]]);
}

fn with_plugins(scratch: &Scratch, which: &str, plugins: &[(&str, &str)]) -> Run {
    let names: Vec<&str> = plugins.iter().map(|(name, _)| *name).collect();
    let run = case(scratch, which)
        .env("LD_LIBRARY_PATH", scratch.path())
        .env("SCOREP_METRIC_PLUGINS", names.join(","));
    plugins.iter().fold(run, |run, (name, metrics)| {
        run.env(&format!("SCOREP_METRIC_{}", name.to_uppercase()), metrics)
    })
}

/// The recording location, the scope and the value of each event of a metric instance.
fn samples<'a>(trace: &'a Trace, member: &str) -> Vec<(&'a str, &'a str, u64)> {
    let events = trace
        .of_kind("Metric")
        .filter(|event| event.fields["metric"]["metric_class"]["members"][0] == member);
    let sample = |event: &'a partitur_tests::Event| {
        let (location, instance) = (
            &trace.definitions["locations"][event.location],
            &event.fields["metric"],
        );
        assert_eq!(location["name"], instance["recorder"]);
        (
            location["type"].as_str().unwrap(),
            instance["scope"].as_str().unwrap(),
            event.fields["values"][0].as_u64().unwrap(),
        )
    };
    events.map(sample).collect()
}

#[test]
fn a_strict_plugin_is_a_counter_of_each_thread() {
    let scratch = built();
    counting(&scratch, "meter", "STRICTLY_SYNC", "PER_THREAD");
    let stderr = with_plugins(
        &scratch,
        "threads",
        &[("meter", "calls,broken,level"), ("missing", "a")],
    )
    .ok()
    .stderr;
    assert!(
        stderr.contains("libmissing.so")
            && stderr.contains("meter_broken")
            && stderr.lines().count() == 2,
        "{stderr}"
    );

    let profile = scratch.profile();
    assert_eq!(profile.metrics[4..], ["meter_calls", "meter_level"]);
    assert_eq!(profile.attributes["partitur::count::lost_counters"], "3");
    assert_eq!(profile.node("work").stored["meter_calls"], [0.0, 1.0, 1.0]);
    assert_eq!(count(&profile, "main", "meter_calls"), 3.0);
    // A level shows its highest value.
    assert_eq!(
        [
            count(&profile, "main/team", "meter_level"),
            count(&profile, "main", "meter_level")
        ],
        [1.5, 2.0]
    );

    let trace = checked_trace(&scratch);
    assert_eq!(members(&trace), ["meter_calls", "meter_level"]);
    assert_eq!(readings(&trace, "team"), [[2.0, 1.0], [3.0, 1.5]]);
}

#[test]
fn sampled_plugins_have_their_scopes() {
    let scratch = built();
    counting(&scratch, "process", "SYNC", "PER_PROCESS");
    counting(&scratch, "once", "ASYNC_EVENT", "ONCE");
    counting(&scratch, "thread", "ASYNC", "PER_THREAD");
    let plugins = [("once", "calls"), ("thread", "calls"), ("process", "calls")];
    assert_eq!(with_plugins(&scratch, "threads", &plugins).ok().stderr, "");

    let trace = checked_trace(&scratch);
    // It has news at every second request.
    assert_eq!(
        samples(&trace, "process_calls")[..2],
        [("CPU_THREAD", "Process", 1), ("CPU_THREAD", "Process", 3)]
    );
    let once = samples(&trace, "once_calls");
    assert!(
        once.len() >= 5
            && once
                .iter()
                .zip(1..)
                .all(|(&sample, n)| sample == ("METRIC", "Linux", n)),
        "{once:?}"
    );
    let threads: std::collections::BTreeSet<_> =
        samples(&trace, "thread_calls").into_iter().collect();
    assert!(
        threads.len() == 3 && threads.contains(&("METRIC", "Master thread", 1)),
        "{threads:?}"
    );

    let profile = scratch.profile();
    assert_eq!(
        (&profile.metrics[4..], profile.locations.len()),
        (&["process_calls".to_owned()][..], 3)
    );
    assert_eq!(count(&profile, "main/team", "process_calls"), 2.0);

    let stderr = with_plugins(&scratch, "threads", &plugins)
        .env("SCOREP_ENABLE_TRACING", "false")
        .ok()
        .stderr;
    assert!(
        stderr.contains("once_calls") && stderr.contains("SCOREP_ENABLE_TRACING"),
        "{stderr}"
    );
}

#[test]
fn only_the_first_rank_of_a_machine_records_its_metrics() {
    let scratch = built();
    counting(&scratch, "host", "SYNC", "PER_HOST");
    counting(&scratch, "once", "SYNC", "ONCE");
    for (rank, on_machine, expected) in [
        ("0", "0", &["host_calls", "once_calls"][..]),
        ("2", "0", &["host_calls"]),
        ("3", "1", &[]),
    ] {
        let run = with_plugins(&scratch, "faults", &[("host", "calls"), ("once", "calls")]);
        let experiment = scratch.join(format!("rank{rank}"));
        let run = run
            .env("PARTITUR_MERGE", "files")
            .env("SCOREP_EXPERIMENT_DIRECTORY", &experiment);
        run.env("OMPI_COMM_WORLD_RANK", rank)
            .env("OMPI_COMM_WORLD_LOCAL_RANK", on_machine)
            .ok();
        assert_eq!(
            partitur_tests::Profile::read(experiment.join("profile.cubex")).metrics[4..],
            *expected
        );
    }
}

#[test]
fn a_program_under_partitur_run_records_the_metrics_of_its_machine() {
    let scratch = built();
    counting(&scratch, "host", "SYNC", "PER_HOST");
    let run = scratch
        .measure("partitur")
        .args(["run", "./counters", "faults"])
        .env("LD_LIBRARY_PATH", scratch.path());
    run.env("SCOREP_METRIC_PLUGINS", "host")
        .env("SCOREP_METRIC_HOST", "calls")
        .ok();
    assert_eq!(scratch.profile().metrics[4..], ["host_calls"]);
}

#[test]
fn a_plugin_with_a_thread_ends_before_its_destructors_run() {
    let scratch = built();
    library(
        &scratch,
        "g++",
        &program_source("sampling_plugin.cpp"),
        "sampling",
        &[],
    );
    with_plugins(&scratch, "naps", &[("sampling", "energy,early")]).ok();
    let trace = checked_trace(&scratch);
    let host = trace.definitions["system_tree_nodes"][1]["name"]
        .as_str()
        .unwrap();
    let energy = samples(&trace, "energy");
    assert!(
        energy.len() >= 300
            && energy
                .iter()
                .zip(1..)
                .all(|(&sample, n)| sample == ("METRIC", host, n))
    );
    assert_eq!(samples(&trace, "early"), [("METRIC", host, 6)]);
    assert_eq!(trace.properties["PARTITUR::COUNT::STRAY_SAMPLES"], "1");
    scratch
        .partitur("report")
        .arg(scratch.experiment().join("traces.otf2"))
        .ok();
}
