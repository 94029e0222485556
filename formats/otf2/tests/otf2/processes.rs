//! Many threads, processes and locations. Some tests run themselves again as other processes.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::{env, iter};

use partitur_otf2::*;

use crate::support::*;

const DIRECTORY: &str = "OTF2_TEST_DIRECTORY";
const RANK: &str = "OTF2_TEST_RANK";

/// Rank 0 has a connection to each other rank, and those have one to rank 0.
struct Star {
    rank: u32,
    links: Vec<UnixStream>,
}

impl Collective for Star {
    fn rank(&self) -> u32 {
        self.rank
    }

    fn broadcast(&self, bytes: &mut [u8]) -> io::Result<()> {
        self.links.iter().try_for_each(|mut link| {
            if self.rank == 0 {
                link.write_all(bytes)
            } else {
                link.read_exact(bytes)
            }
        })
    }

    fn all(&self, truth: bool) -> io::Result<bool> {
        let (mut all, mut other) = ([u8::from(truth)], [1]);
        for mut link in &self.links {
            if self.rank == 0 {
                link.read_exact(&mut other)?
            } else {
                link.write_all(&all)?
            }
            all[0] &= other[0];
        }
        self.broadcast(&mut all)?;
        Ok(all == [1])
    }
}

/// One process's share of two archives, of which rank 2 spoils the second.
fn take_part(directory: &std::path::Path, star: Star) {
    let rank = star.rank;
    let links = star
        .links
        .iter()
        .map(|link| link.try_clone().unwrap())
        .collect();
    // Only the primary's chunk size is valid, and only it may count.
    let options = ArchiveWriter::options().event_chunk_size(if rank == 0 { CHUNK } else { 1 });
    let mut writer = options
        .collective(star)
        .create(Layout::new(directory, "traces"))
        .unwrap();
    let mut events = writer.events(LocationId(rank.into())).unwrap();
    (0..25_000).for_each(|step| {
        events
            .enter(step * 3 + u64::from(rank), RegionId(0))
            .unwrap()
    });
    events.close().unwrap();
    if writer.is_primary() {
        define_basics(&mut writer, &[25_000; 3]);
    } else {
        assert!(writer.string("mine").is_err());
    }
    assert_eq!(writer.into_reader().unwrap().anchor().locations, 3);

    let writer = ArchiveWriter::options()
        .collective(Star { rank, links })
        .create(Layout::new(directory, "spoilt"))
        .unwrap();
    let _left_open = (rank == 2).then(|| writer.events(LocationId(2)));
    assert!(writer.close().is_err());
}

#[test]
fn several_processes_write_one_archive() {
    if let (Some(directory), Ok(rank)) = (env::var_os(DIRECTORY), env::var(RANK)) {
        let links = vec![io::stdin().as_fd().try_clone_to_owned().unwrap().into()];
        return take_part(
            directory.as_ref(),
            Star {
                rank: rank.parse().unwrap(),
                links,
            },
        );
    }
    let (directory, layout) = scratch();
    let start = |rank: u32| {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", "processes::several_processes_write_one_archive"]);
        command
            .env(DIRECTORY, directory.path())
            .env(RANK, rank.to_string());
        (
            ours,
            command
                .stdin(OwnedFd::from(theirs))
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap(),
        )
    };
    let (links, children): (_, Vec<_>) = (1..3).map(start).unzip();
    take_part(directory.path(), Star { rank: 0, links });
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    let printed = printed_events(&[], &layout);
    assert!(
        printed
            .iter()
            .map(|event| (event.1, event.2))
            .eq((0..75_000).map(|time| (time % 3, time)))
    );
    assert!(!directory.path().join("spoilt.otf2").exists());
}

#[test]
fn ten_thousand_locations_need_few_descriptors() {
    const LOCATIONS: u64 = 10_000;
    let Some(directory) = env::var_os(DIRECTORY) else {
        let (directory, _) = scratch();
        let limited = r#"ulimit -n 1024 && exec "$0" --exact processes::ten_thousand_locations_need_few_descriptors"#;
        let output = run(Command::new("sh")
            .args(["-c", limited])
            .arg(env::current_exe().unwrap())
            .env(DIRECTORY, directory.path()));
        return assert!(output.contains("1 passed"));
    };
    let mut writer = ArchiveWriter::create(Layout::new(directory, "traces")).unwrap();
    let mut all: Vec<_> = (0..LOCATIONS)
        .map(|id| writer.events(LocationId(id)).unwrap())
        .collect();
    for time in 0..3 * LOCATIONS {
        all[(time % LOCATIONS) as usize]
            .enter(time, RegionId(0))
            .unwrap();
    }
    drop(all);
    define_basics(
        &mut writer,
        &Vec::from_iter(iter::repeat_n(3, LOCATIONS as usize)),
    );
    let archive = writer.into_reader().unwrap();
    let locations = archive.definitions().unwrap().location_ids();
    let times = archive.merged_events(&locations).map(|record| record.time);
    assert!(times.map(Result::unwrap).eq(0..3 * LOCATIONS));
}

#[test]
fn threads_share_one_archive() {
    fn shareable<T: Send + Sync>(value: T) -> T {
        value
    }
    let (_directory, layout) = scratch();
    let mut writer = shareable(small_chunks().create(layout).unwrap());
    std::thread::scope(|scope| {
        for location in [0, 1, 2].map(LocationId) {
            let writer = &writer;
            scope.spawn(move || {
                write_random(&mut shareable(writer.events(location).unwrap()), 12_000, 5)
            });
        }
    });
    define_basics(&mut writer, &[12_000; 3]);
    let archive = shareable(writer.into_reader().unwrap());
    let events = shareable(archive.merged_events(&[0, 1, 2].map(LocationId)));
    let count = std::thread::spawn(|| {
        events
            .map(seen)
            .map(Result::unwrap)
            .fold(0, |count, _| count + 1)
    });
    assert_eq!(count.join().unwrap(), 36_000);
}
