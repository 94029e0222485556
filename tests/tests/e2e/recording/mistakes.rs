//! Mistakes give one warning, and the program runs on and keeps its exit status.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

use partitur_tests::tree;

use super::{Scenario, interpreter, lost, story, with_one_warning};

#[test]
fn an_end_without_a_begin_is_ignored() {
    for scenario in Scenario::both() {
        let warning = with_one_warning(scenario.script("+a -stray -a -a { -a } join exit=3"));
        assert!(
            warning.contains("\"stray\"") && warning.contains("\"a\""),
            "{warning}"
        );
        let (profile, trace) = scenario.results();
        assert_eq!(story(&trace, 0), "+a -a");
        assert_eq!(lost(&profile, &trace, "nesting"), 3);
    }
}

#[test]
fn crossed_ends_close_both_regions() {
    for scenario in Scenario::both() {
        let warning =
            with_one_warning(scenario.script("+main 2[ +a +b -a +c -c -b ] -main exit=3"));
        assert!(
            warning.contains("\"a\"") && warning.contains("\"b\""),
            "{warning}"
        );
        let (profile, trace) = scenario.results();
        assert_eq!(
            story(&trace, 0),
            format!("+main {}-main", "+a +b -b -a +c -c ".repeat(2))
        );
        assert_eq!(lost(&profile, &trace, "nesting"), 2);
    }
}

#[test]
fn an_end_that_never_came_does_not_swallow_a_later_one() {
    let scenario = Scenario::new("mapped");
    with_one_warning(scenario.script("+a +b -a +b +c -b +d -d exit=3"));
    let (profile, trace) = scenario.results();
    assert_eq!(story(&trace, 0), "+a +b -b -a +b +c -c -b +d -d");
    assert_eq!(lost(&profile, &trace, "nesting"), 2);
}

#[test]
fn endless_texts_take_bounded_memory_and_every_visit_counts() {
    let scenario = Scenario::new("mapped");
    let peak = |visits: u32| {
        let run = scenario.script(&format!("{visits}[ +a spelled -a ] finalize peak"));
        run.env("SCOREP_ENABLE_TRACING", "false")
            .ok()
            .stdout
            .trim()
            .parse::<u64>()
            .unwrap()
    };
    let (fewer, more) = (peak(60_000), peak(240_000));
    assert!(more < fewer * 5 / 4, "{fewer} and {more} KiB");
    let profile = scenario.scratch.profile();
    assert_eq!(profile.visits("a"), 240_000);
    assert_eq!(
        profile.attributes["partitur::count::folded_visits"],
        "239000"
    );
}

#[test]
fn a_region_that_lacks_its_end_is_named() {
    let scenario = Scenario::new("mapped");
    let warning = with_one_warning(scenario.script("3[ +early ] +other -other exit=3"));
    assert!(warning.contains("\"early\" was open 3 times"), "{warning}");
    let (profile, trace) = scenario.results();
    assert_eq!(lost(&profile, &trace, "missing_ends"), 3);
}

#[test]
fn a_mistyped_setting_gives_its_spelling_and_the_default() {
    for (name, value, hint) in [
        ("SCOREP_ENABLE_PROFILNG", "false", "SCOREP_ENABLE_PROFILING"),
        ("SCOREP_ENABLE_PROFILING", "flase", "false"),
        ("PARTITUR_SPOOL", "maped", "mapped"),
        ("SCOREP_TOTAL_MEMORY", "lots", "SCOREP_TOTAL_MEMORY"),
    ] {
        let scenario = Scenario::new("auto");
        let warning = with_one_warning(scenario.script("+a -a exit=3").env(name, value));
        assert!(warning.contains(hint), "{warning}");
        assert!(
            scenario
                .scratch
                .experiment()
                .join("profile.cubex")
                .is_file()
        );
    }
}

#[test]
fn an_unwritable_directory_is_reported() {
    const NOBODY: u32 = 65534;
    for scenario in Scenario::both() {
        let (scratch, library) = (&scenario.scratch, tree().join("lib/libpartitur.so.1"));
        // Root may write anywhere, and another user may be unable to reach the build.
        scratch
            .command("install")
            .args([interpreter(), &library, scratch.path()])
            .ok();
        let is_root = fs::metadata(scratch.path()).unwrap().uid() == 0;
        fs::set_permissions(scratch.path(), Permissions::from_mode(0o555)).unwrap();
        for named in ["", "results"] {
            let run = scratch
                .command("./script")
                .arg("+a int=1 metric=1 { +b -b } join -a exit=3")
                .env("LD_LIBRARY_PATH", scratch.path())
                .env("PARTITUR_SPOOL", scenario.spool)
                .env("SCOREP_EXPERIMENT_DIRECTORY", named);
            let warning = with_one_warning(
                run.with(|command| _ = is_root.then(|| command.uid(NOBODY).gid(NOBODY))),
            );
            assert!(warning.contains("Permission denied"), "{warning}");
            assert!(
                warning.contains(scratch.path().to_str().unwrap()),
                "{warning}"
            );
        }
        fs::set_permissions(scratch.path(), Permissions::from_mode(0o755)).unwrap();
    }
}
