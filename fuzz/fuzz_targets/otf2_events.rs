//! Reads OTF2 events and snapshots with mappings and clock offsets: alone, merged and seeking.

#![no_main]

mod otf2_support;

use std::sync::LazyLock;

use partitur_otf2::{Archive, LocationId, Record, Result};

const LOCATIONS: [LocationId; 2] = [LocationId(0), LocationId(1)];

/// Both locations have the same file, for events and snapshots; the first is translated.
static ARCHIVE: LazyLock<Archive> = LazyLock::new(|| {
    let archive = otf2_support::archive();
    let layout = archive.layout();
    for location in LOCATIONS {
        for path in [layout.events(location), layout.snapshots(location)] {
            std::fs::hard_link(layout.global_definitions(), path).unwrap();
        }
    }
    archive
});

fn seen(record: Record<'_>) -> (LocationId, u64, u8, usize, u64) {
    let mut ids = 0u64;
    record
        .event
        .fields(|_, field| ids = ids.rotate_left(7) ^ field.reference().map_or(0, |id| id.id));
    (
        record.location,
        record.time,
        record.event.kind(),
        record.attributes.len(),
        ids,
    )
}

fn split<T>(results: impl Iterator<Item = Result<T>>) -> (Vec<T>, usize) {
    let mut errors = 0;
    (
        results
            .filter_map(|result| result.inspect_err(|_| errors += 1).ok())
            .collect(),
        errors,
    )
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0xED);
    let (events, local) = (
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
    );
    otf2_support::write_chunks(&ARCHIVE.layout().global_definitions(), events);
    otf2_support::write_chunks(
        &ARCHIVE.layout().local_definitions(LOCATIONS[0]),
        &[&[0], local, &[2]].concat(),
    );

    let each = LOCATIONS
        .into_iter()
        .flat_map(|location| match ARCHIVE.events(location) {
            Ok(reader) => reader.map(seen).collect(),
            Err(error) => vec![Err(error)],
        });
    let (alone, (mut merged, errors)) = (
        split(each),
        split(ARCHIVE.merged_events(&LOCATIONS).map(seen)),
    );
    merged.sort_by_key(|event| event.0);
    assert_eq!((&merged, errors), (&alone.0, alone.1));

    let mut visited = Vec::new();
    for location in LOCATIONS {
        if let Ok(mut reader) = ARCHIVE.events(location) {
            let _ = reader.for_each(|record| visited.push(seen(record)));
        }
    }
    assert_eq!(visited, alone.0);

    let time = merged.get(merged.len() / 3).map_or(0, |event| event.1);
    let mut reader = ARCHIVE.merged_events(&LOCATIONS);
    reader.seek_time(time);
    split(reader.map(seen));
    let mut reader = ARCHIVE.events(LOCATIONS[1]).unwrap();
    let _ = reader.seek(bytes.len() as u64 % 16);
    split(reader.map(seen));

    let mut snapshots = ARCHIVE.merged_snapshots(&LOCATIONS);
    while !matches!(snapshots.next(), Ok(None)) {}
});
