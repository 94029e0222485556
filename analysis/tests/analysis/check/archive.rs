//! The rules on definitions, files, snapshots, markers and thumbnails.

use std::fs;
use std::process::Command;

use partitur_analysis::check::{Rule, Severity, check};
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
    assert_eq!(
        written
            .report()
            .findings
            .tallies()
            .next()
            .unwrap()
            .examples
            .len(),
        5
    );
}

fn replace(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    let at = bytes
        .windows(old.len())
        .position(|window| window == old)
        .unwrap();
    bytes[at..at + new.len()].copy_from_slice(new);
}

#[test]
fn time_order() {
    let written = Fixture::new()
        .timed(MAIN, &[(100, enter(0)), (777, leave(0))])
        .close();
    written.edit("traces/0.evt", |bytes| {
        replace(bytes, &777u64.to_le_bytes(), &99u64.to_le_bytes())
    });
    assert_eq!(written.found(), ["time-order 0:2"]);
    expect(
        &[
            Event::BufferFlush { stop_time: 10 },
            Event::BufferFlush { stop_time: 19 },
        ],
        &["time-order 2"],
    );
}

#[test]
fn attributes() {
    let written = |list: &[(u32, Value)]| {
        let list: Vec<_> = list
            .iter()
            .map(|&(id, value)| Attribute::new(AttributeId(id), value))
            .collect();
        Fixture::new()
            .write(MAIN, |writer| {
                writer.write_with(1, &list, metric(FREE)).unwrap()
            })
            .close()
    };
    assert_eq!(
        written(&[(1, RegionId::UNDEFINED.into()), (0, Value::U64(1))])
            .found()
            .concat(),
        ""
    );
    assert_eq!(written(&[(2, Value::U64(1))]).found(), ["reference 0:1"]);
    assert_eq!(
        written(&[(1, RegionId(3).into())]).found(),
        ["reference 0:1"]
    );
    assert_eq!(written(&[(0, Value::I64(1))]).found(), ["attribute 0:1"]);
    // The writer refuses a repeated id, so id 77 becomes a second id 1 afterwards.
    let twice = written(&[(1, RegionId(0).into()), (77, RegionId(0).into())]);
    twice.edit("traces/0.evt", |bytes| replace(bytes, &[1, 77], &[1, 1]));
    assert_eq!(twice.found(), ["attribute 0:1"]);
}

#[test]
fn snapshots() {
    let found = |announced, records: &[Snapshot<'static>]| {
        let mut fixture = Fixture::new().on(MAIN, &[enter(0), leave(0)]);
        fixture.archive.set_snapshot_count(announced);
        let mut writer = fixture.archive.snapshots(MAIN).unwrap();
        records
            .iter()
            .for_each(|&record| writer.write(15, &[], record).unwrap());
        writer.close().unwrap();
        fixture.found().join(", ")
    };
    let (start, end) = (
        Snapshot::Start { records: 1 },
        Snapshot::End { resume_at: 2 },
    );
    let entered = |original_time, region| Snapshot::Event {
        original_time,
        event: enter(region),
    };
    assert_eq!(found(1, &[start, entered(10, 0), end]), "");
    assert_eq!(found(0, &[start, entered(10, 0), end]), "anchor location 0");
    assert_eq!(
        found(1, &[start, entered(10, 3), end]),
        "reference snapshot record 2"
    );
    assert_eq!(
        found(1, &[start, entered(16, 0), end]),
        "snapshot snapshot record 2"
    );
    assert_eq!(found(1, &[start, end]), "snapshot snapshot record 2");
    assert_eq!(
        found(1, &[start, entered(10, 0)]),
        "snapshot snapshot record 2"
    );
    assert_eq!(
        found(1, &[entered(10, 0), end]),
        "snapshot snapshot record 1 x2"
    );
    assert_eq!(
        found(1, &[start, entered(10, 0), Snapshot::End { resume_at: 4 }]),
        "snapshot snapshot record 3"
    );
}

#[test]
fn markers() {
    let found = |second: MarkerRecord| {
        let fixture = Fixture::new();
        let mut writer = fixture.archive.markers().unwrap();
        writer
            .write(MarkerDefinition {
                id: MarkerId(0),
                ..Default::default()
            })
            .unwrap();
        writer.write(second).unwrap();
        writer.close().unwrap();
        fixture.found().concat()
    };
    let marker = |id, scope_kind, scope| {
        Marker {
            definition: MarkerId(id),
            scope_kind,
            scope,
            ..Default::default()
        }
        .into()
    };
    assert_eq!(found(marker(0, MarkerScope::GLOBAL, 99)), "");
    assert_eq!(found(marker(0, MarkerScope::LOCATION, 2)), "");
    assert_eq!(
        found(marker(0, MarkerScope::LOCATION_GROUP, 2)),
        "reference marker record 2"
    );
    assert_eq!(
        found(marker(1, MarkerScope::GLOBAL, 0)),
        "reference marker record 2"
    );
    assert_eq!(
        found(
            MarkerDefinition {
                id: MarkerId(0),
                ..Default::default()
            }
            .into()
        ),
        "duplicate-id marker record 2"
    );
}

