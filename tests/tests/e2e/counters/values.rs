//! What each call path is charged.

use partitur_tests::otf2_print;

use super::{built, case, checked_trace, count, members, readings};

#[test]
fn the_main_thread_counts_outside_regions_too() {
    let scratch = built();
    case(&scratch, "unmarked")
        .env("SCOREP_METRIC_PERF", "page-faults")
        .ok();
    let faults = count(&scratch.profile(), "", "page-faults");
    assert!((5000.0..5500.0).contains(&faults), "{faults}");
}

#[test]
fn fresh_pages_are_counted_exactly_for_any_user() {
    for is_unprivileged in [false, true] {
        let scratch = built();
        let run = case(&scratch, "faults")
            .env("SCOREP_METRIC_PERF", "page-faults")
            .env("SCOREP_METRIC_RUSAGE", "ru_minflt");
        let finished = if is_unprivileged {
            scratch.unprivileged(run)
        } else {
            run
        }
        .ok();
        assert_eq!(finished.stderr, "");

        let profile = scratch.profile();
        assert_eq!(profile.metrics[4..], ["ru_minflt", "page-faults"]);
        for metric in ["page-faults", "ru_minflt"] {
            let counts = ["main/empty", "main/outer", "main/outer/touch"]
                .map(|path| count(&profile, path, metric));
            assert_eq!(counts, [0.0, 5007.0, 5000.0], "{metric}");
            assert_eq!(profile.node("main/outer").exclusive[metric], [7.0]);
            assert!(count(&profile, "", metric) >= count(&profile, "main", metric));
        }

        let trace = checked_trace(&scratch);
        assert_eq!(members(&trace), ["ru_minflt", "page-faults"]);
        assert_eq!(
            trace.definitions["metric_members"][1]["metric_mode"],
            "ACCUMULATED_START"
        );
        let [class] = &trace.definitions["metrics"][..] else {
            panic!("{:?}", trace.definitions["metrics"])
        };
        assert_eq!(
            [&class["occurrence"], &class["recorder_kind"]],
            ["SYNCHRONOUS_STRICT", "CPU"]
        );
        let touch = readings(&trace, "touch");
        assert_eq!(
            [touch[1][0] - touch[0][0], touch[1][1] - touch[0][1]],
            [5000.0; 2]
        );
    }
}

#[test]
fn our_own_work_is_not_charged() {
    let scratch = built();
    for (setting, metric, spool) in [
        ("SCOREP_METRIC_PERF", "page-faults", "mapped"),
        ("SCOREP_METRIC_RUSAGE", "ru_minflt", "copied"),
    ] {
        case(&scratch, "busywork")
            .env(setting, metric)
            .env("PARTITUR_SPOOL", spool)
            .ok();
        assert_eq!(
            count(&scratch.profile(), "main/quiet", metric),
            0.0,
            "{metric}"
        );
        otf2_print(scratch.experiment().join("traces.otf2"), &["--silent"]);
    }
}

#[test]
fn counts_follow_parameters_and_pauses_beside_user_metrics() {
    let scratch = built();
    case(&scratch, "features")
        .env("SCOREP_METRIC_PERF", "page-faults")
        .ok();
    let profile = scratch.profile();
    let sized = profile.nodes.iter().filter(|node| node.region == "sized");
    let sized: Vec<_> = sized
        .map(|node| {
            (
                &*node.parameters["size"],
                node.total("page-faults"),
                node.total("cells"),
            )
        })
        .collect();
    assert_eq!(sized, [("100", 100.0, 3.0), ("200", 200.0, 3.0)]);
    assert_eq!(
        count(&profile, "main/paused/MEASUREMENT OFF", "page-faults"),
        300.0
    );
    assert_eq!(count(&profile, "main/paused", "page-faults"), 340.0);

    let trace = checked_trace(&scratch);
    assert_eq!(members(&trace), ["page-faults", "cells"]);
    let is_cells = |event: &&partitur_tests::Event| event.fields["metric"]["members"][0] == "cells";
    assert!(
        trace
            .of_kind("Metric")
            .filter(is_cells)
            .map(|event| &event.fields["values"][0])
            .eq([3, 3].iter())
    );
}

#[test]
fn counters_of_the_process_include_all_threads() {
    let scratch = built();
    let run = case(&scratch, "threads").env("SCOREP_METRIC_PERF", "page-faults");
    run.env("SCOREP_METRIC_PERF_PER_PROCESS", "page-faults,faults:u")
        .env("SCOREP_METRIC_RUSAGE_PER_PROCESS", "ru_maxrss")
        .ok();
    let profile = scratch.profile();
    assert_eq!(
        profile.node("work").stored["page-faults"],
        [0.0, 1000.0, 1000.0]
    );
    for metric in ["page-faults (process)", "faults:u"] {
        assert!(
            (2000.0..2300.0).contains(&count(&profile, "main/team", metric)),
            "{metric}"
        );
        assert_eq!(count(&profile, "work", metric), 0.0);
    }
    assert!(count(&profile, "main/team", "ru_maxrss") > 4000.0);

    let trace = checked_trace(&scratch);
    assert_eq!(readings(&trace, "work").len(), 4);
    let instances = trace.definitions["metrics"]
        .iter()
        .filter_map(|metric| Some([metric.get("recorder")?, &metric["scope"]]));
    assert_eq!(Vec::from_iter(instances), [["Master thread", "Process"]; 3]);
}
