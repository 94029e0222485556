//! Locations, and the clock.

use std::time::{Instant, SystemTime};

use super::{Case, quietly, story};

#[test]
fn each_thread_has_a_location_of_its_own() {
    for case in Case::both() {
        // Four at once, forty in turn, one that records nothing and one that ends in a region.
        let script = "+main 4[ { 50[ +work +step -step -work ] } ] join
            40[ { +short -short } join ] { } { +open } join -main";
        quietly(case.script(script));
        let (profile, trace) = case.profile_and_trace();
        assert_eq!(profile.locations.len(), 46);
        assert_eq!(trace.definitions["locations"].len(), 46);
        let expected = [
            ("main", 1),
            ("work", 200),
            ("work/step", 200),
            ("short", 40),
            ("open", 1),
        ];
        assert_eq!(profile.call_paths(), expected.into());
        assert_eq!(
            profile.node("work").stored["visits"][..6],
            [0.0, 50.0, 50.0, 50.0, 50.0, 0.0]
        );
        assert_eq!(story(&trace, 0), "+main -main");
        assert_eq!(story(&trace, 45), "+open -open");
    }
}

#[test]
fn threads_that_still_run_at_exit_are_kept() {
    for case in Case::both() {
        let script = "{ +idle meet hang } meet { +busy meet 100000[ +step -step sleep=0 ] } meet sleep=5 +last exit=0";
        quietly(case.script(script));
        let (profile, _) = case.profile_and_trace();
        assert_eq!(
            ["idle", "busy", "last"].map(|name| profile.visits(name)),
            [1; 3]
        );
    }
}

#[test]
fn a_sleep_reads_as_its_length_and_the_date_is_right() {
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    for (case, timer) in Case::both().zip(["tsc", "clock_gettime"]) {
        let run = case
            .script("+outer +nap sleep=200 -nap -outer")
            .env("SCOREP_TIMER", timer);
        let (before, start) = (now(), Instant::now());
        quietly(run);
        let (after, elapsed) = (now(), start.elapsed().as_secs_f64());
        let (profile, trace) = case.profile_and_trace();
        // A busy machine lengthens the sleep, but the run contains it.
        let nap = profile.node("outer/nap").total("time");
        assert!((0.1999..elapsed).contains(&nap), "{nap} s of {elapsed} s");
        let outer = profile.node("outer");
        assert!((outer.exclusive["time"][0] - (outer.total("time") - nap)).abs() < 1e-9);
        let date = trace.clock["realtime_timestamp"].as_f64().unwrap() / 1e9;
        assert!(
            (before..after - nap).contains(&date),
            "{before} {date} {after}"
        );
    }
}

#[test]
fn the_trace_tells_of_the_program_and_its_machine() {
    for case in Case::both() {
        let run = case
            .script("+a -a exit=7")
            .env("SCOREP_MACHINE_NAME", "cluster")
            .run();
        assert_eq!(
            (run.status.code(), &*run.stdout, &*run.stderr),
            (Some(7), "", "")
        );
        let (profile, trace) = case.profile_and_trace();
        let (begin, end) = (&trace.events[0], trace.events.last().unwrap());
        assert!(
            begin.fields["program_name"]
                .as_str()
                .unwrap()
                .ends_with("/script")
        );
        assert_eq!(begin.fields["program_arguments"][0], "+a -a exit=7");
        assert_eq!(end.fields["exit_status"], 7);
        assert_eq!(profile.node("").region, "script");
        let host = quietly(case.scratch.command("uname").arg("-n"));
        let nodes = &trace.definitions["system_tree_nodes"];
        assert_eq!(
            [&nodes[0]["name"], &nodes[1]["name"]],
            ["cluster", host.trim()]
        );
    }
}
