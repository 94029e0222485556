//! Counters per call path and in the trace.

mod plugins;

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

use partitur_tests::{Profile, Run, Scratch, Trace, otf2_print, tree};

fn built() -> Scratch {
    let scratch = Scratch::new();
    // Lazy binding would fault in the program's regions.
    scratch.compile("counters.c", &["-Wl,-z,now"]);
    scratch
}

fn case(scratch: &Scratch, which: &str) -> Run {
    scratch.measure(scratch.join("counters")).arg(which)
}

fn limited(scratch: &Scratch, descriptors: u32, which: &str) -> Run {
    scratch.measure("sh").args([
        "-c",
        &format!("ulimit -n {descriptors}; exec ./counters {which}"),
    ])
}

/// Takes root's privileges from `run`. Any other user has none to lose.
fn unprivileged(scratch: &Scratch, run: Run) -> Run {
    if fs::metadata(scratch.path()).unwrap().uid() != 0 {
        return run;
    }
    fs::set_permissions(scratch.path(), fs::Permissions::from_mode(0o777)).unwrap();
    fs::copy(
        tree().join("lib/libpartitur.so.1"),
        scratch.join("libpartitur.so.1"),
    )
    .unwrap();
    run.env("LD_LIBRARY_PATH", scratch.path())
        .with(|command| _ = command.uid(65534).gid(65534))
}

fn count(profile: &Profile, path: &str, metric: &str) -> f64 {
    profile.node(path).total(metric)
}

/// The trace, which must also pass our own check.
fn checked_trace(scratch: &Scratch) -> Trace {
    scratch
        .command("partitur")
        .arg("check")
        .arg(scratch.experiment())
        .ok();
    scratch.trace()
}

fn members(trace: &Trace) -> Vec<&str> {
    trace.definitions["metric_members"]
        .iter()
        .map(|member| member["name"].as_str().unwrap())
        .collect()
}

/// The values before each Enter and Leave of `region`. Every such event must have them.
fn readings(trace: &Trace, region: &str) -> Vec<Vec<f64>> {
    let mut found = Vec::new();
    let mut previous = vec![None; trace.definitions["locations"].len()];
    for event in &trace.events {
        let before = previous[event.location].replace(event);
        if event.kind == "Enter" || event.kind == "Leave" {
            let metric =
                before.filter(|before| before.kind == "Metric" && before.ticks == event.ticks);
            let values = metric
                .unwrap_or_else(|| panic!("{before:?} precedes {event:?}"))
                .fields["values"]
                .as_array();
            if event.region() == Some(region) {
                found.push(
                    values
                        .unwrap()
                        .iter()
                        .map(|value| value.as_f64().unwrap())
                        .collect(),
                );
            }
        }
    }
    found
}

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
            unprivileged(&scratch, run)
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
fn a_counter_that_cannot_count_is_named_once_and_absent() {
    let scratch = built();
    let run = case(&scratch, "naps")
        .env(
            "SCOREP_METRIC_PERF",
            "cycles,nonsense,cpu-migrations,context-switches,task-clock",
        )
        .env("SCOREP_METRIC_PAPI", "PAPI_TOT_INS,PAPI_FP_OPS")
        .env("SCOREP_METRIC_RUSAGE", "ru_nswap");
    let stderr = unprivileged(&scratch, run).ok().stderr;
    let (profile, trace) = (scratch.profile(), checked_trace(&scratch));
    assert_eq!(members(&trace), profile.metrics[4..]);
    // Which of the first three work depends on the machine.
    for name in [
        "cycles",
        "cpu-migrations",
        "PAPI_TOT_INS",
        "nonsense",
        "PAPI_FP_OPS",
        "ru_nswap",
    ] {
        let warnings = stderr
            .lines()
            .filter(|line| line.contains(&format!("'{name}' is left out: ")))
            .count();
        let is_noted = profile
            .attributes
            .values()
            .any(|text| text.contains(&format!("'{name}'")));
        let is_absent = !profile.metrics.iter().any(|metric| metric == name);
        assert_eq!(
            (warnings, is_noted),
            (usize::from(is_absent), is_absent),
            "{name}: {stderr}"
        );
    }
    assert!(
        ["nonsense", "PAPI_FP_OPS", "ru_nswap"]
            .iter()
            .all(|name| stderr.contains(name))
    );

    // Perf's own event would read zero here.
    assert!((48.0..100.0).contains(&count(&profile, "main/nap", "context-switches")));
    let on_processor = count(&profile, "main/nap", "task-clock") / 1e9;
    assert!(on_processor > 0.0 && on_processor < count(&profile, "main/nap", "time") / 2.0);
}

