//! How findings are counted and documented, and that sound traces have none.

use partitur_analysis::check::{Rule, check};
use partitur_otf2::*;

use super::events::*;
use super::fixture::*;

/// How many findings of the first rule are shown.
fn examples(written: &Written) -> usize {
    let report = written.report();
    report.findings.tallies().next().unwrap().examples.len()
}

#[test]
fn every_warning_of_the_recorder_is_shown() {
    let mut fixture = Fixture::new();
    for slug in ["A", "B", "C", "D", "E"] {
        fixture
            .archive
            .properties_mut()
            .set(&format!("PARTITUR::WARNING::{slug}"), slug)
            .unwrap();
    }
    let written = fixture.close();
    assert_eq!(written.found(), ["recorder-warning trace x5"]);
    assert_eq!(examples(&written), 5);
}

#[test]
fn repeated_findings_are_counted() {
    let strays: Vec<_> = (0..900).map(|request| sent(request % 7)).collect();
    let written = Fixture::new().on(MAIN, &strays).on(PEER, &strays).close();
    assert_eq!(written.found(), ["request 0:1 x1800"]);
    assert_eq!(examples(&written), 3);
}

#[test]
fn real_traces_have_no_faults() {
    let Some(shared) = crate::shared() else {
        return;
    };
    for (folder, expected) in [
        ("samples/pipit-ping-pong-otf2", ""),
        // The program switches recording, and rank 0's own region marks overlap and stay open.
        (
            "samples/tracer-stencil4d-32",
            "?nesting 0:133, gap 0:3 x64, open-region 0:7 x2",
        ),
        ("reference/mpi/scorep-6.0", ""),
        ("reference/openmp/scorep-6.0", ""),
        ("reference/pthread/scorep-6.0", ""),
        ("reference/user-c/scorep-6.0", "gap 0:49 x2"),
        ("reference/user-fortran/scorep-6.0", "gap 0:49 x2"),
    ] {
        let report = check(&Archive::open(shared.join(folder)).unwrap());
        assert_eq!(summary(&report).join(", "), expected, "{folder}");
    }
}

#[test]
fn the_manual_lists_every_rule() {
    let manual = include_str!("../../../../docs/checking-traces.md");
    for rule in Rule::ALL {
        assert!(manual.contains(&format!("| `{rule}` | ")), "{rule}");
    }
}
