//! A spool as this layout has always had it, and damaged ones.
//!
//! After a change of the layout, raise its version and run
//! `cargo test -p partitur-collect write_the_fixture -- --ignored`.

use super::{name, profile, visits};
use partitur_collect::{Recovery, recover, snapshot, watch};
use partitur_otf2::block::{self, Position};
use partitur_spool::layout::{RecordKind, flags, trace_state};
use partitur_spool::{
    Arena, Definition, Fate, Image, Journal, Region, SPOOL_FOLDER, Spool, read_live,
};
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io};
use tempfile::TempDir;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/killed.image");

/// A process that SIGTERM ended in `solve`, after two visits of `step`.
#[test]
#[ignore = "rewrites the fixture"]
fn write_the_fixture() {
    let spool = Spool::in_memory().unwrap();
    let (header, journal, arena) = (spool.header(), Journal::new(spool), Arena::for_trees(spool));
    header.flags.store(
        flags::PROFILE | flags::TRACE | flags::NANOSECOND_TICKS | flags::RESCUED,
        Relaxed,
    );
    header.fate.store(Fate::Signal(15).to_word(), Relaxed);
    header.start.publish([100, 100, 1 << 60]);
    header.anchor.publish([1100, 1100]);
    let regions = ["off", "flush", "app", "solve", "step"].map(|name| {
        Definition::Region(Region {
            name: name.as_bytes(),
            ..Region::default()
        })
    });
    for definition in [Definition::Process {
        host: b"host",
        machine: b"Linux",
    }]
    .iter()
    .chain(&regions)
    {
        journal.append(&definition.to_entry(), 0);
    }

    let location = arena.location(0).unwrap();
    location.last.store(600, Relaxed);
    location.trace_state.store(trace_state::TRACED, Relaxed);
    let mut owner = None;
    for (key, visits, total, entered) in [
        (RecordKind::Root.key(0), 1, -100_i64, 100),
        (3, 1, -200, 200),
        (4, 2, 200, 500),
    ] {
        let node = owner.insert(arena.node(key, 0, owner).unwrap());
        node.visits.store(visits, Relaxed);
        node.total.store(total as u64, Relaxed);
        node.entered.store(entered, Relaxed);
    }

    let events = [
        block::enter(200, 3),
        block::enter(300, 4),
        block::leave(400, 4),
        block::enter(500, 4),
        block::leave(600, 4),
    ];
    let records = events
        .map(|(words, len)| words.map(u64::to_le_bytes).concat()[..len].to_vec())
        .concat();
    let (buffer, room) = spool.buffer(records.len()).unwrap();
    room.copy_from_slice(&records);
    let Position {
        offset,
        events: earlier,
        chunk_first_event,
    } = Position::START;
    buffer
        .position
        .iter()
        .zip([offset, earlier, chunk_first_event])
        .for_each(|(word, value)| word.store(value, Relaxed));
    buffer
        .fill
        .store((events.len() << 32 | records.len()) as u64, Relaxed);
    spool
        .copy_to(&mut fs::File::create(FIXTURE).unwrap())
        .unwrap();
}

fn experiment_of(image: &[u8]) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    let folder = directory.path().join(SPOOL_FOLDER);
    fs::create_dir(&folder).unwrap();
    fs::write(name(0).image(&folder), image).unwrap();
    directory
}

fn recovered(directory: &TempDir) -> io::Result<Recovery> {
    recover(directory.path(), true)
}

#[test]
fn the_fixture_is_still_read() {
    let directory = experiment_of(&fs::read(FIXTURE).unwrap());
    let thread = watch(directory.path()).unwrap().remove(0).threads.remove(0);
    assert_eq!(
        (thread.stack, thread.waited),
        (vec!["solve".to_owned()], 900e-9)
    );
    let times = std::collections::BTreeMap::from_iter(thread.own_times);
    assert_eq!(
        times,
        [("solve".into(), 700e-9), ("step".into(), 200e-9)].into()
    );

    assert_eq!(
        recovered(&directory).unwrap().warnings,
        ["Process 1 was ended by SIGTERM; Master thread was in solve."]
    );
    let expected = [("app", 1), ("app/solve", 1), ("app/solve/step", 2)];
    assert_eq!(
        visits(&profile(directory.path())),
        expected
            .map(|(path, visits)| ((0, path.into()), visits))
            .into()
    );
    let listing = std::process::Command::new("otf2-print")
        .arg(directory.path().join("traces.otf2"))
        .output()
        .unwrap();
    let listing = String::from_utf8(listing.stdout).unwrap();
    assert_eq!(
        ["ENTER ", "LEAVE "].map(|kind| listing.matches(kind).count()),
        [3, 3],
        "{listing}"
    );
}

#[test]
fn a_newer_layout_is_refused_and_kept() {
    let mut image = fs::read(FIXTURE).unwrap();
    image[64] += 1;
    let directory = experiment_of(&image);
    assert!(
        recovered(&directory)
            .unwrap_err()
            .to_string()
            .contains("version")
    );
    assert!(name(0).image(&directory.path().join(SPOOL_FOLDER)).exists());
}

#[test]
fn reading_a_file_piecewise_changes_nothing() {
    let (whole, file) = (fs::read(FIXTURE).unwrap(), fs::File::open(FIXTURE).unwrap());
    let show = |bytes: &[u8]| format!("{:?}", Image::parse(bytes).unwrap());
    assert_eq!(show(&read_live(&file, true).unwrap()), show(&whole));
}

#[test]
fn a_damaged_spool_gives_a_readable_profile_or_an_error() {
    let (whole, mut random, mut written) =
        (fs::read(FIXTURE).unwrap(), fastrand::Rng::with_seed(8), 0);
    for _ in 0..300 {
        let mut image = whole.clone();
        let words = image.as_chunks_mut::<8>().0;
        for _ in 0..random.usize(1..12) {
            let other = u64::from_le_bytes(words[random.usize(..words.len())]);
            let values = [
                0,
                u64::MAX,
                1 << 63,
                other,
                random.u64(..),
                random.u64(..300),
            ];
            words[random.usize(..words.len())] = random.choice(values).unwrap().to_le_bytes();
        }
        image.truncate(random.usize(..10 * whole.len()));
        let (directory, copy) = (experiment_of(&image), tempfile::tempdir().unwrap());
        let _ = watch(directory.path());
        // The same as `recover`, without waiting for the disk.
        if snapshot(directory.path(), copy.path(), true).is_ok()
            && copy.path().join("profile.cubex").exists()
        {
            assert!(!profile(copy.path()).definitions().locations.is_empty());
            written += 1;
        }
    }
    assert!((100..300).contains(&written), "{written}");
}
