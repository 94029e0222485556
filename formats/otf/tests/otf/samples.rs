//! Public samples, which lie outside the repository.

use std::fs;
use std::path::{Path, PathBuf};

use partitur_otf::*;

use crate::{entries, parse};

fn shared(name: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    if !folder.is_dir() {
        eprintln!("skipped: {} is absent", folder.display());
        return None;
    }
    Some(folder.join(name))
}

#[test]
fn hello_world_reads_the_same_in_all_its_forms() {
    let Some(folder) = shared("samples/otf1-hello-world") else {
        return;
    };
    let original = Trace::open(folder.join("hello_world.otf")).unwrap();
    let events = entries::<Event>(&original);
    assert_eq!(events.len(), 32);
    assert_eq!((events[0].time, events[0].process), (10_049, 2));
    assert_eq!(entries::<Marker>(&original).len(), 6);
    for name in ["long.otf", "zlib.otf"] {
        let merged = Trace::open(folder.join(name)).unwrap();
        assert_eq!(entries::<Event>(&merged), events);
        assert_eq!(entries::<Marker>(&merged), entries(&original));
        assert_eq!(entries::<Definition>(&merged)[1..], entries(&original)[1..]);
    }
}

#[test]
fn the_buffer_of_libotfs_example_yields_eleven_records() {
    let Some(folder) = shared("seeds") else {
        return;
    };
    let example = fs::read_dir(folder)
        .unwrap()
        .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap())
        .find(|text| text.contains("OTF_RBuffer_open_with_external_buffer"))
        .unwrap();
    let literals = example.lines().filter(|line| line.starts_with("\"D"));
    let buffer: String = literals
        .map(|line| line.trim_end_matches(';'))
        .map(|line| {
            line[1..line.len() - 1]
                .replace("\\n", "\n")
                .replace("\\\"", "\"")
        })
        .collect();
    let records: Vec<Definition> = parse(buffer)
        .into_iter()
        .map(|entry| entry.record)
        .collect();
    assert_eq!(records.len(), 11);
    assert!(
        !records
            .iter()
            .any(|record| matches!(record, Definition::Unknown { .. }))
    );
    assert_eq!(
        records[3],
        Definition::Process {
            id: 2,
            name: "Process 2".into(),
            parent: 0
        }
    );
}
