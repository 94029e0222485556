//! Callbacks, rewinding, and what a writer refuses.

use std::sync::{Arc, Mutex};

use partitur_otf2::*;

use crate::support::*;

const THREAD: LocationId = LocationId(0);
const REGION: RegionId = RegionId(0);
/// How many Enter events of region 0 at different times fill a chunk.
const PER_CHUNK: u64 = CHUNK / 12;

/// Callbacks that note what happens to the event file.
#[derive(Clone)]
struct Tool {
    log: Arc<Mutex<Vec<&'static str>>>,
    decide: fn(Flush) -> FlushDecision,
    free_chunks: Arc<Mutex<usize>>,
}

impl Tool {
    fn new(decide: fn(Flush) -> FlushDecision, chunks: usize) -> Self {
        Self {
            log: Arc::default(),
            decide,
            free_chunks: Arc::new(chunks.into()),
        }
    }

    fn note(&self, file: FileType, what: &'static str) -> bool {
        self.log
            .lock()
            .unwrap()
            .extend((file == FileType::EVENTS).then_some(what));
        file == FileType::EVENTS
    }

    fn log(&self) -> String {
        self.log.lock().unwrap().join(" ")
    }
}

impl FlushCallbacks for Tool {
    fn pre_flush(&self, flush: Flush) -> FlushDecision {
        let is_events = self.note(flush.file, if flush.is_final { "final" } else { "pre" });
        if is_events {
            (self.decide)(flush)
        } else {
            FlushDecision::Flush
        }
    }

    fn post_flush(&self, flush: Flush) -> Option<u64> {
        self.note(flush.file, "post").then_some(1 << 30)
    }
}

impl MemoryCallbacks for Tool {
    fn allocate(&self, file: FileType, _: LocationId, size: usize) -> Option<Vec<u8>> {
        let mut free = self.free_chunks.lock().unwrap();
        *free = free.checked_sub(usize::from(file == FileType::EVENTS))?;
        Some(Vec::with_capacity(size))
    }

    fn release(&self, file: FileType, _: LocationId, buffer: Vec<u8>) {
        assert_eq!(buffer.capacity() as u64, CHUNK);
        *self.free_chunks.lock().unwrap() += usize::from(file == FileType::EVENTS);
    }
}

/// The events that libotf2 finds once `record` has written location 0.
fn recorded(
    options: WriterOptions,
    record: impl FnOnce(&mut EventWriter),
) -> Vec<(String, u64, u64)> {
    let (_directory, layout) = scratch();
    let mut writer = options.create(layout.clone()).unwrap();
    let mut events = writer.events(THREAD).unwrap();
    record(&mut events);
    let count = events.close().unwrap();
    define_basics(&mut writer, &[count]);
    let ours = events_of(&writer.into_reader().unwrap(), 0);
    let printed = printed_events(&[], &layout);
    assert_eq!(printed.len() as u64, count);
    assert!(
        printed
            .iter()
            .map(|event| event.2)
            .eq(ours.iter().map(|event| event.0))
    );
    printed
}

fn enter_until(events: &mut EventWriter, times: std::ops::Range<u64>) {
    times.for_each(|time| events.enter(time, REGION).unwrap());
}

fn flushes(events: &[(String, u64, u64)]) -> usize {
    events
        .iter()
        .filter(|event| event.0 == "BUFFER_FLUSH")
        .count()
}

#[test]
fn each_flush_is_announced_and_recorded() {
    let tool = Tool::new(|_| FlushDecision::Flush, 0);
    let events = recorded(small_chunks().flush_callbacks(tool.clone()), |events| {
        enter_until(events, 0..2 * PER_CHUNK + 50)
    });
    assert_eq!(
        (tool.log().as_str(), flushes(&events)),
        ("pre post pre post final post", 2)
    );
    assert_eq!(events.len() as u64, 2 * PER_CHUNK + 52);
}

#[test]
fn kept_chunks_wait_for_the_end_or_are_discarded() {
    let at_end = Tool::new(
        |flush| {
            if flush.is_final {
                FlushDecision::Flush
            } else {
                FlushDecision::Keep
            }
        },
        0,
    );
    let never = Tool::new(|_| FlushDecision::Keep, 0);
    for (tool, log, count) in [
        (at_end, "pre final post", PER_CHUNK + 50),
        (never, "pre final", 0),
    ] {
        let events = recorded(small_chunks().flush_callbacks(tool.clone()), |events| {
            enter_until(events, 0..PER_CHUNK + 50)
        });
        assert_eq!((tool.log().as_str(), events.len() as u64), (log, count));
    }
}

