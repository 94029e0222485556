//! The rules on definitions and the anchor.

use partitur_otf2::*;

use super::events::*;
use super::fixture::*;

#[track_caller]
fn expect_of(definition: impl Into<Definition>, rule: &str) {
    let fixture = Fixture::new().with(definition);
    let expected = format!("{rule} definition {}", fixture.definitions.len());
    assert_eq!(fixture.found(), [expected]);
}

fn group(kind: GroupType, member: u64) -> def::Group {
    def::Group {
        id: GroupId(4),
        members: vec![member],
        kind,
        paradigm: Paradigm::MPI,
        ..Default::default()
    }
}

#[test]
fn definitions() {
    expect_of(
        def::Region {
            id: RegionId(2),
            ..Default::default()
        },
        "duplicate-id",
    );
    expect_of(
        def::Region {
            id: RegionId(3),
            file: StringId(1),
            ..Default::default()
        },
        "reference",
    );
    expect_of(
        def::LocationProperty {
            location: MAIN,
            name: NAME,
            value: RegionId(3).into(),
        },
        "reference",
    );
    expect_of(group(GroupType::LOCATIONS, 3), "reference");
    expect_of(group(GroupType::REGIONS, 3), "reference");
    expect_of(
        def::MetricInstance {
            id: MetricId(3),
            class: FREE,
            scope: 3,
            ..Default::default()
        },
        "reference",
    );
    let id = CallingContextId(6);
    expect_of(
        def::CallingContext {
            id,
            parent: id,
            ..Default::default()
        },
        "definition-order",
    );
    expect_of(group(GroupType::COMM_GROUP, 2), "definition");
    expect_of(
        def::Comm {
            id: CommId(3),
            group: GroupId(0),
            ..Default::default()
        },
        "definition",
    );
    expect_of(
        def::MetricInstance {
            id: MetricId(3),
            class: INSTANCE,
            ..Default::default()
        },
        "definition",
    );
    expect_of(
        def::IoPreCreatedHandleState {
            handle: FILE,
            ..Default::default()
        },
        "definition",
    );
    expect_of(
        Definition::Unknown(UnknownRecord {
            kind: 200,
            payload: vec![],
        }),
        "unknown-record",
    );

    let mut late = Fixture::new();
    late.definitions.swap(1, 2);
    assert_eq!(late.found(), ["definition-order definition 2 x2"]);
}

#[test]
fn topologies() {
    let (axis, topology) = (CartDimensionId(0), CartTopologyId(0));
    let found = |rank, coordinates: &[u32]| {
        Fixture::new()
            .with(def::CartDimension {
                id: axis,
                size: 2,
                ..Default::default()
            })
            .with(def::CartTopology {
                id: topology,
                name: NAME,
                comm: WORLD,
                dimensions: vec![axis],
            })
            .with(def::CartCoordinate {
                topology,
                rank,
                coordinates: coordinates.into(),
            })
            .found()
            .concat()
    };
    assert_eq!(found(1, &[1]), "");
    assert!(found(2, &[1]).starts_with("rank "));
    assert!(found(1, &[2]).starts_with("definition "));
    assert!(found(1, &[0, 0]).starts_with("definition "));
}

#[test]
fn clock() {
    let mut missing = Fixture::new();
    missing.definitions.remove(0);
    assert_eq!(missing.found(), ["clock trace"]);
    let mut stopped = Fixture::new();
    stopped.definitions[0] = def::ClockProperties::default().into();
    assert_eq!(stopped.found(), ["clock definition 1"]);
    let found = |first, last| {
        Fixture::new()
            .timed(MAIN, &[(first, enter(0)), (last, leave(0))])
            .found()
            .concat()
    };
    assert_eq!(found(1, 10_001), "");
    assert_eq!(found(0, 5), "clock-range 0:1");
    assert_eq!(found(5, 10_002), "clock-range 0:2");
}

#[test]
fn counts() {
    for (stated, expected) in [(3, "event-count location 0"), (0, "uncounted location 0")] {
        let mut fixture = Fixture::new().on(MAIN, &[enter(0), leave(0)]);
        fixture.location(MAIN).events = stated;
        assert_eq!(fixture.found(), [expected]);
    }
    let written = Fixture::new().close();
    written.edit_anchor(|anchor| (anchor.locations, anchor.global_definitions) = (4, 1));
    assert_eq!(written.found(), ["anchor trace x2"]);
}
