//! Merges made-up ranks in every way that there is, and compares the results.

mod claim;
mod counters;
mod spools;

use partitur_collect::{Communicator, Recording, end_job, recover, simulate_job};
use partitur_cube::Reader;
use partitur_spool::layout::{RecordKind, flags};
use partitur_spool::{Arena, Definition, Journal, ProcessName, Region, SPOOL_FOLDER, Spool};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};

/// Visits by rank and call path.
type Visits = BTreeMap<(u64, String), u64>;

/// A rank with a random tree, whose regions have other ids than those of other ranks.
fn made_up(rank: u32, size: u32, expected: &mut Visits) -> &'static Spool {
    let (spool, mut random) = (
        Spool::in_memory().unwrap(),
        fastrand::Rng::with_seed(rank.into()),
    );
    let journal = Journal::new(spool);
    let mut names = ["off", "flush", "app", "a", "b", "c", "d"];
    random.shuffle(&mut names[3..]);
    let regions = names.map(|name| {
        Definition::Region(Region {
            name: name.as_bytes(),
            ..Region::default()
        })
    });
    for definition in [
        Definition::Process {
            host: b"host",
            machine: b"",
        },
        Definition::Rank { rank, size },
    ]
    .iter()
    .chain(&regions)
    {
        journal.append(&definition.to_entry(), 0);
    }
    spool.header().flags.store(flags::PROFILE, Relaxed);
    spool.header().start.publish([1, 1, 1]);
    spool.header().anchor.publish([1001, 1001]);

    let arena = Arena::for_trees(spool);
    arena.location(0);
    let mut nodes = vec![(
        arena.node(RecordKind::Root.key(0), 0, None).unwrap(),
        "app".to_owned(),
    )];
    for _ in 0..30 {
        let ((owner, path), region) = (
            nodes[random.usize(..nodes.len())].clone(),
            random.usize(3..names.len()),
        );
        let (node, visits) = (
            arena
                .node(RecordKind::Region.key(region as u32), 0, Some(owner))
                .unwrap(),
            random.u64(1..1000),
        );
        node.visits.store(visits, Relaxed);
        let path = format!("{path}/{}", names[region]);
        *expected.entry((rank.into(), path.clone())).or_default() += visits;
        nodes.push((node, path));
    }
    spool
}

fn job(size: u32) -> (Vec<&'static Spool>, Visits) {
    let mut expected = Visits::new();
    (
        (0..size)
            .map(|rank| made_up(rank, size, &mut expected))
            .collect(),
        expected,
    )
}

fn name(rank: u32) -> ProcessName {
    ProcessName {
        host: "host".into(),
        started: 0,
        pid: rank + 1,
        program: 0,
    }
}

fn profile(directory: &Path) -> Reader {
    assert!(!directory.join(SPOOL_FOLDER).exists());
    Reader::open(directory.join("profile.cubex")).unwrap()
}

fn visits(profile: &Reader) -> Visits {
    let (definitions, mut rows) = (profile.definitions(), profile.rows(0).unwrap());
    let (mut visits, mut paths) = (Visits::new(), Vec::<String>::new());
    for (index, node) in definitions.call_nodes.iter().enumerate() {
        let name = &definitions.regions[node.region].name;
        paths.push(
            node.parent
                .map_or(name.clone(), |parent| format!("{}/{name}", paths[parent])),
        );
        let Some(row) = rows.get(index).unwrap() else {
            continue;
        };
        for (location, count) in definitions
            .locations
            .iter()
            .zip(row.numbers::<u64>().unwrap())
            .filter(|(_, count)| *count > 0)
        {
            let rank = definitions.location_groups[location.group].rank;
            assert_eq!(
                visits.insert((rank, paths[index].clone()), count),
                None,
                "a call path stands twice"
            );
        }
    }
    visits
}

struct Channels {
    rank: u32,
    to: Vec<Sender<Vec<u8>>>,
    from: Vec<Receiver<Vec<u8>>>,
}

impl Communicator for Channels {
    fn rank(&self) -> u32 {
        self.rank
    }

    fn size(&self) -> u32 {
        self.to.len() as u32
    }

    fn send(&self, to: u32, bytes: &[u8]) {
        self.to[to as usize].send(bytes.to_vec()).unwrap();
    }

