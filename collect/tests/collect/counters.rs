//! Ranks on different hardware, whose counters differ and are partly scaled.

use crate::profile;
use partitur_collect::simulate_job;
use partitur_otf2::{Archive, def};
use partitur_spool::counter::{Counter, CounterState, Scope, occurrence};
use partitur_spool::layout::{RecordKind, flags};
use partitur_spool::{Arena, Definition, Journal, Region, SPOOL_FOLDER, Spool, ValueType};
use std::sync::atomic::Ordering::Relaxed;

/// A rank whose root has counted `100 * rank + 1`, `100 * rank + 2`, and so on.
#[allow(unsafe_code)]
fn image(rank: u32, names: &[&str], recorded: u32, estimated: u32) -> Vec<u8> {
    let spool = Spool::in_memory().unwrap();
    let region = |name| {
        Definition::Region(Region {
            name,
            ..Region::default()
        })
    };
    let start = [
        Definition::Process {
            host: b"host",
            machine: b"",
        },
        Definition::Rank { rank, size: 2 },
    ];
    let counters = names.iter().map(|name| {
        Definition::Counter(Counter {
            name: name.as_bytes(),
            unit: b"s",
            description: b"",
            value_type: ValueType::Unsigned,
            scope: Scope::Thread,
            source: 0,
            mode: 0,
            base: 1,
            occurrence: occurrence::STRICT,
            exponent: -9,
        })
    });
    let journal = Journal::new(spool);
    for definition in start
        .into_iter()
        .chain([region(b"off"), region(b"flush"), region(b"app")])
        .chain(counters)
    {
        journal.append(&definition.to_entry(), 0);
    }
    let header = spool.header();
    header.flags.store(flags::PROFILE | flags::TRACE, Relaxed);
    header.counters.store(names.len() as u64, Relaxed);
    header.start.publish([1, 1, 1]);
    header.anchor.publish([1001, 1001]);

    let arena = Arena::for_trees(spool);
    let state = CounterState {
        in_class: recorded,
        recorded,
        estimated,
        ..CounterState::default()
    };
    for (place, word) in arena
        .location(0)
        .unwrap()
        .counters
        .iter()
        .zip(state.to_words())
    {
        place.store(word, Relaxed);
    }
    let root = arena.node(RecordKind::Root.key(0), 0, None).unwrap();
    root.total.store(1_u64.wrapping_neg(), Relaxed);
    // SAFETY: the header had this number when the node was made.
    for (counter, count) in unsafe { root.counters(names.len()) }
        .iter()
        .zip(100 * u64::from(rank) + 1..)
    {
        counter.sum.store(count, Relaxed);
    }
    let mut bytes = Vec::new();
    spool.copy_to(&mut bytes).unwrap();
    bytes
}

#[test]
fn counters_are_matched_by_content_and_estimates_are_marked() {
    let images = [
        image(0, &["a", "never", "b:u"], 0b101, 0),
        image(1, &["b:u", "c"], 0b11, 0b01),
    ];
    let directory = tempfile::tempdir().unwrap();
    std::fs::create_dir(directory.path().join(SPOOL_FOLDER)).unwrap();
    simulate_job(directory.path(), 2, &|rank| &images[rank as usize]).unwrap();

    let profile = profile(directory.path());
    let found = profile
        .definitions()
        .metrics
        .iter()
        .enumerate()
        .skip(4)
        .map(|(index, metric)| {
            let mut rows = profile.rows(index).unwrap();
            let counts: Vec<u64> = rows.get(0).unwrap().unwrap().numbers().unwrap().collect();
            (&*metric.name, &*metric.unit, counts)
        });
    assert_eq!(
        Vec::from_iter(found),
        [
            ("a", "ns", vec![1, 0]),
            ("b:u", "ns", vec![3, 101]),
            ("c", "ns", vec![0, 102])
        ]
    );
    let is_mark = |key: &str| key.to_lowercase().contains("estimated");
    let marks: Vec<_> = profile
        .definitions()
        .attributes
        .iter()
        .filter(|(key, _)| is_mark(key))
        .collect();
    assert_eq!(marks, [&("partitur::estimated::b:u".into(), "true".into())]);

    let archive = Archive::open(directory.path()).unwrap();
    let marks: Vec<_> = archive
        .anchor()
        .properties
        .iter()
        .filter(|(key, _)| is_mark(key))
        .collect();
    assert_eq!(marks, [("PARTITUR::ESTIMATED::B_U", "true")]);
    let definitions = archive.definitions().unwrap();
    let classes = definitions
        .all::<def::MetricClass>()
        .map(|class| Vec::from_iter(class.members.iter().map(|id| id.0)));
    assert_eq!(Vec::from_iter(classes), [[0, 1], [1, 2]]);
}