#[test]
fn five_thousand_short_threads_all_get_values() {
    let scratch = built();
    let run = limited(&scratch, 256, "short_threads").env("SCOREP_ENABLE_TRACING", "false");
    let run = run.env(
        "SCOREP_METRIC_PERF",
        "page-faults,context-switches,task-clock",
    );
    assert_eq!(unprivileged(&scratch, run).ok().stderr, "");
    let profile = scratch.profile();
    let work = &profile.node("work").stored;
    assert_eq!(
        work["page-faults"]
            .iter()
            .filter(|&&faults| faults >= 3.0)
            .count(),
        5000
    );
    assert_eq!(
        work["task-clock"]
            .iter()
            .filter(|&&time| time > 0.0)
            .count(),
        5000
    );
    assert_eq!(
        profile.node("").stored["page-faults"][1..],
        work["page-faults"][1..]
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

#[test]
fn nothing_survives_exec() {
    let scratch = built();
    let run = case(&scratch, "exec")
        .env("SCOREP_METRIC_PERF", "page-faults")
        .env("SCOREP_METRIC_PERF_PER_PROCESS", "faults:u");
    let stdout = run.ok().stdout;
    assert!(
        stdout.contains("/dev/null")
            && stdout.contains("[stack]")
            && !stdout.contains("perf_event"),
        "{stdout}"
    );
}

#[test]
fn a_closed_counter_is_counted_as_lost_and_the_programs_files_are_left_alone() {
    let scratch = built();
    let run = limited(&scratch, 256, "close").env("SCOREP_METRIC_PERF", "page-faults");
    let finished = run.env("SCOREP_METRIC_PERF_PER_PROCESS", "faults:u").ok();
    assert_eq!(finished.stdout, "offset 0\n");
    assert!(
        finished.stderr.contains("\"faults:u\"") && finished.stderr.lines().count() == 1,
        "{finished}"
    );
    let profile = scratch.profile();
    assert_eq!(profile.attributes["partitur::count::lost_counters"], "1");
    assert_eq!(count(&profile, "main/after", "page-faults"), 100.0);
    assert_eq!(readings(&checked_trace(&scratch), "after").len(), 2);
}

#[test]
fn a_forked_child_counts_for_itself() {
    let scratch = built();
    assert_eq!(
        case(&scratch, "fork")
            .env("SCOREP_METRIC_PERF", "page-faults")
            .ok()
            .stderr,
        ""
    );
    assert_eq!(
        scratch.profile().node("main/parent/child").stored["page-faults"],
        [0.0, 600.0]
    );
    let child = readings(&checked_trace(&scratch), "child");
    assert_eq!(child[1][0] - child[0][0], 600.0);
}

#[test]
fn a_killed_run_keeps_the_counts_up_to_its_last_event() {
    let scratch = built();
    let run = case(&scratch, "kill")
        .env("SCOREP_METRIC_PERF", "page-faults")
        .env("PARTITUR_SPOOL", "mapped");
    assert!(!run.run().status.success());
    scratch
        .command("partitur")
        .arg("recover")
        .arg(scratch.experiment())
        .ok();
    assert_eq!(
        count(&scratch.profile(), "main/doomed", "page-faults"),
        250.0
    );
    let doomed = readings(&checked_trace(&scratch), "doomed");
    assert_eq!(doomed[1][0] - doomed[0][0], 250.0);
}

#[test]
fn more_counters_than_the_pmu_holds_are_marked_as_estimates() {
    let scratch = built();
    // The number of modifiers makes each name a counter of its own.
    let names: Vec<String> = (1..=32)
        .map(|n| format!("branches:{}", "u".repeat(n)))
        .collect();
    let stderr = case(&scratch, "spin")
        .env("SCOREP_METRIC_PERF", names.join(","))
        .ok()
        .stderr;
    let profile = scratch.profile();
    if stderr.contains("no hardware counters") {
        let _ = writeln!(
            std::io::stderr(),
            "SKIPPED, for want of a PMU: multiplexing"
        );
        return assert_eq!(profile.metrics.len(), 4);
    }
    for name in &names {
        assert!(
            (1.3e8..3e8).contains(&count(&profile, "main/spin", name)),
            "{name}"
        );
        assert_eq!(
            profile.attributes[&format!("partitur::estimated::{name}")],
            "true"
        );
    }
    assert_eq!(
        checked_trace(&scratch).properties["PARTITUR::ESTIMATED::BRANCHES_U"],
        "true"
    );
}

#[test]
fn the_command_lists_what_works_and_how_to_unlock_the_rest() {
    let scratch = Scratch::new();
    fs::copy(tree().join("bin/partitur"), scratch.join("partitur")).unwrap();
    let list = |word: &[&str]| {
        unprivileged(
            &scratch,
            scratch
                .command(scratch.join("partitur"))
                .arg("counters")
                .args(word),
        )
        .run()
    };
    let all = list(&[]).stdout;
    let line = |name: &str| {
        all.lines()
            .find(|line| line.starts_with(&format!("  {name} ")))
    };
    assert!(
        line("page-faults").unwrap().contains("cheap")
            && line("ru_utime").unwrap().contains("system call")
    );
    assert!(
        line("cpu-migrations").is_some() || all.contains("kernel.perf_event_paranoid=1"),
        "{all}"
    );
    assert!(
        line("cycles").is_some() || all.contains("virtual PMU"),
        "{all}"
    );

    let some = list(&["FAULTS"]).stdout;
    assert!(
        some.contains("ru_minflt") && !some.contains("task-clock"),
        "{some}"
    );
    assert!(!list(&["no such counter"]).status.success());
}
