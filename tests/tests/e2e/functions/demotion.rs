//! Short, frequent functions.

use partitur_tests::Scratch;

use super::{BUILDS, below, build, record, shell};

const FREQUENT: &str = "1, /always_marks 3000, /always_marks/always 3000, /pair 30000, /pair/leaf 60000, \
    /rarely_marks 30000, /rarely_marks/rare 3, /turns_long 3200";

#[test]
fn demoted_functions_are_counted_marked_and_left_out_of_the_trace() {
    for compiler in BUILDS {
        let scratch = Scratch::new();
        build(&scratch, compiler, "calls.c");
        let profile = record(&scratch, "frequent");
        assert_eq!(below(&profile, "main/frequent"), FREQUENT, "{compiler}");
        for node in &profile.nodes {
            assert!(node.exclusive["time"][0] > -1e-9, "{}", node.path);
        }
        // It is timed again soon after it has turned long.
        assert!(profile.node("main/frequent/turns_long").total("time") > 0.15);

        let trace = scratch.trace();
        let traced = trace.call_paths();
        assert!(traced["main/frequent/pair/leaf"] < 30_000, "{compiler}");
        assert_eq!(traced["main/frequent/rarely_marks/rare"], 3);
        assert_eq!(traced["main/frequent/always_marks/always"], 3000);
        let omitted = profile.call_paths().values().sum::<u64>() - traced.values().sum::<u64>();
        assert_eq!(
            trace.properties["PARTITUR::COUNT::DEMOTED_CALLS"],
            omitted.to_string()
        );

        let report = shell(&scratch, "partitur report experiment");
        let marks = |name: &str| {
            let line = report
                .lines()
                .find(|line| line.split(' ').any(|word| word == name));
            line.unwrap().matches('~').count()
        };
        // A caller's self time and share, and all six times of a demoted function.
        assert_eq!(
            [
                marks("main"),
                marks("always"),
                marks("frequent"),
                marks("leaf")
            ],
            [0, 0, 2, 6],
            "{report}"
        );
        let csv = shell(
            &scratch,
            "partitur report --format csv experiment | grep ^leaf,",
        );
        assert!(csv.trim_end().ends_with(",true,true"), "{csv}");
    }
}

#[test]
fn the_setting_and_counters_keep_every_call() {
    let scratch = Scratch::new();
    let app = build(&scratch, "gcc", "calls.c");
    for (name, value) in [
        ("PARTITUR_DEMOTION", "off"),
        ("SCOREP_METRIC_RUSAGE", "ru_minflt"),
    ] {
        scratch.measure(&app).arg("frequent").env(name, value).ok();
        assert_eq!(below(&scratch.profile(), "main/frequent"), FREQUENT);
        let leaves = shell(
            &scratch,
            "otf2-print experiment/traces.otf2 | grep -c '^LEAVE.*\"leaf\"'",
        );
        assert_eq!(leaves, "60000\n");
        assert!(!shell(&scratch, "partitur report experiment").contains('~'));
    }
}

#[test]
fn a_killed_program_keeps_its_counts_and_names() {
    let scratch = Scratch::new();
    let app = build(&scratch, "gcc", "calls.c");
    let run = scratch.measure(app).env("PARTITUR_SPOOL", "mapped");
    run.args(["frequent", "die"]).run();
    let recovered = scratch
        .command("partitur")
        .args(["recover", "experiment"])
        .run();
    assert!(recovered.to_string().contains("main > die"), "{recovered}");
    let profile = scratch.profile();
    assert_eq!(below(&profile, "main/frequent"), FREQUENT);
    assert!(profile.node("main/die").file.ends_with("calls.c"));
}
