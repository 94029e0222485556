//! Mistakes give one warning, and the program runs on and keeps its exit status.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::{Case, interpreter, lost, story, with_one_warning};

#[test]
fn an_end_without_a_begin_is_ignored() {
    for case in Case::both() {
        let warning = with_one_warning(case.script("+a -stray -a -a { -a } join exit=3"));
        assert!(
            warning.contains("\"stray\"") && warning.contains("\"a\""),
            "{warning}"
        );
        let (profile, trace) = case.profile_and_trace();
        assert_eq!(story(&trace, 0), "+a -a");
        assert_eq!(lost(&profile, &trace, "nesting"), 3);
    }
}

#[test]
fn crossed_ends_close_both_regions() {
    for case in Case::both() {
        let warning = with_one_warning(case.script("+main 2[ +a +b -a +c -c -b ] -main exit=3"));
        assert!(
            warning.contains("\"a\"") && warning.contains("\"b\""),
            "{warning}"
        );
        let (profile, trace) = case.profile_and_trace();
        assert_eq!(
            story(&trace, 0),
            format!("+main {}-main", "+a +b -b -a +c -c ".repeat(2))
        );
        assert_eq!(lost(&profile, &trace, "nesting"), 2);
    }
}

#[test]
fn an_end_that_never_came_does_not_swallow_a_later_one() {
    let case = Case::new("mapped");
    with_one_warning(case.script("+a +b -a +b +c -b +d -d exit=3"));
    let (profile, trace) = case.profile_and_trace();
    assert_eq!(story(&trace, 0), "+a +b -b -a +b +c -c -b +d -d");
    assert_eq!(lost(&profile, &trace, "nesting"), 2);
}

#[test]
fn endless_texts_take_bounded_memory_and_every_visit_counts() {
    let case = Case::new("mapped");
    let peak = |visits: u32| {
        let run = case.script(&format!("{visits}[ +a spelled -a ] finalize peak"));
        run.env("SCOREP_ENABLE_TRACING", "false")
            .ok()
            .stdout
            .trim()
            .parse::<u64>()
            .unwrap()
    };
    let (fewer, more) = (peak(60_000), peak(240_000));
    assert!(more < fewer * 5 / 4, "{fewer} and {more} KiB");
    let profile = case.scratch.profile();
    assert_eq!(profile.visits("a"), 240_000);
    assert_eq!(
        profile.attributes["partitur::count::folded_visits"],
        "239000"
    );
}

#[test]
fn a_region_that_lacks_its_end_is_named() {
    let case = Case::new("mapped");
    let warning = with_one_warning(case.script("3[ +early ] +other -other exit=3"));
    assert!(warning.contains("\"early\" was open 3 times"), "{warning}");
    let (profile, trace) = case.profile_and_trace();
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
        let case = Case::new("auto");
        let warning = with_one_warning(case.script("+a -a exit=3").env(name, value));
        assert!(warning.contains(hint), "{warning}");
        assert!(case.scratch.experiment().join("profile.cubex").is_file());
    }
}

#[test]
fn an_unwritable_directory_is_reported() {
    for case in Case::both() {
        let scratch = &case.scratch;
        let copy = scratch.command("install");
        copy.args([interpreter(), scratch.path()]).ok();
        fs::set_permissions(scratch.path(), Permissions::from_mode(0o555)).unwrap();
        for named in ["", "results"] {
            let run = case
                .command("./script")
                .arg("+a int=1 metric=1 { +b -b } join -a exit=3")
                .env("SCOREP_EXPERIMENT_DIRECTORY", named);
            // Root may write anywhere.
            let warning = with_one_warning(scratch.unprivileged(run));
            assert!(warning.contains("Permission denied"), "{warning}");
            assert!(
                warning.contains(scratch.path().to_str().unwrap()),
                "{warning}"
            );
        }
        fs::set_permissions(scratch.path(), Permissions::from_mode(0o755)).unwrap();
    }
}
