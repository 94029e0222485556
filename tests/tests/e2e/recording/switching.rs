//! Recording switched off: by the program, a filter, a selection or the settings.

use super::{Case, listing, quietly, story, with_one_warning};

#[test]
fn a_pause_may_cross_regions_in_both_directions() {
    for case in Case::both() {
        let script =
            "+a +b off +hidden int=1 metric=1 -hidden -b off +c on int=2 +d -d -c on -a off";
        quietly(case.script(script));
        let (profile, trace) = case.profile_and_trace();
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
    for case in Case::both() {
        let script = "{ +a meet meet +hidden -hidden meet meet +b -b -a }
            meet off meet meet on meet join off { +hidden -hidden } join on";
        quietly(case.script(script));
        let (_, trace) = case.profile_and_trace();
        assert_eq!(trace.enters("hidden"), 0);
        assert_eq!(story(&trace, 0), "off on off on");
        assert_eq!(story(&trace, 1), "+a off on +b -b -a");
    }
}

#[test]
fn filtered_regions_vanish_and_their_children_stay() {
    for case in Case::both() {
        let filter = "SCOREP_REGION_NAMES_BEGIN\r\nEXCLUDE get_* # small\r\nINCLUDE get_total\r\nSCOREP_REGION_NAMES_END\r\n";
        case.scratch.write("filter", filter);
        let script = "cd=/ +a 3[ +get_x +b -b -get_x ] +get_total -get_total -a";
        quietly(case.script(script).env("SCOREP_FILTERING_FILE", "filter"));
        let (profile, _) = case.profile_and_trace();
        assert_eq!(
            profile.call_paths(),
            [("a", 1), ("a/b", 3), ("a/get_total", 1)].into()
        );
    }
}

#[test]
fn a_filter_can_leave_out_a_whole_file() {
    for case in Case::both() {
        let filter = "SCOREP_FILE_NAMES_BEGIN EXCLUDE */script.c SCOREP_FILE_NAMES_END";
        case.scratch.write("filter", filter);
        quietly(
            case.script("+a point=p -a rewind=p")
                .env("SCOREP_FILTERING_FILE", "filter"),
        );
        assert_eq!(case.profile_and_trace().0.call_paths(), [].into());
    }
}

#[test]
fn a_bad_filter_gives_its_line_and_everything_is_measured() {
    let case = Case::new("mapped");
    case.scratch.write(
        "filter",
        "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE a\nSCOREP_FILE_NAMES_END\n",
    );
    let warning = with_one_warning(
        case.script("+a -a exit=3")
            .env("SCOREP_FILTERING_FILE", "filter"),
    );
    assert!(warning.contains("line 3"), "{warning}");
    assert_eq!(case.scratch.profile().visits("a"), 1);
}

#[test]
fn selective_recording_takes_the_listed_instances() {
    for case in Case::both() {
        case.scratch.write("selection", "step 1, 3:4\nlast\n");
        let script =
            "+main 6[ +step +a -a -step +hidden -hidden ] -main +last { +b -b } join -last";
        quietly(
            case.script(script)
                .env("SCOREP_SELECTIVE_CONFIG_FILE", "selection"),
        );
        let (_, trace) = case.profile_and_trace();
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
    for case in Case::both() {
        let run = |profiling, tracing| {
            let run = case.script("+a int=1 metric=1 off on point=p rewind=p -a");
            quietly(
                run.env("SCOREP_ENABLE_PROFILING", profiling)
                    .env("SCOREP_ENABLE_TRACING", tracing),
            );
        };
        run("false", "false");
        assert_eq!(listing(case.scratch.path()), [""; 0]);
        run("false", "true");
        assert_eq!(listing(&case.scratch.experiment()), trace_only);
        assert_eq!(case.scratch.trace().enters("a"), 1);
        run("true", "false");
        assert_eq!(
            listing(&case.scratch.experiment()),
            ["profile.cubex", "scorep.cfg"]
        );
    }
}

#[test]
fn finalizing_writes_the_experiment_and_ends_the_measurement() {
    for case in Case::both() {
        let script =
            "{ +t meet meet -t +u -u } +a meet finalize meet join +b -b -a finalize where hang";
        let mut running = case.script(script).spawn();
        running.wait_for("ready");
        assert_eq!(
            case.profile_and_trace().0.call_paths(),
            [("a", 1), ("t", 1)].into()
        );
        running.signal(9);
        let finished = running.wait();
        assert_eq!(
            finished.stdout,
            format!("{}\nready\n", case.scratch.experiment().display())
        );
        assert_eq!(finished.stderr, "");
    }
}
