//! Memory stays bounded, and a kill loses nothing that was complete.

use std::fs;

use partitur_tests::{count_enters, otf2_print};

use super::{Case, listing, lost, quietly, story, with_one_warning};

/// The growth in KiB between the two `peak` words of a script.
fn growth(stdout: &str) -> u64 {
    let peaks: Vec<u64> = stdout.lines().map(|line| line.parse().unwrap()).collect();
    peaks[1] - peaks[0]
}

#[test]
fn a_long_trace_runs_in_fixed_memory() {
    for case in Case::both() {
        let stdout = quietly(case.script("+a peak 800000[ +b -b ] peak -a"));
        assert!(growth(&stdout) < 8 << 10, "{stdout}");
        let experiment = case.scratch.experiment();
        assert!(fs::metadata(experiment.join("traces/0.evt")).unwrap().len() > 16 << 20);
        assert_eq!(
            count_enters(case.scratch.experiment()),
            [("a".into(), 1), ("b".into(), 800_000)].into()
        );
        assert_eq!(case.scratch.profile().visits("b"), 800_000);
    }
}

#[test]
fn quiet_threads_take_little_memory() {
    for case in Case::both() {
        let stdout = quietly(case.script("+a -a peak 100[ { +b -b meet sleep=60000 } meet ] peak"));
        assert!(growth(&stdout) < 100 * 128, "{stdout}");
    }
}

#[test]
fn little_memory_stalls_the_threads_and_loses_nothing() {
    for case in Case::both() {
        let script = "2[ { +a 2500[ +b -b ] -a } ] join";
        quietly(case.script(script).env("SCOREP_TOTAL_MEMORY", "64k"));
        let (profile, trace) = case.profile_and_trace();
        assert_eq!(trace.enters("b"), 5000);
        assert!(profile.visits("TRACE BUFFER FLUSH") > 0);
    }
}

#[test]
fn without_memory_for_events_the_profile_goes_on() {
    for (case, (memory, untraced)) in Case::both().zip([("1k", 2), ("16k", 1)]) {
        let script = "+a { 100[ +b -b ] } join -a exit=3";
        let warning = with_one_warning(case.script(script).env("SCOREP_TOTAL_MEMORY", memory));
        assert!(warning.contains("SCOREP_TOTAL_MEMORY"), "{warning}");
        let (profile, trace) = (case.scratch.profile(), case.scratch.trace());
        assert_eq!(profile.call_paths(), [("a", 1), ("b", 100)].into());
        assert_eq!(lost(&profile, &trace, "untraced_threads"), untraced);
        assert_eq!(trace.call_paths().len() as u64, 2 - untraced);
    }
}

#[test]
fn a_million_instances_are_folded_in_bounded_memory() {
    for (case, visit) in Case::both().zip(["+dyn +b -b -dyn", "+a serial +b -b -a"]) {
        let script = format!("2000[ {visit} ] peak 998000[ {visit} ] peak");
        let stdout = quietly(case.script(&script).env("SCOREP_ENABLE_TRACING", "false"));
        assert!(growth(&stdout) < 1 << 10, "{stdout}");
        let profile = case.scratch.profile();
        assert_eq!(profile.visits("b"), 1_000_000);
        let instances: Vec<_> = profile
            .nodes
            .iter()
            .filter(|node| !node.parameters.is_empty())
            .collect();
        assert_eq!(instances.len(), 1001);
        let folded = instances
            .iter()
            .find(|node| node.parameters.values().eq(["(others)"]));
        assert_eq!(folded.unwrap().visits(), 999_000);
    }
}

/// Runs `script` until it hangs, kills it, and recovers its experiment.
fn kill_and_recover(case: &Case, script: &str) {
    let mut running = case.script(script).spawn();
    running.wait_for("ready");
    running.signal(9);
    running.wait();
    recover(case);
}

fn recover(case: &Case) {
    case.partitur("recover experiment").ok();
    assert!(!listing(&case.scratch.experiment()).contains(&"partitur.spool".into()));
}

#[test]
fn a_kill_keeps_every_completed_event_of_a_mapped_spool() {
    let case = Case::new("mapped");
    let script = "{ +gone -gone } join { +idle int=4 meet sleep=60000 } meet
        +a 2000[ +b -b ] +c metric=5 hang";
    kill_and_recover(&case, script);
    let (profile, trace) = case.profile_and_trace();
    assert_eq!(
        story(&trace, 0),
        format!("+a {}+c -c -a", "+b -b ".repeat(2000))
    );
    assert_eq!(
        [story(&trace, 1), story(&trace, 2)],
        ["+gone -gone", "+idle -idle"]
    );
    assert_eq!(profile.node("a/c").total("metric"), 5.0);
    assert!(profile.warnings().contains_key("unfinished"));
}

#[test]
fn a_kill_after_many_chunks_and_a_rewind_keeps_the_rest() {
    let case = Case::new("mapped");
    kill_and_recover(
        &case,
        "+a 100000[ +b -b ] point=p 100000[ +c -c ] rewind=p +d hang",
    );
    let expected = [("a".into(), 1), ("b".into(), 100_000), ("d".into(), 1)];
    assert_eq!(count_enters(case.scratch.experiment()), expected.into());
    assert_eq!(case.scratch.profile().visits("c"), 100_000);
}

#[test]
fn a_kill_in_the_middle_of_recording_leaves_a_valid_experiment() {
    for case in Case::both() {
        let script = "{ meet hang } +a 1000[ +b +c -c -b ] sleep=100 meet 100000000[ +b +c -c -b ]";
        let mut running = case
            .script(script)
            .env("PARTITUR_SPOOL_INTERVAL", "0.01")
            .spawn();
        running.wait_for("ready");
        running.signal(9);
        running.wait();
        recover(&case);
        otf2_print(case.scratch.experiment().join("traces.otf2"), &["--silent"]);
        let (traced, profile) = (
            count_enters(case.scratch.experiment()),
            case.scratch.profile(),
        );
        if case.spool == "mapped" {
            assert!(traced["c"] >= 1000 && traced["c"].abs_diff(profile.visits("c")) <= 1);
        }
        assert!(
            profile
                .nodes
                .iter()
                .all(|node| (0.0..120.0).contains(&node.total("time")))
        );
    }
}

#[test]
fn a_kill_keeps_what_a_copied_spool_last_saved() {
    let case = Case::new("copied");
    let run = case.script("+a 2000[ +b -b ] hang");
    let mut running = run.env("PARTITUR_SPOOL_INTERVAL", "0.01").spawn();
    running.wait_for("ready");
    // A save that was under way may be incomplete, so wait for the folder to change a few times.
    let folder = case.scratch.experiment().join("partitur.spool");
    let changed = || fs::metadata(&folder).unwrap().modified().unwrap();
    for _ in 0..6 {
        let before = changed();
        let saved = (0..10_000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(2));
            changed() != before
        });
        assert!(saved);
    }
    running.signal(9);
    running.wait();
    recover(&case);
    let (profile, trace) = case.profile_and_trace();
    assert_eq!((profile.visits("b"), trace.enters("b")), (2000, 2000));
}
