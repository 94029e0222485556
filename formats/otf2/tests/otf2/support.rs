//! What the tests share.

use std::path::{Path, PathBuf};
use std::process::Command;

use partitur_otf2::*;
use tempfile::TempDir;

/// The smallest chunk size, so that few events fill several chunks.
pub const CHUNK: u64 = *CHUNK_SIZES.start();

/// Runs a command that must succeed, and returns what it printed.
pub fn run(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] =
        [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    assert!(output.status.success(), "{command:?}: {err}{out:.2000}");
    out
}

pub fn otf2_print(options: &[&str], layout: &Layout) -> String {
    run(Command::new("otf2-print")
        .args(options)
        .arg(layout.anchor()))
}

/// The name, location and time of each event that `otf2-print -Werror` lists.
pub fn printed_events(options: &[&str], layout: &Layout) -> Vec<(String, u64, u64)> {
    let event = |line: &str| {
        let mut words = line.split_whitespace();
        Some((
            words.next()?.to_owned(),
            words.next()?.parse().ok()?,
            words.next()?.parse().ok()?,
        ))
    };
    otf2_print(&[&["-Werror"], options].concat(), layout)
        .lines()
        .filter_map(event)
        .collect()
}

pub fn libotf2(command: &str, directory: &Path, rest: &[&str]) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/otf2/libotf2.py");
    run(Command::new("python3")
        .args([script, command])
        .arg(directory)
        .args(rest))
}

/// A path under the folder of public files, if that folder is there.
pub fn shared(path: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    if !folder.exists() {
        eprintln!("skipped: {} is absent", folder.display());
        return None;
    }
    Some(folder.join(path))
}

/// A place for an archive, which lasts as long as the first value.
pub fn scratch() -> (TempDir, Layout) {
    let directory = tempfile::tempdir().unwrap();
    let layout = Layout::new(directory.path(), "traces");
    (directory, layout)
}

pub fn small_chunks() -> WriterOptions {
    ArchiveWriter::options()
        .event_chunk_size(CHUNK)
        .definition_chunk_size(CHUNK)
}

/// Defines a clock, region 0, and locations from 0 with these numbers of events.
pub fn define_basics(writer: &mut ArchiveWriter, events: &[u64]) {
    let name = writer.string("name").unwrap();
    let (node, group) = (SystemTreeNodeId(0), LocationGroupId(0));
    let definitions: [Definition; 4] = [
        def::ClockProperties {
            ticks_per_second: 1000,
            trace_length: 1 << 40,
            ..Default::default()
        }
        .into(),
        def::SystemTreeNode {
            id: node,
            name,
            class: name,
            ..Default::default()
        }
        .into(),
        def::LocationGroup {
            id: group,
            name,
            parent: node,
            ..Default::default()
        }
        .into(),
        def::Region {
            id: RegionId(0),
            name,
            ..Default::default()
        }
        .into(),
    ];
    let location = |(id, &events)| {
        def::Location {
            id: LocationId(id),
            name,
            events,
            group,
            ..Default::default()
        }
        .into()
    };
    for definition in definitions
        .into_iter()
        .chain((0..).zip(events).map(location))
    {
        writer.define(definition).unwrap();
    }
}

/// Writes `count` seeded events of several shapes, whose times rise by up to `step`.
pub fn write_random(writer: &mut EventWriter, count: u64, step: u64) {
    let mut random = fastrand::Rng::with_seed(writer.location().0);
    let mut time = 0u64;
    for _ in 0..count {
        time = time.saturating_add(random.u64(..=step));
        let number = random.u64(..) >> random.u32(..64);
        let values = [MetricValue::from(number); 40];
        let (region, comm) = (RegionId(number as u32), CommId(0));
        let event = match random.u8(..10) {
            0 => Event::Metric {
                metric: MetricId(0),
                values: &values[..random.usize(..=40)],
            },
            1 => Event::MpiSend {
                receiver: 1,
                comm,
                tag: 2,
                bytes: number,
            },
            2 => Event::MpiIsendComplete { request: number },
            3..6 => Event::Enter { region },
            _ => Event::Leave { region },
        };
        let attributes = [Attribute::new(AttributeId(0), number)];
        writer
            .write_with(
                time,
                &attributes[..usize::from(random.u8(..20) == 0)],
                event,
            )
            .unwrap();
    }
}

