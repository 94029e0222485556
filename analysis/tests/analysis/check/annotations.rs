//! The rules on snapshots, markers and thumbnails.

use std::process::Command;

use partitur_otf2::*;

use super::damage::{busy, replace};
use super::events::*;
use super::fixture::*;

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
