//! The reasons for distrust that `partitur report` finds in a profile's numbers.

use crate::calling::json;
use crate::profiles::{Job, assert_near, each};

#[test]
fn a_rank_that_was_killed_is_named_and_the_wait_for_it_is_no_finding() {
    let job = |waited| {
        let job = Job::new(2, 1)
            .path("work", &[1.0; 2])
            .path("MPI_Recv", &[5.0, waited]);
        job.attribute(
            "partitur::warning::unfinished",
            "Rank 0 was ended by SIGTERM.",
        )
        .report()
    };
    let killed = job(0.0);
    let said = killed["warnings"][1]["message"].to_string();
    assert!(said.contains("rank 1 is 5.00 s shorter"), "{said}");
    assert!(killed["findings"][0].is_null() && killed["efficiency"].is_null());

    let ending = Job::new(2, 1)
        .path("MPI_Recv", &[5.0, 0.0])
        .path("MPI_Finalize", &[0.0, 5.0]);
    let ending = ending
        .attribute("partitur::warning::unfinished", "Ended.")
        .report();
    assert_eq!(each(&ending["warnings"], "kind"), ["unfinished"]);

    let out_of_time = job(5.0);
    assert_eq!(each(&out_of_time["warnings"], "kind"), ["unfinished"]);
    assert_eq!(each(&out_of_time["findings"], "kind"), ["mpi_time"]);
}

#[test]
fn shells_that_only_wait_need_no_core() {
    let warnings = |work: [f64; 3]| {
        let mut job = Job::new(3, 1)
            .unmarked(&work.map(|time| 1.0 - time))
            .path("work", &work);
        job.definitions
            .location_groups
            .iter_mut()
            .for_each(|it| it.name = "Process".into());
        job.attribute("partitur::cores", "0-2:2/2").report()["warnings"].clone()
    };
    assert!(warnings([0.0, 0.0, 1.0])[0].is_null());
    assert_eq!(warnings([1.0; 3])[0]["kind"], "oversubscribed");
}

/// Its last metric has another name.
fn counting(metric: &str, mut job: Job) -> Job {
    job.definitions.metrics[2].name = metric.into();
    job
}

#[test]
fn allocations_and_samples_in_the_recorder_are_overhead() {
    let work = || Job::new(1, 1).path("~work", &[1.0]);
    let allocating = counting("allocations", work().calls(1, 10_000_000)).report();
    assert_near(&allocating["overhead"]["share"], 0.2);

    let sampled = |recorder| {
        counting(
            "hits",
            work().path("~[partitur]", &[recorder]).calls(1, 5000),
        )
        .report()
    };
    assert_near(&sampled(3.0)["overhead"]["share"], 0.75);
    assert_near(&sampled(3.0)["split"]["computation"], 1.0);
    assert!(sampled(0.001)["overhead"].is_null());
}

#[test]
fn a_filtered_run_claims_no_small_overhead() {
    let directory = Job::new(1, 1).path("work", &[1.0]).saved();
    for (file, is_known) in [("''", true), ("/a/filter", false)] {
        let settings = format!("SCOREP_FILTERING_FILE={file}\n");
        std::fs::write(directory.path().join("run/scorep.cfg"), settings).unwrap();
        assert_eq!(
            json(directory.path(), "report")["overhead"].is_object(),
            is_known
        );
    }
}

#[test]
fn a_demoted_function_that_is_too_short_to_time_is_named() {
    let report = |visits| {
        let mut job = Job::new(1, 1)
            .path("solve", &[1.0])
            .path(" get", &[1.0])
            .calls(visits, 0);
        let mark = ("partitur::untimed_visits".into(), "1".into());
        job.definitions.regions[2].attributes.push(mark);
        job.report()
    };
    let short = report(50_000_000);
    assert_eq!(short["warnings"][0]["kind"], "too_short");
    assert_eq!(short["next"], "partitur run --sample PROGRAM");
    assert!(report(2_000_000)["warnings"][0].is_null());
}