#[test]
fn memory_callbacks_decide_when_to_flush_and_get_everything_back() {
    let tool = Tool::new(|_| FlushDecision::Flush, 2);
    let options = small_chunks()
        .flush_callbacks(tool.clone())
        .memory_callbacks(tool.clone());
    let events = recorded(options, |events| enter_until(events, 0..3 * PER_CHUNK + 50));
    assert_eq!(
        (tool.log().as_str(), flushes(&events)),
        ("pre post final post", 1)
    );
    assert_eq!(*tool.free_chunks.lock().unwrap(), 2);
}

#[test]
fn running_out_of_memory_keeps_what_was_recorded() {
    let tool = Tool::new(
        |flush| {
            if flush.is_final {
                FlushDecision::Flush
            } else {
                FlushDecision::Keep
            }
        },
        1,
    );
    let options = small_chunks()
        .flush_callbacks(tool.clone())
        .memory_callbacks(tool);
    let events = recorded(options, |events| {
        let error = (0..)
            .find_map(|time| events.enter(time, REGION).err())
            .unwrap();
        assert!(matches!(error.kind(), ErrorKind::OutOfMemory));
    });
    assert!((PER_CHUNK - 5..=PER_CHUNK).contains(&(events.len() as u64)));
}

#[test]
fn rewinding_takes_back_buffered_held_and_flushed_events() {
    let holding = Tool::new(|_| FlushDecision::Flush, 9);
    for options in [small_chunks(), small_chunks().memory_callbacks(holding)] {
        let events = recorded(options, |events| {
            enter_until(events, 0..10);
            events.store_rewind_point(1);
            enter_until(events, 100..200);
            events.store_rewind_point(2);
            events.rewind(1).unwrap();
            assert!(events.rewind(2).is_err());
            enter_until(events, 100..3 * PER_CHUNK);
            events.rewind(1).unwrap();
            enter_until(events, 10..PER_CHUNK + 50);
        });
        assert!(events.iter().map(|event| event.2).eq(0..PER_CHUNK + 50));
    }
}

#[test]
fn a_refused_event_leaves_the_file_sound() {
    let events = recorded(small_chunks(), |events| {
        events.enter(5, REGION).unwrap();
        let leave = Event::Leave { region: REGION };
        let twice = [Attribute::new(AttributeId(1), 0u8); 2];
        let disguised = [Attribute::new(
            AttributeId(1),
            Value::Other(Type::DOUBLE, 1),
        )];
        let refusals = [
            events.leave(4, REGION),
            events.write_with(6, &twice, leave),
            events.write_with(6, &disguised, leave),
            events.write(
                6,
                Event::Metric {
                    metric: MetricId(0),
                    values: &[1u64.into(); 256],
                },
            ),
            events.write(
                6,
                Event::Unknown {
                    kind: 12,
                    payload: &[],
                },
            ),
            events.write(
                6,
                Event::Unknown {
                    kind: 200,
                    payload: &vec![0; CHUNK as usize],
                },
            ),
        ];
        for refusal in refusals {
            assert!(matches!(refusal.unwrap_err().kind(), ErrorKind::Invalid(_)));
        }
        events.leave(5, REGION).unwrap();
    });
    assert_eq!(events, [("ENTER".into(), 0, 5), ("LEAVE".into(), 0, 5)]);
}

#[test]
fn an_event_that_fills_a_chunk_is_written_after_a_buffer_flush() {
    let (_directory, layout) = scratch();
    let writer = small_chunks()
        .flush_callbacks(Tool::new(|_| FlushDecision::Flush, 0))
        .create(layout)
        .unwrap();
    let (mut events, payload) = (writer.events(THREAD).unwrap(), vec![1; CHUNK as usize]);
    let fits = |len: &usize| {
        events
            .write(
                1,
                Event::Unknown {
                    kind: 200,
                    payload: &payload[..*len],
                },
            )
            .is_ok()
    };
    assert!(
        (CHUNK as usize - 70..CHUNK as usize)
            .rev()
            .filter(fits)
            .count()
            > 10
    );
}

