//! What survives a copy.

use std::fs;

use partitur_otf2::*;

use crate::support::*;

const THREAD: LocationId = LocationId(0);

#[test]
fn unknown_records_and_values_survive() {
    let [(_a, original), (_b, copied), (_c, rewritten)] = [(); 3].map(|()| scratch());
    let unknown = |kind| UnknownRecord {
        kind,
        payload: vec![kind; 300],
    };
    let definitions: [Definition; 2] = [
        Definition::Unknown(unknown(99)),
        def::Region {
            id: RegionId(1),
            role: RegionRole(222),
            flags: RegionFlag(1 << 31),
            ..Default::default()
        }
        .into(),
    ];
    let event = Event::Unknown {
        kind: 200,
        payload: &[1, 2, 3],
    };
    let attributes = [Attribute::new(
        AttributeId(0),
        Value::Other(Type(77), 1 << 40),
    )];
    let snapshot = Snapshot::Unknown {
        kind: 30,
        payload: &[4],
    };

    let mut writer = ArchiveWriter::create(original.clone()).unwrap();
    define_basics(&mut writer, &[1]);
    definitions
        .iter()
        .for_each(|definition| writer.define(definition.clone()).unwrap());
    writer
        .events(THREAD)
        .unwrap()
        .write_with(1, &attributes, event)
        .unwrap();
    writer
        .snapshots(THREAD)
        .unwrap()
        .write(1, &[], snapshot)
        .unwrap();
    writer
        .local_definitions(THREAD)
        .unwrap()
        .write(definitions[0].clone())
        .unwrap();
    writer
        .markers()
        .unwrap()
        .write(MarkerRecord::Unknown(unknown(7)))
        .unwrap();
    let source = writer.into_reader().unwrap();
    assert!(copy(&source, &copied).unwrap().is_empty());
    rewrite(&source, &[THREAD], &rewritten);

    for layout in [copied, rewritten] {
        let archive = Archive::open(layout.anchor()).unwrap();
        assert!(
            archive
                .definitions()
                .unwrap()
                .records()
                .ends_with(&definitions)
        );
        let mut events = archive.events(THREAD).unwrap();
        let record = events.next().unwrap().unwrap();
        assert_eq!((record.event, record.attributes), (event, &attributes[..]));
        assert_eq!(
            archive
                .snapshots(THREAD)
                .unwrap()
                .unwrap()
                .next()
                .unwrap()
                .unwrap()
                .event,
            snapshot
        );
        assert_eq!(
            archive
                .local_definitions(THREAD)
                .unwrap()
                .next()
                .unwrap()
                .unwrap(),
            definitions[0].clone().into()
        );
        assert_eq!(
            archive.markers().unwrap().next().unwrap().unwrap(),
            MarkerRecord::Unknown(unknown(7))
        );
        assert!(otf2_print(&[], &layout).contains("UNKNOWN"));
    }
}

#[test]
fn a_damaged_trace_is_salvaged_and_marked() {
    let [(_a, original), (_b, copied)] = [(); 2].map(|()| scratch());
    let mut writer = small_chunks().create(original.clone()).unwrap();
    for location in [0, 1, 2].map(LocationId) {
        let mut events = writer.events(location).unwrap();
        (0..30_000).for_each(|time| events.enter(time, RegionId(0)).unwrap());
    }
    define_basics(&mut writer, &[30_000; 3]);
    let source = writer.into_reader().unwrap();
    fs::File::options()
        .write(true)
        .open(original.events(THREAD))
        .unwrap()
        .set_len(CHUNK + 1000)
        .unwrap();
    fs::remove_file(original.events(LocationId(2))).unwrap();
    let whole = source
        .events(THREAD)
        .unwrap()
        .map(seen)
        .filter(Result::is_ok)
        .count();

    assert_eq!(copy(&source, &copied).unwrap().len(), 2);
    assert_eq!(printed_events(&[], &copied).len(), whole + 30_000);
    assert_eq!(
        libotf2("seek", copied.directory(), &[&whole.to_string()]).trim(),
        (whole - 1).to_string()
    );
    let archive = Archive::open(copied.anchor()).unwrap();
    assert_eq!(
        archive
            .anchor()
            .properties
            .get("PARTITUR::COUNT::DAMAGED_ORIGINAL"),
        Some("2")
    );
}

#[test]
fn a_copy_overwrites_nothing() {
    let [(_a, original), (_b, linked), (_c, unused)] = [(); 3].map(|()| scratch());
    let source = random_archive(&original, &[100], 1);
    let events = events_of(&source, 0);
    std::os::unix::fs::symlink(original.location_directory(), linked.location_directory()).unwrap();
    for target in [&original, &linked] {
        assert!(copy(&source, target).is_err());
        assert_eq!(events_of(&source, 0), events);
    }
    assert!(!linked.anchor().exists());

    fs::write(original.local_definitions(THREAD), "damaged").unwrap();
    assert!(copy(&source, &unused).is_err());
    assert_eq!(fs::read_dir(unused.directory()).unwrap().count(), 0);
}
