//! Files that are cut off, damaged, or not what they should be.

use std::fs;
use std::process::Command;

use partitur_otf2::*;

use crate::memory::allocated_by;
use crate::reference::LOCATIONS;
use crate::support::*;

const THREAD: LocationId = LocationId(0);

fn split(results: impl Iterator<Item = Result<Seen>>) -> (Vec<Seen>, Vec<Error>) {
    let (mut events, mut errors) = (Vec::new(), Vec::new());
    results.for_each(|result| {
        result.map_or_else(|error| errors.push(error), |event| events.push(event))
    });
    (events, errors)
}

/// The events and the error that `for_each` gives, which has shortcuts that `next` lacks.
fn visited(archive: &Archive) -> (Vec<Seen>, Option<String>) {
    let (mut reader, mut events) = (archive.events(THREAD).unwrap(), Vec::new());
    let result = reader.for_each(|record| events.push(seen(record)));
    (events, result.err().map(|error| error.to_string()))
}

#[test]
fn a_cut_file_gives_every_whole_event_and_then_says_where_it_ends() {
    let (_directory, layout) = scratch();
    let archive = random_archive(&layout, &[12_000], 3);
    let (path, mut reader, mut ends) = (
        layout.events(THREAD),
        archive.events(THREAD).unwrap(),
        Vec::new(),
    );
    while reader.next().unwrap().is_some() {
        ends.push(reader.offset());
    }
    let (all, file) = (
        events_of(&archive, 0),
        fs::File::options().write(true).open(&path).unwrap(),
    );
    let last = *ends.last().unwrap();
    assert!(last > CHUNK + 100);
    for len in [
        last,
        last - 1,
        CHUNK + 27,
        CHUNK + 18,
        CHUNK + 5,
        CHUNK,
        CHUNK - 1,
    ]
    .into_iter()
    .chain((0..200).rev())
    {
        file.set_len(len).unwrap();
        let (events, errors) = split(archive.events(THREAD).unwrap().map(seen));
        let whole = ends.partition_point(|&end| end <= len);
        assert!(events == all[..whole], "{len}");
        let [error] = &errors[..] else {
            panic!("{len}: {errors:?}")
        };
        assert!(
            matches!(error.kind(), ErrorKind::Truncated),
            "{len}: {error}"
        );
        assert!(
            visited(&archive) == (events, Some(error.to_string())),
            "{len}"
        );
        assert_eq!(error.path(), Some(&*path));
        assert!(
            (ends[..whole].last().copied().unwrap_or(0)..=len).contains(&error.offset().unwrap())
        );
    }
}

#[test]
fn chunks_of_zeros_are_an_error_and_not_a_loop() {
    let (_directory, layout) = scratch();
    let archive = random_archive(&layout, &[10], 3);
    let mut bytes = fs::read(layout.events(THREAD)).unwrap();
    bytes.truncate(bytes.len() - 2);
    bytes.resize(3 * CHUNK as usize, 0);
    fs::write(layout.events(THREAD), bytes).unwrap();
    let (events, errors) = split(archive.events(THREAD).unwrap().map(seen));
    assert_eq!(events.len(), 10);
    assert!(
        errors[0]
            .to_string()
            .ends_with("0.evt: a chunk header is missing at offset 262144")
    );
}

#[test]
fn a_merge_goes_on_past_damaged_and_missing_locations() {
    let (_directory, layout) = scratch();
    let archive = random_archive(&layout, &[300; 4], 3);
    let intact = [events_of(&archive, 1), events_of(&archive, 3)].concat();
    fs::remove_file(layout.events(LocationId(2))).unwrap();
    let (original, mut random) = (
        fs::read(layout.events(THREAD)).unwrap(),
        fastrand::Rng::with_seed(1),
    );
    let mut damaged_runs = 0;
    for _ in 0..200 {
        let mut bytes = original.clone();
        bytes[random.usize(..original.len())] = random.u8(..);
        fs::write(layout.events(THREAD), bytes).unwrap();
        let (alone, own_errors) = split(archive.events(THREAD).unwrap().map(seen));
        assert!(visited(&archive) == (alone.clone(), own_errors.first().map(Error::to_string)));
        let (mut merged, errors) = split(
            archive
                .merged_events(&[0, 1, 2, 3].map(LocationId))
                .map(seen),
        );
        merged.sort_by_key(|event| event.1);
        assert!(merged == [alone, intact.clone()].concat());
        assert_eq!(errors.len(), own_errors.len() + 1);
        damaged_runs += own_errors.len();
    }
    assert!(damaged_runs > 10);
}