#[test]
fn the_definition_chunk_size_can_follow_the_largest_group() {
    let (_directory, layout) = scratch();
    let mut writer = small_chunks().create(layout.clone()).unwrap();
    let group = Definition::from(def::Group {
        id: GroupId(0),
        members: (0..100_000).collect(),
        ..Default::default()
    });
    let size = definition_chunk_size_for([&group], []);
    assert_eq!(size, 2 * CHUNK);
    writer.set_definition_chunk_size(size).unwrap();
    define_basics(&mut writer, &[0]);
    writer.define(group.clone()).unwrap();
    assert!(writer.set_definition_chunk_size(CHUNK).is_err());
    assert_eq!(
        writer
            .into_reader()
            .unwrap()
            .definitions()
            .unwrap()
            .get(GroupId(0)),
        Some(&group)
    );
    assert!(otf2_print(&["-G"], &layout).contains("100000 Members"));
}

#[test]
fn an_archive_is_complete_or_has_no_anchor() {
    let (directory, layout) = scratch();
    for name in ["", "..", "../up", "a/b", "/abs"] {
        assert!(
            ArchiveWriter::create(Layout::new(directory.path(), name)).is_err(),
            "{name}"
        );
    }
    assert!(
        small_chunks()
            .event_chunk_size(CHUNK - 1)
            .create(layout.clone())
            .is_err()
    );

    let writer = ArchiveWriter::create(layout.clone()).unwrap();
    let open = writer.events(THREAD).unwrap();
    assert!(writer.events(THREAD).is_err());
    assert!(
        writer
            .close()
            .unwrap_err()
            .to_string()
            .contains("still open")
    );
    assert!(!layout.anchor().exists());
    drop(open);

    ArchiveWriter::create(layout.clone())
        .unwrap()
        .close()
        .unwrap();
    assert!(ArchiveWriter::create(layout).is_err());
}

#[test]
fn properties_have_checked_names_in_any_case() {
    let mut properties = Properties::default();
    for name in ["plain", "a::", "::a", "a:::b", "a::b c", "a::ü"] {
        assert!(properties.set(name, "x").is_err(), "{name}");
    }
    assert_eq!(properties.set("tool::On", "TRUE").unwrap(), None);
    assert_eq!(properties.get_bool("TOOL::on"), Some(true));
    assert_eq!(
        properties.set("TOOL::ON", "").unwrap().as_deref(),
        Some("TRUE")
    );
    assert_eq!(properties.iter().count(), 0);
}

#[test]
fn a_finished_archive_can_be_annotated() {
    let (_directory, layout) = scratch();
    let archive = random_archive(&layout, &[0], 0);
    let mut writer = ArchiveWriter::annotate(&archive);
    assert!(writer.events(THREAD).is_err() && writer.string("new").is_err());
    writer
        .snapshots(THREAD)
        .unwrap()
        .write(7, &[], Snapshot::Start { records: 0 })
        .unwrap();
    writer.set_snapshot_count(1);
    let header = ThumbnailHeader {
        name: "overview".into(),
        samples: 1,
        definitions: vec![0],
        ..Default::default()
    };
    let mut thumbnail = writer.thumbnail(header).unwrap();
    assert!(thumbnail.write(ThumbnailSample::default()).is_err());
    thumbnail
        .write(ThumbnailSample {
            baseline: 2,
            values: vec![1],
        })
        .unwrap();
    thumbnail.close().unwrap();
    let mut markers = writer.markers().unwrap();
    markers
        .write(MarkerDefinition {
            id: MarkerId(0),
            group: "a\0b".into(),
            ..Default::default()
        })
        .unwrap();
    markers
        .write(Marker {
            definition: MarkerId(0),
            text: "late sender".into(),
            ..Default::default()
        })
        .unwrap();
    markers.close().unwrap();
    writer.close().unwrap();
    assert_eq!(archive.thumbnail(0).unwrap().flatten().count(), 2);
    let printed = otf2_print(&["-A"], &layout);
    assert!(
        ["thumbnails           1", "SNAPSHOT_START", "REGION"]
            .iter()
            .all(|part| printed.contains(part)),
        "{printed}"
    );
    let printed = run(std::process::Command::new("otf2-marker").arg(layout.anchor()));
    assert!(
        printed.contains("a\u{FFFD}b") && printed.contains("late sender"),
        "{printed}"
    );
}
