//! Recorders that manage their own memory.

use std::fs::File;

use partitur_otf2::block::{self, Decoder, Position};
use partitur_otf2::*;

use crate::support::*;

fn bytes((words, len): ([u64; 2], usize)) -> Vec<u8> {
    words.map(u64::to_ne_bytes).as_flattened()[..len].to_vec()
}

#[test]
fn words_decode_with_the_fewest_id_bytes() {
    let time = 0x0807_0605_0403_0201;
    for (id, len) in [
        (0, 12),
        (255, 12),
        (256, 13),
        (65_535, 13),
        (65_536, 14),
        ((1 << 24) - 1, 14),
        (1 << 24, 15),
        (u32::MAX, 15),
    ] {
        let records = [
            bytes(block::enter(time, id)),
            bytes(block::leave(u64::MAX, id)),
        ]
        .concat();
        let (mut decoder, region) = (Decoder::new(&records), RegionId(id));
        for expected in [
            (time, Event::Enter { region }),
            (u64::MAX, Event::Leave { region }),
        ] {
            let record = decoder.next().unwrap().unwrap();
            assert_eq!((record.time, record.event), expected);
        }
        assert_eq!(
            (decoder.next().unwrap().is_none(), decoder.offset()),
            (true, 2 * len)
        );
    }
}

#[test]
fn a_record_fits_exactly_its_length() {
    let values: Vec<_> = (0..255)
        .map(|shift| MetricValue::from(u64::MAX >> (shift % 64)))
        .collect();
    let attributes: Vec<_> = (0..60)
        .map(|id| Attribute::new(AttributeId(id), -1.5))
        .collect();
    // Lists on both sides of the longest short length.
    for count in [0, 1, 2, 22, 23, 24, 25, 26, 27, 28, 60, 255] {
        let event = Event::Metric {
            metric: MetricId(300),
            values: &values[..count],
        };
        let attributes = &attributes[..count.min(60)];
        let mut roomy = [0; 4000];
        let len = block::encode(&mut roomy, 7, attributes, &event).unwrap();
        for room in 0..len + 10 {
            let mut tight = vec![0; room];
            assert_eq!(
                block::encode(&mut tight, 7, attributes, &event),
                (room >= len).then_some(len)
            );
            assert!(room < len || tight[..len] == roomy[..len]);
        }
        let mut decoder = Decoder::new(&roomy[..len]);
        let record = decoder.next().unwrap().unwrap();
        assert_eq!((record.attributes, record.event), (attributes, event));
        assert!(matches!(
            Decoder::new(&roomy[..len - 1]).next().unwrap_err().kind(),
            ErrorKind::Truncated
        ));
    }
}

#[test]
fn blocks_make_an_archive_that_libotf2_reads_and_seeks_in() {
    let (directory, layout) = scratch();
    let staged = directory.path().join("staged");
    let file = File::create(&staged).unwrap();
    let (mut at, mut random) = (Position::START, fastrand::Rng::with_seed(1));
    while at.offset < 2 * CHUNK + 1000 {
        let events = random.u64(..3000).min(at.room(CHUNK) / 12);
        let records: Vec<_> = (at.events..at.events + events)
            .flat_map(|time| bytes(block::enter(time, 0)))
            .collect();
        // What a writer got ahead with is overwritten by a shorter block.
        let filler = vec![0xEE; at.room(CHUNK) as usize];
        block::write_block(&file, CHUNK, at, &filler, 99).unwrap();
        assert!(block::write_block(&file, CHUNK, at.advanced(1, 0), &filler, 99).is_err());
        block::write_block(&file, CHUNK, at, &records, events).unwrap();
        at = at.advanced(records.len() as u64, events);
        if at.room(CHUNK) < 12 {
            at = at.next_chunk(CHUNK);
        }
    }
    block::finish(&file, CHUNK, at).unwrap();

    let mut writer = small_chunks().create(layout.clone()).unwrap();
    std::fs::rename(staged, layout.events(LocationId(0))).unwrap();
    define_basics(&mut writer, &[at.events, 0]);
    let archive = writer.into_reader().unwrap();
    assert!(
        printed_events(&[], &layout)
            .iter()
            .map(|event| event.2)
            .eq(0..at.events)
    );
    assert!(
        events_of(&archive, 0)
            .iter()
            .map(|event| event.0)
            .eq(0..at.events)
    );
    assert_eq!(
        libotf2("seek", layout.directory(), &["30000"]).trim(),
        "29999"
    );
}

#[test]
fn a_file_may_end_on_the_spare_byte() {
    let (_directory, layout) = scratch();
    let mut writer = small_chunks().create(layout.clone()).unwrap();
    let room = Position::START.room(CHUNK) as usize;
    let mut records = bytes(block::enter(5, 0));
    records.extend([13, 0].repeat((room - 12 - 3) / 2));
    records.extend([13, 1, 0]);
    assert_eq!(records.len(), room);
    let (file, events) = (
        File::create(layout.events(LocationId(0))).unwrap(),
        (room as u64 - 15) / 2 + 2,
    );
    block::write_block(&file, CHUNK, Position::START, &records, events).unwrap();
    block::finish(&file, CHUNK, Position::START.advanced(room as u64, events)).unwrap();
    assert_eq!(file.metadata().unwrap().len(), CHUNK);
    define_basics(&mut writer, &[events]);
    assert_eq!(
        events_of(&writer.into_reader().unwrap(), 0).len() as u64,
        events
    );
    assert_eq!(printed_events(&[], &layout).len() as u64, events);
}