#[test]
fn no_damage_causes_a_panic_or_a_large_allocation() {
    let (directory, layout) = scratch();
    libotf2("write", directory.path(), &[]);
    let [_, location, _] = LOCATIONS;
    let files = [
        layout.anchor(),
        layout.global_definitions(),
        layout.local_definitions(location),
        layout.events(location),
        layout.snapshots(location),
        layout.markers(),
        layout.thumbnail(0),
    ];
    let read = |file| -> Result<()> {
        let archive = Archive::open(layout.anchor())?;
        match file {
            0 => {}
            1 => drop(archive.definitions()?),
            2 | 3 => archive.events(location)?.for_each(|_| ())?,
            4 => archive
                .snapshots(location)?
                .into_iter()
                .try_for_each(|mut reader| {
                    while reader.next()?.is_some() {}
                    Ok::<_, Error>(())
                })?,
            5 => archive.markers()?.try_for_each(|record| record.map(drop))?,
            _ => archive
                .thumbnail(0)?
                .try_for_each(|record| record.map(drop))?,
        }
        Ok(())
    };
    let mut random = fastrand::Rng::with_seed(2);
    for (file, path) in files.iter().enumerate() {
        let (original, mut errors) = (fs::read(path).unwrap(), 0);
        for _ in 0..60 {
            let mut bytes = original.clone();
            let at = random.usize(..bytes.len().min(3000));
            let filler = [0xFF, 8, 4, random.u8(..)][random.usize(..4)];
            bytes[at..]
                .iter_mut()
                .take(random.usize(1..12))
                .for_each(|byte| *byte = filler);
            fs::write(path, bytes).unwrap();
            let (_, bytes) = allocated_by(|| errors += usize::from(read(file).is_err()));
            assert!(bytes < 8 << 20, "{}: {bytes}", path.display());
        }
        assert!(errors > 0, "{}", path.display());
        fs::write(path, original).unwrap();
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let (directory, layout) = scratch();
    let message = |path: &std::path::Path| Archive::open(path).unwrap_err().to_string();
    assert!(message(directory.path()).contains("holds no .otf2 file"));
    let archive = random_archive(&layout, &[1, 1], 1);
    assert!(message(&layout.global_definitions()).contains("no OTF2 anchor"));

    let anchor = fs::read(layout.anchor()).unwrap();
    for (at, byte, cause) in [
        (8, 3, "trace format 3"),
        (14, 0, "chunk size"),
        (28, 2, "SION"),
        (29, 2, "ZLIB"),
    ] {
        let mut bytes = anchor.clone();
        bytes[at] = byte;
        fs::write(layout.anchor(), bytes).unwrap();
        assert!(message(&layout.anchor()).contains(cause), "{cause}");
    }

    // Events without their mapping tables would look right and be wrong.
    fs::write(layout.local_definitions(LocationId(1)), "").unwrap();
    assert!(matches!(
        archive.events(LocationId(1)).err().unwrap().kind(),
        ErrorKind::Truncated
    ));

    fs::remove_file(layout.events(THREAD)).unwrap();
    run(Command::new("mkfifo").arg(layout.events(THREAD)));
    assert!(
        archive
            .events(THREAD)
            .err()
            .unwrap()
            .to_string()
            .contains("not a regular file")
    );
}
