//! Reads the same bytes as OTF2's global and local definitions, markers and a thumbnail.

#![no_main]

mod otf2_support;

use std::hint::black_box;
use std::sync::LazyLock;

use partitur_otf2::{
    Archive, Definitions, Fields, LocationId, RecordReader, Result, definition_chunk_size_for,
};

static ARCHIVE: LazyLock<Archive> = LazyLock::new(|| {
    let archive = otf2_support::archive();
    let layout = archive.layout();
    for path in [
        layout.local_definitions(LocationId(0)),
        layout.markers(),
        layout.thumbnail(0),
    ] {
        std::fs::hard_link(layout.global_definitions(), path).unwrap();
    }
    archive
});

fn show<T: Fields>(definitions: &Definitions, records: Result<RecordReader<T>>) -> Vec<T> {
    let records: Vec<T> = records.unwrap().flatten().collect();
    // The filler would take most of the time.
    for record in records.iter().filter(|record| record.name() != "Unknown") {
        let line = definitions.describe(record, &[]).to_string();
        assert!(!line.contains(char::is_control));
    }
    records
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    otf2_support::write_chunks(&ARCHIVE.layout().global_definitions(), bytes);
    let definitions: Definitions = ARCHIVE.global_definitions().unwrap().flatten().collect();
    let global = show(&definitions, ARCHIVE.global_definitions());
    let local = show(&definitions, ARCHIVE.local_definitions(LocationId(0)));
    show(&definitions, ARCHIVE.markers());
    show(&definitions, ARCHIVE.thumbnail(0));
    black_box(definitions.location_ids());
    // Whatever was read can be encoded.
    assert!(definition_chunk_size_for(&global, &local) <= 1 << 20);
});