    fn receive(&self, from: u32) -> Vec<u8> {
        self.from[from as usize]
            .recv_timeout(std::time::Duration::from_secs(60))
            .unwrap()
    }
}

/// Ends a job with a thread for each rank, and returns whether rank 0 succeeded.
fn end_on_threads(directory: &Path, spools: &[Option<&'static Spool>]) -> bool {
    let mut ranks = Vec::from_iter((0..spools.len() as u32).map(|rank| Channels {
        rank,
        to: Vec::new(),
        from: Vec::new(),
    }));
    for (from, to) in (0..spools.len()).flat_map(|from| (0..spools.len()).map(move |to| (from, to)))
    {
        let (sender, receiver) = channel();
        ranks[from].to.push(sender);
        ranks[to].from.push(receiver);
    }
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(ranks.into_iter().zip(spools).map(|(ranks, spool)| {
            scope.spawn(move || {
                let (process, folder) = (&name(ranks.rank), &directory.join(SPOOL_FOLDER));
                end_job(
                    directory,
                    &ranks,
                    spool
                        .map(|spool| Recording {
                            process,
                            spool,
                            folder,
                        })
                        .as_ref(),
                    true,
                )
                .is_ok()
            })
        }));
        Vec::from_iter(threads.into_iter().map(|thread| thread.join().unwrap()))[0]
    })
}

fn deposit(directory: &Path, rank: u32, spool: &Spool) {
    Recording {
        process: &name(rank),
        spool,
        folder: &directory.join(SPOOL_FOLDER),
    }
    .deposit()
    .unwrap();
}

#[test]
fn messages_files_and_the_simulation_give_the_same_profile() {
    for size in [1, 2, 3, 8, 13] {
        let (spools, expected) = job(size);
        let [messages, files, simulated] = [(); 3].map(|()| tempfile::tempdir().unwrap());

        assert!(end_on_threads(
            messages.path(),
            &Vec::from_iter(spools.iter().copied().map(Some))
        ));
        (0..)
            .zip(&spools)
            .for_each(|(rank, spool)| deposit(files.path(), rank, spool));
        assert_eq!(
            recover(files.path(), false).unwrap().processes,
            size as usize
        );
        let mut images = vec![Vec::new(); spools.len()];
        spools
            .iter()
            .zip(&mut images)
            .for_each(|(spool, image)| spool.copy_to(image).unwrap());
        simulate_job(simulated.path(), size, &|rank| &images[rank as usize]).unwrap();

        for directory in [messages, files, simulated] {
            assert_eq!(visits(&profile(directory.path())), expected, "{size} ranks");
        }
    }
}

#[test]
fn missing_ranks_are_named_and_get_no_zeros() {
    let (spools, mut expected) = job(7);
    let is_there = |rank| ![1, 4, 5, 6].contains(&rank);
    expected.retain(|(rank, _), _| is_there(*rank as u32));
    let spools = Vec::from_iter(
        (0..)
            .zip(spools)
            .map(|(rank, spool)| is_there(rank).then_some(spool)),
    );
    let [messages, files] = [(); 2].map(|()| tempfile::tempdir().unwrap());

    assert!(end_on_threads(messages.path(), &spools));
    (0..).zip(&spools).for_each(|(rank, spool)| {
        spool
            .iter()
            .for_each(|spool| deposit(files.path(), rank, spool))
    });
    recover(files.path(), false).unwrap();

    for directory in [messages, files] {
        let profile = profile(directory.path());
        assert_eq!(visits(&profile), expected);
        assert_eq!(profile.definitions().locations.len(), 3);
        assert_eq!(
            profile
                .definitions()
                .attribute("partitur::warning::missing_ranks"),
            Some("Ranks 1, 4-6 left no data.")
        );
    }
}

#[test]
fn when_the_profile_cannot_be_written_all_ranks_end_and_keep_their_data() {
    let ((spools, expected), directory) = (job(5), tempfile::tempdir().unwrap());
    let obstacle = directory.path().join("profile.cubex");
    std::fs::create_dir(&obstacle).unwrap();
    assert!(!end_on_threads(
        directory.path(),
        &Vec::from_iter(spools.into_iter().map(Some))
    ));

    std::fs::remove_dir(obstacle).unwrap();
    recover(directory.path(), false).unwrap();
    assert_eq!(visits(&profile(directory.path())), expected);
}
