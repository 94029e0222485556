//! The rules on regions, their values, and any event.

use partitur_otf2::Event::*;
use partitur_otf2::*;

use super::events::*;
use super::fixture::*;

#[test]
fn nesting() {
    expect(
        &[enter(0), enter(1), enter(1), leave(1), leave(1), leave(0)],
        &[],
    );
    expect(&[enter(0), leave(0), leave(0)], &["nesting 3"]);
    expect(&[enter(0), leave(1), leave(0)], &["nesting 2"]);
    expect(&[enter(0), enter(1), leave(0), leave(1)], &["nesting 3"]);
    expect(
        &[enter(0), enter(1), enter(2), leave(1), leave(0)],
        &["nesting 4", "open-region 3"],
    );
    expect(&[enter(0), enter(1)], &["open-region 1 x2"]);
}

#[test]
fn a_gap_excuses_only_what_follows_it() {
    expect(&[off(), on(), leave(0)], &["?nesting 3", "gap 1"]);
    expect(&[leave(0), off(), on()], &["nesting 1", "gap 2"]);
    expect(&[off(), on(), sent(1)], &["?request 3", "gap 1"]);
    expect(
        &[off(), on(), enter(9), leave(9)],
        &["reference 3 x2", "gap 1"],
    );
}

#[test]
fn a_recorder_can_admit_to_missing_events() {
    let mut fixture = Fixture::new().on(PEER, &[sent(1), release(1)]);
    fixture
        .archive
        .properties_mut()
        .set_bool("OTF2::MPI_COMMUNICATION_COMPLETE", false)
        .unwrap();
    assert_eq!(fixture.found(), ["lock 1:2", "?request 1:1"]);
}

#[test]
fn references_and_ranks() {
    expect(&[enter(3), leave(3)], &["reference 1 x2"]);
    expect(&[enter(u32::MAX), leave(u32::MAX)], &["reference 1 x2"]);
    expect(&[metric(MetricId(3))], &["reference 1"]);
    expect(&[seek(IoHandleId(5))], &["reference 1"]);
    expect(
        &[IoDeleteFile {
            paradigm: IoParadigmId(1),
            file: IoFileId(1),
        }],
        &["reference 1 x2"],
    );
    expect(
        &[
            ProgramBegin {
                name: StringId::UNDEFINED,
                arguments: &[StringId(1)],
            },
            program_end(),
        ],
        &["reference 1"],
    );
    expect(
        &[MpiSend {
            receiver: 0,
            comm: CommId(3),
            tag: 0,
            bytes: 0,
        }],
        &["reference 1"],
    );
    expect(&[send(2)], &["rank 1"]);
    expect(&[receive(u32::MAX)], &["rank 1"]);
    expect(
        &[MpiCollectiveBegin, collective(CollectiveOp::BCAST, 2)],
        &["rank 2"],
    );
    expect(&[put(STATIC_WINDOW, 2, 1), done(1)], &["rank 1"]);
}

#[test]
fn parameters() {
    let [text, signed, unsigned] = [0, 1, 2].map(ParameterId);
    let string = |parameter| ParameterString {
        parameter,
        string: NAME,
    };
    let int = |parameter| ParameterInt {
        parameter,
        value: -1,
    };
    let uint = |parameter| ParameterUnsignedInt {
        parameter,
        value: 1,
    };
    expect(
        &[
            enter(0),
            string(text),
            int(signed),
            uint(unsigned),
            leave(0),
        ],
        &[],
    );
    expect(
        &[
            enter(0),
            string(signed),
            int(unsigned),
            uint(text),
            leave(0),
        ],
        &["parameter 2 x3"],
    );
    expect(&[int(signed)], &["stray-event 1"]);
}

#[test]
fn metrics() {
    const REAL: &[MetricValue] = &[MetricValue {
        value_type: Type::DOUBLE,
        bits: 0,
    }];
    expect(
        &[Metric {
            metric: FREE,
            values: REAL,
        }],
        &["metric 1"],
    );
    expect(
        &[Metric {
            metric: FREE,
            values: &[],
        }],
        &["metric 1"],
    );
    let instance = [metric(INSTANCE)];
    assert_eq!(
        Fixture::new()
            .on(MAIN, &instance)
            .on(PEER, &instance)
            .found(),
        ["metric 0:1"]
    );

    let found = |events: &[Timed]| Fixture::new().timed(PEER, events).found();
    let strict = metric(STRICT);
    assert_eq!(
        found(&[
            (1, strict),
            (1, enter(0)),
            (2, metric(FREE)),
            (3, strict),
            (3, leave(0))
        ]),
        NOTHING
    );
    assert_eq!(
        found(&[(1, strict), (1, enter(0)), (3, leave(0))]),
        ["synchronous-metric 1:3"]
    );
    assert_eq!(
        found(&[(1, strict), (2, enter(0)), (3, strict), (3, leave(0))]),
        ["synchronous-metric 1:1"]
    );
    assert_eq!(
        found(&[(1, strict), (2, strict)]),
        ["synchronous-metric 1:1 x2"]
    );
}

#[test]
fn calling_contexts() {
    expect(
        &[
            enter_context(1, 3),
            sample(2, 2),
            sample(2, 0),
            leave_context(3),
            sample(0, 1),
            sample(5, 3),
        ],
        &[],
    );
    expect(
        &[enter_context(0, 2), leave_context(1)],
        &["nesting 2", "open-region 1"],
    );
    expect(&[sample(2, 5)], &["unwind-distance 1"]);
    expect(&[sample(5, 3), sample(2, 1)], &["unwind-distance 2"]);
    // After a Leave, the previous context is the parent of the one that was left.
    expect(
        &[enter_context(1, 3), leave_context(1), sample(1, 0)],
        &["unwind-distance 3"],
    );
    let mixed = Fixture::new()
        .on(MAIN, &[enter(0), leave(0)])
        .on(PEER, &[sample(0, 2)]);
    assert_eq!(mixed.found(), ["mixed-calls 1:1"]);
}

#[test]
fn program_begin_and_end() {
    let (begin, end) = (program_begin(), program_end());
    expect(&[begin, enter(0), leave(0), end], &[]);
    expect(&[begin], &["program 1"]);
    expect(&[end], &["program 1"]);
    expect(&[begin, begin, end], &["program 2"]);
    expect(&[enter(0), begin, end, leave(0)], &["program 1 x2"]);
    let found = |main: &[Timed], worker: &[Timed]| {
        Fixture::new()
            .timed(MAIN, main)
            .timed(WORKER, worker)
            .found()
    };
    assert_eq!(
        found(&[(1, begin)], &[(1, enter(0)), (2, leave(0)), (2, end)]),
        NOTHING
    );
    assert_eq!(
        found(&[(1, begin), (2, end)], &[(2, enter(0)), (3, leave(0))]),
        ["program 2:2"]
    );
    assert_eq!(found(&[(1, begin), (2, end)], &[(2, end)]), ["program 2:1"]);

    let mut device = Fixture::new().on(PEER, &[begin, end]);
    device.definitions[4] = def::LocationGroup {
        id: LocationGroupId(1),
        kind: LocationGroupType::ACCELERATOR,
        ..Default::default()
    }
    .into();
    assert_eq!(device.found(), ["program 1:1"]);
}

#[test]
fn unknown_events_are_remarked_on() {
    expect(
        &[Unknown {
            kind: 200,
            payload: &[1],
        }],
        &["unknown-record 1"],
    );
}
