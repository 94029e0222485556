use crate::{assert_paths, measure, measure_scenario, scenario, variants};
use partitur_tests::{Scratch, otf2_print};

#[test]
fn a_region_ends_however_its_function_does() {
    let (profile, _) = measure_scenario("exits");
    let expected = [
        ("early", 2),
        ("early/leaf", 1),
        ("question", 2),
        ("question/leaf", 1),
        ("unwinds", 1),
        ("unwinds/doomed", 1),
        ("unwinds/leaf", 1),
        ("generic", 2),
        ("opaque", 1),
        ("located", 1),
        ("factorial", 1),
        ("factorial/factorial", 1),
        ("factorial/factorial/factorial", 1),
        ("sleeps", 1),
    ];
    assert_paths(&profile, &expected);
    assert_eq!(profile.node("generic").visits(), 2);
    let sleeps = profile.node("sleeps");
    assert!((0.199..2.0).contains(&sleeps.total("time")), "{sleeps:?}");
    assert_eq!((&*sleeps.role, &*sleeps.paradigm), ("function", "user"));
}

#[test]
fn regions_have_the_names_and_places_of_the_source() {
    let (profile, trace) = measure_scenario("names");
    let long = "x".repeat(300) + "!";
    let expected = [
        ("Circle::area", 1),
        ("Circle::area/Circle::area::helper", 1),
        ("Grid::area", 2),
        ("Grid<'_, String>::type", 1),
        ("<Circle as Display>::fmt", 1),
        ("<Circle as Debug>::fmt", 1),
        ("generated", 1),
        ("generated/passed on", 1),
        ("step 01", 2),
        ("step 01/1", 2),
        ("step 02", 1),
        ("step 02/2", 1),
        (&long, 1),
        ("<\"größe\"> & {braces}", 1),
    ];
    assert_paths(&profile, &expected);
    for (path, code) in [("Grid::area", "fn area(&self)"), ("step 01", "{step:02}")] {
        assert_source(profile.node(path), code);
    }
    let regions = &trace.definitions["regions"];
    let area = regions
        .iter()
        .find(|r| r["name"] == "Circle::area")
        .unwrap();
    assert_eq!(area["canonical_name"], "scenarios::functions::Circle::area");
}

#[track_caller]
fn assert_source(node: &partitur_tests::CallNode, code: &str) {
    let source = std::fs::read_to_string(partitur_tests::workspace().join(&node.file)).unwrap();
    let line = source.lines().nth(node.line as usize - 1).unwrap();
    assert!(line.contains(code), "{line}");
}

#[test]
fn a_module_measures_all_that_is_not_skipped() {
    let (profile, _) = measure_scenario("containers");
    let required = "Backend::provided/<Store as Backend>::required";
    let expected = [
        ("open", 1),
        ("open/deep", 1),
        ("Store::read", 1),
        ("Store::read/other name", 1),
        ("Backend::provided", 1),
        (required, 1),
    ];
    assert_paths(&profile, &expected);
    assert_eq!(profile.node(required).role, "loop");
    assert_source(profile.node("Store::read"), "fn read(");
}

#[test]
fn kinds_and_parameters_keep_visits_apart() {
    let (profile, trace) = measure_scenario("options");
    let steps = ["cells=0 level=2: 1", "cells=3 level=-1: 2"];
    assert_eq!(variants(&profile, "time step"), steps);
    let loads = ["instance=1: 1", "instance=2: 1"];
    assert_eq!(variants(&profile, "load mesh"), loads);
    let sweeps = ["first row=7 order=red-black: 1"];
    assert_eq!(variants(&profile, "sweep"), sweeps);
    assert_eq!(variants(&profile, "any").len(), 7);

    let values = (trace.events.iter())
        .filter(|event| event.fields.get("parameter").is_some_and(|p| p == "value"))
        .map(|event| {
            let value = event.fields.get("value").or(event.fields.get("string"));
            format!("{} {}", event.kind, value.unwrap())
        });
    let expected = [
        "ParameterInt -5",
        "ParameterUnsignedInt 18446744073709551615",
        "ParameterString \"text\"",
        "ParameterString \"true\"",
        "ParameterString \"0.25\"",
        "ParameterString \"a/b\"",
        "ParameterString \"Some(1)\"",
    ];
    assert_eq!(values.collect::<Vec<_>>(), expected);
    for (name, role, flag) in [
        ("time step", "CODE", "PHASE"),
        ("load mesh", "LOOP", "DYNAMIC"),
        ("sweep", "LOOP", "NONE"),
    ] {
        let regions = &trace.definitions["regions"];
        let region = regions.iter().find(|r| r["name"] == name).unwrap();
        assert_eq!(region["region_role"], role);
        assert!(
            region["region_flags"].to_string().contains(flag),
            "{region:?}"
        );
    }
}