#[test]
fn thumbnails() {
    let written = |region| {
        let mut fixture = Fixture::new();
        let header = ThumbnailHeader {
            name: "pic".into(),
            samples: 1,
            definitions: vec![region],
            ..Default::default()
        };
        let mut writer = fixture.archive.thumbnail(header).unwrap();
        writer
            .write(ThumbnailSample {
                baseline: 0,
                values: vec![1],
            })
            .unwrap();
        writer.close().unwrap();
        fixture.close()
    };
    assert_eq!(written(3).found(), ["reference thumbnail 0"]);
    let sound = written(2);
    assert_eq!(sound.found().concat(), "");
    // The name, an empty description, the kind, and the number of samples.
    sound.edit("traces.0.thumb", |bytes| {
        replace(bytes, b"pic\0\0\0\x01\x01", b"pic\0\0\0\x01\x02")
    });
    sound.edit_anchor(|anchor| anchor.thumbnails = u32::MAX);
    assert_eq!(
        sound.found(),
        ["unreadable thumbnail 1", "thumbnail thumbnail 0"]
    );
}

fn busy() -> Written {
    let events = |peer| -> Vec<_> {
        let isend = Event::MpiIsend {
            receiver: peer,
            comm: WORLD,
            tag: 0,
            bytes: 8,
            request: 1,
        };
        (0..20)
            .flat_map(|n| {
                [
                    enter(0),
                    acquire(n),
                    isend,
                    receive(peer),
                    sent(1),
                    release(n),
                    leave(0),
                ]
            })
            .collect()
    };
    Fixture::new()
        .on(MAIN, &events(1))
        .on(PEER, &events(0))
        .on(WORKER, &[open(FILE), close(FILE)])
        .close()
}

#[test]
fn damage_is_one_finding_with_file_and_offset_after_what_was_read() {
    for location in [MAIN, PEER] {
        let (written, file) = (busy(), format!("traces/{location}.evt"));
        written.edit(&file, |bytes| bytes.truncate(bytes.len() - 45));
        assert_eq!(written.found(), [format!("unreadable {location}:136")]);
        let report = written.report();
        assert_eq!(report.events, 136 + 140 + 2);
        let message = &report.findings.tallies().next().unwrap().examples[0].message;
        assert!(
            message.contains(&format!("{file}: the file is cut off at offset ")),
            "{message}"
        );

        fs::remove_file(written.directory.path().join(file)).unwrap();
        assert_eq!(written.found(), [format!("unreadable location {location}")]);
    }
    let written = busy();
    written.edit("traces.def", |bytes| bytes.truncate(130));
    assert_eq!(written.found(), ["unreadable trace"]);
    assert_eq!(written.report().events, 282);
}

#[test]
fn any_changed_byte_ends_in_a_report() {
    let (written, mut random) = (busy(), fastrand::Rng::with_seed(3));
    let mut faulty = 0;
    for file in ["traces.def", "traces/0.evt", "traces/1.evt"].repeat(200) {
        let mut original = Vec::new();
        written.edit(file, |bytes| {
            original = bytes.clone();
            bytes[random.usize(..original.len())] = random.u8(..);
        });
        faulty += written.report().findings.count(Severity::Fault).min(1);
        written.edit(file, |bytes| *bytes = original);
    }
    assert!(faulty > 300, "{faulty}");
}

#[test]
fn repeated_findings_are_counted() {
    let strays: Vec<_> = (0..900).map(|request| sent(request % 7)).collect();
    let written = Fixture::new().on(MAIN, &strays).on(PEER, &strays).close();
    assert_eq!(written.found(), ["request 0:1 x1800"]);
    assert_eq!(
        written
            .report()
            .findings
            .tallies()
            .next()
            .unwrap()
            .examples
            .len(),
        3
    );
}

#[test]
fn what_libotf2s_tools_add_is_sound() {
    let written = busy();
    let anchor = written.archive.layout().anchor();
    for tool in [
        &["otf2-snapshots", "-n", "40"][..],
        &["otf2-marker", "--add-def", "group", "kind", "LOW"],
        &[
            "otf2-marker",
            "--add",
            "group",
            "kind",
            "20",
            "LOCATION:2",
            "text",
        ],
    ] {
        let output = Command::new(tool[0])
            .args(&tool[1..])
            .arg(&anchor)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let report = written.report();
    assert_eq!(summary(&report).concat(), "");
    assert!(
        report.snapshots >= 8 && report.thumbnails == 1 && report.markers == 1,
        "{report:?}"
    );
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