/// An archive with [`write_random`]'s events, as many on each location as `events` says.
pub fn random_archive(layout: &Layout, events: &[u64], step: u64) -> Archive {
    let mut writer = small_chunks().create(layout.clone()).unwrap();
    for (location, &count) in (0..).zip(events) {
        write_random(
            &mut writer.events(LocationId(location)).unwrap(),
            count,
            step,
        );
    }
    define_basics(&mut writer, events);
    writer.into_reader().unwrap()
}

/// An event's time, location, and a digest of the rest, which sort as a merge does.
pub type Seen = (u64, u64, u64);

pub fn seen(record: Record<'_>) -> Seen {
    let mut digest = u64::from(record.event.kind());
    let mut mix = |field: Field<'_>| {
        let number = match field {
            Field::Unsigned(number) | Field::Value(Value::U64(number)) => number,
            Field::Reference(reference) => reference.id,
            _ => 1,
        };
        digest = digest.wrapping_mul(31).wrapping_add(number);
    };
    record.event.fields(|_, field| mix(field));
    record
        .attributes
        .iter()
        .for_each(|attribute| mix(Field::Value(attribute.value)));
    (record.time, record.location.0, digest)
}

pub fn events_of(archive: &Archive, location: u64) -> Vec<Seen> {
    archive
        .events(LocationId(location))
        .unwrap()
        .map(seen)
        .collect::<Result<_>>()
        .unwrap()
}

/// Decodes every record of `source` and encodes it again.
pub fn rewrite(source: &Archive, locations: &[LocationId], layout: &Layout) {
    let source = source
        .clone()
        .apply_mapping_tables(false)
        .apply_clock_offsets(false);
    let (mut writer, anchor) = (
        small_chunks().create(layout.clone()).unwrap(),
        source.anchor(),
    );
    writer.set_machine_name(&anchor.machine_name);
    writer.set_creator(&anchor.creator);
    writer.set_description(&anchor.description);
    writer.set_trace_id(anchor.trace_id);
    writer.set_snapshot_count(anchor.snapshots);
    *writer.properties_mut() = anchor.properties.clone();
    for definition in source.global_definitions().unwrap() {
        writer.define(definition.unwrap()).unwrap();
    }
    for &location in locations {
        let mut local = writer.local_definitions(location).unwrap();
        for definition in source.local_definitions(location).unwrap() {
            local.write(definition.unwrap()).unwrap();
        }
        let mut events = writer.events(location).unwrap();
        let write = |record: Record<'_>| {
            events
                .write_with(record.time, record.attributes, record.event)
                .unwrap()
        };
        source.events(location).unwrap().for_each(write).unwrap();
        if let Some(mut reader) = source.snapshots(location).unwrap() {
            let mut snapshots = writer.snapshots(location).unwrap();
            while let Some(record) = reader.next().unwrap() {
                snapshots
                    .write(record.time, record.attributes, record.event)
                    .unwrap();
            }
        }
    }
    let mut markers = writer.markers().unwrap();
    source
        .markers()
        .unwrap()
        .for_each(|record| markers.write(record.unwrap()).unwrap());
    markers.close().unwrap();
    for number in 0..anchor.thumbnails {
        let mut thumbnail = None;
        for record in source.thumbnail(number).unwrap() {
            match record.unwrap() {
                ThumbnailRecord::ThumbnailHeader(header) => {
                    thumbnail = writer.thumbnail(header).ok()
                }
                ThumbnailRecord::ThumbnailSample(sample) => {
                    thumbnail.as_mut().unwrap().write(sample).unwrap()
                }
                other => panic!("{other:?}"),
            }
        }
    }
    writer.close().unwrap();
}
