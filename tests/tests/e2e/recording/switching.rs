//! Recording switched off: by the program, a filter, a selection or the settings.

use super::{Scenario, listing, quietly, story, with_one_warning};

#[test]
fn a_pause_may_cross_regions_in_both_directions() {
    for scenario in Scenario::both() {
        let script =
            "+a +b off +hidden int=1 metric=1 -hidden -b off +c on int=2 +d -d -c on -a off";
        quietly(scenario.script(script));
        let (profile, trace) = scenario.results();
        assert!(
            story(&trace, 0).starts_with("+a +b off -b on +d -d -a off"),
            "{}",
            story(&trace, 0)
        );
        let pauses = [
            "MEASUREMENT OFF",
            "a/MEASUREMENT OFF",
            "a/b/MEASUREMENT OFF",
        ];
        let expected = ["a", "a/b", "a/d"]
            .into_iter()
            .chain(pauses)
            .map(|path| (path, 1));
        assert_eq!(profile.call_paths(), expected.collect());
        assert_eq!(
            trace
                .of_kind("Metric")
                .chain(trace.of_kind("ParameterInt"))
                .count(),
            0
        );
    }
}

#[test]
fn one_thread_switches_for_all() {
    for scenario in Scenario::both() {
        let script = "{ +a meet meet +hidden -hidden meet meet +b -b -a }
            meet off meet meet on meet join off { +hidden -hidden } join on";
        quietly(scenario.script(script));
        let (_, trace) = scenario.results();
        assert_eq!(trace.enters("hidden"), 0);
        assert_eq!(story(&trace, 0), "off on off on");
        assert_eq!(story(&trace, 1), "+a off on +b -b -a");
    }
}

#[test]
fn filtered_regions_vanish_and_their_children_stay() {
    for scenario in Scenario::both() {
        let filter = "SCOREP_REGION_NAMES_BEGIN\r\nEXCLUDE get_* # small\r\nINCLUDE get_total\r\nSCOREP_REGION_NAMES_END\r\n";
        scenario.scratch.write("filter", filter);
        let script = "cd=/ +a 3[ +get_x +b -b -get_x ] +get_total -get_total -a";
        quietly(
            scenario
                .script(script)
                .env("SCOREP_FILTERING_FILE", "filter"),
        );
        let (profile, _) = scenario.results();
        assert_eq!(
            profile.call_paths(),
            [("a", 1), ("a/b", 3), ("a/get_total", 1)].into()
        );
    }
}

#[test]
fn a_filter_can_leave_out_a_whole_file() {
    for scenario in Scenario::both() {
        let filter = "SCOREP_FILE_NAMES_BEGIN EXCLUDE */script.c SCOREP_FILE_NAMES_END";
        scenario.scratch.write("filter", filter);
        quietly(
            scenario
                .script("+a point=p -a rewind=p")
                .env("SCOREP_FILTERING_FILE", "filter"),
        );
        assert_eq!(scenario.results().0.call_paths(), [].into());
    }
}

#[test]
fn a_bad_filter_gives_its_line_and_everything_is_measured() {
    let scenario = Scenario::new("mapped");
    scenario.scratch.write(
        "filter",
        "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE a\nSCOREP_FILE_NAMES_END\n",
    );
    let warning = with_one_warning(
        scenario
            .script("+a -a exit=3")
            .env("SCOREP_FILTERING_FILE", "filter"),
    );
    assert!(warning.contains("line 3"), "{warning}");
    assert_eq!(scenario.scratch.profile().visits("a"), 1);
}

#[test]
fn selective_recording_takes_the_listed_instances() {
    for scenario in Scenario::both() {
        scenario.scratch.write("selection", "step 1, 3:4\nlast\n");
        let script =
            "+main 6[ +step +a -a -step +hidden -hidden ] -main +last { +b -b } join -last";
        quietly(
            scenario
                .script(script)
                .env("SCOREP_SELECTIVE_CONFIG_FILE", "selection"),
        );
        let (_, trace) = scenario.results();
        let expected = format!(
            "off {}on +last -last off",
            "on +step +a -a -step off ".repeat(3)
        );
        assert!(
            story(&trace, 0).starts_with(&expected),
            "{}",
            story(&trace, 0)
        );
        assert_eq!(story(&trace, 1), "+b -b");
    }
}

#[test]
fn profile_and_trace_are_switched_one_by_one() {
    let trace_only = ["scorep.cfg", "traces", "traces.def", "traces.otf2"];
    for scenario in Scenario::both() {
        let run = |profiling, tracing| {
            let run = scenario.script("+a int=1 metric=1 off on point=p rewind=p -a");
            quietly(
                run.env("SCOREP_ENABLE_PROFILING", profiling)
                    .env("SCOREP_ENABLE_TRACING", tracing),
            );
        };
        run("false", "false");
        assert_eq!(listing(scenario.scratch.path()), [""; 0]);
        run("false", "true");
        assert_eq!(listing(&scenario.scratch.experiment()), trace_only);
        assert_eq!(scenario.scratch.trace().enters("a"), 1);
        run("true", "false");
        assert_eq!(
            listing(&scenario.scratch.experiment()),
            ["profile.cubex", "scorep.cfg"]
        );
    }
}

#[test]
fn finalizing_writes_the_experiment_and_ends_the_measurement() {
    for scenario in Scenario::both() {
        let script =
            "{ +t meet meet -t +u -u } +a meet finalize meet join +b -b -a finalize where hang";
        let mut running = scenario.script(script).spawn();
        running.wait_for("ready");
        assert_eq!(
            scenario.results().0.call_paths(),
            [("a", 1), ("t", 1)].into()
        );
        running.signal(9);
        let finished = running.wait();
        assert_eq!(
            finished.stdout,
            format!("{}\nready\n", scenario.scratch.experiment().display())
        );
        assert_eq!(finished.stderr, "");
    }
}
