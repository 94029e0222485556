//! Nothing is counted twice, whatever the profile's shape.

use std::io::Cursor;

use partitur_analysis::summary::Amount;
use partitur_cube::*;

use crate::script::Outcome;

#[test]
fn recursion_counts_once_in_totals_and_each_time_in_means() {
    let outcome = Outcome::of(&["0:+f 1:+g 2:+f 4:-f 5:-g 10:-f", "0:+g 0:+f 3:-f 3:-g"]);
    let f = outcome.region("f").times;
    assert_eq!(
        (f.own, f.total, f.slowest, f.visits, f.threads),
        (11.0, 13.0, 10.0, 3, 2)
    );
    assert_eq!((f.min, f.mean(), f.max), (Some(2.0), Some(5.0), Some(10.0)));
    assert_eq!(outcome.regions[0], "f");
}

#[test]
fn a_region_with_the_programs_name_has_its_own_row() {
    let outcome = Outcome::of(&["0:begin-p 7:+p 9:-p 10:end"]);
    let rows = outcome.summary.regions.iter().map(|row| row.costs.times);
    let rows = rows.map(|times| (times.own, times.visits));
    assert_eq!(Vec::from_iter(rows), [(8.0, 1), (2.0, 1)]);
}

#[test]
fn recursion_50_000_deep_needs_no_stack() {
    let script: String = (0..100_000)
        .map(|time| format!("{time}:{}f ", if time < 50_000 { '+' } else { '-' }))
        .collect();
    let outcome = Outcome::of(&[&script]);
    assert_eq!(outcome.summary.call_paths.last().unwrap().depth, 50_000);
    assert_eq!(outcome.region("f").times.total, 99_999.0);
}

#[test]
fn exclusive_times_huge_counts_and_maxima() {
    let metric = |name, value_type| Metric::new(name, MetricKind::Exclusive, value_type, "");
    let definitions = Definitions {
        metrics: vec![
            metric("time", ValueType::Double),
            metric("count", ValueType::Uint64),
            metric("peak", ValueType::MaxDouble),
        ],
        regions: vec![Region::new("outer"), Region::new("inner")],
        call_nodes: vec![CallNode::new(None, 0), CallNode::new(Some(0), 1)],
        system_nodes: vec![SystemNode::new(None, "node", "host")],
        location_groups: vec![LocationGroup::process(0, 0, "Process")],
        locations: vec![
            Location::thread(0, 0, "first"),
            Location::thread(0, 1, "second"),
        ],
        ..Definitions::default()
    };
    let mut writer = Writer::new(Cursor::new(Vec::new()), &definitions).unwrap();
    let reals = |node: usize, row: &mut [f64]| {
        row.copy_from_slice(&[[1.0, 2.0], [8.0, 4.0]][node]);
        Ok(())
    };
    let counts = |_, row: &mut [u64]| {
        row.fill(u64::MAX);
        Ok(())
    };
    writer.write_metric(0, reals).unwrap();
    writer.write_metric(1, counts).unwrap();
    writer.write_metric(2, reals).unwrap();

    let outcome =
        Outcome::from(&Reader::from_bytes(writer.finish().unwrap().into_inner()).unwrap());
    let outer = outcome.region("outer");
    assert_eq!(
        (outer.times.own, outer.times.total, outer.times.slowest),
        (3.0, 15.0, 9.0)
    );
    assert_eq!((outer.times.mean(), outer.times.min), (None, None));
    assert_eq!(
        outer.metrics[0].total,
        Amount::Integer(4 * i128::from(u64::MAX))
    );
    assert_eq!(
        [outer.metrics[1].own, outer.metrics[1].total],
        [2.0, 8.0].map(Amount::Real)
    );
}

#[test]
fn scoreps_tasks_phases_and_instances_count_once() {
    let Some(shared) = crate::shared() else {
        return;
    };
    let reference = shared.join("reference");
    let cases = [
        ("openmp", "!$omp task @openmp.c:30", 4),
        ("user-c", "phase", 2),
        ("user-c", "dynamic", 2),
        ("pthread", "add", 6),
    ];
    for (program, region, visits) in cases {
        let profile = Reader::open(reference.join(program).join("scorep-6.0/profile.cubex"));
        let outcome = Outcome::from(&profile.unwrap());
        let (summary, times) = (&outcome.summary, outcome.region(region).times);
        assert_eq!(times.visits, visits);
        assert!(times.min <= times.mean() && times.mean() <= times.max && times.max < Some(1e-4));
        let own: f64 = summary
            .regions
            .iter()
            .map(|region| region.costs.times.own.abs())
            .sum();
        assert!(
            (own / summary.run.thread_seconds - 1.0).abs() < 1e-9,
            "{program}"
        );
    }
}

#[test]
fn a_profile_without_times_has_no_slowest_rank() {
    let Some(shared) = crate::shared() else {
        return;
    };
    let profile = Reader::open(shared.join("samples/pycubexr-values/cube-values_example.cubex"));
    let run = Outcome::from(&profile.unwrap()).summary.run;
    assert_eq!((run.seconds, run.outside_mpi), (None, None));
}
