//! Merging, seeking and looking up.

use std::fs;
use std::ops::ControlFlow;
use std::os::unix::fs::FileExt;

use partitur_otf2::*;

use crate::support::*;

fn merged(archive: &Archive) -> MergedEvents {
    archive.merged_events(&archive.definitions().unwrap().location_ids())
}

fn sorted_events(archive: &Archive) -> Vec<Seen> {
    let mut events: Vec<_> = (0..archive.anchor().locations)
        .flat_map(|id| events_of(archive, id))
        .collect();
    events.sort_by_key(|&(time, location, _)| (time, location));
    events
}

#[test]
fn a_merge_is_a_stable_sort_by_time_and_location() {
    let shapes: [&[u64]; 6] = [
        &[],
        &[500],
        &[0, 0],
        &[300, 0, 1],
        &[20_000, 9000, 40, 33],
        &[70; 130],
    ];
    // Many ties, few, and times that span all 64 bits and end at the largest.
    for step in [1, 1000, u64::MAX / 20] {
        for events in shapes {
            let (_directory, layout) = scratch();
            let archive = random_archive(&layout, events, step);
            let all: Vec<_> = merged(&archive).map(seen).collect::<Result<_>>().unwrap();
            assert_eq!(all.len() as u64, events.iter().sum());
            assert!(all == sorted_events(&archive), "{step} {events:?}");
        }
    }
}

#[test]
fn seeking_finds_what_reading_in_order_does() {
    let (_directory, layout) = scratch();
    let archive = random_archive(&layout, &[35_000], 2);
    let events = events_of(&archive, 0);
    let file = fs::File::options()
        .write(true)
        .open(layout.events(LocationId(0)))
        .unwrap();
    assert!(file.metadata().unwrap().len() > 3 * CHUNK);

    let (mut reader, mut random) = (
        archive.events(LocationId(0)).unwrap(),
        fastrand::Rng::with_seed(1),
    );
    let mut chunk_starts = vec![0];
    while reader.next().unwrap().is_some() {
        if reader.offset() / CHUNK == chunk_starts.len() as u64 {
            chunk_starts.push(reader.position() as usize - 1);
        }
    }
    let near_starts = chunk_starts
        .iter()
        .flat_map(|&start| [start.saturating_sub(1), start, start + 1]);
    let mut targets: Vec<_> = near_starts.chain([34_999, 35_000, 40_000]).collect();
    random.shuffle(&mut targets);

    for has_wrong_numbers in [false, true] {
        if has_wrong_numbers {
            file.write_all_at(&[7, 0, 0], 2 * CHUNK + 2).unwrap();
        }
        for &target in &targets {
            reader.seek(target as u64).unwrap();
            assert_eq!(reader.position(), target.min(events.len()) as u64);
            assert_eq!(
                reader.next().unwrap().map(seen).as_ref(),
                events.get(target)
            );

            let time = events.get(target).map_or(u64::MAX, |event| event.0);
            let first = events.partition_point(|event| event.0 < time);
            reader.seek_time(time).unwrap();
            assert_eq!(reader.position(), first as u64);
            assert_eq!(reader.next().unwrap().map(seen).as_ref(), events.get(first));
        }
    }
}

#[test]
fn a_merge_seeks_back_and_forth() {
    for shape in [&[900][..], &[900, 20_000, 5]] {
        let (_directory, layout) = scratch();
        let archive = random_archive(&layout, shape, 10);
        let (events, mut reader) = (sorted_events(&archive), merged(&archive));
        for time in [3000, 0, 70_000, u64::MAX, 17] {
            reader.seek_time(time);
            let first = events.partition_point(|event| event.0 < time);
            for index in first..first + 100 {
                assert_eq!(reader.next().unwrap().map(seen).as_ref(), events.get(index));
            }
        }
    }
}

#[test]
fn snapshots_merge_and_lead_back_into_the_events() {
    let (_directory, layout) = scratch();
    let mut writer = ArchiveWriter::create(layout).unwrap();
    let (locations, region) = ([0, 1, 2].map(LocationId), RegionId(0));
    for location in locations {
        let mut events = writer.events(location).unwrap();
        (0..100).for_each(|time| events.enter(time * 10, region).unwrap());
    }
    for location in &locations[..2] {
        let mut snapshots = writer.snapshots(*location).unwrap();
        for time in [205, 605] {
            let enter = Snapshot::Event {
                original_time: 0,
                event: Event::Enter { region },
            };
            for record in [
                Snapshot::Start { records: 1 },
                enter,
                Snapshot::End {
                    resume_at: time / 10 + 2,
                },
            ] {
                snapshots.write(time, &[], record).unwrap();
            }
        }
    }
    define_basics(&mut writer, &[100; 3]);
    let archive = writer.into_reader().unwrap();

    let (mut snapshots, mut names) = (archive.merged_snapshots(&locations), Vec::new());
    snapshots.seek_time(300);
    while let Some(record) = snapshots.next().unwrap() {
        names.push(format!(
            "{} {} {}",
            record.time,
            record.location,
            record.event.name()
        ));
        if let Snapshot::End { resume_at } = record.event {
            let mut events = archive.events(record.location).unwrap();
            events.seek(resume_at - 1).unwrap();
            assert_eq!(events.next().unwrap().unwrap().time, 610);
        }
    }
    assert_eq!(
        names.join(","),
        "605 0 SnapshotStart,605 0 Enter,605 0 SnapshotEnd,605 1 SnapshotStart,605 1 Enter,605 1 SnapshotEnd"
    );
}

