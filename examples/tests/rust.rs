//! The Rust examples run and show their own reports.

use std::process::Command;

/// The words of each line that the example prints. `cargo test` has built it.
fn report_of(example: &str) -> Vec<Vec<String>> {
    let test = std::env::current_exe().unwrap();
    let program = test.with_file_name("../examples").join(example);
    let directory = tempfile::tempdir().unwrap();
    let mut command = Command::new(program);
    let output = command.current_dir(&directory).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let words = |line: &str| line.split_whitespace().map(String::from).collect();
    let report = String::from_utf8(output.stdout).unwrap();
    report.lines().map(words).collect()
}

#[track_caller]
fn assert_line(report: &[Vec<String>], words: &[&str]) {
    let has_all = |line: &Vec<String>| words.iter().all(|word| line.iter().any(|w| w == word));
    assert!(report.iter().any(has_all), "no {words:?} in {report:?}");
}

#[test]
fn stencil_shows_each_step_of_each_thread() {
    let report = report_of("stencil");
    assert_line(&report, &["Strip::relax", "1600"]);
    assert_line(&report, &["neighbours", "1600"]);
}

#[test]
fn tour_shows_each_feature() {
    let report = report_of("tour");
    assert_line(&report, &["sort", "(length=400000)"]);
    assert_line(&report, &["round", "(instance=2)"]);
    assert_line(&report, &["encode", "as", "csv"]);
    assert_line(&report, &["MEASUREMENT", "OFF"]);
    assert_line(&report, &["comparisons"]);
}
