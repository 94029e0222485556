//! Where an experiment goes, and what becomes of what was there.

use std::fs;
use std::path::PathBuf;

use partitur_tests::Profile;

use super::{Case, listing, quietly, with_one_warning};

const FILES: [&str; 5] = [
    "profile.cubex",
    "scorep.cfg",
    "traces",
    "traces.def",
    "traces.otf2",
];

/// Every profile below the test's directory but that of `experiment` itself.
fn other_profiles(case: &Case) -> Vec<PathBuf> {
    let find = case
        .scratch
        .command("find")
        .args([".", "-name", "profile.cubex"]);
    let found = quietly(find);
    let others = found
        .lines()
        .filter(|&path| path != "./experiment/profile.cubex");
    others.map(|path| case.scratch.join(path)).collect()
}

#[test]
fn an_unnamed_experiment_is_announced_and_goes_where_the_program_started() {
    for case in Case::both() {
        fs::create_dir(case.scratch.join("elsewhere")).unwrap();
        let finished = case.plain("cd=elsewhere +a -a where").ok();
        let [experiment] = &case.scratch.unnamed_experiments()[..] else {
            panic!("{:?}", listing(case.scratch.path()));
        };
        let name = experiment.file_name().unwrap().to_str().unwrap();
        let shape = name.replace(|c: char| c.is_ascii_digit(), "9");
        assert!(shape.starts_with("partitur-99999999_999999_"), "{name}");
        assert_eq!(finished.stdout.trim(), experiment.to_str().unwrap());
        assert!(
            finished.stderr.lines().count() == 1 && finished.stderr.contains(name),
            "{finished}"
        );
        assert_eq!(listing(experiment), FILES[..2]);

        case.plain("+a -a").ok();
        assert_eq!(case.scratch.unnamed_experiments().len(), 2);
    }
}

#[test]
fn a_program_that_marks_nothing_leaves_nothing() {
    let case = Case::new("auto");
    quietly(case.plain("sleep=0"));
    assert_eq!(listing(case.scratch.path()), [""; 0]);
}

#[test]
fn partitur_names_win_and_missing_parents_are_made() {
    let case = Case::new("auto");
    let run = case.script("+a -a").env("SECRET_TOKEN", "hunter2");
    quietly(run.env("PARTITUR_EXPERIMENT_DIRECTORY", "runs/my run"));
    assert_eq!(listing(case.scratch.path()), ["runs"]);
    assert_eq!(listing(&case.scratch.join("runs/my run")), FILES);
    let settings = fs::read_to_string(case.scratch.join("runs/my run/scorep.cfg")).unwrap();
    assert!(
        settings.contains("SCOREP_ENABLE_TRACING=true"),
        "{settings}"
    );
    let search = case
        .scratch
        .command("grep")
        .args(["-r", "hunter2", "runs"])
        .run();
    assert_eq!(search.status.code(), Some(1), "{search}");
}

#[test]
fn an_earlier_experiment_is_moved_aside() {
    for case in Case::both() {
        quietly(case.script("+first -first"));
        quietly(case.script("+second -second"));
        assert_eq!(listing(&case.scratch.experiment()), FILES);
        assert_eq!(case.scratch.profile().call_paths(), [("second", 1)].into());
        let earlier = other_profiles(&case).pop().unwrap();
        assert_eq!(listing(earlier.parent().unwrap()), FILES);
        assert_eq!(Profile::read(earlier).call_paths(), [("first", 1)].into());
    }
}

#[test]
fn other_files_stay_where_they_are() {
    for case in Case::both() {
        let notes = case.scratch.write("experiment/notes.txt", "mine");
        quietly(case.script("+first -first"));
        quietly(case.script("+second -second"));
        assert_eq!(fs::read_to_string(notes).unwrap(), "mine");
        assert_eq!(other_profiles(&case).len(), 1);
    }
}

#[test]
fn a_folder_that_merely_has_one_of_our_names_is_left_alone() {
    let case = Case::new("auto");
    let theirs = case.scratch.write("experiment/traces/0.evt", "mine");
    with_one_warning(case.script("+a -a exit=3"));
    assert_eq!(fs::read_to_string(theirs).unwrap(), "mine");
    assert_eq!(listing(other_profiles(&case)[0].parent().unwrap()), FILES);
}

#[test]
fn a_file_in_the_place_of_the_directory_is_kept() {
    let case = Case::new("auto");
    let theirs = case.scratch.write("experiment", "mine");
    let warning = with_one_warning(case.script("+a -a exit=3"));
    assert!(warning.contains(theirs.to_str().unwrap()), "{warning}");
    assert_eq!(fs::read_to_string(theirs).unwrap(), "mine");
}

#[test]
fn two_jobs_never_share_a_directory() {
    for case in Case::both() {
        let mut first = case.script("+first -first hang").spawn();
        first.wait_for("ready");
        with_one_warning(case.script("+second -second exit=3"));
        assert!(case.scratch.experiment().join("partitur.spool").is_dir());
        let second = other_profiles(&case).pop().unwrap();
        assert_eq!(Profile::read(second).call_paths(), [("second", 1)].into());
    }
}
