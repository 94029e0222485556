//! Profiles from traces whose answers can be worked out by hand.

use partitur_analysis::summary::Amount::{Integer, Real};

use crate::script::{Outcome, trace};

#[test]
fn stalls_and_pauses_are_children_of_the_open_region() {
    let outcome = Outcome::of(&["0:begin 1:+a 2:f5 6:+b 7:off 9:-b 13:on 14:-a 20:end"]);
    let expected = "app 1×20 .a 1×13 ..MEASUREMENT OFF 1×4 ..TRACE BUFFER FLUSH 1×3 ..b 1×3 ...MEASUREMENT OFF 1×2";
    assert_eq!(outcome.tree(), expected);
    assert_eq!(outcome.warnings(), []);
}

#[test]
fn workers_go_under_the_path_that_forked_them() {
    let outcome = Outcome::of(&[
        "0:begin 0:+a 2:{0 2:+p 6:-p 6:}0 9:-a 10:+b 11:{0 11:+p 12:-p 13:}0 14:-b 14:end",
        // It begins the first team ahead of its master, and the second after it.
        "1:{0 3:+p 4:-p 5:}0 12:{0 12:+p 14:-p 14:}0",
    ]);
    assert_eq!(outcome.tree(), "app 1×17 .a 1×10 ..p 2×5 .b 1×6 ..p 2×3");
    let forker = outcome.region("a").times;
    assert_eq!(
        (forker.threads, forker.slowest, forker.mean()),
        (1, 9.0, Some(9.0))
    );
    assert_eq!(
        (
            outcome.summary.run.seconds,
            outcome.summary.run.thread_seconds
        ),
        (Some(14.0), 17.0)
    );
}

#[test]
fn a_worker_can_fork_a_team_of_its_own() {
    let outcome = Outcome::of(&[
        "0:+a 1:{0 9:}0 9:-a",
        "2:{0 2:+p 3:{1 3:+q 5:-q 5:}1 6:-p 6:}0",
        "4:{1 4:+q 5:-q 5:}1",
    ]);
    assert_eq!(outcome.tree(), "(program) 0×14 .a 1×14 ..p 1×5 ...q 2×3");
}

#[test]
fn an_interrupted_task_goes_on_elsewhere_as_the_same_visit() {
    let outcome = Outcome::of(&[
        "0:{0 0:+a 1:t1 1:+t 2:+u 4:t0 9:-a 9:}0",
        "0:{0 5:+b 6:t1 7:-u 8:-t 8:T1 8:t0 9:-b 9:}0",
    ]);
    assert_eq!(
        outcome.tree(),
        "(program) 0×13 .a 1×9 ..t 1×3 ...u 1×2 .b 1×4 ..t 0×2 ...u 0×1"
    );
    assert_eq!(outcome.warnings(), []);
    assert_eq!(outcome.region("t").times.mean(), Some(5.0));
}

#[test]
fn counters_and_bytes_go_to_the_innermost_region() {
    let outcome = Outcome::of(&[
        "0:c100 0:+a 1:c110 1:+b 1:w7 2:c150 2:-b 3:c155 3:-a 4:c900 4:+b 5:c901 5:-b",
    ]);
    let names: Vec<_> = outcome
        .summary
        .metrics
        .iter()
        .map(|m| (&*m.name, m.estimated))
        .collect();
    assert_eq!(
        names,
        [
            ("cpu-cycles", true),
            ("instructions", false),
            ("io_bytes_written", false)
        ]
    );
    let values = |region| {
        outcome
            .region(region)
            .metrics
            .iter()
            .map(|m| [m.own, m.total])
            .collect::<Vec<_>>()
    };
    assert_eq!(
        values("a"),
        [[15, 55], [30, 110], [0, 7]].map(|pair| pair.map(Integer))
    );
    assert_eq!(
        values("b"),
        [[41, 41], [82, 82], [7, 7]].map(|pair| pair.map(Integer))
    );
    let [ipc] = &outcome.summary.ratios[..] else {
        panic!()
    };
    assert_eq!(
        (
            ipc.name,
            ipc.estimated,
            ipc.own(&outcome.region("a").metrics)
        ),
        ("IPC", true, Some(2.0))
    );
    assert_eq!(ipc.own(&outcome.region("(program)").metrics), None);
}

#[test]
fn a_level_shows_its_highest_reading() {
    let outcome = Outcome::of(&[
        "0:l9 0:+a 1:l5 1:+b 2:l8 2:-b 3:l7 3:+c 4:l6 4:-c 5:l9 5:-a 6:l2 6:+d 7:l3 7:-d",
    ]);
    let peaks = ["a", "b", "c", "d"].map(|region| outcome.region(region).metrics[0].total);
    assert_eq!(peaks, [-5.0, -5.0, -6.0, -2.0].map(Real));
}

#[test]
fn bad_nesting_is_mended_and_counted() {
    let outcome = Outcome::of(&["0:-c 0:+a 1:+b 2:+c 4:-b 5:+z 7:off"]);
    let expected =
        "(program) 0×7 .a 1×7 ..b 1×3 ...c 1×2 ..(undefined region 25) 1×2 ...MEASUREMENT OFF 1×0";
    assert_eq!(outcome.tree(), expected);
    assert_eq!(
        outcome.warnings(),
        [("left_open", 2), ("unmatched_leaves", 2)]
    );
}

#[test]
fn a_damaged_location_keeps_its_earlier_events_and_the_others_theirs() {
    let trace = trace(&["0:+a 3:-a 5:+b 6:-b", "0:+c 8:-c", "0:+d 1:-d"]);
    let cut = std::fs::File::options()
        .write(true)
        .open(trace.path().join("traces/0.evt"))
        .unwrap();
    cut.set_len(45).unwrap();
    std::fs::remove_file(trace.path().join("traces/2.evt")).unwrap();
    let outcome = Outcome::at(trace.path());
    assert_eq!(outcome.tree(), "(program) 0×11 .c 1×8 .a 1×3");
    assert_eq!(outcome.warnings(), [("damaged_trace", 2)]);
}

#[test]
fn random_events_always_give_self_times_that_add_up() {
    let words = [
        "+a", "+b", "-a", "-b", "{0", "}0", "{1", "}1", "t0", "t1", "t2", "T1", "f40", "c5", "off",
        "on", "begin", "end",
    ];
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut script = || {
            (0..60)
                .map(|time| format!("{time}:{} ", words[rng.usize(..words.len())]))
                .collect::<String>()
        };
        let summary = Outcome::of(&[&script(), &script(), &script()]).summary;
        let own = summary.regions.iter().map(|region| region.costs.times.own);
        assert!(own.clone().all(|own| own >= 0.0), "seed {seed}");
        assert_eq!(own.sum::<f64>(), summary.run.thread_seconds, "seed {seed}");
        assert!(summary.run.seconds <= Some(59.0), "seed {seed}");
    }
}