#[test]
fn a_filtered_function_leaves_no_parameter_with_its_caller() {
    let scratch = Scratch::new();
    let rules = "SCOREP_REGION_NAMES_BEGIN EXCLUDE laziness::described\n\
                 EXCLUDE MANGLED scenarios::functions::Circle::*\nSCOREP_REGION_NAMES_END";
    let filter = scratch.write("filter", rules);
    let run = || scenario(&scratch, "laziness").env("SCOREP_FILTERING_FILE", &filter);
    assert_eq!(run().ok().stdout, "name\n");
    let (profile, _) = measure(&scratch, run());
    assert_paths(
        &profile,
        &[("outer", 1), ("outer/leaf", 1), ("outer/name", 1)],
    );
    assert_eq!(variants(&profile, "outer"), [": 1"]);
}

#[test]
fn with_measurement_off_nothing_is_evaluated_or_written() {
    let scratch = Scratch::new();
    let off = scenario(&scratch, "laziness")
        .env("SCOREP_ENABLE_PROFILING", "false")
        .env("SCOREP_ENABLE_TRACING", "false")
        .ok();
    assert_eq!((&*off.stdout, &*off.stderr), ("", ""));
    assert!(!scratch.experiment().exists());
    let on = scenario(&scratch, "laziness").ok();
    assert_eq!(on.stdout, "parameter\nname\n");
}

#[test]
fn each_thread_is_measured_up_to_its_destructors() {
    let (profile, _) = measure_scenario("threads");
    assert_paths(
        &profile,
        &[("work", 4), ("work/leaf", 4000), ("parting", 4)],
    );
    for path in ["work", "parting"] {
        assert_eq!(
            profile.node(path).stored["visits"],
            [0.0, 1.0, 1.0, 1.0, 1.0]
        );
    }
}

#[test]
fn rayon_workers_that_never_end_are_measured() {
    let (profile, _) = measure_scenario("rayon");
    assert_eq!(
        (profile.visits("leaf"), profile.visits("halve")),
        (2000, 255)
    );
    let greetings = &profile.node("hello").stored["visits"];
    assert_eq!(greetings.iter().filter(|&&n| n == 1.0).count(), 3);
}

#[test]
fn exit_inside_a_region_keeps_the_status_and_the_data() {
    let scratch = Scratch::new();
    assert_eq!(scenario(&scratch, "exit").run().status.code(), Some(3));
    assert_paths(&scratch.profile(), &[("exit", 1)]);
    assert_eq!(scratch.trace().call_paths()["exit"], 1);
}

#[test]
fn an_instrumented_allocator_shows_only_the_programs_allocations() {
    let scratch = Scratch::new();
    let finished = scratch.measure(env!("CARGO_BIN_EXE_allocator")).ok();
    assert_eq!(finished.stderr, "");
    otf2_print(scratch.experiment().join("traces.otf2"), &["--silent"]);
    let profile = scratch.profile();
    let allocations = profile.node("churn/<Measured as GlobalAlloc>::alloc");
    assert_eq!(allocations.visits(), 100_000);
    assert_eq!(allocations.total("allocated"), 100.0 * 100_000.0);
    assert_eq!(variants(&profile, "churn/free"), ["align=1: 100000"]);
    let paths = profile.call_paths().into_keys();
    assert_eq!(
        paths.filter(|path| path.starts_with("frugal/")).count(),
        200
    );
    assert_eq!(profile.locations.len(), 2);
}