#[cfg(feature = "parallel")]
#[test]
fn locations_are_read_in_parallel() {
    use rayon::prelude::*;
    let (_directory, layout) = scratch();
    let archive = random_archive(&layout, &[10, 0, 3000, 7], 5);
    let locations = archive.definitions().unwrap().location_ids();
    let count = |reader: Result<EventReader>| reader.unwrap().map(seen).count();
    assert_eq!(
        archive
            .par_events(&locations)
            .map(count)
            .collect::<Vec<_>>(),
        [10, 0, 3000, 7]
    );
}

#[test]
fn definitions_are_found_by_any_id() {
    let ids = [1, 0, 2, u32::MAX - 1, 1].map(StringId);
    let string = |(index, id)| {
        def::String {
            id,
            text: format!("{index}"),
        }
        .into()
    };
    let mut definitions: Definitions = ids.into_iter().enumerate().map(string).collect();
    assert_eq!(
        ids.map(|id| definitions.string(id).unwrap()),
        ["0", "1", "2", "3", "0"]
    );
    assert_eq!(definitions.string(StringId::UNDEFINED), None);

    let members = vec![MetricMemberId(4), MetricMemberId::UNDEFINED];
    definitions.push(
        def::MetricClass {
            id: MetricId(0),
            members,
            ..Default::default()
        }
        .into(),
    );
    definitions.push(
        def::MetricInstance {
            id: MetricId(1),
            class: MetricId(0),
            ..Default::default()
        }
        .into(),
    );
    definitions.push(
        def::MetricMember {
            id: MetricMemberId(4),
            name: ids[3],
            ..Default::default()
        }
        .into(),
    );
    let class = Definition::from(definitions.metric_class(MetricId(1)).unwrap().clone());
    assert_eq!(
        definitions
            .describe(&class, &[Attribute::new(AttributeId(9), ids[2])])
            .to_string(),
        r#"MetricClass id=0 members=[4:"3",none] occurrence=SYNCHRONOUS_STRICT recorder_kind=UNKNOWN +9=2:"2""#
    );
}

#[test]
fn fields_that_old_producers_leave_out_get_their_defaults() {
    let (_directory, layout) = scratch();
    let archive = random_archive(&layout, &[], 0);
    let records: [&[u8]; 4] = [
        // Region 0 named 7, of the old kind 29; Group 0 of the old kind 6; RmaWin; a property.
        &[15, 8, 0, 1, 7, 0, 29, 0, 0, 0],
        &[18, 6, 0, 0, 6, 1, 1, 0],
        &[24, 3, 0, 0, 0],
        &[26, 4, 0, 0, 1, 5],
    ];
    let header = [&[3, 0x42][..], &[0; 16]].concat();
    fs::write(
        layout.global_definitions(),
        [&header, &records.concat()[..], &[2]].concat(),
    )
    .unwrap();
    let line = |record: Result<Definition>| {
        Definitions::default()
            .describe(&record.unwrap(), &[])
            .to_string()
    };
    assert_eq!(
        archive
            .global_definitions()
            .unwrap()
            .map(line)
            .collect::<Vec<_>>(),
        [
            "Region id=0 name=7 description=0 file=0 begin_line=0 end_line=0 canonical_name=7 role=CODE paradigm=USER flags=DYNAMIC|PHASE",
            "Group id=0 name=0 members=[0] kind=COMM_LOCATIONS paradigm=MPI flags=NONE",
            "RmaWin id=0 name=0 comm=0 flags=CREATE_DESTROY_EVENTS",
            "SystemTreeNodeProperty node=0 name=0 value=5",
        ]
    );
}

#[test]
fn reading_goes_on_after_the_event_at_which_a_visit_broke() {
    let (_directory, layout) = scratch();
    let archive = random_archive(&layout, &[12_000], 3);
    let (mut reader, mut events) = (archive.events(LocationId(0)).unwrap(), Vec::new());
    let mut visit = |record: Record<'_>| {
        events.push(seen(record));
        match events.len() % 7 {
            0 => ControlFlow::Break(events.len() as u64),
            _ => ControlFlow::Continue(()),
        }
    };
    let mut breaks = 0;
    while let ControlFlow::Break(count) = reader.try_for_each(&mut visit).unwrap() {
        breaks += 1;
        assert_eq!((count, reader.position()), (7 * breaks, 7 * breaks));
    }
    assert!(breaks == 12_000 / 7 && events == events_of(&archive, 0));
}
